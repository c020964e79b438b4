"""gemm on the CPU: real OpenBLAS, and stand-in libraries that go wrong."""
import os
import platform
import re
import subprocess
import unittest

import harness
from harness import HALF_BLAS, PLAIN_BLAS, QUICK

CPU = ("gemm", "-b", "cpu")
SMALL = (*CPU, "-m", 37, "-n", 41, "-k", 300)


class OpenBlas(harness.Case):
    def test_every_type_layout_and_input(self):
        results = self.results(*CPU, "-m", "1,33", "-n", "1,19", "-k", "1,301", "--engine", "blas",
                               "--dtype", "f16,bf16,f32,f64", "--layout", "nn,nt,tn,tt", "--init",
                               "uniform,normal,constant,zeros", "--warmup", 0, "--iterations", 1)
        self.assertEqual(len(results), 2 * 2 * 2 * 4 * 4 * 4)
        for result in results:
            self.assert_measured(result)
            params = result["params"]
            self.assertEqual(result["work"], 2 * params["m"] * params["n"] * params["k"])
            self.assertEqual(any("flatter" in label for label in result["labels"]),
                             params["init"] in ("constant", "zeros"))

    def test_result_names_what_ran(self):
        [result] = self.results(*CPU, "--size", 200, "--dtype", "Float32", "--threads", 2, *QUICK)
        self.assertEqual(result["params"], {
            "m": 200, "n": 200, "k": 200, "dtype": "f32", "layout": "nn", "init": "uniform",
            "threads": 2, "regime": "burst"})
        self.assertEqual((result["engine"], result["iterations"]), ("blas", 3))
        self.assertRegex(result["library"], r"^OpenBLAS \d+\.\d+\S* \w+$")
        seconds, rate = result["seconds"], result["rate"]
        self.assertAlmostEqual(rate["median"] * seconds["median"] * 1e9 / result["work"], 1, 4)
        self.assertTrue(rate["worst"] <= rate["median"] <= rate["best"])
        self.assertGreater(result["peak"], 0)

    def test_shapes_that_span_several_tiles_of_the_verifier(self):
        for m, n, k in (70001, 3, 5), (3, 70001, 5), (2, 2, 70001):
            for result in self.results(*CPU, "-m", m, "-n", n, "-k", k, "--dtype", "f16,f32,i8",
                                       "--init", "uniform,constant", *QUICK):
                self.assert_measured(result)

    def test_type_that_a_cpu_lacks_is_an_error_and_the_rest_still_runs(self):
        lacking, present = self.results(*SMALL, "--dtype", "fp8,f32", *QUICK, code=4)
        self.assertEqual((lacking["status"], lacking["rate"]), ("error", None))
        self.assertIn("fp8", lacking["reason"])
        self.assert_measured(present)

    def test_case_too_large_is_refused_with_both_sizes(self):
        for size in 1000000, 2147483647:
            [result] = self.results(*CPU, "--size", size, "--dtype", "f64", code=4)
            sizes = re.match(r"needs (\d+) bytes .* and (\d+) .* are free", result["reason"])
            self.assertAlmostEqual(int(sizes[1]) / (3 * 8 * size ** 2), 1)
            self.assertGreater(int(sizes[2]), 0)

    def test_default_threads_follow_affinity(self):
        one = {min(os.sched_getaffinity(0))}
        [result] = self.results(*SMALL, *QUICK, preexec_fn=lambda: os.sched_setaffinity(0, one))
        self.assertEqual(result["params"]["threads"], 1)

    def test_engine_of_another_device_is_an_error(self):
        [result] = self.results(*SMALL, "--engine", "cublas", code=4)
        self.assertIn("cublas", result["reason"])

    @unittest.skipIf(re.search(b"__[at]san_init", harness.BINARY.read_bytes()),
                     "a sanitizer adds memory of its own")
    def test_peak_memory(self):
        side, k = 6000, 16
        process = subprocess.Popen(
            harness.command(*CPU, "-m", side, "-n", side, "-k", k, "--dtype", "f32", "--warmup", 0,
                            "--iterations", 1), stdout=subprocess.DEVNULL)
        _, code, usage = os.wait4(process.pid, 0)
        process.returncode = code
        self.assertEqual(code, 0)
        self.assertLess(usage.ru_maxrss * 1024, 1.25 * 4 * (side * side + 2 * side * k) + 100e6)


class OtherLibraries(harness.Case):
    def calls(self):
        return (self.folder / "log").read_text().split()

    def test_sgemm_alone_serves_three_types_and_widening_is_labelled(self):
        results = self.results(*SMALL, "--blas", PLAIN_BLAS, "--dtype", "f32,f16,bf16", "--layout",
                               "nn,tt", *QUICK)
        for result in results:
            self.assert_measured(result)
            self.assertEqual(result["library"], str(PLAIN_BLAS))
            self.assertEqual("widened to f32" in result["labels"],
                             result["params"]["dtype"] != "f32")

    def test_a_named_library_is_named_even_if_it_brings_openblas(self):
        [result] = self.results("gemm", "-b", "cpu", "--size", 8, "--blas", "libopenblas.so.0",
                                *QUICK)
        self.assertRegex(result["library"], r"^OpenBLAS \d.* through libopenblas\.so\.0$")

    def test_own_16_bit_routines_are_used(self):
        results = self.results(*SMALL, "--blas", HALF_BLAS, "--dtype", "f16,bf16", "--threads", 1,
                               *QUICK, env={"BLAS_LOG": "log"})
        # One to warm up, three timed, and one on exact inputs.
        self.assertEqual(self.calls(), ["cblas_shgemm"] * 5 + ["cblas_sbgemm"] * 5)
        self.assertEqual([result["labels"] for result in results], [[], []])

    def test_missing_library_or_routine(self):
        [result] = self.results(*SMALL, "--blas", "./absent.so", code=4)
        self.assertIn("absent.so", result["reason"])
        [result] = self.results(*SMALL, "--blas", PLAIN_BLAS, "--dtype", "f64", code=4)
        self.assertIn("cblas_dgemm", result["reason"])

    def test_fewer_threads_than_asked_are_reported_as_they_ran(self):
        [result] = self.results(*SMALL, "--blas", HALF_BLAS, "--threads", 2, *QUICK)
        self.assertEqual(result["params"]["threads"], 1)
        self.assertIn("1 of the 2 threads", " ".join(result["warnings"]))

    @unittest.skipUnless(platform.machine() == "x86_64", "the kernels are x86's")
    @unittest.skipIf(harness.EMULATOR, "the emulated CPU is not an x86")
    def test_kernel_older_than_the_cpu_warns_with_a_remedy(self):
        args = (*SMALL, "--blas", HALF_BLAS, "--threads", 1, *QUICK)
        done = self.gemmbench(*args, "--output", "csv", env={"BLAS_KERNEL": "Prescott"})
        self.assertRegex(done.stderr, "warning: .*Prescott kernel .*OPENBLAS_CORETYPE")
        self.assertNotIn("kernel on a CPU", self.gemmbench(*args).stdout)
        [old], [current] = self.results(*args, env={"BLAS_KERNEL": "Prescott"}), self.results(*args)
        self.assertIs(old["details"]["old_blas_kernel"], True)
        self.assertNotIn("old_blas_kernel", current["details"])

    def assert_wrong(self, *args, **env):
        record = self.record(*args, "--blas", PLAIN_BLAS, *QUICK, code=3, env=env)
        [result] = record["results"]
        self.assertEqual((record["verdict"], result["status"], result["rate"], result["verified"]),
                         ("wrong", "wrong", None, False))
        self.assertEqual([(f["kind"], f["device"]) for f in record["findings"]], [("wrong", "cpu")])
        return result["reason"]

    def test_wrong_products_give_exit_3(self):
        for fault in "element", "nan", "infinity", "unwritten", "tf32", "short", "bit":
            with self.subTest(fault):
                reason = self.assert_wrong(*SMALL, "--dtype", "f32", BLAS_FAULT=fault)
                if fault in ("element", "nan", "infinity", "bit"):
                    self.assertIn("C[18][13]", reason)

    def test_only_the_timed_output_counts(self):
        reason = self.assert_wrong(*SMALL, BLAS_FAULT="unwritten", BLAS_FAULT_FROM="2",
                                   BLAS_FAULT_TO="4")
        self.assertIn("never written", reason)

    def test_flattering_inputs_do_not_blind_the_check(self):
        for init in "zeros", "constant":
            self.assert_wrong(*SMALL, "--init", init, BLAS_FAULT="short")

    def test_long_sums_in_f16_still_show_a_planted_error(self):
        for fault in "element", "bit":  # rounding hides the second from all but the exact product
            self.assert_wrong(*CPU, "-m", 5, "-n", 5, "-k", 65536, "--dtype", "f16",
                              BLAS_FAULT=fault)


if __name__ == "__main__":
    harness.main()
