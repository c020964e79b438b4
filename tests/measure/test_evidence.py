"""A fault is shown, logged and saved as it happens, and a run that dies leaves no old pass."""
import json
import os
import pty
import re
import select
import signal
import subprocess

import harness
from accept.nodes import SMALL, node
from gemm.burn.burns import CPU, GPU, slow
from harness import PLAIN_BLAS, QUICK, needs_sim

UTC = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"
TINY = ("gemm", "-b", "cpu", "--size", 16, "--dtype", "f32", *QUICK)


class Case(harness.Case):
    def saved(self):
        path = self.folder / "run.json"
        return json.loads(path.read_text()) if path.exists() else {"results": [], "findings": []}

    def kill_when(self, process, condition):
        """Kills the process once its saved file meets the condition. Returns that file, and what
        the process logged."""
        self.wait_until(lambda: condition(self.saved()), timeout=40)
        process.send_signal(signal.SIGKILL)
        self.assertEqual(process.wait(), -signal.SIGKILL)
        return self.load((self.folder / "run.json").read_text()), process.stderr.read()


@needs_sim
class DuringALongRun(Case):
    def assert_reported(self, args, change, verdict, words):
        process = self.start(*args, "--duration", "1h", "--save", "run.json",
                             sim=slow({}, {"changes": [{"at_second": 2, **change}]}, pace=1))
        record, log = self.kill_when(process, lambda saved: saved.get("verdict") == verdict)
        found = next(each for each in record["findings"] if words in each["message"])
        self.assertEqual(found["device"], "cuda:1")
        self.assertRegex(found["time"], UTC)
        self.assertRegex(log, f"{UTC} cuda:1 {verdict}: .*{words}")
        self.assertNotIn("cuda:0", log)

    def test_an_xid(self):
        self.assert_reported(GPU, {"xid": 48}, "fail", "Xid 48")

    def test_an_ecc_error(self):
        self.assert_reported(GPU, {"ecc_uncorrected": 1}, "fail", "uncorrected")

    def test_an_ecc_error_in_the_memory_test(self):
        self.assert_reported(("memtest",), {"ecc_uncorrected": 1}, "fail", "uncorrected")

    def test_a_mismatch(self):
        self.assert_reported(GPU, {"corrupt": "bit"}, "wrong", "differs from the first")

    def test_a_slowdown(self):
        self.assert_reported(GPU, {"speed": 0.05}, "fail", "slowed at")

    def test_the_live_view(self):
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        sim = slow({"throttle": ["power_cap"]}, {"changes": [{"at_second": 1, "xid": 48}]}, pace=1)
        process = subprocess.Popen(harness.command(*GPU, "--duration", "1h"), stderr=slave,
                                   env=harness.environment(sim, {"TERM": "xterm"}),
                                   stdout=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        os.close(slave)
        shown = bytearray()

        def shows_everything():
            if select.select([master], [], [], 0)[0]:
                shown.extend(os.read(master, 1 << 16))
            return all(re.search(each, shown) for each in (
                rb"cuda:0 +ok .*power_cap", rb"cuda:1 +FAIL .*Xid 48", rb"59:\d\d left"))

        self.wait_until(shows_everything, timeout=40)


class TheSavedFile(Case):
    def save_a_pass(self):
        self.gemmbench(*TINY, "--save", "run.json")
        return (self.folder / "run.json").read_bytes()

    def test_an_old_pass_does_not_outlive_a_run_that_hangs(self):
        for args in TINY, CPU, ("check", *TINY[1:]), ("shard", "--shards", 2, *TINY[1:]):
            self.save_a_pass()
            process = self.start(*args, "--blas", PLAIN_BLAS, "--save", "run.json",
                                 env={"BLAS_FAULT": "hang"})
            record, _ = self.kill_when(process, lambda saved: saved["verdict"] == "incomplete")
            self.assertEqual(record["command"][1], args[0])

    @needs_sim
    def test_nor_one_whose_driver_never_starts(self):
        self.save_a_pass()
        process = self.start(*SMALL, "--save", "run.json", sim=node({}, init_seconds=1000))
        self.kill_when(process, lambda saved: saved["verdict"] == "incomplete")

    def test_a_killed_sweep_keeps_its_finished_cases(self):
        process = self.start("gemm", "-b", "cpu", "--size", "16,24,32", "--dtype", "f32", *QUICK,
                             "--blas", PLAIN_BLAS, "--save", "run.json",
                             env={"BLAS_FAULT": "hang", "BLAS_FAULT_FROM": "8"})
        record, _ = self.kill_when(
            process, lambda saved: any(each["status"] == "ok" for each in saved["results"]))
        self.assertEqual(record["verdict"], "incomplete")
        self.assert_measured(record["results"][0])

    def test_bad_usage_and_a_dry_run_keep_the_old_file(self):
        old = self.save_a_pass()
        (self.folder / "limits.csv").write_text("benchmark,min\npeer,1\n")
        for code, *args in ((2, *TINY, "--size", 0), (2, *CPU, "--pulse", "1h"),
                            (2, "check", *TINY[1:], "--limits", "limits.csv"),
                            (2, "memtest", "--bytes", 1), (0, *TINY, "--dry-run"),
                            (0, "check", "-b", "cpu", "--dry-run")):
            self.gemmbench(*args, "--save", "run.json", code=code)
            self.assertEqual((self.folder / "run.json").read_bytes(), old, args)

    @needs_sim
    def test_bad_usage_that_is_found_after_a_slow_start_keeps_it_too(self):
        old = self.save_a_pass()
        self.gemmbench(*GPU, "--pulse", "1h", "--save", "run.json", code=2,
                       sim=slow({}, init_seconds=2))
        self.assertEqual((self.folder / "run.json").read_bytes(), old)

    @needs_sim
    def test_the_baseline_may_be_the_file_that_is_saved(self):
        self.gemmbench(*SMALL, "--save", "run.json", sim=node({}))
        self.gemmbench(*SMALL, "--save", "run.json", "--baseline", "run.json", code=1,
                       sim=node({"speed": 0.5}))
        self.assertIn("drift", {each["kind"] for each in self.saved()["findings"]})

    @needs_sim
    def test_such_a_baseline_outlives_runs_that_do_not_pass(self):
        rolling = (*SMALL, "--save", "run.json", "--baseline", "./run.json")
        self.gemmbench(*SMALL, "--save", "run.json", sim=node({}))
        self.kill_when(self.start(*rolling, sim=node({"hang": True})),
                       lambda saved: saved["verdict"] == "incomplete")
        for speed, code in (0.8, 1), (0.8, 1), (1.2, 0), (1.2, 0), (1, 1):
            self.gemmbench(*rolling, sim=node({"speed": speed}), code=code)
        self.assertNotIn("kept_baseline", self.saved()["details"]["kept_baseline"]["details"])


if __name__ == "__main__":
    harness.main()
