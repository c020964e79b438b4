"""Saved files load back whole, and bad ones are named with their fault."""
import json
from pathlib import Path

import harness
from report import records
from report.records import finding, gemm, rejected, run, save

# Every key of schema 1, with made-up figures. It must never be edited, and must always load.
SAVED = Path(__file__).with_name("schema1.json")

MINIMAL = {
    "schema": 1, "verdict": "pass", "host": {"name": "node017"},
    "results": [{"benchmark": "gemm", "device": "cpu", "params": {"m": 8, "n": 8, "k": 8},
                 "status": "ok", "verified": True, "unit": "GFLOP/s", "rate": {"median": 274.9}}],
}


class Loading(records.Case):
    def assert_within(self, part, whole, path="$"):
        if isinstance(part, dict):
            for key in part:
                self.assert_within(part[key], whole[key], f"{path}.{key}")
        elif isinstance(part, list):
            self.assertEqual(len(part), len(whole), path)
            for position, item in enumerate(part):
                self.assert_within(item, whole[position], f"{path}[{position}]")
        elif isinstance(part, float):
            self.assertAlmostEqual(part, whole, delta=1e-11 * abs(part), msg=path)
        else:
            self.assertEqual(part, whole, path)

    def again(self, record, code):
        return json.loads(self.show("json", record, code=code))

    def assert_details_survive(self, details):
        details = {**details, "subcommand": "check"}  # The loader then has no facts to add.
        self.assertEqual(self.again(run([gemm()], details=details), 0)["details"], details)

    def test_a_schema_1_file_loads_whole(self):
        self.assert_within(json.loads(SAVED.read_text("utf-8")),
                           self.record("report", SAVED, code=3))

    def test_a_measured_run_loads_whole(self):
        saved = self.record("gemm", "-b", "cpu", "--size", "32,48", "--dtype=f32", *harness.QUICK)
        self.assert_within(saved, self.again(saved, 0))

    def test_a_minimal_file_loads_and_unknowns_stay_null(self):
        item = self.again(MINIMAL, 0)["results"][0]
        self.assertEqual(item["rate"], {"median": 274.9, "best": None, "worst": None})
        for key in "work", "iterations", "seconds", "peak", "engine", "noise_percent":
            self.assertIsNone(item[key], key)
        for form in "table", "csv", "md", "html", "prom":
            self.assertRegex(self.show(form, MINIMAL, code=0), "274.?9|275")

    def test_unknown_keys_a_bom_and_crlf_change_nothing(self):
        plain = self.show("json", run([gemm()]))
        later = run([gemm(novel={"a": [1]})], novel=[None], runs="many")
        text = "\ufeff" + json.dumps(later, indent=2).replace("\n", "\r\n")
        (self.folder / "edited.json").write_bytes(text.encode())
        self.assertEqual(self.gemmbench("report", "edited.json", "--output=json").stdout, plain)

    def test_several_runs_make_a_bundle_that_loads_back(self):
        bundle = self.load(self.show("json", records.node("a"), records.node("b", 3), code=1))
        self.assertEqual([bundle["verdict"]] + [each["verdict"] for each in bundle["runs"]],
                         ["fail", "pass", "fail"])
        self.assert_within(bundle, self.again(bundle, 1))

    def test_the_largest_number_is_saved_as_one_that_loads(self):
        details = {"far": [1.7976931348623157e308]}
        self.assert_details_survive(details)

    def test_awkward_values_load_as_they_were_saved(self):
        details = {"whole": [2**63 - 1, -2**63, 2**53 + 1], "small": [5e-324, 1e-7],
                   "text": ["\x01\x7f\"\\", "\u00e9\u4e2d\U0001f600"], "\u00e9" * 200: None}
        self.assert_details_survive(details)

    def test_32_levels_load_and_33_do_not(self):
        def nested(levels):
            # The record and its details are the first two levels.
            inner = json.loads("[" * (levels - 2) + "]" * (levels - 2))
            return run([gemm()], details={"deep": inner})
        self.assert_details_survive(nested(32)["details"])
        save(self.folder / "deep.json", nested(33))
        self.refused("report", "deep.json", saying=["deep.json", "limit of 32 levels"])

    def test_a_file_cut_at_any_byte_is_called_cut_short(self):
        whole = json.dumps({**MINIMAL, "summary": "\u00e9\n\u4e2d", "details": {"a": None}},
                           ensure_ascii=False).encode()
        (self.folder / "runs").mkdir()
        for length in range(1, len(whole) + 1):
            (self.folder / "runs" / f"{length}.json").write_bytes(whole[:length])
        complaints = self.gemmbench("report", "runs", "--output=csv", code=4).stderr.splitlines()
        self.assertEqual([line for line in complaints if "cut short" not in line], [])
        self.assertEqual(len(complaints), len(whole) - 1)

    def test_an_edited_file_cannot_pass(self):
        for verdict, code, record in [
            ("wrong", 3, run([gemm(), gemm(status="wrong", reason="element 3")])),
            ("incomplete", 4, run([gemm(), gemm(rate=None)])),
            ("incomplete", 4, run([gemm(rate={"median": 0})])),
            ("incomplete", 4, run([gemm(rate=None, unit=None, seconds=None)])),
            ("incomplete", 4, run([gemm(verified=False)])),
            ("incomplete", 4, run([gemm(verified=None)])),
            ("incomplete", 4, run([rejected(gemm(), "skipped", "no fp8")])),
            ("incomplete", 4, run([], details={"seed": 1})),
            ("fail", 1, run([gemm()], findings=[finding(verdict="pass")])),
            ("wrong", 3, run([gemm()], findings=[finding(kind="wrong")])),
        ]:
            with self.subTest(record=record):
                loaded = self.again({**record, "summary": "PASS"}, code)
                self.assertEqual(loaded["verdict"], verdict)
                self.assertIn("the file says pass", loaded["summary"])
                for item in loaded["results"]:
                    self.assertEqual(item["rate"] is None, item["status"] != "ok")

    def test_a_failed_run_stays_failed(self):
        self.assertEqual(self.again(run([gemm()], verdict="fail"), 1)["verdict"], "fail")

    def test_each_fault_has_its_message(self):
        good = json.dumps(run([gemm()]))
        for text, saying in [
            ("", "empty"), ("\ufeff\r\n", "empty"),
            (good[:700], "cut short"), (good[:-1], "cut short"),
            ("rate,host\n", "not valid JSON"), ("}", "not valid JSON"),
            (good[:-1] + ",}", "not valid JSON"),
            (good.replace('"verdict"', '"verdict": "fail", "verdict"'), "duplicate"),
            ("[" * 100000, "limit of 32 levels"), (good.encode("utf-16"), "UTF-16"),
            ([1], "not a gemmbench"), ({"name": "left-pad"}, "not a gemmbench"),
            ({"schema": 1}, "not a gemmbench"), (run([], tool={"name": "fio"}), "'fio'"),
            (run([], schema=2), "schema 2, newer"), (run([], schema="1"), "schema must be"),
            (run([], verdict="fine"), "verdict must be one of"),
            ({**run([]), "results": {}}, "results must be a list"),
            (run([gemm(), gemm(rate={"median": "9"})]), "results[1].rate.median must be a number"),
            (run([gemm(iterations=-1)]), "results[0].iterations"),
            (run([gemm(warnings=[1])]), "warnings must be a list of text"),
            (run([gemm(metrics={"clock": 5})]), "metrics.clock must be an object"),
            (run([], findings=[finding(severity="mild")]), "findings[0].severity"),
            ({**run([]), "host": {"name": 17}}, "host.name must be text"),
            ({"schema": 1, "runs": []}, "at least one run"),
        ]:
            with self.subTest(saying=saying):
                text = text if isinstance(text, (str, bytes)) else json.dumps(text)
                (self.folder / "bad.json").write_bytes(text.encode() if type(text) is str else text)
                self.refused("report", "bad.json", saying=["bad.json", saying])

    def test_what_is_no_result_file_is_refused_unread(self):
        with open(self.folder / "huge.json", "wb") as huge:
            huge.truncate(2**28 + 1)
        (self.folder / "bare").mkdir()
        self.refused("report", "/dev/zero", saying=["not a regular file"], timeout=20)
        self.refused("report", "huge.json", saying=["binary data"])
        self.refused("report", "absent.json", saying=["absent.json", "No such file"])
        self.refused("report", "bare", saying=["bare", "no .json file"])

    def test_folders_give_each_file_once_in_natural_order(self):
        for name in "n10", "n2", "rack/n1", ".hidden":
            save(self.folder / "runs" / f"{name}.json", run([gemm()], name))
        (self.folder / "runs/notes.txt").write_text("not a result")
        (self.folder / "runs/rack/loop").symlink_to("..")
        bundle = self.record("report", "runs", "runs/n2.json", "runs/")
        hosts = [each["host"]["name"] for each in bundle["runs"]]
        self.assertEqual(hosts, ["n2", "n10", "rack/n1"])

    def test_an_unreadable_file_is_named_and_the_rest_are_shown(self):
        save(self.folder / "runs/good.json", run([gemm()]))
        (self.folder / "runs/cut.json").write_text('{"schema": 1, "ver')
        (self.folder / "runs/gone.json").symlink_to("nowhere")
        done = self.gemmbench("report", "runs", "--output", "csv", code=4)
        self.assertIn("692300", done.stdout)
        self.assertRegex(done.stderr, "runs/cut.json: it is cut short.*\n.*runs/gone.json")
        self.assertIn("unreadable", self.gemmbench("report", "runs", code=4).stdout)


if __name__ == "__main__":
    harness.main()
