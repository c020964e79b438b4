"""gemmbench timer."""
import harness
from harness import REAL_GPU, needs_gpu, needs_sim

# Enough tries that a loaded machine leaves some of them alone.
SAMPLES = ("--iterations", 41)


def paced(gpu, pace=1):
    return {"gpus": [gpu], "pace": pace}


class Timer(harness.Case):
    def test_the_cpu_s_spin(self):
        results = self.results("timer", "-b", "cpu", *SAMPLES)
        self.assertEqual([each["params"] for each in results],
                         [{"duration": asked} for asked in (70e-6, 100e-6, 500e-6, 1e-3)])
        for result in results:
            asked, median = result["params"]["duration"], result["seconds"]["median"]
            self.assertEqual((result["status"], result["rate"]), ("ok", None))
            self.assertGreater(result["seconds"]["min"], 0.9 * asked)
            self.assertEqual(result["verified"], abs(median - asked) <= max(asked / 100, 2e-6))
            self.assertEqual(set(result["metrics"]),
                             {"error", "host_time", "launch_overhead", "noise"})

    @needs_gpu
    def test_a_gpu_is_within_one_percent_at_a_millisecond(self):
        (result,) = self.results("timer", "-b", 0, "--duration", "1ms", *SAMPLES,
                                 sim=None if REAL_GPU else paced({}))
        self.assertAlmostEqual(result["seconds"]["median"], 1e-3, delta=1e-5)
        self.assertGreater(result["metrics"]["host_time"]["value"], 0.99e-3)
        # Only a loaded host's slow launches may be held against it.
        self.assertTrue(result["verified"] or all("launches are slow" in warning
                                                  for warning in result["warnings"]), result)

    def assert_distrusted(self, scenario, saying):
        record = self.record("timer", "--duration", "1ms", "--iterations", 5, sim=scenario)
        (result,) = record["results"]
        self.assertEqual((record["verdict"], result["verified"]), ("warn", False))
        self.assertRegex("\n".join(result["warnings"]), saying)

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
