"""compare holds each device against its own results in a baseline."""
import random
import shutil

import harness
from judge.fleet.fleet_files import LATER, RATE, Fleet, healthy, node, save

TYPES = "bf16", "f16", "tf32", "f32"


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

    def test_a_limit_that_was_lowered_since_is_the_cause(self):
        save(self.folder / "old", node("a", [RATE]))
        capped = node("a", [RATE / 2], LATER)
        capped["devices"][0]["power_limit_w"] = 200
        self.compare(capped, args=["--baseline", "old"], code=1)
        self.assertIn("lowered power limit", self.messages())


class Pooled(Fleet):
    def drifted(self, share, *args, hosts=8, cases=4, runs=(1, 1), code=0):
        """Returns the hosts with a drift, and None for the whole fleet's. Each result has 0.5%
        noise. `share` takes a host, a case and a run's age: 0 for the newest, and negative in the
        baseline, where -1 is the newest."""
        draw = random.Random(7)
        for folder, month, ages in (("old", 10, range(-runs[0], 0)), ("runs", 11, range(runs[1]))):
            shutil.rmtree(self.folder / folder, ignore_errors=True)
            for age in ages:
                for host in range(hosts):
                    record = node(f"n{host}", [RATE] * 8, f"2026-{month}-{20 - abs(age)}T10:00:00Z")
                    record["results"] = [
                        {**each, "params": {**each["params"], "dtype": TYPES[case]},
                         "rate": dict.fromkeys(each["rate"], RATE * share(host, case, age) *
                                               draw.gauss(1, 0.005))}
                        for each in record["results"] for case in range(cases)]
                    save(self.folder / folder, record)
        self.compare(args=["--baseline", "old", *args], code=code)
        self.drifts = [each for each in self.outcome["findings"] if each["kind"] == "drift"]
        return {each["host"] for each in self.drifts}

    def test_four_results_show_a_loss_that_one_cannot(self):
        def share(host, case, age):
            return 0.97 if host == 3 and age >= 0 else 1

        self.assertEqual(self.drifted(share, cases=1), set())
        for cases, runs in (4, (1, 1)), (1, (4, 4)), (1, (1, 4)), (1, (4, 1)):
            self.assertEqual(self.drifted(share, cases=cases, runs=runs), {"n3"}, runs)
        self.assertRegex(self.messages(), r"5 of its results are \d.\d% down together")
        self.assertEqual(self.drifted(share, "--warn-below", 6), set())

    def test_a_loss_in_the_newest_run_or_in_one_case_is_not_averaged_away(self):
        for lost, code in (0.03, 0), (0.15, 1):
            self.assertEqual(self.drifted(lambda host, case, age: 1 - lost * (
                host == 3 and age == 0), runs=(4, 8), code=code), {"n3"})
        self.assertEqual(self.drifted(lambda host, case, age: 1 - 0.03 * (
            host == 3 and case == 2 and age >= 0), runs=(4, 4)), {"n3"})

    def test_a_device_that_has_recovered_is_not_blamed(self):
        for lost in 0.03, 0.5:
            self.assertEqual(self.drifted(lambda host, case, age: 1 - lost * (
                host == 3 and age > 0), runs=(4, 4)), set())

    def test_a_slow_old_run_in_the_baseline_hides_nothing(self):
        self.assertEqual(self.drifted(lambda host, case, age: 1 if host != 3 else
                                      0.97 if age >= 0 else 0.5 if age < -2 else 1, runs=(4, 1)),
                         {"n3"})

    def test_a_shared_loss_is_told_once_unless_it_is_large(self):
        def shared(lost):
            return lambda host, case, age: 1 - lost * (age >= 0)

        self.assertEqual(self.drifted(shared(0.01)), set())
        for lost in 0.03, 0.04:
            self.drifted(shared(lost))
            self.assertEqual([each["host"] for each in self.drifts], [None])
        self.drifted(shared(0.15), code=1)
        self.assertEqual(sum(each["severity"] == "fail" for each in self.drifts), 64)

    def test_a_device_stands_out_from_a_shared_loss(self):
        self.assertEqual(self.drifted(lambda host, case, age: 1 if age < 0 else
                                      0.955 if host == 3 else 0.985), {"n3"})

    def test_many_drifting_hosts_do_not_pass_for_noise(self):
        for count in 2, 4, 5:
            self.assertEqual(self.drifted(lambda host, case, age: 1 - 0.03 * (
                host < count and age >= 0)) - {None}, {f"n{host}" for host in range(count)})

    def test_results_that_move_together_do_not_count_as_several(self):
        draw = random.Random(3)
        days = {(host, age): draw.gauss(1, 0.01) for host in range(64) for age in (-1, 0)}
        self.assertEqual(self.drifted(lambda host, case, age: days[host, age], hosts=64), set())


if __name__ == "__main__":
    harness.main()
