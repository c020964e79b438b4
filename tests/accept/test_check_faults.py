"""check on simulated nodes: each planted fault is found, on the right GPU, with its cause."""
import harness
from accept.nodes import FILLING, SMALL, faults, node
from harness import needs_sim


@needs_sim
class Speed(harness.Case):
    def test_a_healthy_node_passes_with_everything_judged(self):
        record = self.record(*FILLING, "--expect-gpus", 2, sim=node({}, {}))
        self.assertEqual((record["verdict"], record["findings"]), ("pass", []))
        self.assertEqual(len(record["results"]), 8)
        for result in record["results"]:
            self.assertEqual(set(result["details"]["judged"]), {"model", "siblings"})

    def test_every_gpu_at_half_speed_and_a_lone_slow_one(self):
        for gpus in (2, 1):
            record = self.record(*FILLING, sim=node(*[{"speed": 0.5}] * gpus), code=1)
            self.assertEqual([(f["device"], f["against"]) for f in record["findings"]],
                             [(f"cuda:{i}", "model") for i in range(gpus)])

    def test_slow_memory_and_a_slow_link_on_a_lone_gpu(self):
        slow = node({"memory_efficiency": 0.4, "link_gbs": 0.85})
        record = self.record(*SMALL, sim=slow, code=1)
        self.assertEqual([f["case"] for f in record["findings"] if f["kind"] == "slow"],
                         ["memory kernel", "h2d copy", "d2h copy"])
        self.gemmbench(*SMALL, "--ignore", "model", sim=slow)

    def test_each_slow_gpu_gets_its_own_cause(self):
        planted = [
            ("unknown", {"speed": 0.85}),
            ("power_limit", {"throttle": ["power_cap"], "power_limit_w": 250}),
            ("power_cap", {"throttle": ["power_cap"]}),
            ("heat", {"throttle": ["sw_thermal"]}),
            ("heat", {"throttle": ["hw_thermal", "hw_slowdown"]}),
            ("power_brake", {"throttle": ["power_brake", "hw_slowdown"]}),
            ("hw_slowdown", {"throttle": ["power_cap", "hw_slowdown"]}),
            ("clock_setting", {"throttle": ["app_clocks"], "clock_mhz": 15}),
            ("other_process", {"speed": 0.5, "processes": [4242]}),
            ("no_sensors", {"speed": 0.85, "unsupported": ["Clock"]}),
        ]
        for part in (planted[:5], planted[5:]):
            record = self.record(*SMALL, "--dtype", "f32", code=1,
                                 sim=node(*(gpu for _, gpu in part), *[{}] * 5))
            self.assertEqual(faults(record),
                             {f"cuda:{i}": {cause} for i, (cause, _) in enumerate(part)})
            for result in record["results"]:
                self.assert_measured(result)

    def test_the_shortfall_is_split_and_summed_up_in_a_line(self):
        record = self.record(*SMALL, "--dtype", "f32", code=1, sim=node(
            {}, {"speed": 0.9, "clock_mhz": 16, "throttle": ["sw_thermal"]}))
        [slow] = [f for f in record["findings"] if f["kind"] == "slow"]
        self.assertAlmostEqual(slow["clock_lost_percent"], 20, delta=0.5)
        self.assertAlmostEqual(slow["per_clock_lost_percent"], 10, delta=0.5)
        self.assertEqual(record["summary"], "fail: cuda:1 is 28% slow because of heat (f32 gemm)")

    def test_an_ordinary_power_cap_is_no_alarm(self):
        record = self.record(*FILLING, sim=node({"throttle": ["power_cap"], "clock_mhz": 14}))
        self.assertEqual(record["verdict"], "pass")

    def test_a_thermal_blip_is_no_alarm(self):
        def blip(sample):
            return {"changes": [
                {"at_sample": sample, "throttle": ["hw_thermal", "hw_slowdown"], "clock_mhz": 20},
                {"at_sample": sample + 1, "throttle": []}]}

        record = self.record(*SMALL, "--dtype", "f32", sim=node(*map(blip, range(1, 5))))
        self.assertEqual((faults(record), faults(record, "warn")), ({}, {}))
        self.assertIn(1, [r["sensors"]["throttle_samples"].get("hw_thermal")
                          for r in record["results"]])

    def test_a_slowdown_fails_even_where_no_rate_shows_it(self):
        record = self.record(*SMALL, code=1, sim=node(
            {"throttle": ["power_cap", "hw_slowdown"], "clock_mhz": 20}))
        self.assertEqual(faults(record), {"cuda:0": {"hw_slowdown"}})

    def test_a_slow_first_attempt_is_kept_but_fails_nothing(self):
        recovers = {"speed": 0.5, "changes": [{"at_sample": 4, "speed": 1}]}
        sim = node({}, recovers)
        record = self.record(*SMALL, "--dtype", "f32", "--save", "run.json", sim=sim)
        first, second = [r for r in record["results"] if r["benchmark"] == "gemm"]
        self.assertNotIn("first_attempt", first["details"])
        self.assertAlmostEqual(second["rate"]["median"] / first["rate"]["median"], 1, delta=0.01)
        self.assertAlmostEqual(
            second["details"]["first_attempt"]["rate"] / first["rate"]["median"], 0.5, delta=0.01)
        self.assertEqual([(f["device"], f["against"]) for f in record["findings"] if f["device"]],
                         [("cuda:1", "first_attempt")])
        self.assertEqual(faults(self.record("compare", "run.json"), "warn"),
                         faults(record, "warn"))

    def test_a_second_attempt_does_not_erase_a_power_brake(self):
        braked = {"throttle": ["power_brake", "hw_slowdown"],
                  "changes": [{"at_second": 1.2, "throttle": []}]}
        record = self.record("check", "--size", 256, "--dtype", "f32", "--iterations", 200,
                             "--fill", 0, sim=node({}, braked, {}), code=1)
        self.assertEqual([r["sensors"]["throttle_samples"] for r in record["results"]], [{}] * 12)
        self.assertEqual(record["results"][1]["details"]["judged"]["siblings"]["verdict"], "pass")
        self.assertEqual(faults(record), {"cuda:1": {"power_brake"}})

    def test_a_rate_above_the_peak_is_never_a_reference(self):
        record = self.record(*FILLING, sim=node({"timer_scale": 0.5}, {}), code=4)
        self.assertEqual([f for f in record["findings"] if f["device"] == "cuda:1"], [])
        self.assertIn("above the device's peak", record["results"][0]["warnings"][0])

    def test_a_rate_above_the_peak_excuses_no_slow_rate(self):
        every = {"memory_efficiency": 1.08}
        record = self.record(*FILLING, sim=node({}, {}, {"speed": 0.8}, every=every), code=1)
        self.assertEqual(list(faults(record)), ["cuda:2"])
        self.gemmbench("--size", 256, "--dtype", "bf16", *harness.QUICK, "-b", "gpu", "--save",
                       "a.json", sim=node({"speed": 0.2}, every=every))
        self.assertEqual(list(faults(self.record("compare", "a.json", code=1))), ["cuda:0"])

    def test_a_lone_sample_of_a_slowdown_only_warns(self):
        record = self.record("burn", "--size", 64, "--iterations", 1, "--fill", 0.1,
                             sim=node({"throttle": ["hw_slowdown"]}))
        self.assertEqual(faults(record, "warn"), {"cuda:0": {"hw_slowdown"}})

    def test_plain_gemm_warns_of_throttling_with_its_cause(self):
        gemm = ("gemm", "--size", 64, *harness.QUICK)
        record = self.record(*gemm, sim=node({"throttle": ["hw_thermal"]}))
        self.assertEqual(record["verdict"], "warn")
        self.assertIn("hardware thermal slowdown", record["results"][0]["warnings"][0])
        self.assertEqual(self.record(*gemm, sim=node({"throttle": ["power_cap"]}))["verdict"],
                         "pass")

    def test_a_virtual_gpu_is_not_held_to_the_whole_card(self):
        for gpu in ({"name": "H200-1-18CME"}, {"name": "L40S-48", "cc": 89},
                    {"name": "T4-1B4", "cc": 75}, {"virtualization": "vgpu"}):
            record = self.record(*FILLING, sim=node({**gpu, "speed": 0.2}))
            self.assertEqual([r["details"]["judged"] for r in record["results"]], [{}] * 4)
            self.assertRegex(record["summary"], "^warn: speed not checked")

    def test_an_unlisted_gpu_is_held_to_its_architecture_and_told_what_to_do(self):
        args = (*FILLING[:3], *harness.QUICK)
        record = self.record(*args, "--save", "good.json", sim=node({"name": "H150"}))
        self.assertEqual(record["summary"],
                         "warn: speed only roughly checked: no figures for Simulated H150")
        self.assertIn("--baseline", record["findings"][0]["message"])
        record = self.record(*args, "--baseline", "good.json", sim=node({"name": "H150"}))
        self.assertEqual(record["verdict"], "pass")
        record = self.record(*args, "--dtype", "bf16", code=1,
                             sim=node({"name": "H150", "speed": 0.1}))
        self.assertEqual(record["findings"][0]["case"], "bf16 gemm")
        [burn] = self.results("burn", "--size", 256, "--iterations", 3, "--fill", 1,
                              sim=node({"name": "H150"}))
        self.assertIn("--baseline", " ".join(burn["labels"]))


@needs_sim
class Links(harness.Case):
    def test_a_narrowed_link_fails_and_a_slow_slot_warns(self):
        record = self.record(*SMALL, code=1, sim=node({}, {"pcie_width": 2}, {"pcie_gen": 1}, {}))
        self.assertEqual(faults(record), {"cuda:1": {"narrow_link"}})
        self.assertEqual(faults(record, "warn"), {"cuda:2": {"slow_slot"}})
        self.assertIn("cuda:1 has a narrowed PCIe link: x2 of x4", record["summary"])

    def test_a_gen6_card_under_a_gen5_port_is_as_built(self):
        b300 = {"name": "B300 SXM6 AC", "cc": 103, "pcie_gen": 5, "pcie_card_gen": 6}
        self.assertEqual(faults(self.record(*SMALL, sim=node(b300)), "warn"), {})
        self.assertEqual(faults(self.record(*SMALL, sim=node({**b300, "pcie_gen": 4})), "warn"),
                         {"cuda:0": {"slow_slot"}})

    def test_a_link_that_is_not_pcie_is_exempt(self):
        record = self.record(*SMALL, sim=node({"name": "GH200 480GB", "pcie_width": 1}))
        self.assertEqual(faults(record, "warn"), {})


@needs_sim
class Health(harness.Case):
    def test_counters_before_and_after(self):
        def later(**keys):
            return {"changes": [{"at_product": 3, **keys}]}

        record = self.record(*SMALL, "--dtype", "f32", code=1, sim=node(
            {"ecc_corrected": 5, "pcie_replays": 3, "remapped_corrected": 1},
            later(ecc_uncorrected=1, xid=48), {"remap_pending": True}, {"remap_failed": True},
            {"nvlinks_down": [3]}, later(nvlinks_down=[0]), later(ecc_corrected=2, xid=13),
            {**later(pcie_replays=90), "processes": [4242]}, every={"nvlinks": 18}))
        self.assertEqual(faults(record), {
            "cuda:1": {"ecc", "xid"}, "cuda:2": {"remap"}, "cuda:3": {"remap"},
            "cuda:4": {"nvlink_down"}, "cuda:5": {"nvlink_down"}})
        self.assertEqual(faults(record, "warn"), {
            "cuda:6": {"ecc", "xid"}, "cuda:7": {"link_errors", "other_process"}})
        health = record["details"]["health"]["cuda:1"]
        self.assertEqual((health["before"]["ecc_uncorrected"], health["after"]["ecc_uncorrected"],
                          health["xids"]), (0, 1, [48]))

    def test_sensors_and_serial_belong_to_the_gpu_measured(self):
        record = self.record(*SMALL, "--dtype", "f32", env={"CUDA_VISIBLE_DEVICES": "2,0"}, code=1,
                             sim=node({"power_w": 100}, {}, {"power_w": 222, "remap_failed": True}))
        self.assertEqual([d["serial"] for d in record["devices"]],
                         ["SIM0000000002", "SIM0000000000"])
        self.assertEqual([r["metrics"]["power"]["value"] for r in record["results"][:2]],
                         [222, 100])
        self.assertEqual(faults(record), {"cuda:0": {"remap"}})
        self.assertRegex(record["details"]["repeat"], "^CUDA_VISIBLE_DEVICES=2,0 gemmbench check ")

    def test_a_mig_slice_has_its_parents_sensors(self):
        record = self.record(*SMALL, sim=node({"mig": True, "power_w": 123}))
        self.assertEqual(record["results"][0]["sensors"]["power_w"], 123)

    def test_what_cannot_be_read_is_null_and_no_fault(self):
        for sim in (node({"forbidden": ["Get"]}), node({}, nvml_init_error=18)):
            record = self.record(*SMALL, sim=sim)
            self.assertIsNone(record["devices"][0]["serial"])
            self.assertIsNone(record["results"][0]["metrics"]["efficiency"]["value"])
        self.assertIn("health are unchecked", record["findings"][0]["message"])

    def test_an_older_drivers_calls_are_used(self):
        absent = ["nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetTemperatureV",
                  "nvmlDeviceGetModuleId"]
        record = self.record(*SMALL, code=1, sim=node(
            {"throttle": ["power_brake"], "unsupported": ["field 186"]}, absent=absent))
        self.assertEqual(faults(record), {"cuda:0": {"power_brake"}})
        sensors = record["results"][0]["sensors"]
        self.assertEqual((sensors["temperature_c"], sensors["power_w"]), (60, 300))


@needs_sim
class Broken(harness.Case):
    def others_are_measured(self, record, broken):
        for result in record["results"]:
            if result["device"] != broken:
                self.assert_measured(result)

    def test_a_wrong_result_fails_at_once(self):
        record = self.record(*SMALL, "--dtype", "f32", code=3,
                             sim=node({}, {}, {"corrupt": "element", "speed": 0.5}, {}))
        self.assertEqual(faults(record), {"cuda:2": {"wrong"}})
        self.assertNotIn("first_attempt", record["results"][2]["details"])
        self.assertRegex(record["summary"], "^wrong: cuda:2 ")
        self.others_are_measured(record, "cuda:2")

    def test_one_flipped_bit_in_one_product(self):
        """The products are so slow that the choice of an algorithm takes only a few of them."""
        sim = node({}, {"corrupt": "bit", "corrupt_product": 60}, every={"efficiency": 1e-4})
        record = self.record(*SMALL, "--dtype", "bf16", "--iterations", 80, sim=sim, code=3)
        self.assertEqual(faults(record), {"cuda:1": {"wrong"}})
        self.assertEqual(record["results"][1]["details"]["mismatch"]["differing_bytes"], 1)

    def test_a_hang(self):
        record = self.record(*SMALL, "--hang-timeout", "2s", code=4,
                             sim=node({}, {"changes": [{"at_product": 2, "hang": True}]}))
        self.assertRegex(record["summary"], "^incomplete: cuda:1 hung")
        self.others_are_measured(record, "cuda:1")

    def test_a_lost_gpu(self):
        for gpu in ({"lost": True}, {"changes": [{"at_product": 3, "lost": True}]}):
            record = self.record(*SMALL, code=1, sim=node({}, gpu, allow_leaks=True))
            self.assertEqual(set(faults(record)), {"cuda:1"})
            self.assertRegex(record["summary"], "^fail: cuda:1 has fallen off the bus")
            self.others_are_measured(record, "cuda:1")

    def test_seven_of_eight(self):
        record = self.record(*SMALL, "--dtype", "f32", "--expect-gpus", 8, "-b", 0, code=1,
                             sim=node(*[{}] * 7))
        self.assertEqual(record["summary"], "fail: found 7 GPUs, expected 8")

    def test_products_that_the_library_declines_are_no_pass(self):
        self.gemmbench(*SMALL, sim=node({"no_algorithm": "empty"}), code=4)

    def test_a_broken_set_up_is_not_blamed_on_the_hardware(self):
        for sim in (node({}, init_error=802), node({"image_error": 222})):
            done = self.gemmbench(*SMALL, "--expect-gpus", 1, "--quiet", sim=sim, code=4)
            self.assertRegex(done.stdout, r"^incomplete: .{10,68}\n$")


if __name__ == "__main__":
    harness.main()
