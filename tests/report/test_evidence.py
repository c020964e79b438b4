"""`report -b`: which device it finds, and what it says of it."""
import csv
import io
import json
import re

import harness
from report import records

OLD = harness.ROOT / "tests/record/saved-by-0.1.0"
COUNTERS = {"ecc_enabled": 1, "ecc_uncorrected": 0, "nvlinks": 18, "nvlinks_up": 18}


def node(host, slow=None, day=2):
    """Eight GPUs whose serials are unique in the fleet."""
    record = records.node(host, slow, seed=day)
    for entry in record["devices"]:
        entry.update(serial=f"S-{host}-{entry['id'][-1]}", kind="gpu", vbios="96.00.74",
                     driver="550.54", part_number="692-2G520")
    record.update(started=f"2026-01-{day:02}T03:04:05Z", finished=f"2026-01-{day:02}T03:04:15Z",
                  details={"subcommand": "check", "whole_host": True})
    return record


class Case(harness.Case):
    def save(self, *runs):
        for record in runs:
            count = len(list(self.folder.glob("runs/*")))
            records.save(self.folder / f"runs/{count:03}.json", record)

    def page(self, name, *more, code, path="runs"):
        """The table, with its lines joined and its gaps closed."""
        text = self.gemmbench("report", path, "-b", name, *more, code=code).stdout
        self.assertLessEqual(max(map(len, text.splitlines())), 100, text)
        return " ".join(text.split())


class Finding(Case):
    def test_takes_every_name_of_a_device(self):
        self.save(node("n1", slow=3))
        expected = self.page("cuda:3", code=1)
        for name in ("3", "CUDA:3", "n1/cuda:3", "S-n1-3", "GPU-n1-3", "n1-3", "0000:48:00.0"):
            self.assertEqual(self.page(name, code=1), expected, name)

    def test_lists_the_devices_if_it_finds_none(self):
        self.save(node("n1"))
        for name in ("cuda:8", "gpu", "n2/cuda:0", "cuda:0,cuda:1"):
            self.refused("report", "runs", "-b", name, "--save", "out.md",
                         saying=[name, "n1/cuda:0 (S-n1-0)", "n1/cuda:7 (S-n1-7)"])
        self.assertFalse((self.folder / "out.md").exists())

    def test_refuses_an_id_that_several_hosts_have(self):
        self.save(node("n1"), node("n2", slow=3))
        self.refused("report", "runs", "-b", "cuda:3", saying=["ambiguous", "S-n1-3", "S-n2-3"])
        self.page("n1/cuda:3", code=0)
        self.page("n2/cuda:3", code=1)

    def test_tells_a_card_from_its_replacement(self):
        later = node("n1", day=3)
        later["devices"][3].update(uuid="GPU-new", serial="NEW")
        self.save(node("n1", slow=3), later)
        self.refused("report", "runs", "-b", "n1/cuda:3", saying=["ambiguous", "S-n1-3", "NEW"])
        self.assertNotIn("S-n1-3", self.page("NEW", code=0))

    def test_refuses_a_serial_that_two_gpus_share(self):
        record = node("n1")
        record["devices"][1]["serial"] = "S-n1-0"
        self.save(record)
        self.refused("report", "runs", "-b", "S-n1-0", saying=["GPU-n1-0", "GPU-n1-1", "a UUID"])

    def test_follows_a_card_to_another_host_and_keeps_its_fault(self):
        moved = node("n2", day=3)
        moved["devices"][5].update(uuid="GPU-n1-3", serial="S-n1-3")
        self.save(moved, node("n1", slow=3))
        self.assertRegex(self.page("S-n1-3", code=1), "n1 cuda:3 fail .* n2 cuda:5 pass")

    def test_takes_the_serial_of_a_lost_gpu_from_an_earlier_run(self):
        lost = node("n1", day=3)
        lost["devices"][3].update(serial=None, part_number=None)
        lost["findings"] = [records.finding("n1", "cuda:3", kind="health", cause="lost")]
        self.save(node("n1"), lost)
        for name in ("S-n1-3", "cuda:3"):
            self.assertRegex(self.page(name, code=1), "has fallen off the bus.* serial S-n1-3 ")

    def test_does_not_pass_a_gpu_that_the_newest_check_lacks(self):
        later = node("n1", day=3)
        later["devices"][3].update(uuid="GPU-n1-4", serial="S-n1-4")
        del later["devices"][4:]
        self.save(node("n1"), later)
        self.assertIn("is no longer found", self.page("S-n1-3", code=4))
        self.save({**later, "started": "2026-01-04T00:00:00Z", "findings": [records.finding(
            "n1", None, kind="missing", verdict="fail", message="found 4 GPUs, expected 8")]})
        self.assertIn("found 4 GPUs, expected 8", self.page("S-n1-3", code=1))
        self.page("S-n1-0", code=0)


class Page(Case):
    def test_has_the_identity_the_times_and_the_counters(self):
        record = node("n1", slow=3)
        record["findings"][0]["time"] = "2026-01-02T03:04:09Z"
        record["details"]["health"] = {"cuda:3": {
            "before": COUNTERS, "after": {**COUNTERS, "ecc_uncorrected": 2, "nvlinks_up": None},
            "xids": [48]}}
        self.save(record)
        text = self.page("cuda:3", code=1)
        for part in ("fail: this GPU is too slow", "serial S-n1-3", "part number 692-2G520",
                     "UUID GPU-n1-3", "PCI 0000:48:00.0", "VBIOS 96.00.74", "driver 550.54",
                     "First seen at 2026-01-02T03:04:09Z", "03:04:05Z 2026-01-02T03:04:15Z",
                     "uncorrected ECC errors since the driver was loaded 0 2",
                     "NVLinks that are up 18 of 18 unread", "Xids in the run: 48"):
            self.assertIn(part, text)

    def test_sets_each_rate_beside_the_median_of_the_others(self):
        shares = (0.70, 0.71, 0.72, 0.50)
        self.save(records.run([records.gemm(f"cuda:{i}", share=share)
                               for i, share in enumerate(shares)], gpus=4,
                              details={"subcommand": "gemm"}))
        text = self.page("cuda:3", code=0)
        self.assertRegex(text, "49[45] TFLOP/s 702 70%")
        self.assertIn("is slower than its siblings, but the run did not judge speed", text)

    def test_does_not_show_a_low_limit_as_what_was_expected(self):
        judged = {name: {"rate": rate, "unit": "GFLOP/s", "basis": f"the {name}", "verdict": "pass"}
                  for name, rate in (("limit", 5), ("model", 700000))}
        self.save(records.run([{**records.gemm(), "details": {"judged": judged}}]))
        self.assertRegex(self.page("0", code=0), r"TFLOP/s 700 \d+% the model")

    def test_says_that_a_healthy_gpu_is_healthy_on_a_failing_host(self):
        self.save(node("n1", slow=3))
        text = self.page("cuda:2", code=0)
        self.assertIn("pass: this GPU showed no fault", text)
        self.assertNotIn("Faults", text)

    def test_says_whether_the_gpu_is_simulated(self):
        record = node("n1")
        self.assertIn("This GPU is simulated", self.page(
            "0", path=records.save(self.folder / "a.json", record), code=0))
        for entry in record["devices"]:
            entry["name"] = "NVIDIA H100 80GB HBM3"
        self.save(record)
        self.assertNotIn("imulated", self.page("0", code=0))

    def test_gives_a_fault_once_however_many_runs_show_it(self):
        self.save(*(node("n1", slow=3, day=day) for day in range(2, 22)))
        text = self.page("cuda:3", code=1)
        self.assertEqual(text.count("15% below its siblings"), 1)
        self.assertIn("started at 2026-01-02T03:04:05Z. Seen in 20 runs", text)
        self.assertIn("Runs 8 of 20", text)

    def test_gives_no_fault_that_only_follows_from_another(self):
        for kind, facts in ("health", {"cause": "lost"}), ("missing", {"verdict": "incomplete"}):
            record = records.run([records.rejected(records.gemm(), "error", "error 719")])
            message = "it is lost" if kind == "health" else "error 719"
            record["findings"] = [records.finding("n1", "cuda:0", kind=kind, message=message,
                                                  **facts)]
            record["findings"][0]["host"] = record["host"]["name"]
            text = self.page("0", path=records.save(self.folder / "a.json", record), code=None)
            self.assertEqual(re.findall("it is lost|error 719", text), [message])

    def test_gives_the_remedy_for_a_wrong_result(self):
        record = node("n1")
        record["findings"] = [records.finding("n1", "cuda:0", kind="wrong", verdict="wrong",
                                              remedy="Reset it first")]
        self.save(record)
        self.assertIn("Reset it first", self.page("0", code=3))

    def test_shows_the_worst_of_a_long_sweep(self):
        results = [records.gemm(size=size) for size in range(64, 164)]
        results[-1] = records.rejected(results[-1], "wrong", "a bit differs")
        self.save(records.run(results))
        text = self.page("0", code=3)
        for part in ("163x163x163 wrong", "a bit differs", "the worst 32 of 100"):
            self.assertIn(part, text)

    def test_does_not_pass_what_was_not_measured(self):
        whole = node("n1")
        cases = {
            "a draft": {**whole, "finished": None, "verdict": "incomplete"},
            "a draft with another's fault": {**node("n1", slow=3), "finished": None},
            "a signal": {**whole, "findings": [records.finding("n1", None, kind="missing")]},
            "a list of devices": {**whole, "results": [], "tables": {"libraries": [{"a": 1}]}},
            "only skipped cases": {**whole, "results": [
                records.rejected(records.gemm(), "skipped", "no room"), records.gemm("cuda:1")]},
        }
        for name, record in cases.items():
            with self.subTest(name):
                self.page("cuda:0", path=records.save(self.folder / "a.json", record), code=4)
        self.save(whole)
        (self.folder / "runs/cut.json").write_text('{"schema": 1, "results": [')
        self.assertIn("cut.json", self.page("cuda:0", code=4))

    def test_mentions_a_wrong_sum_for_which_no_gpu_was_blamed(self):
        record = node("n1")
        summed = records.result("collective", "cuda:0", {"ranks": 8}, 1, 1, "GB/s")
        record["results"].append(records.rejected(summed, "wrong", "a sum differs"))
        self.save(record)
        for name in ("cuda:0", "cuda:5"):
            self.assertRegex(self.page(name, code=0), "warn: .* was not blamed: a sum differs")
        record["results"] = record["results"][-1:]
        record["verdict"] = "wrong"
        alone = records.save(self.folder / "alone.json", record)
        self.assertIn("was not blamed", self.page("cuda:5", path=alone, code=4))

    def test_repeats_a_slow_link_with_its_other_end_and_a_slow_rank_alone(self):
        slow = {"judged": {"siblings": {"rate": 370, "fail_below": 333, "verdict": "fail"}}}
        record = node("n1", slow=3)
        record["findings"].append(records.finding("n1", "cuda:3", rank=3))
        self.save(record)
        self.assertIn("gemmbench check -b GPU-n1-3 Runs", self.page("3", code=1))
        record["results"].append({**records.copy("cuda:3", "cuda:6", rate=200), "details": slow})
        text = self.page("3", path=records.save(self.folder / "a.json", record), code=1)
        self.assertIn("peer,,,,333.00 | gemmbench check -b GPU-n1-3 -b GPU-n1-6 --limits", text)

    def test_reads_a_saved_comparison(self):
        self.save(node("n1"), node("n2", slow=3), node("n3"))
        self.gemmbench("compare", "runs", "--save", "fleet.json", code=1)
        text = self.page("GPU-n2-3", path="fleet.json", code=1)
        for part in ("cuda:3 on n2", "fleet's", "TFLOP/s", "is simulated", "Add the file"):
            self.assertIn(part, text)
        self.page("n2/cuda:2", path="fleet.json", code=0)
        self.refused("report", "fleet.json", "-b", "cuda:3", saying=["ambiguous"])

    def test_reads_the_files_of_the_first_release(self):
        for path in sorted(OLD.glob("*.json")):
            record = json.loads(path.read_text())
            for entry in record.get("devices", []):
                with self.subTest(file=path.name, device=entry["id"]):
                    done = self.gemmbench("report", path, "-b", entry["id"], code=None)
                    self.assertIn(done.returncode, (0, 1, 4))
                    self.assertIn(entry["name"], done.stdout)
                    self.assertNotRegex(done.stdout, r"\bnan\b|\(null\)")
        path = OLD / "check-slow-gpu.json"
        slow = json.loads(path.read_text())["findings"][0]["device"]
        self.assertRegex(self.page(slow, path=path, code=1), "too slow.*gemmbench check .*-b GPU-")

    def test_reads_a_minimal_file(self):
        self.save({"schema": 1, "verdict": "fail", "findings": [
            {"severity": "fail", "kind": "health", "device": "cuda:1"}]})
        self.assertRegex(self.page("cuda:1", code=1), "hardware fault.* serial not recorded")


class Formats(Case):
    def test_machine_readable_formats_have_only_that_device(self):
        record = node("n1", slow=3)
        record["details"]["health"] = {f"cuda:{i}": {"before": COUNTERS} for i in range(8)}
        record["tables"] = {"coverage": [{"device": f"cuda:{i}"} for i in range(8)]}
        self.save(record, node("n2", slow=1))
        for form in ("json", "csv", "prom", "md", "html"):
            text = self.gemmbench("report", "runs", "-b", "S-n1-3", "--output", form, code=1).stdout
            self.assertEqual(set(re.findall(r"cuda:\d", text)), {"cuda:3"}, form)
            self.assertNotRegex(text, r"\bn2\b")
            if form == "csv":
                self.assertEqual(len(list(csv.DictReader(io.StringIO(text)))), 5)
        for name, code, hosts in ("S-n1-3", 1, "n1"), ("S-n1-2", 0, ""):
            done = self.gemmbench("report", "runs", "-b", name, "--output", "hosts", code=code)
            self.assertEqual(done.stdout.strip(), hosts)

    def test_the_saved_excerpt_gives_the_same_page(self):
        self.save(node("n1", slow=3), node("n1", day=3))
        first = self.gemmbench("report", "runs", "-b", "3", "--save", "gpu.json", code=1).stdout
        self.load((self.folder / "gpu.json").read_text())
        for more in ((), ("-b", "S-n1-3")):
            self.assertEqual(self.gemmbench("report", "gpu.json", *more, code=1).stdout, first)

    def test_does_not_save_an_excerpt_over_its_run(self):
        path = records.save(self.folder / "a.json", node("n1"))
        before = path.read_bytes()
        self.refused("report", "a.json", "-b", "3", "--save", "./a.json", saying=["replace"])
        self.assertEqual(path.read_bytes(), before)

    def test_text_from_the_file_stays_text(self):
        text = "<script>x</script>\n```\x1b[31m'$(touch a)"
        record = records.hostile(text)
        record["findings"].append(records.finding(text, "cuda:0", message=text))
        self.save(record)
        shown = {form: self.gemmbench("report", "runs", "-b", "cuda:0", "--output", form,
                                      code=1).stdout for form in ("table", "md", "html")}
        self.assertNotIn("\x1b", "".join(shown.values()))
        self.assertNotIn("<script", shown["html"])
        self.assertIn("&lt;script&gt;x", shown["html"])
        self.assertNotRegex(shown["md"], "(?m)^(?!    ).*(<script|```)")


if __name__ == "__main__":
    harness.main()
