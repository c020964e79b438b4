"""Files that release 0.1.0 (commit 27cfd96) saved still load whole, and still mean the same.

That release's binary saved each file in saved-by-0.1.0, on a host named node01 and with simulated
GPUs. A file's "command" says how. One string was edited afterwards: the build folder was removed
from the path of the MPI module in devices.json. For gemm-old-cublas.json the binary ran on a later
simulator, which can report an old cuBLASLt. Never save these files again with a newer binary.
"""
import csv
import json
import math
import re
from pathlib import Path

import harness

FOLDER = Path(__file__).resolve().parent / "saved-by-0.1.0"
FILES = sorted(path.stem for path in FOLDER.glob("*.json"))
# The commands of that release that have --save. The overview is the one without a name.
MEASURING = {"overview", "gemm", "burn", "check", "copy", "kernel", "timer", "shard", "disk",
             "remote"}
SAVING = MEASURING | {"devices", "compare", "report"}
CODES = {"pass": 0, "warn": 0, "fail": 1}


def path_of(name):
    return FOLDER / f"{name}.json"


def saved(name):
    return json.loads(path_of(name).read_text(encoding="utf-8"))


def runs_of(record):
    return record.get("runs", [record])


def results_of(record):
    return [result for run in runs_of(record) for result in run["results"]]


def command_of(record):
    """The command that saved a file. Only `report` saves a bundle of runs."""
    if "runs" in record:
        return "report"
    word = record["command"][1]
    return "overview" if word.startswith("-") else word


def losses(old, new, path="$"):
    """Yields a line for each value of `old` that `new` lacks or changes. `new` may add keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from losses(value, new[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is missing"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from losses(*pair, f"{path}[{index}]")
    elif path.endswith(".noise_percent") and isinstance(old, float) and isinstance(new, float):
        # It is computed again from the saved times, which are rounded to 15 digits.
        if not math.isclose(old, new, abs_tol=1e-9):
            yield f"{path} was {old!r}, and is {new!r}"
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield f"{path} was {old!r}, and is {new!r}"


class ReleasedCase(harness.Case):
    def report(self, name, form, *more):
        code = CODES[saved(name)["verdict"]]
        done = self.gemmbench("report", path_of(name), "--output", form, *more, code=code)
        self.assertEqual(done.stderr, "")
        return done.stdout

    def compare(self, *names, code=0):
        return self.record("compare", *map(path_of, names), code=code)


class Loading(ReleasedCase):
    def test_there_is_a_file_for_every_command_that_saves_one(self):
        self.assertEqual({command_of(saved(name)) for name in FILES}, SAVING)
        self.assertIn("--search", saved("gemm-search")["command"])
        for name in FILES:
            self.assertEqual(saved(name)["tool"], {"name": "gemmbench", "version": "0.1.0"})

    def test_every_field_comes_back(self):
        for name in FILES:
            with self.subTest(name):
                old, new = saved(name), self.load(self.report(name, "json"))
                if "runs" in old:
                    del old["tool"]  # A bundle names the version that wrote it last.
                self.assertEqual(list(losses(old, new)), [])

    def test_the_formats_for_people_name_the_results_and_devices(self):
        for name in FILES:
            record = saved(name)
            for form, heading in ("table", "(?m)^"), ("md", "(?m)^## "), ("html", "<h2>"):
                with self.subTest(name, form=form):
                    text = self.report(name, form, "--verbose")
                    self.assertIn("node01", text)
                    for result in results_of(record):
                        self.assertRegex(text, heading + result["benchmark"] + r"\b")
                    for run in runs_of(record):
                        for device in run["devices"]:
                            self.assertIn(device["id"], text)
                        for finding in run["findings"]:
                            self.assertIn(finding["kind"], text)

    def test_csv_has_a_row_for_each_result_or_else_each_finding_or_device(self):
        for name in FILES:
            with self.subTest(name):
                record = saved(name)
                rows = list(csv.DictReader(self.report(name, "csv").splitlines()))
                items, keys = results_of(record), ("benchmark", "device", "status")
                if not items:
                    items = record["findings"] or record["devices"]
                    keys = ("kind", "message") if record["findings"] else ("id", "name")
                self.assertEqual([[row[key] for key in keys] for row in rows],
                                 [[item[key] for key in keys] for item in items])

    def test_prometheus_has_the_verdict_and_a_series_for_each_result(self):
        for name in FILES:
            with self.subTest(name):
                record, text = saved(name), self.report(name, "prom")
                self.assertRegex(text, rf'gemmbench_verdict{{.*verdict="{record["verdict"]}"}} 1')
                self.assertCountEqual(
                    re.findall(r'(?m)^gemmbench_result_ok{.*\bbenchmark="(\w+)".*} 1$', text),
                    [result["benchmark"] for result in results_of(record)])

    def test_the_host_is_listed_if_it_failed(self):
        for name in FILES:
            with self.subTest(name):
                self.assertEqual(self.report(name, "hosts").split(),
                                 ["node01"] if saved(name)["verdict"] == "fail" else [])

    def test_compare_takes_in_every_measured_rate(self):
        for name in FILES:
            record = saved(name)
            if command_of(record) not in MEASURING | {"report"}:
                continue
            with self.subTest(name):
                comparison = self.compare(name, code=CODES[record["verdict"]])
                self.assertNotIn("unreadable", [each["kind"] for each in comparison["findings"]])
                self.assertEqual(
                    {device for group in comparison["details"]["groups"]
                     for _, device, rate, _ in group["members"] if rate},
                    {result["device"] for result in results_of(record) if result["rate"]})


class FactsThatWereOnlyText(ReleasedCase):
    """That release put these facts only into a warning, a label, a title or the command line."""

    def causes(self, name):
        return [(each["severity"], each["cause"]) for each in self.compare(name)["findings"]]

    def roofline_bandwidths(self, name):
        data = self.report(name, "html").partition('"rooflines":')[2]
        return [each["bandwidth"] for each in json.JSONDecoder().raw_decode(data)[0]]

    def test_a_warning_says_that_openblas_ran_the_wrong_kernel(self):
        self.assertEqual(self.causes("gemm-old-blas-kernel"), [("warn", "blas_kernel")])

    def test_the_title_of_the_library_says_that_it_is_older_than_the_gpu(self):
        self.assertEqual(self.causes("gemm-old-cublas"), [("warn", "old_library")])

    def test_work_counts_says_whether_a_rate_includes_the_bytes_written(self):
        # On the same memory, the check's kernel counts 1.28 GB/s and the overview's copy 0.64.
        for name in "check", "overview":
            self.assertEqual(self.roofline_bandwidths(name), [1.28], name)

    def test_a_label_says_that_a_rate_is_not_that_of_the_memory(self):
        for name in "check-in-cache", "check-partly-in-cache":
            self.assertEqual(self.roofline_bandwidths(name), [], name)

    def test_the_command_line_says_what_a_check_was_asked(self):
        for name, facts in (("check", [True, "quick", None]),
                            ("check-one-device", [False, "quick", None]),
                            ("check-missing-gpu", [True, "quick", 2])):
            details = self.record("report", path_of(name), code=None)["details"]
            self.assertEqual([details.get(key) for key in ("whole_host", "level", "expected_gpus")],
                             facts)
        # The later check passed, but it too found only one GPU.
        comparison = self.compare("check-missing-gpu", "check", code=1)
        self.assertEqual([each["kind"] for each in comparison["findings"]], ["missing"])

    def test_the_command_line_says_that_a_later_run_was_no_check(self):
        self.compare("check-missing-gpu", "kernel", code=1)

    def test_the_command_line_says_that_a_file_is_a_comparison(self):
        self.assertEqual(saved("compare")["verdict"], "fail")
        self.assertEqual(self.compare("check", "compare")["findings"], [])


if __name__ == "__main__":
    harness.main()
