"""What a healthy GPU must do. These run on a real one too."""
import itertools
import os
import unittest

import harness
from harness import ANY_GPU, QUICK

ONE_GPU = ("gemm", "-b", "cuda:0")


@harness.needs_gpu
class Products(harness.Case):
    capability = None

    def gemm(self, *args, **more):
        return self.results(*ONE_GPU, *QUICK, *args, sim=ANY_GPU, **more)

    def require_capability(self, oldest):
        if Products.capability is None:
            gpu = self.record(*ONE_GPU, "--dry-run", sim=ANY_GPU)["devices"][0]
            Products.capability = float(gpu["compute_capability"])
        if Products.capability < oldest:
            self.skipTest(f"the GPU is older than compute capability {oldest}")

    def test_every_layout_of_every_float_type_on_an_odd_shape(self):
        self.require_capability(8.0)
        types, layouts = ["f16", "bf16", "f32", "tf32", "f64"], ["nn", "nt", "tn", "tt"]
        results = self.gemm("-m", 33, "-n", 17, "-k", 51, "--dtype", ",".join(types),
                            "--layout", ",".join(layouts))
        self.assertCountEqual([(r["params"]["dtype"], r["params"]["layout"]) for r in results],
                              itertools.product(types, layouts))
        for result in results:
            self.assert_measured(result)
            self.assertEqual((result["engine"], result["work"]), ("cublas", 2 * 33 * 17 * 51))
            self.assertRegex(result["library"], r"cuBLASLt 1\d\.\d+\.\d+")

    def test_thin_shapes(self):
        for result in self.gemm("-m", "1,300", "-n", "1,40", "-k", "1,70"):
            self.assert_measured(result)

    def test_i8(self):
        self.require_capability(7.5)
        (result,) = self.gemm("-m", 32, "-n", 48, "-k", 80, "--dtype", "i8")
        self.assert_measured(result)
        self.assertEqual(result["params"]["layout"], "nt")

    def test_fp8_is_two_labelled_cases(self):
        self.require_capability(8.9)
        results = self.gemm("-m", 32, "-n", 48, "-k", 512, "--dtype", "fp8")
        self.assertCountEqual([r["params"]["fast_accum"] for r in results], [True, False])
        for result in results:
            self.assert_measured(result)
            kind = "fast" if result["params"]["fast_accum"] else "full"
            self.assertIn(f"{kind} accumulation", result["labels"])

    def test_f16_stays_finite_at_a_long_k(self):
        results = self.gemm("-m", 8, "-n", 8, "-k", 65536, "--init", "uniform,constant")
        self.assertEqual(len(results), 2)
        for result in results:
            self.assert_measured(result)

    def test_normal_and_zero_inputs(self):
        for result in self.gemm("--size", 48, "--init", "normal,zeros", "--dtype", "f16,f64"):
            self.assert_measured(result)

    def test_small_shapes_go_through_graphs_in_batches_of_any_length(self):
        (result,) = self.results(*ONE_GPU, "--size", 32, "--iterations", 5 * 77 + 3, sim=ANY_GPU)
        self.assert_measured(result)
        self.assertEqual(result["iterations"], 388)
        self.assertIn("CUDA graphs", result["labels"])

    @unittest.skipIf(ANY_GPU or "GEMMBENCH_SIM" in os.environ, "too large to simulate")
    def test_operands_past_2_to_the_31_elements(self):
        (result,) = self.gemm("-m", 65600, "-n", 8, "-k", 32768)
        self.assert_measured(result)

    def test_a_variable_that_changes_the_type_is_refused(self):
        self.require_capability(8.0)
        for value, refused in [("1", "f32"), ("0", "tf32")]:
            results = self.gemm("--size", 32, "--dtype", f"{refused},f16", code=4,
                                env={"NVIDIA_TF32_OVERRIDE": value})
            self.assertIn(f"NVIDIA_TF32_OVERRIDE={value}", results[0]["reason"])
            self.assert_measured(results[1])
            self.assertEqual(results[1]["details"]["environment"]["NVIDIA_TF32_OVERRIDE"], value)

    def test_shapes_that_narrow_types_do_not_take_are_explained(self):
        self.require_capability(8.9)
        for args, reason in [(("--dtype", "fp8", "--size", 24), "k divisible by 16"),
                             (("--dtype", "i8", "--size", 30), "divisible by 4"),
                             (("--dtype", "i8", "--size", 32, "--layout", "nn"), "layout nt")]:
            self.assertIn(reason, self.gemm(*args, code=4)[0]["reason"])

    def test_a_case_too_large_is_refused_with_the_bytes(self):
        (result,) = self.gemm("--size", 1000000, code=4)
        self.assertRegex(result["reason"], r"TiB.*free")

    def test_devices_identifies_the_gpu(self):
        record = self.record("devices", "-b", "cuda:0", sim=ANY_GPU)
        gpu = record["devices"][0]
        self.assertRegex(gpu["uuid"], r"^(GPU|MIG)-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")
        self.assertRegex(gpu["pci"], r"^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.\d$")
        self.assertRegex(gpu["cuda_driver"], r"^1\d\.\d$")
        self.assertIn("cuBLASLt", str(record["tables"]))


if __name__ == "__main__":
    harness.main()
