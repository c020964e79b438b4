"""A burn's rate is true to the time taken, and a device that slows for a while does not pass."""
import fcntl
import json
import os
import re
import select
import signal
import time
from pathlib import Path

import harness
from gemm.burn.burns import CPU, GPU, done_rate, metric, slow
from harness import PLAIN_BLAS


def speeds(*steps):
    """A GPU whose speed changes at each (second, speed)."""
    return {"changes": [{"at_second": second, "speed": speed} for second, speed in steps]}


def slowdowns(record):
    return [each for each in record["findings"] if each.get("against") == "own_past"]


@harness.needs_sim
class OnSimulatedGpus(harness.Case):
    def test_a_fall_to_a_twentieth_fails_with_its_time_and_a_true_rate(self):
        record = self.record(*GPU, sim=slow({}, speeds((20, 0.05)), {}), code=1)
        self.assertEqual({each["device"] for each in record["findings"]}, {"cuda:1"})
        [found] = slowdowns(record)
        self.assertEqual(found["severity"], "fail")
        self.assertAlmostEqual(found["at_seconds"], 20, delta=2)
        self.assertIn(found["time"], found["message"])
        self.assertIn("Its siblings ran at", found["message"])
        for result in record["results"]:
            self.assertLessEqual(result["rate"]["median"], 1.05 * done_rate(result))
        healthy, slowed, _ = record["results"]
        self.assertLess(slowed["rate"]["median"], 0.4 * healthy["rate"]["median"])

    def test_the_finding_takes_the_place_of_warnings_that_the_times_vary(self):
        record = self.record(*GPU, sim=slow(speeds((20, 0.05))), code=1)
        [result] = record["results"]
        self.assertGreater(result["seconds"]["mean"], 1.2 * result["seconds"]["median"])
        self.assertEqual((len(slowdowns(record)), result["warnings"]), (1, []))

    def test_a_lone_gpu_fails_against_its_own_past_even_if_it_recovers(self):
        for gpu in speeds((20, 0.05)), speeds((20, 0.5), (26, 1)), speeds((55, 0.3)):
            [found] = slowdowns(self.record(*GPU, sim=slow(gpu), code=1))
            self.assertAlmostEqual(found["at_seconds"], gpu["changes"][0]["at_second"], delta=2)

    def test_gpus_that_all_slow_together_all_fail(self):
        record = self.record(*GPU, sim=slow(*[speeds((30, 0.5))] * 3), code=1)
        self.assertEqual([each["severity"] for each in slowdowns(record)], ["fail"] * 3)

    def test_a_small_lasting_loss_fails_only_against_siblings(self):
        gpu = speeds((20, 0.87), (40, 1))
        self.assertEqual(self.record(*GPU, sim=slow(gpu))["findings"], [])
        [found] = slowdowns(self.record(*GPU, sim=slow({}, gpu, {}), code=1))
        self.assertEqual(found["device"], "cuda:1")

    def test_the_cause_is_read_from_the_slow_stretch_alone(self):
        gpu = {"changes": [{"at_second": 20, "throttle": ["sw_thermal"], "clock_mhz": 8},
                           {"at_second": 35, "throttle": [], "clock_mhz": 20}]}
        [found] = slowdowns(self.record(*GPU, sim=slow(gpu, pace=0.05), code=1))
        self.assertEqual(found["cause"], "heat")

    def test_a_clock_that_settles_at_the_power_cap_is_normal(self):
        gpu = {"changes": [{"at_second": 20, "throttle": ["power_cap"], "clock_mhz": 15}]}
        self.assertEqual(self.record(*GPU, sim=slow(gpu, gpu, pace=0.05))["findings"], [])

    def test_one_dip_warns_and_dips_that_recur_on_one_gpu_fail(self):
        def dipping(*seconds):
            return speeds(*(step for at in seconds for step in ((at, 0.05), (at + 1.5, 1))))

        [found] = slowdowns(self.record(*GPU, sim=slow({}, dipping(20))))
        self.assertEqual(found["severity"], "warn")
        record = self.record(*GPU, sim=slow({}, dipping(15, 25, 35, 45)), code=1)
        self.assertEqual({each["device"] for each in slowdowns(record)}, {"cuda:1"})
        self.gemmbench(*GPU, sim=slow(*[dipping(15, 25, 35, 45)] * 2))

    def test_a_lowered_power_limit_is_no_slowdown(self):
        gpu = {"power_limit_w": 300,
               "changes": [{"at_second": 2, "throttle": ["power_cap"], "clock_mhz": 14}]}
        record = self.record(*GPU, sim=slow(gpu, gpu, pace=0.05))
        self.assertEqual(slowdowns(record), [])

    def test_time_that_is_lost_in_the_comparisons_counts(self):
        crawls = {"memory_efficiency": 1e-5}
        later = {"changes": [{"at_second": 20, **crawls}]}
        for gpus in [later], [{}, {}, crawls]:
            record = self.record(*GPU, sim=slow(*gpus), code=1)
            self.assertEqual({each["device"] for each in record["findings"]},
                             {f"cuda:{len(gpus) - 1}"})

    def test_a_freeze_fails(self):
        for gpus in [speeds((20, 0.001))], [{}, speeds((20, 0.001), (21, 1))]:
            self.gemmbench(*GPU, sim=slow(*gpus), code=1)

    def test_brief_slowdowns_add_up(self):
        gpu = speeds(*(step for at in range(10, 60, 5) for step in ((at, 0.52), (at + 1.3, 1))))
        record = self.record(*GPU, sim=slow({}, gpu, {}), code=1)
        self.assertEqual([(each["device"], each["against"]) for each in record["findings"]],
                         [("cuda:1", "siblings")])

    def test_delays_that_the_host_can_cause_are_no_dips(self):
        """Three products take 80 ms each, in place of 1.6 ms."""
        gpu = {"changes": [{"at_product": at + i, "speed": speed} for at in (60, 130, 200)
                           for i, speed in enumerate((0.02, 1))]}
        for length in ("--iterations", 400), ("--duration", "600ms"):
            sim = slow({"efficiency": 5e-4}, {"efficiency": 5e-4, **gpu})
            self.assertEqual(slowdowns(self.record(*GPU, *length, sim=sim, code=None)), [])

    def test_any_result_whose_mean_is_far_from_its_median_says_so(self):
        gpu = {"changes": [{"at_product": 100, "speed": 0.02}, {"at_product": 110, "speed": 1}]}
        results = self.results("gemm", *GPU[1:7], "--iterations", 200, sim=slow({}, gpu))
        self.assertEqual(["far from the median" in str(each["warnings"]) for each in results],
                         [False, True])

    def test_memory_use_is_flat_through_72_hours(self):
        def peak_kib(hours):
            """A product lasts 1.6 s, and the speed keeps changing. The store of 65,536 samples is
            full after 31 hours."""
            gpu = {**speeds(*((600 * i, 1 - i % 2 / 8) for i in range(1, 400))), "efficiency": 5e-7}
            quarantine = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
            process = self.start(*GPU, "--duration", f"{hours}h", "--save", "burn.json", "--output",
                                 "json", sim=slow(gpu), env={"ASAN_OPTIONS": quarantine})
            # The report does not fit in the pipe, so the process lives until it has been read.
            fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 4096)
            select.select([process.stdout], [], [])
            status = Path(f"/proc/{process.pid}/status").read_text()
            [result] = self.load(process.stdout.read())["results"]
            self.assertEqual(process.wait(), 0, process.stderr.read())
            self.assertGreaterEqual(result["details"]["elapsed_seconds"], hours * 3600)
            return int(re.search(r"VmHWM:\s*(\d+)", status)[1])

        short, long = peak_kib(36), peak_kib(72)
        self.assertLess(long - short, 2048)


class OnTheCpu(harness.Case):
    def burn_with_stops(self, stops, seconds):
        """Stops the process now and then, as a CPU quota does. Returns its record."""
        saved = self.folder / "burn.json"
        process = self.start(*CPU, "--blas", PLAIN_BLAS, "--duration", "4s", "--save", saved)
        self.wait_until(lambda: saved.exists() and json.loads(saved.read_text())["results"])
        for _ in range(stops):
            time.sleep(0.15)
            process.send_signal(signal.SIGSTOP)
            time.sleep(seconds)
            process.send_signal(signal.SIGCONT)
        self.assertEqual(process.wait(), 0, process.stderr.read())
        return self.load(saved.read_text())

    def test_the_rate_under_a_quota_is_the_one_that_was_done(self):
        [result] = self.burn_with_stops(6, 0.45)["results"]
        self.assertLessEqual(result["rate"]["median"], 1.05 * done_rate(result))
        self.assertLess(metric(result, "worst_window"), result["rate"]["best"])
        # A stop may fall in a product or in a comparison, so the products' times need not show it.
        self.assertIn("the rate is the work done over the time taken", result["labels"])

    def test_one_stall_is_no_fault(self):
        record = self.burn_with_stops(1, 1.5)
        self.assertEqual([each for each in record["findings"] if each["severity"] == "fail"], [])


if __name__ == "__main__":
    harness.main()
