"""No device escapes a comparison into a group of its own."""
import harness
from judge.fleet.fleet_files import LATER, RATE, Fleet, healthy, node


def changed(record, device=(), params=(), **result):
    for each in record["devices"]:
        each.update(device)
    for each in record["results"]:
        each["params"].update(params)
        each.update(result)
    return record


class Joined(Fleet):
    def causes(self):
        return [each["cause"] for each in self.outcome["findings"] if each["severity"] == "fail"]

    def test_a_capped_host_at_half_speed_fails_with_the_limit_as_the_cause(self):
        capped = changed(node("z", [RATE / 2] * 2), {"power_limit_w": 200})
        self.assertEqual(self.compare(*healthy(), capped, code=1),
                         {("slow", "fail", "z", "cuda:0"), ("slow", "fail", "z", "cuda:1"),
                          ("slow", "warn", None, None), ("config", "warn", "z", None)})
        self.assertEqual(self.causes(), ["power_limit"] * 2)
        self.assertIn("limits 200 to 700 W", self.outcome["tables"]["groups"][0]["case"])

    def test_a_limit_that_is_hardly_lower_is_not_the_cause(self):
        self.compare(*healthy(), changed(node("z", [RATE / 2]), {"power_limit_w": 690}), code=1)
        self.assertEqual(self.causes(), ["no_sensors"])

    def test_a_cap_that_costs_nothing_or_that_all_share_fails_nothing(self):
        capped = changed(node("z", [RATE]), {"power_limit_w": 500})
        self.assertEqual(self.compare(*healthy(), capped), {("config", "warn", "z", "cuda:0")})
        fleet = [changed(each, {"power_limit_w": 200}) for each in (*healthy(), node("z", [RATE]))]
        self.assertEqual(self.compare(*fleet), set())

    def test_what_a_fault_or_a_tool_can_change_sets_no_device_apart(self):
        fleet = [changed(each, {"units": 132}, {"tile": [256, {"k": 64}]}) for each in healthy()]
        for change in ({"device": {"units": 66}}, {"device": {"name": "NVIDIA  made-up gpu "}},
                       {"details": {"path": "host"}}, {"params": {"k": "8192"}},
                       {"params": {"k": "8192.0"}}, {"params": {"batch": None}},
                       {"params": {"tile": [256.0, {"k": 64.0}]}}):
            odd = changed(node("z", [RATE / 2]), {"units": 132}, {"tile": [256, {"k": 64}]})
            self.assertEqual(self.compare(*fleet, changed(odd, **change), code=1),
                             {("slow", "fail", "z", "cuda:0")}, change)
            self.assertEqual([row["members"] for row in self.outcome["tables"]["groups"]], [17])

    def test_two_names_of_one_model(self):
        fleet = [node(host, [RATE] * 2, model="NVIDIA H100 80GB HBM3") for host in "abc"]
        self.assertEqual(self.compare(*fleet, node("z", [0.86 * RATE], model="H100 SXM5"), code=1),
                         {("slow", "fail", "z", "cuda:0")})

    def test_a_gpu_that_has_its_sms_again_is_judged_by_the_new_run(self):
        self.assertEqual(self.compare(*healthy(), changed(node("z", [RATE / 2]), {"units": 66}),
                                      node("z", [RATE], LATER)), set())

    def test_a_doubtful_timer_neither_hides_a_slow_rate_nor_raises_the_reference(self):
        slow = changed(node("z", [RATE / 2]), peak=RATE / 10)
        fast = [changed(node(f"fast{i}", [2 * RATE] * 4), peak=RATE / 10) for i in range(8)]
        found = self.compare(*healthy(), slow, *fast, code=1)
        self.assertEqual({each for each in found if each[0] == "slow"},
                         {("slow", "fail", "z", "cuda:0")})

    def test_slices_and_a_lone_model_are_no_faults(self):
        slices = [changed(node(host, [RATE * units / 132]), {"mig": True, "units": units})
                  for host, units in (("a", 16), ("b", 16), ("c", 60))]
        self.assertEqual(self.compare(*healthy(), *slices, node("z", [1], model="Other")), set())


class Apart(Fleet):
    def test_unlike_things_are_separate_groups_and_the_difference_is_shown(self):
        changes = {"zeros": {"params": {"init": "zeros"}}, "x512": {"params": {"k": 512}},
                   "burst": {"params": {"regime": "burst"}},
                   "16 shards": {"params": {"shards": 16}},
                   "4 threads": {"params": {"threads": 4}}, "native": {"engine": "native"}}
        others = [changed(node(f"z{i}", [RATE / 2]), **change)
                  for i, change in enumerate(changes.values())]
        self.assertEqual(self.compare(*healthy(), *others),
                         {("config", "warn", f"z{i}", "cuda:0") for i in range(len(others))})
        titles = [row["case"] for row in self.outcome["tables"]["groups"]]
        for difference, finding in zip(changes, self.outcome["findings"]):
            self.assertEqual(sum(difference in title for title in titles), 1, titles)
            self.assertIn(difference, finding["message"])

    def test_a_host_whose_gpus_meet_only_one_another_is_named_once(self):
        apart = changed(node("z", [RATE / 2] * 8), (), {"k": 512})
        self.assertEqual(self.compare(*healthy(), apart), {("config", "warn", "z", None)})
        self.assertIn("8 of its devices could not be compared", self.messages())

    def test_a_gpu_of_no_known_model_is_named(self):
        self.assertEqual(self.compare(*healthy(), node("z", [RATE / 2] * 2, model=None)),
                         {("config", "warn", "z", None)})

    def test_one_case_apart_is_named_but_an_extra_case_is_not(self):
        fleet = [*healthy(), node("y", [RATE]), node("z", [RATE])]
        for record in fleet:
            record["results"] += [{**each, "params": {**each["params"], "dtype": "f16"}}
                                  for each in record["results"]]
        fleet[-1]["results"][1]["params"]["k"] = 512
        extra = changed(node("y", [RATE / 2], LATER), (), {"k": 64})
        self.assertEqual(self.compare(*fleet, extra), {("config", "warn", "z", "cuda:0")})


if __name__ == "__main__":
    harness.main()
