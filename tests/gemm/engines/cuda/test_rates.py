"""The simulated GPU's clock is exact, so these check which work was timed, and how."""
import harness
from harness import QUICK

FULL_RATE = 122.88  # GFLOP/s of the default GPU's best algorithm in a 16-bit type


@harness.needs_sim
class Rates(harness.Case):
    def gemm(self, *args, gpu=None, code=0, **scenario):
        (result,) = self.results("gemm", *args, sim={"gpus": [gpu or {}], **scenario}, code=code)
        return result

    def assert_rate(self, result, expected, within=0.02):
        self.assert_measured(result)
        self.assertAlmostEqual(result["rate"]["median"] / expected, 1, delta=within)

    def test_the_fastest_accurate_algorithm_wins(self):
        # The heuristic's favourite gives 90%, and one that rounds its partial sums 105%.
        result = self.gemm("--size", 96, "--min-time-ms", 5, gpu={"max_clock_mhz": 1})
        self.assert_rate(result, FULL_RATE / 20)
        self.assertEqual(result["details"]["algorithm"]["place"], 2)
        self.assertNotIn("CUDA graphs", result["labels"])

    def test_an_algorithm_can_be_pinned(self):
        self.assert_rate(self.gemm("--size", 64, "--min-time-ms", 5, "--algorithm", 1),
                         0.9 * FULL_RATE)
        result = self.gemm("--size", 64, "--algorithm", 9, code=4)
        self.assertIn("no algorithm 9", result["reason"])

    def test_graphs_hide_a_slow_host(self):
        # A product takes 4 us and a launch 20, so one by one they would run at a fifth of the rate.
        result = self.gemm("--size", 64, "--min-time-ms", 50, gpu={"launch_us": 20})
        self.assert_rate(result, FULL_RATE)

    def test_no_graph_is_built_once_the_timing_has_begun(self):
        self.gemm("--size", 32, "--iterations", 100, trace="calls")
        calls = (self.folder / "calls").read_text().split()
        timed = calls[len(calls) - calls[::-1].index("cuGraphUpload"):]
        starts = [i for i, call in enumerate(timed) if call == "cuEventRecord"]
        self.assertGreaterEqual(len(starts), 10)
        for start, stop in zip(starts[::2], starts[1::2]):
            self.assertEqual({c for c in timed[start + 1:stop] if not c.startswith("nvml")},
                             {"cuGraphLaunch"})

    def test_products_timed_one_by_one_get_no_graphs(self):
        (result,) = self.results("burn", "--size", 32, "--duration", "1ms", "--fill", "1%",
                                 sim={"gpus": [{"memory_mib": 40}], "trace": "calls"})
        self.assertNotIn("CUDA graphs", result["labels"])
        self.assertNotIn("cuGraph", (self.folder / "calls").read_text())

    def test_slow_products_are_not_raced(self):
        result = self.gemm("--size", 64, *QUICK, gpu={"speed": 1e-5})
        self.assert_measured(result)
        self.assertEqual(result["details"]["algorithm"]["timed"], 0)

    def test_the_peak_needs_a_listed_product(self):
        self.assertIsNone(self.gemm("--size", 32, *QUICK)["peak"])
        listed = self.gemm("--size", 32, *QUICK, gpu={"name": "H200"})
        self.assertAlmostEqual(listed["peak"], 2 * 20 * 4096 / 1e3)

    def test_a_clock_over_the_rated_one_explains_a_rate_over_the_peak(self):
        card = {"name": "L4", "cc": 89, "efficiency": 1, "launch_us": 0}
        boosted, flattered = self.results("gemm", "--size", 64, "--min-time-ms", 20, sim={
            "gpus": [{**card, "clock_mhz": 23}, {**card, "speed": 1.15}]})
        self.assertGreater(boosted["rate"]["median"], 1.1 * boosted["peak"])
        self.assertEqual(boosted["warnings"], [])
        self.assertIn("above the device's peak", str(flattered["warnings"]))


if __name__ == "__main__":
    harness.main()
