"""JUnit XML, read by a real parser and held against the exit code and the list of hosts."""
import json
from xml.etree import ElementTree

import harness
from report import records
from report.records import finding, gemm, rejected, run, save

SMALL = ("-b", "cpu", "--size", "32", "--dtype", "f32", *harness.QUICK)
HOSTLESS = "(no single host)"


def job(results, **more):
    return run(results, "n1", details={"subcommand": "scan", "job_hosts": ["n1", "n2", "n3"]},
               **more)


class Junit(harness.Case):
    def parse(self, text):
        """Returns each case's outcome by its name, and keeps the elements in `self.cases`."""
        suite, = ElementTree.fromstring(text.encode())
        self.cases = {case.get("name"): case for case in suite.iter("testcase")}
        self.assertEqual(len(self.cases), int(suite.get("tests")))
        for count, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
            self.assertEqual(int(suite.get(count)), len(suite.findall(f"testcase/{tag}")))
        return {name: " ".join(child.tag for child in case if child.tag != "system-out") or "pass"
                for name, case in self.cases.items()}

    def outcomes(self, *args, code, **more):
        listed = self.gemmbench(*args, "--output", "hosts", "--save", "out.xml", code=code, **more)
        found = self.parse((self.folder / "out.xml").read_text("utf-8"))
        self.assertEqual(",".join(name for name in found if found[name] == "failure"),
                         listed.stdout.strip())
        self.assertEqual(bool({"failure", "error"} & set(found.values())), code != 0)
        return found

    def files(self, *runs):
        for i, record in enumerate(runs):
            save(self.folder / "runs" / f"{i}.json", record)
        return "runs"

    def test_a_fleet_has_a_case_for_each_host_in_natural_order(self):
        memory_only = run([gemm(benchmark="memtest")], "n5")
        self.files(records.node("n10", 1), records.node("N1.site"), memory_only,
                   run([rejected(gemm(), "error", "hung")], "n2"),
                   run([rejected(gemm(), "wrong", "element 3")], "n3"))
        found = self.outcomes("compare", "runs", "--expect-hosts", "n[1-5,10]", code=3)
        self.assertEqual(list(found.items()), [
            ("n1", "pass"), ("n2", "failure"), ("n3", "failure"), ("n4", "failure"),
            ("n5", "pass"), ("n10", "failure")])
        self.assertEqual([self.cases[name][0].get("type") for name in ("n2", "n3", "n4", "n10")],
                         ["incomplete", "wrong", "incomplete", "fail"])
        self.assertIn("cuda:1", self.cases["n10"][0].get("message"))
        self.gemmbench("compare", "runs", "--expect-hosts", "n[1-5,10]", "--save", "all.json",
                       code=3)
        self.assertEqual(self.outcomes("report", "all.json", code=3), found)

    def test_many_faults_and_runs_of_a_host_are_one_failure(self):
        self.files(records.node("n1", 1), records.node("n1", 2), records.node("n1"),
                   run([gemm()], "n2", findings=[finding("n2", severity="warn")]),
                   run([gemm()], "n3", verdict="fail"))
        self.assertEqual(self.outcomes("report", "runs", code=1),
                         {"n1": "failure", "n2": "pass", "n3": "failure"})
        self.assertRegex(self.cases["n1"][0].text, "(?s)cuda:1.*cuda:2")
        self.assertIn("warn: cuda:0", self.cases["n2"].findtext("system-out"))

    def test_an_unreadable_file_is_red_and_blames_no_host(self):
        self.files(records.node("n1"))
        (self.folder / "runs/cut.json").write_text('{"schema": 1, ')
        for command in "report", "compare":
            self.assertEqual(self.outcomes(command, "runs", code=4),
                             {"n1": "pass", HOSTLESS: "error"})
            self.assertIn("cut.json", self.cases[HOSTLESS][0].get("message"))

    def test_a_job_passes_only_the_hosts_that_it_clears(self):
        for record, code, expected in [
                (job([gemm()]), 0, "pass pass pass"),
                (job([gemm()], findings=[finding("n2")]), 1, "pass failure pass"),
                (job([gemm()], findings=[finding("n2", None, peer="n3")]), 1,
                 "pass skipped skipped error"),
                (job([gemm()], findings=[finding("n1", None)]), 1, "skipped skipped skipped error"),
                (job([gemm(), rejected(gemm(), "wrong", "a sum")]), 3,
                 "skipped skipped skipped error")]:
            with self.subTest(expected):
                found = self.outcomes("report", self.files(record), code=code)
                self.assertEqual(" ".join(found.values()), expected)

    def test_a_comparison_passes_no_host_of_a_job_that_failed_without_blame(self):
        hosts = {"subcommand": "collective", "job_hosts": ["n1.site", "n2.site"]}
        self.files(*(records.node(f"n{i}.site") for i in (1, 2, 3)),
                   run([rejected(gemm(), "wrong", "a sum")], "n1.site", details=hosts))
        self.assertEqual(self.outcomes("compare", "runs", "--expect-hosts", "n[1-3]", code=3),
                         {"n1": "skipped", "n2": "skipped", "n3": "pass", HOSTLESS: "error"})

    def test_the_cases_agree_with_the_sign_off(self):
        def check(host, last, **more):
            return run([gemm(), last], host, 2, **more,
                       details={"subcommand": "check", "whole_host": True})
        second = gemm("cuda:1")
        self.files(check("n1", second), check("n2", rejected(second, "skipped", "no such type")),
                   check("n3", rejected(second, "wrong", "element 3")),
                   check("n4", rejected(second, "error", "hung")))
        found = self.outcomes("compare", "runs", "--expect-hosts", "n[1-5]", "--save", "all.json",
                              code=3)
        nodes = json.loads((self.folder / "all.json").read_text("utf-8"))["details"]["nodes"]
        self.assertEqual([(node["state"], found[node["host"]]) for node in nodes], [
            ("passed", "pass"), ("unchecked", "pass"), ("faulty", "failure"),
            ("incomplete", "failure"), ("silent", "failure")])
        self.assertEqual(len(self.cases["n1"]), 0)
        self.assertIn("not fully checked (skipped): bf16 gemm",
                      self.cases["n2"].findtext("system-out"))

    def test_the_evidence_on_one_gpu_has_its_verdict_remedy_and_notes(self):
        self.files(run([gemm(), gemm("cuda:1")], "n1", 2, findings=[
            finding("n1", "cuda:1", remedy="Reseat it"),
            finding("n1", None, kind="health", message="the switch is hot")]))
        self.assertEqual(self.outcomes("report", "runs", "-b", "1", code=1), {"n1": "failure"})
        self.assertIn("its siblings. Reseat it", self.cases["n1"][0].text)
        self.assertEqual(self.outcomes("report", "runs", "-b", "0", code=0), {"n1": "pass"})
        self.assertIn("the switch is hot", self.cases["n1"].findtext("system-out"))

    def test_a_failed_run_with_no_host_name_is_red(self):
        self.files(run([rejected(gemm(), "error", "hung")], None))
        self.assertEqual(self.outcomes("report", "runs", code=4), {HOSTLESS: "error"})

    def test_what_measures_nothing_is_no_pass(self):
        self.files(*(run([gemm()], "n1", started=f"2026-01-0{day}T00:00:00Z") for day in (1, 2, 3)))
        self.assertEqual(self.outcomes("trend", "runs", code=0), {"n1": "skipped"})
        for args in (("devices", "-b", "cpu"), ("gemm", *SMALL, "--dry-run"),
                     ("versus", "runs/0.json", "runs/1.json")):
            found = self.parse(self.gemmbench(*args, "--output", "junit").stdout)
            self.assertEqual(list(found.values()), ["skipped"], args)

    def test_a_measurement_passes_or_fails_its_own_host(self):
        self.assertEqual(list(self.outcomes("gemm", *SMALL, code=0).values()), ["pass"])
        self.assertEqual([case.get("classname") for case in self.cases.values()],
                         ["gemmbench.gemm"])
        found = self.outcomes("check", *SMALL, "--fill", "0", "--min-gflops", "1e9", code=1)
        self.assertEqual(list(found.values()), ["failure"])

    @harness.needs_sim
    def test_a_broken_driver_fails_the_host(self):
        found = self.outcomes("check", code=4, sim={"gpus": [{}], "init_error": 803})
        self.assertEqual(list(found.values()), ["failure"])

    @harness.needs_sim
    def test_a_run_that_hangs_leaves_no_older_pass(self):
        self.outcomes("gemm", *SMALL, code=0)
        self.start("gemm", "--size", "64", "--save", "out.xml", sim={"gpus": [{"hang": True}]})
        self.wait_until(
            lambda: "failure" in self.parse((self.folder / "out.xml").read_text("utf-8")).values())

    def test_any_text_stays_text(self):
        controls = "".join(map(chr, [*range(1, 32), 0x7f, 0x85, 0x2028, 0xfffe, 0xffff]))
        for text, shown in [('<a b="c">&amp;]]>\'é\ufffd', None), (controls, "?" * len(controls))]:
            record = records.hostile(text)
            record["details"]["subcommand"] = text
            done = self.gemmbench("report", self.files(record), "--output", "junit", code=1)
            self.assertEqual(self.parse(done.stdout), {shown or text: "failure"})
            self.assertIn(shown or text, self.cases[shown or text][0].text)

    def test_files_of_the_first_release(self):
        for path in sorted((harness.ROOT / "tests/record/saved-by-0.1.0").glob("*.json")):
            with self.subTest(path.name):
                code = self.gemmbench("report", path, code=None).returncode
                self.assertIn("node01", self.outcomes("report", path, code=code))


if __name__ == "__main__":
    harness.main()
