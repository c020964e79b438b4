"""The uncertainty of a ratio. Each seeded trial is a case of its own, so one run holds many."""
import math
import random
import statistics

import harness
from judge.versus import sides
from judge.versus.sides import measured, saved_run

TRIALS = 400
RATIO = 1.5


def side(draw, host, rate, gpus, runs, lasting, by_run, noise, hosts):
    """`lasting` holds what each GPU always differs by, for each trial. With `hosts`, each run is
    another host's, whose GPUs are its own."""
    records = []
    for day in range(1, runs + 1):
        shared = [draw.gauss(0, by_run) for _ in range(TRIALS)]
        if hosts:
            draw.shuffle(lasting)
        records.append(saved_run(f"{host}{day}" if hosts else host, *(
            measured(rate * math.exp(lasting[trial][gpu] + shared[trial] + draw.gauss(0, noise)),
                     gpu, noise=1.96 * noise, m=trial + 1)
            for trial in range(TRIALS) for gpu in range(gpus)), day=day))
    return records


class Interval(sides.Case):
    def trials(self, seed, gpus, runs, by_device=0.0, by_run=0.0, noise=0.005, same_gpus=False,
               hosts=False):
        draw = random.Random(seed)
        lasting = [[[draw.gauss(0, by_device) for _ in range(max(gpus))] for _ in range(TRIALS)]
                   for _ in "ab"]
        rows = self.versus(
            side(draw, "a", 100, gpus[0], runs[0], lasting[0], by_run, noise, hosts),
            side(draw, "a" if same_gpus else "b", 100 * RATIO, gpus[1], runs[1],
                 lasting[not same_gpus], by_run, noise, hosts))
        self.assertEqual(len(rows), TRIALS)
        return rows

    def test_intervals_hold_the_true_ratio(self):
        """95% less three standard errors of 400 trials is 91.7%. Each design also has the most
        that its typical interval may reach to either side."""
        designs = [
            (0.015, dict(gpus=(1, 1), runs=(1, 1))),
            (0.070, dict(gpus=(2, 2), runs=(1, 1), by_device=0.01)),
            (0.014, dict(gpus=(8, 8), runs=(1, 1), by_device=0.01)),
            (0.030, dict(gpus=(1, 8), runs=(1, 1), by_device=0.01)),
            (0.030, dict(gpus=(2, 16), runs=(1, 1), by_device=0.01)),
            (0.085, dict(gpus=(1, 1), runs=(3, 3), by_run=0.03)),
            (0.055, dict(gpus=(1, 1), runs=(1, 8), by_run=0.02)),
            (0.055, dict(gpus=(4, 4), runs=(3, 3), by_device=0.01, by_run=0.02)),
            (0.008, dict(gpus=(8, 8), runs=(1, 1), by_device=0.02, same_gpus=True)),
            (0.060, dict(gpus=(4, 4), runs=(4, 4), by_device=0.01, by_run=0.02, hosts=True)),
        ]
        for seed, (widest, design) in enumerate(designs):
            with self.subTest(design):
                rows = self.trials(seed, **design)
                held = sum(row["ratio_low"] <= RATIO <= row["ratio_high"] for row in rows)
                reach = statistics.median(math.log(row["ratio_high"] / row["ratio"])
                                          for row in rows)
                self.assertGreaterEqual(held / TRIALS, 0.917)
                self.assertLess(reach, widest)

    def test_a_ratio_is_level_if_its_interval_includes_one(self):
        for noise, level in (0.02, True), (0.01, False):
            row, = self.versus(saved_run("a", measured(100, noise=noise)),
                               saved_run("b", measured(102, noise=noise)))
            self.assertEqual((row["is_level"], row["ratio_low"] < 1), (level, level))
            self.assertAlmostEqual(math.log(row["ratio_high"] / 1.02), math.sqrt(2) * noise, 4)

    def test_an_unknown_error_gives_no_interval(self):
        bare = {**measured(100), "seconds": {}}
        row, = self.versus(saved_run("a", bare), saved_run("b", measured(102)))
        self.assertEqual((row["ratio_low"], row["ratio_high"], row["is_level"]),
                         (None, None, False))

    def test_a_copy_of_a_file_does_not_narrow_the_interval(self):
        a, b = saved_run("a", measured(100, noise=0.02)), saved_run("b", measured(102))
        self.assertEqual(self.versus([a, a, a], b), self.versus(a, b))

    def test_runs_that_start_in_the_same_second_are_separate_runs(self):
        row, = self.versus([saved_run("a", measured(rate)) for rate in (97, 100, 103)],
                           saved_run("b", measured(102)))
        self.assertEqual((row["a_results"], row["is_level"]), (3, True))

    def test_one_sick_gpu_is_left_out_and_counted(self):
        rates = [100, 101, 99, 100, 50, 100, 101, 99]
        row, = self.versus(saved_run("a", *(measured(rate, gpu) for gpu, rate in enumerate(rates))),
                           saved_run("b", measured(200)))
        self.assertAlmostEqual(row["ratio"], 2, 3)
        self.assertEqual((row["a_devices"], row["a_outliers"]), (7, 1))
        self.assertIn("far from the rest", self.gemmbench("versus", "a", "b").stdout)


if __name__ == "__main__":
    harness.main()
