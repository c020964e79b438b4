"""compare holds each device against its group."""
import random
import shutil

import harness
from judge.fleet.fleet_files import RATE, Fleet, healthy, node, save

# Fourteen runs of `gemm -b cpu --size 512` on one busy CPU: the median, the best and the worst.
SHARED_CPU = [(62.9, 154.5, 26.2), (39.6, 154.7, 21.4), (24.7, 51.9, 9.1), (65.8, 164.4, 19.1),
              (66.6, 171.5, 26.0), (135.5, 175.7, 63.9), (62.5, 166.0, 18.2), (56.4, 172.3, 18.8),
              (66.1, 171.4, 23.5), (45.7, 156.6, 11.0), (29.1, 136.9, 8.1), (131.6, 175.9, 52.6),
              (51.3, 163.8, 25.8), (21.5, 81.8, 11.6)]


def cpu(host, median, best, worst):
    record = node(host, [median])
    record["devices"] = [{"id": "cpu", "name": "Made-up CPU", "kind": "cpu", "uuid": None}]
    record["results"][0].update(device="cpu", rate={"median": median, "best": best, "worst": worst})
    return record


def hosts_at(shares, gpus=8, deviation=0.01, seed=1):
    draw = random.Random(seed)
    return [node(f"n{host}", [RATE * share * draw.gauss(1, deviation) for _ in range(gpus)])
            for host, share in enumerate(shares)]


class Outliers(Fleet):
    def test_seeded_fleets_fail_every_slow_device_and_no_healthy_one(self):
        shapes = [(1, 0.2), (2, 0.1), (8, 0), (8, 0.05), (16, 0.3), (16, 0.5), (64, 0.02),
                  (64, 0.5), (64, 0.65), (300, 0.01)]
        for seed, (hosts, share) in enumerate(shapes * 2):
            draw = random.Random(seed)
            places = [(f"n{host}", gpu) for host in range(hosts) for gpu in range(8)]
            slow = set(draw.sample(places, round(share * len(places))))
            folder = self.folder / str(seed)
            save(folder, *(node(f"n{host}", [
                RATE * draw.gauss(1, 0.015) * (0.85 if (f"n{host}", gpu) in slow else 1)
                for gpu in range(8)]) for host in range(hosts)))
            findings = self.record("compare", folder, code=1 if slow else 0)["findings"]
            failed = {(f["host"], int(f["device"][5:]))
                      for f in findings if f["severity"] == "fail"}
            self.assertEqual(failed, slow, seed)

    def test_identical_values_and_a_group_of_one(self):
        self.assertEqual(self.compare(*healthy(), node("odd", [1], model="Other")), set())
        self.assertEqual(sorted(row["members"] for row in self.outcome["tables"]["groups"]),
                         [1, 16])

    def test_of_two_the_slower_is_held_against_the_faster(self):
        self.assertEqual(self.compare(node("a", [RATE]), node("b", [0.85 * RATE]), code=1),
                         {("slow", "fail", "b", "cuda:0")})

    def test_thresholds(self):
        fleet = [*healthy(), node("z", [0.93 * RATE])]
        self.assertEqual(self.compare(*fleet), {("slow", "warn", "z", "cuda:0")})
        self.assertEqual(self.compare(args=["--warn-below", "8"]), set())
        self.assertEqual(self.compare(args=["--fail-below", "4%"], code=1),
                         {("slow", "fail", "z", "cuda:0")})
        self.refused("compare", "runs", "--warn-below", 20, saying=["--fail-below"])

    def test_a_warning_must_stand_clear_of_the_noise(self):
        noisy = node("a", [RATE * (1 + step / 100) for step in range(-7, 8)])
        self.assertEqual(self.compare(noisy), set())

    def test_half_slow_is_two_clusters(self):
        found = self.compare(*healthy(2), node("z", [0.8 * RATE] * 4), code=1)
        self.assertEqual({(host, severity) for _, severity, host, _ in found},
                         {("z", "fail"), (None, "warn")})
        self.assertIn("two clusters: 4 at 560 TFLOP/s on z; 4 at 700 TFLOP/s on node001 and "
                      "node002", self.messages())

    def test_one_fast_device_does_not_condemn_the_rest(self):
        self.assertEqual(self.compare(*healthy(), node("z", [2 * RATE])),
                         {("slow", "warn", None, None)})

    def test_all_slow_fails_against_the_model(self):
        fleet = [node(host, [RATE / 2] * 2, model="NVIDIA H100 80GB HBM3") for host in "ab"]
        self.assertEqual(len(self.compare(*fleet, code=1)), 4)
        self.assertIn("H100 SXM", self.messages())

    def test_odd_drivers_libraries_and_firmware(self):
        fleet = healthy()
        for gpu in fleet[0]["devices"]:
            gpu["driver"] = "535.2"
        fleet[1]["devices"][1]["vbios"] = "92.00"
        fleet[2]["results"][0]["library"] = "cuBLASLt 12.4.0"
        self.assertEqual(self.compare(*fleet), {
            ("config", "warn", "node001", None), ("config", "warn", "node002", "cuda:1"),
            ("config", "warn", "node003", "cuda:0")})
        self.assertIn("535.2 on 2 devices, where 14 of 16", self.messages())


class Spread(Fleet):
    def failing(self, records, *args):
        """Returns the numbers of the hosts that fail in a fleet of these records alone."""
        shutil.rmtree(self.folder / "runs", ignore_errors=True)
        found = self.compare(*records, args=args, code=None)
        return sorted({int(host[1:]) for _, severity, host, _ in found if severity == "fail"})

    def test_a_gap_of_tens_of_percent_fails_however_the_hosts_cluster(self):
        ladder = [0.5 + 0.3 * step / 47 for step in range(48)]
        for shares in ([1] * 32 + [0.8] * 32, [1] * 16 + [0.8] * 48, [1] * 4 + [0.5] * 60,
                       [1] + [0.7] * 7, [1] * 20 + [0.75] * 20 + [0.5] * 20,
                       [1] * 8 + [0.8] * 40 + [0.6] * 16, [1] * 16 + ladder,
                       [1.09] * 16 + [1] * 24 + [0.75] * 24, [1, 0.8, 0.7, 0.6, 0.5]):
            for deviation in 0.005, 0.02:
                self.assertEqual(self.failing(hosts_at(shares, deviation=deviation)),
                                 [host for host, share in enumerate(shares) if share < 1], shares)

    def test_groups_of_two_three_and_four(self):
        for shares in ([1, 0.8], [1, 1, 0.8], [1, 0.8, 0.8], [1, 0.75, 0.5], [1, 1, 1, 0.8],
                       [1, 1, 0.8, 0.8], [1, 0.7, 0.7, 0.7], [1, 1, 0.8, 0.5], [1, 1, 1]):
            self.assertEqual(self.failing(hosts_at(shares, gpus=1)),
                             [host for host, share in enumerate(shares) if share < 1], shares)

    def test_hosts_that_fill_a_wide_gap_do_not_make_it_pass(self):
        for shares in ([0.89, 0.93, 1], [0.77, 0.8, 0.9, 1], [0.74, 0.79, 0.81, 0.88, 1],
                       [0.72, 0.74, 0.74, 0.74, 0.83, 0.92, 0.98, 1]):
            self.failing(hosts_at(shares, gpus=1, deviation=0))
            self.assertNotEqual(self.outcome["verdict"], "pass", shares)
        self.assertIn("ranges from 504 TFLOP/s on n0 to 700 on n7", self.messages())

    def test_better_cooling_is_a_warning_that_names_both_clusters(self):
        for cooled in 16, 32, 48:
            for deviation in 0.005, 0.01, 0.015:
                fleet = hosts_at([1.09] * cooled + [1] * (64 - cooled), deviation=deviation)
                self.assertEqual(self.failing(fleet), [])
                self.assertRegex(self.messages(), r"two clusters: \d+ at .* on .*n\d+.*; \d+ at .* "
                                                  r"on n0, n1, n2, n3 and \d+ more")
        self.failing(hosts_at([1.09] * 16 + [1] * 48))
        self.assertEqual(len(self.outcome["findings"]), 1)

    def test_a_wide_spread_fails_only_the_gpu_at_half_speed(self):
        for deviation in 0.04, 0.08:
            fleet = hosts_at([1] * 32, deviation=deviation)
            self.assertEqual(self.failing([*fleet, node("n99", [RATE / 2])]), [99])
        self.assertIn("spread or noise could explain", self.messages())

    def test_a_margin_that_the_user_gave_is_exact(self):
        fleet = hosts_at([1 + step / 100 for step in range(-12, 13)], gpus=1, deviation=0)
        self.assertEqual(self.failing(fleet), [])
        self.assertEqual(self.failing(fleet, "--fail-below", 9.5), [0, 1, 2])
        self.assertEqual(self.failing([*fleet, node("n99", [RATE / 2])], "--fail-below", 60), [])

    def test_one_slow_case_among_sound_ones_fails(self):
        fleet = hosts_at([1] * 16)
        for record in fleet:
            record["results"] += [{**each, "params": {**each["params"], "dtype": "f16"}}
                                  for each in record["results"]]
        fleet[3]["results"][0]["rate"] = dict.fromkeys(("median", "best", "worst"), 0.87 * RATE)
        self.assertEqual(self.failing(fleet), [3])

    def test_runs_of_a_shared_cpu_exclude_no_host(self):
        self.assertEqual(self.failing([cpu(f"n{i}", *rates) for i, rates in enumerate(SHARED_CPU)]),
                         [])
        self.assertEqual(self.outcome["verdict"], "warn")

    def test_among_quiet_cpus_a_disturbed_run_warns_and_a_slow_one_fails(self):
        quiet = [cpu(f"n{i}", 100, 101, 98) for i in range(12)]
        self.assertEqual(self.failing([*quiet, cpu("n20", 70, 100, 50), cpu("n21", 70, 71, 69),
                                       cpu("n22", 50, 51, 2)]), [21, 22])
        self.assertIn("n20", [finding["host"] for finding in self.outcome["findings"]])

    def test_a_gpus_best_and_worst_samples_excuse_nothing(self):
        fleet = hosts_at([1] * 7 + [0.8], gpus=1)
        for record in fleet:
            record["results"][0]["rate"].update(best=1.2 * RATE, worst=0.3 * RATE)
        self.assertEqual(self.failing(fleet), [7])


if __name__ == "__main__":
    harness.main()
