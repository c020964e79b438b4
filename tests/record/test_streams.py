"""Results load as people have them: in streams, lists, gzip, pipes and untidy folders."""
import bz2
import gzip
import io
import json
import lzma
import os
import random
import signal
import socket
import subprocess
import tarfile
import zipfile

import harness
from report import records
from report.records import gemm, rejected, run, save

GOOD = [run([gemm()], f"n{i}") for i in range(1, 4)]
WRONG = run([rejected(gemm(), "wrong", 'element 3 of "C" \\ ]}')], "bad", verdict="wrong")
ALL = [*GOOD, WRONG]
HOSTS = ["n1", "n2", "n3", "bad"]


def dumps(value, **style):
    return json.dumps(value, **style).encode()


def lines(runs, **style):
    return b"".join(dumps(each, **style) + b"\n" for each in runs)


def bundle(runs):
    return {"schema": 1, "tool": {"name": "gemmbench"}, "verdict": "pass", "runs": runs}


class Case(records.Case):
    def write(self, name, data):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
        return name

    def loaded(self, *paths, code):
        """The hosts of the runs that `report` loads, and its findings about the files."""
        record = json.loads(self.gemmbench("report", *paths, "--output=json", code=code).stdout)
        runs = record.get("runs", [record])
        return ([each["host"]["name"] for each in runs if each["host"]],
                [found for each in runs if not each["host"] for found in each["findings"]])

    def shell(self, script, code):
        """Runs a script of bash in which "$@" is gemmbench."""
        done = subprocess.run(["bash", "-c", script, "bash", *harness.command()], cwd=self.folder,
                              stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                              timeout=200)
        self.assertEqual(done.returncode, code, script + "\n" + done.stderr)
        return done


class Forms(Case):
    def test_every_form_gives_what_a_folder_does(self):
        plain = self.show("json", *ALL, code=3)
        for name, data in {
            "lines": lines(ALL),
            "crlf and blank lines": lines(ALL).replace(b"\n", b"\r\n\r\n"),
            "no separator": b"".join(map(dumps, ALL)),
            "indented": lines(ALL, indent=2),
            "not indented": lines(ALL, indent=0),
            "a bom before each": b"".join(b"\xef\xbb\xbf" + dumps(each) for each in ALL),
            "text sequence": b"".join(b"\x1e" + lines([each]) for each in ALL),
            "list": dumps(ALL, indent=2),
            "list of bundles": dumps([bundle(ALL[:2]), ALL[2], bundle(ALL[3:])]),
            "list of lists": dumps([ALL[:1], [], ALL[1:]]),
            "lines of bundles": lines([bundle(ALL[:2]), bundle(ALL[2:])]),
            "sorted bundle": dumps(dict(sorted(bundle(ALL).items())), indent=1),
            "gzip": gzip.compress(lines(ALL)),
            "gzip members": b"".join(gzip.compress(dumps(each)) for each in ALL),
        }.items():
            with self.subTest(name):
                done = self.gemmbench("report", self.write("all", data), "--output=json", code=3)
                self.assertEqual((done.stdout, done.stderr), (plain, ""))
                self.assertEqual(self.gemmbench("compare", "all", "--output=hosts", code=3).stdout,
                                 "bad\n")

    def test_pipes_are_read(self):
        self.write("all", lines(ALL))
        for script in ('cat all | "$@" compare -', 'gzip <all | "$@" compare /dev/stdin',
                       '"$@" compare - <all', '"$@" compare <(head -n1 all) <(tail -n+2 all)',
                       'mkfifo p; (sleep 0.3; cat all >p) & "$@" compare p',
                       'gzip <all >z; (head -c1 z; sleep 0.3; tail -c+2 z) | "$@" report -'):
            with self.subTest(script):
                self.assertEqual(self.shell(script + " --output hosts", 3).stdout, "bad\n")

    def test_a_signal_ends_the_wait_for_a_pipe(self):
        os.mkfifo(self.folder / "pipe")
        process = self.start("report", "pipe")
        with open(self.folder / "pipe", "wb"):
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), 128 + signal.SIGINT)

    def test_no_text_is_changed_at_the_edge_of_a_block(self):
        draw = random.Random(1)
        runs = [run([gemm()], f"n{i}", summary="".join(draw.choices('\\"{}[],\n\u00e9', k=9000)))
                for i in range(100)]
        self.write("all", dumps(bundle(runs)))
        again = json.loads(self.gemmbench("report", "all", "--output=json").stdout)["runs"]
        self.assertEqual([each["summary"] for each in again], [each["summary"] for each in runs])

    def test_held_runs_keep_their_own_values(self):
        details = [{"a": [1, {"b": 2}]}, {"a": [1, {"b": 2.0}]}, {"a": [1, {"b": 2}, 3]},
                   {"a": [1, {"b": 2, "c": None}]}, {"a": [1, {}]}, {"a": [1, []]}, {}, {}]
        runs = [run([gemm(details=each)], details={"subcommand": "check"}) for each in details]
        again = json.loads(self.show("json", *runs))["runs"]
        self.assertEqual(dumps([each["results"][0]["details"] for each in again]), dumps(details))


class Damage(Case):
    def test_a_bad_line_is_named_and_costs_no_other(self):
        for bad in (b"ssh: connect to host n9: Connection refused", b"[INFO] done", b"{}", b"\0\0",
                    b'{"schema": 1, "results": 5}', b'{"a": nope}', b'{"a": ' + b"[" * 50, b"}"):
            with self.subTest(bad):
                self.write("all", lines(GOOD[:2]) + bad + b"\n" + lines(GOOD[2:]))
                hosts, [found] = self.loaded("all", code=4)
                self.assertEqual((hosts, found["file"], found["line"]), (HOSTS[:3], "all", 3))
                [found] = self.record("compare", "all", code=4)["findings"]
                self.assertEqual((found["kind"], found["line"]), ("unreadable", 3))

    def test_a_record_cut_at_any_byte_costs_no_other(self):
        small = {"schema": 1, "verdict": "pass", "summary": 'a "b"',
                 "results": [{"params": {"m": [1, 2]}}, {}]}
        for style, separator in (({}, b"\n"), ({}, b""), ({"indent": 1}, b""), ({"indent": 0}, b""),
                                 ({"sort_keys": True}, b"\n")):
            with self.subTest(style=style, separator=separator):
                whole, good = dumps(small, **style), lines(GOOD[:1], **style)
                # On the same line, a run that follows a colon cannot be told from a value.
                cuts = [whole[:length] + separator for length in range(1, len(whole))
                        if separator or not whole[:length].rstrip().endswith(b":")]
                names = [self.write(str(i), good + cut + good * 2) for i, cut in enumerate(cuts)]
                hosts, found = self.loaded(*names, code=4)
                self.assertEqual((len(hosts), len({each["file"] for each in found})),
                                 (3 * len(cuts), len(cuts)))

    def test_a_list_or_a_bundle_that_is_cut_between_runs_is_incomplete(self):
        for data in dumps(GOOD)[:-1], dumps(bundle(GOOD))[:-2], dumps(bundle(GOOD))[:-1]:
            hosts, [found] = self.loaded(self.write("all", data), code=4)
            self.assertEqual(hosts, HOSTS[:3])
            self.assertIn("cut short", found["message"])

    def test_damaged_gzip_is_incomplete(self):
        packed = gzip.compress(lines(GOOD))
        for data in packed[:-4], packed[:-8] + bytes(8), packed + lines([WRONG]):
            hosts, [found] = self.loaded(self.write("all", data), code=4)
            self.assertEqual(hosts, HOSTS[:3])
            self.assertIn("gzip", found["message"])

    def test_many_bad_lines_are_counted(self):
        hosts, found = self.loaded(self.write("all", b"{}\n" * 300 + lines([WRONG])), code=3)
        self.assertEqual((hosts, [each["line"] for each in found]), (["bad"], [*range(1, 102)]))
        self.assertIn("200 more", found[-1]["message"])


class Folders(Case):
    def setUp(self):
        super().setUp()
        for each in GOOD:
            save(self.folder / "runs" / f"{each['host']['name']}.json", each)

    def test_a_bad_host_is_read_under_any_name(self):
        for name in ("x.json.gz", "x.jsonl", "x.ndjson", "x.json.1", "x.json.1.gz", "x.JSON",
                     "x.json.bak", "x", "x.gz", "x.txt", "slurm-1.out"):
            with self.subTest(name):
                data = (b"[12:00] starting\n" if name.endswith("out") else b"") + dumps(WRONG)
                self.write(f"runs/{name}", gzip.compress(data) if name.endswith("gz") else data)
                done = self.gemmbench("compare", "runs", "--output=hosts", code=3)
                self.assertEqual((done.stdout, done.stderr), ("bad\n", ""))
                (self.folder / "runs" / name).unlink()

    def test_what_may_hold_results_and_cannot_be_read_is_incomplete(self):
        data, tar, zipped = dumps(WRONG), io.BytesIO(), io.BytesIO()
        with tarfile.open(fileobj=tar, mode="w") as archive:
            archive.add(self.folder / "runs/n1.json")
        with zipfile.ZipFile(zipped, "w") as archive:
            archive.writestr("x.json", data)
        cases = {
            "a.json.xz": (lzma.compress(data), "xz"), "b": (bz2.compress(data), "bzip2"),
            "c.zst": (b"\x28\xb5\x2f\xfd" + bytes(9), "zstd"), "d.zip": (zipped.getvalue(), "zip"),
            "e.tar": (tar.getvalue(), "tar"), "f.tgz": (gzip.compress(tar.getvalue()), "tar"),
            "g.7z": (b"7z\xbc\xaf\x27\x1c\0\4", "7z"), "h": (data[:500], "cut short"),
            "i.txt": (data.decode().encode("utf-16"), "UTF-16"), "j.jsonl": (b"", "empty"),
            "k.log": (b"n9: " + data, "not valid"), "l.json.1": (b"no route", "not valid"),
            "m.gz": (gzip.compress(gzip.compress(data)), "gzip"), "n.json.br": (b"\1\0", "valid"),
            "o.lzma": (lzma.compress(data, lzma.FORMAT_ALONE), "lzma"),
            "p.out": (b"".join(b"0: " + row for row in io.BytesIO(dumps(WRONG, indent=1))), "JSON")}
        for name, (content, _) in cases.items():
            self.write(f"runs/{name}", content)
        found = {each["file"]: each for each in self.record("compare", "runs", code=4)["findings"]}
        self.assertEqual(list(found), [f"runs/{name}" for name in cases])
        for name, (_, saying) in cases.items():
            self.assertIn(saying, found[f"runs/{name}"]["message"].partition(": ")[2])

    def test_what_holds_no_results_is_named_and_changes_nothing(self):
        own = [f"runs/fleet.{end}" for end in "html csv md txt log prom xml hosts".split()]
        self.gemmbench("report", "runs", *(f"--save={name}" for name in own))
        self.gemmbench("compare", "runs", "--save=runs/fleet.json")
        own += ["runs/fleet.json", self.write("runs/README", b"[draft] {see} the wiki\n"),
                self.write("runs/a.png", b"\x89PNG\r\n\x1a\n\0\0"),
                self.write("runs/a.log.gz", gzip.compress(b'{"fan": 3}\n' * 5000)),
                self.write("runs/.gemmbench-00000000000000ff.tmp", dumps(WRONG)[:99])]
        for i in range(2000):
            self.write(f"runs/slurm-{i}.out", b"done\n")
        done = self.gemmbench("compare", "runs", "--output=json")
        rows = self.load(done.stdout)["tables"]["passed over"]
        self.assertEqual(sum(row["files"] for row in rows), len(own) + 2000)
        self.assertLess(len(done.stderr), 1000)
        for name in own:
            self.assertIn(name, done.stderr)
        self.assertIn("runs/README", self.gemmbench("report", "runs").stderr)

    def test_the_clutter_of_a_shared_folder_changes_nothing(self):
        for name, first in (("a.xlsx", "[Content_Types].xml"), ("b.xlsx", "docProps/app.xml"),
                            ("c.xlsx", "xl/workbook.xml"), ("d.ods", "mimetype")):
            with zipfile.ZipFile(self.folder / "runs" / name, "w") as archive:
                archive.writestr(first, "x")
        for name, data in {
            "Thumbs.db": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + random.Random(1).randbytes(99999),
            "~$a.xlsx": b"\4user\0\0", "plot.py": b'assert run["schema"] == 1\n',
            "plot.pyc": b"\xa7\r\r\n\0\0", "n1.json.sha256": b"ab12  n1.json\n", "n1.json.err": b"",
        }.items():
            self.write(f"runs/{name}", data)
        rows = self.record("compare", "runs")["tables"]["passed over"]
        self.assertEqual(sum(row["files"] for row in rows), 10)
        self.write("runs/slurm-1.out", bytes(600) + lines([WRONG]))
        self.assertEqual(self.loaded("runs", code=3), (HOSTS, []))

    def test_a_run_is_found_after_any_number_of_other_records_in_a_log(self):
        self.write("runs/slurm-1.out", b'{"fan": 3}\n' * 250000 + lines([WRONG]))
        self.assertEqual(self.loaded("runs", code=3), (HOSTS, []))

    def test_a_pipe_or_a_device_in_a_folder_is_never_opened(self):
        os.mkfifo(self.folder / "runs/pipe")
        (self.folder / "runs/zero").symlink_to("/dev/zero")
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(self.folder / "runs/socket"))
        self.assertIn("runs/pipe, runs/socket, runs/zero", self.gemmbench("compare", "runs").stderr)
        os.mkfifo(self.folder / "runs/n9.json")
        self.assertIn("n9.json: it is not a", self.gemmbench("report", "runs", code=4).stderr)

    def test_a_folder_without_results_is_refused(self):
        self.write("logs/n1.log", b"done\n")
        for command in "compare", "report":
            self.refused(command, "runs", "logs", saying=["logs", "no .json file"])


class Limits(Case):
    def test_floods_are_refused_with_their_cause(self):
        self.write("bomb", gzip.compress(b" " * 2**24) * 1000)
        flood = "yes '{},' | head -c 20000000"
        for source, saying in [
            ("yes '{},'", 'no "schema"'), ("echo [; yes '{},'", 'no "schema"'),
            (f"""echo '{{"a": ['; {flood}; echo '{{}}]}}'""", "4000000 objects and lists"),
            (f"""echo '{{"schema": 1, "results": ['; {flood}""", "4000000 objects and lists"),
            ("""echo '{"a": ['; yes 0, | head -c 50000000""", "16000000 values"),
            ("cat bomb", "256 MiB without a run"), ("""echo {; cat bomb | gunzip""", "for one run"),
            ("cat /dev/zero", "binary"),
            ("""yes '{"schema": 1, "verdict": "pass", "results": []}'""", "200000 runs"),
        ]:
            with self.subTest(source):
                self.assertIn(saying, self.shell(f'({source}) 2>&- | "$@" report -', 2).stderr)

    def test_the_size_limit_is_for_one_run(self):
        padded = gzip.compress(dumps(GOOD[0]) + b"," + b" " * 2**24)
        self.write("big", gzip.compress(b'{"schema": 1, "runs": [') + padded * 17 +
                   gzip.compress(dumps(WRONG) + b"]}"))
        self.assertEqual(self.loaded("big", code=3), (["n1"] * 17 + ["bad"], []))


class Baselines(Case):
    CHECK = ("check", "-b", "cpu", "--size", 32, "--dtype", "f32", "--fill", 0, *harness.QUICK)

    def test_a_baseline_may_be_a_stream_but_not_a_damaged_one(self):
        fast = self.record(*self.CHECK, code=None)
        for each in fast["results"]:
            each["rate"] = each["rate"] and {"median": 1e9}
            each["peak"] = None
        self.write("past", gzip.compress(lines([*GOOD, fast])))
        words = " ".join(map(str, self.CHECK))
        done = self.shell(f'"$@" {words} --baseline - --output json <past', 1)
        self.assertIn("drift", [each["kind"] for each in self.load(done.stdout)["findings"]])
        self.write("past", lines(GOOD) + b"{\n" + lines([fast]))
        self.refused(*self.CHECK, "--baseline", "past", saying=["past: line 4"])

    def test_the_deadline_ends_the_reading_of_a_baseline(self):
        os.mkfifo(self.folder / "silent")
        for command in self.CHECK, ("collective", "-b", "cpu"):
            record = self.record(*command, "--baseline", "silent", "--deadline", "0.2s", code=4)
            self.assertIn("deadline", record["findings"][0]["message"])

    def test_a_baseline_that_cannot_be_kept_is_not_replaced(self):
        data = dumps(bundle([run([gemm()] * 100)] * 51))
        self.write("past.json", data)
        both = ("--baseline", "past.json", "--save", "past.json")
        self.refused(*self.CHECK, *both, saying=["save to another file"])
        self.gemmbench(*self.CHECK, *both, "--deadline", "1us", code=4)
        self.assertEqual((self.folder / "past.json").read_bytes(), data)


if __name__ == "__main__":
    harness.main()
