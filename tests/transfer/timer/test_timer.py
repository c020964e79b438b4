"""gemmbench timer."""
import harness
from harness import REAL_GPU, needs_gpu, needs_sim
from io_faults import planted

# Enough tries that a loaded machine leaves some of them alone.
SAMPLES = ("--iterations", 41)


def paced(gpu, pace=1):
    return {"gpus": [gpu], "pace": pace}


class Timer(harness.Case):
    def trusted(self, *args, **more):
        """The first result at a millisecond that is verified. Other work on the machine can spoil a
        run, but a fault in the product spoils them all."""
        for _ in range(30):
            (result,) = self.results("timer", "--duration", "1ms", *SAMPLES, *args, **more)
            if result["verified"]:
                return result
        self.fail(f"no run was verified: {result}")

    def assert_accurate(self, result):
        metrics = {name: metric["value"] for name, metric in result["metrics"].items()}
        median = result["seconds"]["median"]
        self.assertEqual(result["status"], "ok")
        self.assertAlmostEqual(median, 1e-3, delta=1e-5)
        self.assertAlmostEqual(metrics["error"], 100 * (median - 1e-3) / 1e-3, delta=1e-3)
        self.assertGreater(metrics["host_time"], 0.99e-3)
        self.assertAlmostEqual(metrics["launch_overhead"], max(0, metrics["host_time"] - 1e-3),
                               delta=1e-7)

    def test_the_cpu_s_spin(self):
        results = self.results("timer", "-b", "cpu", *SAMPLES)
        self.assertEqual([each["params"] for each in results],
                         [{"duration": asked} for asked in (70e-6, 100e-6, 500e-6, 1e-3)])
        for result in results:
            asked, median = result["params"]["duration"], result["seconds"]["median"]
            self.assertEqual((result["status"], result["rate"]), ("ok", None))
            self.assertGreater(result["seconds"]["min"], 0.9 * asked)
            self.assertLess(result["seconds"]["min"], 1.1 * asked + 2e-5)
            self.assertEqual(result["verified"], abs(median - asked) <= max(asked / 100, 2e-6))
            self.assertEqual(set(result["metrics"]),
                             {"error", "host_time", "launch_overhead", "noise"})

    def test_the_cpu_is_within_one_percent_at_a_millisecond(self):
        self.assert_accurate(self.trusted("-b", "cpu"))

    @needs_gpu
    def test_a_gpu_is_within_one_percent_at_a_millisecond(self):
        result = self.trusted("-b", 0, sim=None if REAL_GPU else paced({}))
        self.assert_accurate(result)
        if not REAL_GPU:  # which others may be using
            self.assertEqual(result["warnings"], [])

    def assert_distrusted(self, scenario, saying, *args, **more):
        record = self.record("timer", "--duration", "1ms", "--iterations", 5, *args, sim=scenario,
                             **more)
        (result,) = record["results"]
        self.assertEqual((record["verdict"], result["verified"]), ("warn", False))
        self.assertRegex("\n".join(result["warnings"]), saying)

    def test_a_cpu_whose_two_clocks_disagree(self):
        self.assert_distrusted(None, "timer of cpu gives .* for 1.00 ms.*clocksource", "-b", "cpu",
                               env=planted("raw_clock_fast"))

    @needs_sim
    def test_events_that_are_off(self):
        self.assert_distrusted(paced({"timer_scale": 1.02}), "gives 1.02 ms for 1.00 ms")
        self.assert_distrusted(paced({"timer_scale": 0.98}), "gives 980 us for 1.00 ms")

    @needs_sim
    def test_a_gpu_clock_that_only_the_host_can_catch(self):
        self.assert_distrusted(paced({}, pace=2), "by the host's clock.*launches are slow")
        self.assert_distrusted(paced({}, pace=0), "by the host's clock.*returns too soon")

    @needs_sim
    def test_interruptions_warn(self):
        stall = {"changes": [{"at_kernel": 11, "timer_scale": 9},
                             {"at_kernel": 14, "timer_scale": 1}]}
        (result,) = self.results("timer", "--duration", "1ms", "--iterations", 9, sim=paced(stall))
        self.assertIn("often interrupted", "\n".join(result["warnings"]))

    def test_bad_input(self):
        for value in "0", "-1ms", "1parsec", "11s":
            self.refused("timer", "--duration", value, saying=["--duration", value])


if __name__ == "__main__":
    harness.main()
