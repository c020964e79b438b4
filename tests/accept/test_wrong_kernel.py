"""The overview, check and compare on a CPU whose BLAS runs an older CPU's kernel."""
import copy
import json
import unittest
from pathlib import Path

import harness

OLD = {"BLAS_KERNEL": "Prescott"}
CPU = ("-b", "cpu", "--blas", harness.HALF_BLAS, "--threads", 1, "--size", 48, "--dtype", "f32")
# The stand-in takes a tenth of a second for each product, which no real engine does at this size.
SLOW = {**OLD, "BLAS_FAULT": "slow"}


def products(record):
    return [result for result in record["results"] if result["benchmark"] in ("gemm", "burn")]


def engines(record):
    return [result["engine"] for result in products(record)]


@unittest.skipIf(" avx2" not in Path("/proc/cpuinfo").read_text() or harness.EMULATOR,
                 "the kernels are those of x86 CPUs with AVX2")
class WrongKernel(harness.Case):
    def check(self, *args, env=OLD, code=0):
        return self.record("check", *CPU, *harness.QUICK, *args, env=env, code=code)

    def test_the_overview_measures_the_native_engine_beside_it(self):
        record = self.record(*CPU, *harness.QUICK, env=OLD)
        self.assertEqual(engines(record), ["blas", "native"])
        blas, native = products(record)
        self.assertEqual(blas["params"], native["params"])
        self.assert_measured(blas)
        self.assert_measured(native)
        self.assertIn("OPENBLAS_CORETYPE", " ".join(blas["labels"]))
        self.assertNotIn("kernel", " ".join(blas["warnings"]))
        self.assertEqual(engines(self.record(*CPU, *harness.QUICK)), ["blas"])

    def test_gemm_keeps_its_engine_and_its_warning(self):
        [result] = self.results("gemm", *CPU, *harness.QUICK, env=OLD)
        self.assertIn("Prescott", " ".join(result["warnings"]))

    def test_check_judges_the_native_engine_alone(self):
        record = self.check("--min-gflops", 0.005, env=SLOW)
        blas, native = products(record)
        self.assertEqual((blas["engine"], blas["details"]["beside_native"]), ("blas", True))
        self.assertNotIn("judged", blas["details"])
        self.assertEqual(native["details"]["judged"]["limit"]["verdict"], "pass")
        self.assertNotIn("slow", [found["kind"] for found in record["findings"]])
        # The same rate on the right kernel is the hardware's.
        self.check("--min-gflops", 0.005, env={"BLAS_FAULT": "slow"}, code=1)

    def test_a_slow_cpu_still_fails(self):
        record = self.check("--min-gflops", 1e6, code=1)
        [slow] = [found for found in record["findings"] if found["kind"] == "slow"]
        self.assertNotEqual(slow["cause"], "blas_kernel")

    def test_a_baseline_from_the_same_wrong_kernel_still_applies(self):
        earlier = self.rated(self.check(), blas=1e6, native=1)
        earlier["results"] = earlier["results"][:1]
        del earlier["results"][0]["details"]["beside_native"]
        (self.folder / "base.json").write_text(json.dumps(earlier))
        record = self.check("--baseline", "base.json", code=1)
        [drift] = [found for found in record["findings"] if found["kind"] == "drift"]
        self.assertNotEqual(drift["cause"], "blas_kernel")

    def test_a_baseline_from_another_kernel_is_no_plain_pass(self):
        for then, now in ({}, OLD), (OLD, {}), (OLD, OLD):
            earlier = self.check(env=then)
            for result in earlier["results"]:
                result["rate"] = dict.fromkeys(("median", "best", "worst"), 1e-6)
            (self.folder / "base.json").write_text(json.dumps(earlier))
            record = self.check("--baseline", "base.json", env=now)
            said = [found["verdict"] for found in record["findings"]
                    if "not compared with the baseline" in found["message"]]
            self.assertEqual(said, [] if then == now else ["warn"])

    def test_a_wrong_answer_of_the_blas_still_counts(self):
        self.check(env={**OLD, "BLAS_FAULT": "element"}, code=3)

    def test_long_cases_load_the_cpu_with_the_native_engine(self):
        planned = self.record("check", *CPU, "--level", "full", "--dry-run", env=OLD)
        self.assertEqual(engines(planned), [None] + ["native"] * 4)

    def compare(self, records, code=0):
        """Gives each record a host of its own, and compares them."""
        for index, record in enumerate(records):
            record["host"]["name"] = f"n{index}"
            (self.folder / f"n{index}.json").write_text(json.dumps(record))
        return self.record("compare", *(f"n{i}.json" for i in range(len(records))), code=code)

    def rated(self, record, **rates):
        """A copy with the products alone, in which each engine has the given rate."""
        record = copy.deepcopy(record)
        record["results"] = products(record)
        for result in products(record):
            result["rate"] = dict.fromkeys(("median", "best", "worst"), rates[result["engine"]])
            result["peak"] = None
            result["details"]["unjudged"] = False
        return record

    def test_compare_blames_the_library_and_says_that_a_host_went_uncompared(self):
        right, wrong = self.check(env={}), self.check()
        for slow in 1, 3:
            record = self.compare([self.rated(wrong, blas=10, native=100) for _ in range(slow)] +
                                  [self.rated(right, blas=100) for _ in range(4 - slow)])
            [found] = record["findings"]
            self.assertEqual((record["verdict"], found["kind"], found["host"]),
                             ("warn", "config", "n0" if slow == 1 else "n3"))
            self.assertIn("compared only", found["message"])
            [row] = record["tables"]["wrong BLAS kernel"]
            self.assertIn("Prescott", row["library"])
            self.assertIn(f"n{slow - 1}", row["hosts"])

    def test_compare_still_finds_a_slow_host_by_the_native_engine(self):
        wrong = self.check()
        record = self.compare([self.rated(wrong, blas=10, native=rate)
                               for rate in (100, 100, 50, 100)], code=1)
        self.assertEqual([(f["kind"], f["host"]) for f in record["findings"]], [("slow", "n2")])

    def test_compare_does_not_hold_gemm_on_the_wrong_kernel_against_the_right_one(self):
        right, wrong = (self.record("gemm", *CPU, *harness.QUICK, env=env) for env in ({}, OLD))
        record = self.compare([self.rated(wrong, blas=10)] +
                              [self.rated(right, blas=100) for _ in range(3)])
        self.assertEqual([found["kind"] for found in record["findings"]], ["config"])


if __name__ == "__main__":
    harness.main()
