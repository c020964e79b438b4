"""The rested rate, which stands beside the rate under continuous load."""
import harness
from harness import QUICK

# No race and no warm-up, so that the timed products are the first three after the one that loads
# the kernel.
PLAIN = ("gemm", "--size", 256, "--algorithm", 2, "--warmup", 0, "--iterations", 3)


def rested(result):
    return result["metrics"].get("rested", {}).get("value")


@harness.needs_sim
class Rested(harness.Case):
    def test_it_is_measured_by_itself_after_the_timed_products(self):
        recovers = {"speed": 0.8, "changes": [{"at_product": 5, "speed": 1}]}
        [result] = self.results(*PLAIN, sim={"gpus": [recovers]})
        self.assertAlmostEqual(result["rate"]["median"], 0.8 * 122.88, delta=1)
        self.assertAlmostEqual(rested(result), 122.88, delta=1)
        self.assertEqual(result["iterations"], 3)

    def test_its_products_are_verified(self):
        for fault in ("element", "unwritten"):
            gpu = {"changes": [{"at_product": 6, "corrupt": fault},
                               {"at_product": 16, "corrupt": ""}]}
            [result] = self.results(*PLAIN, sim={"gpus": [gpu]}, code=3)
            self.assertEqual(result["metrics"], {})

    def test_one_line_says_which_rate_is_which(self):
        for command in (PLAIN[:3], ("--size", 256, "--dtype", "f16,bf16")):
            said = " ".join(self.gemmbench(*command, *QUICK, sim={"gpus": [{}, {}]}).stdout.split())
            self.assertEqual(said.count("rested is ten products after a pause"), 1, said)

    def test_only_gpu_products_that_a_rest_could_change_have_it(self):
        for args, gpu in ((("--size", 32), {}), (("--size", 256), {"efficiency": 1e-3}),
                          (("--size", 256, "-b", "cpu"), {})):
            [result] = self.results("gemm", *args, *QUICK, sim={"gpus": [gpu]})
            self.assertIsNone(rested(result))


if __name__ == "__main__":
    harness.main()
