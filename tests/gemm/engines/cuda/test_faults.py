"""GPUs that compute wrongly, fail or hang: none may pass, and none may hide the others."""
import re
import time

import harness
from harness import QUICK

SMALL = ("gemm", "--size", 32, *QUICK)


@harness.needs_sim
class WrongAnswers(harness.Case):
    def assert_wrong(self, *args, **gpu):
        (result,) = self.results("gemm", *QUICK, *args, sim={"gpus": [gpu]}, code=3)
        self.assertEqual((result["status"], result["verified"], result["rate"]),
                         ("wrong", False, None))

    def test_one_of_four_corrupts_one_element(self):
        record = self.record(*SMALL, sim={"gpus": [{}, {}, {"corrupt": "element"}, {}]}, code=3)
        self.assertEqual([r["status"] for r in record["results"]], ["ok", "ok", "wrong", "ok"])
        self.assertEqual([(f["kind"], f["device"]) for f in record["findings"]],
                         [("wrong", "cuda:2")])

    def test_nan_and_an_output_never_written(self):
        for fault in ["nan", "unwritten"]:
            self.assert_wrong("--size", 32, corrupt=fault)
        self.assert_wrong("--size", 32, "--dtype", "i8", corrupt="unwritten")
        self.assert_wrong("--size", 32, "--init", "zeros", corrupt="unwritten")

    def test_f32_computed_as_tf32(self):
        self.assert_wrong("--size", 64, "--dtype", "f32", corrupt="tf32")

    def test_an_error_is_found_at_a_long_k(self):
        self.assert_wrong("-m", 8, "-n", 8, "-k", 65536, corrupt="element")

    def test_operands_that_were_never_filled(self):
        self.assert_wrong("--size", 32, kernel_fault="nothing")

    def test_the_run_without_a_command(self):
        record = self.record("--size", 32, "--dtype", "f16", *QUICK, code=3,
                             sim={"gpus": [{}, {"corrupt": "element"}]})
        self.assertEqual({r["device"]: r["status"] for r in record["results"]
                          if r["benchmark"] == "gemm"}, {"cuda:0": "ok", "cuda:1": "wrong"})


@harness.needs_sim
class Failures(harness.Case):
    def test_each_library_call_fails_in_turn(self):
        # Every call site is tried at its first call, and the last call of each name too.
        args = ("gemm", "--size", 16, "--warmup", 0, "--iterations", 1)
        scenario = {"gpus": [{"l2_kib": 1}], "count_only": "!nvml"}
        self.gemmbench(*args, sim={**scenario, "trace": "calls"})
        calls = (self.folder / "calls").read_text().split()
        sites = {}
        for number, pair in enumerate(zip(["", *calls], calls), 1):
            sites.setdefault(pair, number)
        last = {name: number for number, name in enumerate(calls, 1)}
        self.assertGreater(len(last), 40)
        for number in sorted({*sites.values(), *last.values()}):
            name = re.sub(r"_v\d$", "", calls[number - 1])
            with self.subTest(call=number, name=name):
                done = self.gemmbench(*args, "--output", "json", code=None,
                                      sim={**scenario, "fail_call": number})
                # A case can do without one algorithm of the race, and warns of it.
                left_out = "was left out" in " ".join(done.stdout.split())
                self.assertEqual(done.returncode, 0 if left_out else 4)
                said = re.sub(r"(?m)^sim:.*", "", done.stderr) + done.stdout
                self.assertIn(name, said)

    def test_a_failing_gpu_leaves_the_other_measured(self):
        for fault, reason in [({"kernel_fault": "illegal"}, "700"), ({"lost": True}, "719"),
                              ({"context_error": 46}, "another process"),
                              ({"out_of_memory": True}, "cuMemAlloc"),
                              ({"no_algorithm": "status"}, "no algorithm"),
                              ({"no_algorithm": "empty"}, "no algorithm")]:
            with self.subTest(fault):
                bad, good = self.results(*SMALL, code=4,
                                         sim={"gpus": [fault, {}], "allow_leaks": True})
                self.assertIn(reason, bad["reason"])
                self.assert_measured(good)

    def test_a_rejected_kernel_image_is_not_blamed_on_the_hardware(self):
        for error in [209, 222]:
            (result,) = self.results(*SMALL, sim={"gpus": [{"image_error": error}]}, code=4)
            self.assertRegex(result["reason"], f"{error}.*upgrade the driver, or rebuild")

    def test_a_driver_older_than_the_toolkit_gets_ptx(self):
        for sim in [{"gpus": [{"fatbin_error": 200}]}, {"gpus": [{}], "driver_version": 12020}]:
            (result,) = self.results(*SMALL, sim=sim)
            self.assert_measured(result)

    def test_fp8_asked_of_an_a100(self):
        results = self.results(*SMALL, "--dtype", "fp8,bf16", code=4,
                               sim={"gpus": [{"name": "A100-SXM4-80GB", "cc": 80}]})
        self.assertIn("fp8 needs compute capability 8.9", results[0]["reason"])
        self.assert_measured(results[-1])

    def test_a_default_type_that_the_gpu_lacks_is_skipped(self):
        results = self.results("--size", 32, *QUICK, sim={"gpus": [{"name": "T4", "cc": 75}]})
        self.assertEqual({r["params"]["dtype"]: r["status"] for r in results
                          if r["benchmark"] == "gemm"},
                         {"f16": "ok", "bf16": "skipped", "f32": "ok"})


@harness.needs_sim
class Hangs(harness.Case):
    def test_a_wait_that_never_returns(self):
        hung, healthy = self.results(*SMALL, "--hang-timeout", "1s", code=4, timeout=30,
                                     sim={"gpus": [{"hang": True}, {}]})
        self.assertRegex(hung["reason"], "cuda:0.*(choosing an algorithm|filling)")
        self.assert_measured(healthy)

    def test_a_slow_start_ends_by_the_deadline(self):
        for command in [SMALL, ("devices",), ("--size", 32)]:
            started = time.monotonic()
            done = self.gemmbench(*command, "--deadline", "200ms", code=4,
                                  sim={"gpus": [{}], "init_seconds": 100})
            self.assertLess(time.monotonic() - started, 30)
            self.assertIn("the driver", done.stdout + done.stderr)


if __name__ == "__main__":
    harness.main()
