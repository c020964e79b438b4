"""compare, on made-up fleets."""
import random

import harness
from judge.fleet.fleet_files import LATER, RATE, Fleet, healthy, node, save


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
        self.assertIn("two clusters: 4 at 560000 and 4 at 700000", self.messages())

    def test_one_fast_device_does_not_condemn_the_rest(self):
        self.assertEqual(self.compare(*healthy(), node("z", [2 * RATE])),
                         {("slow", "warn", None, None)})

    def test_all_slow_fails_against_the_model(self):
        fleet = [node(host, [RATE / 2] * 2, model="NVIDIA H100 80GB HBM3") for host in "ab"]
        self.assertEqual(len(self.compare(*fleet, code=1)), 4)
        self.assertIn("H100 SXM", self.messages())

    def test_unlike_things_are_separate_groups_and_the_difference_is_shown(self):
        others = [node(host, [RATE / 2]) for host in "abcde"]
        others[0]["results"][0]["params"]["init"] = "zeros"
        others[1]["results"][0]["params"]["k"] = 512
        others[2]["results"][0]["params"]["regime"] = "burst"
        others[3]["results"][0]["params"]["shards"] = 16
        others[4]["devices"][0]["power_limit_w"] = 350
        self.assertEqual(self.compare(*healthy(), *others), {("config", "warn", "e", "cuda:0")})
        titles = [row["case"] for row in self.outcome["tables"]["groups"]]
        for difference in "zeros", "x512", "burst", "16 shards", "350 W":
            self.assertEqual(sum(difference in title for title in titles), 1, titles)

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


class Drift(Fleet):
    def test_a_gpu_is_followed_across_hosts_and_slots(self):
        save(self.folder / "old", node("a", [1.2 * RATE, RATE], uuids="xy"),
             node("b", [RATE], uuids="z"))
        found = self.compare(node("b", [RATE, RATE], LATER, uuids="yx"), args=["--baseline", "old"],
                             code=1)
        self.assertEqual(found,
                         {("drift", "fail", "b", "cuda:1"), ("missing", "warn", "b", "cuda:0")})
        self.assertEqual([(row["device"], row["was"], round(row["change_percent"]))
                          for row in self.outcome["tables"]["drift"]],
                         [("cuda:1", "a cuda:0", -17), ("cuda:0", "a cuda:1", 0)])

    def test_a_cpu_is_followed_by_its_host(self):
        def cpu(host, rate):
            record = node(host, [rate])
            record["devices"] = [{"id": "cpu", "name": "Made-up CPU", "uuid": None}]
            record["results"][0]["device"] = "cpu"
            return record

        save(self.folder / "old", cpu("a", 100), cpu("b", 130))
        self.assertEqual(self.compare(cpu("a", 100), cpu("b", 100), args=["--baseline=old"],
                                      code=1),
                         {("drift", "fail", "b", "cpu")})

    def test_a_host_that_is_gone_is_named_once(self):
        save(self.folder / "old", *healthy(3))
        self.assertEqual(self.compare(*healthy(2), args=["--baseline", "old"]),
                         {("missing", "warn", "node003", None)})
        self.assertEqual(len(self.outcome["findings"]), 1)

    def test_baseline_that_matches_nothing_is_no_pass(self):
        save(self.folder / "old", node("elsewhere", [RATE]))
        self.compare(*healthy(), args=["--baseline", "old"], code=4)
        self.assertIn("no drift was judged", self.messages())


if __name__ == "__main__":
    harness.main()
