"""check's verdict on what NVML says of a GPU whose rates are normal."""
import harness
from accept.nodes import FILLING, faults, node

V100 = {"name": "V100-SXM2-16GB", "cc": 70, "nvlinks": 6}
T4 = {"name": "T4", "cc": 75}


def later(**keys):
    return {"changes": [{"at_product": 3, **keys}]}


class Planted(harness.Case):
    def assert_verdicts(self, rows, **scenario):
        """Each row is a GPU, its verdict, the cause, and a part of the finding's message."""
        worst = {verdict for _, verdict, *_ in rows}
        record = self.record(*FILLING, code=1 if "fail" in worst else 0,
                             sim=node(*(gpu for gpu, *_ in rows), **scenario))
        self.assertEqual(record["verdict"], next(v for v in ("fail", "warn", "pass") if v in worst))
        for index, (gpu, verdict, *expected) in enumerate(rows):
            found = [f for f in record["findings"] if f["device"] == f"cuda:{index}"]
            with self.subTest(gpu):
                self.assertEqual([(f["severity"], f["cause"]) for f in found],
                                 [(verdict, expected[0])] if expected else [])
                if expected:
                    self.assertIn(expected[1], found[0]["message"])
                    self.assertIn(f"PCI 0000:{0x10 + index:02x}:00.0", found[0]["message"])


@harness.needs_sim
class Driver(Planted):
    def test_xids_by_the_catalogues_action(self):
        self.assert_verdicts([
            *((later(xid=xid), "fail", "xid", f"Xid {xid}: ") for xid in (48, 74, 95, 119, 140)),
            *((later(xid=xid), "warn", "xid", f"Xid {xid} ") for xid in (13, 43, 999)),
            ({}, "pass")])

    def test_a_recovery_action_and_a_reset_that_is_due(self):
        self.assert_verdicts([
            ({"recovery_action": 1}, "fail", "recovery_action", "a reset of the GPU"),
            (later(recovery_action=2), "fail", "recovery_action", "a reboot of the node"),
            ({"recovery_action": 99}, "fail", "recovery_action", "99"),
            ({"needs_reset": ["Ecc", "Remapped"]}, "fail", "needs_reset", "needs a reset"),
            (later(needs_reset=["Remapped"]), "fail", "needs_reset", "needs a reset")])

    def test_the_fabrics_state(self):
        for version in (13000, 12080):
            self.assert_verdicts([
                ({"fabric": "healthy"}, "pass"),
                *(({"fabric": state}, "fail", "fabric", "NVLink fabric")
                  for state in ("not_started", "in_progress", "failed", "unhealthy", "degraded"))],
                driver_version=version)
        self.assert_verdicts([({"fabric": "limited"}, "warn", "fabric", "limited capacity")])
        self.assert_verdicts([({"fabric": "healthy"}, "pass"),
                              ({"fabric": "failed"}, "fail", "fabric", "failed")],
                             absent=["nvmlDeviceGetGpuFabricInfoV"])


@harness.needs_sim
class Memory(Planted):
    def test_ecc_counts(self):
        self.assert_verdicts([
            (later(ecc_corrected=5000000), "fail", "ecc", "errors in the run: 5000000"),
            (later(ecc_corrected=3), "warn", "ecc", "in the run: 3"),
            ({"ecc_corrected": 9000000000}, "fail", "ecc", "9000000000"),
            ({"ecc_corrected": 1000}, "pass"),
            ({"ecc_uncorrected": 2}, "warn", "ecc", "before the run: 2"),
            ({"sram_threshold": True}, "fail", "sram", "SRAM")])

    def test_ecc_that_is_off_matters_only_where_the_factory_turns_it_on(self):
        self.assert_verdicts([
            ({"ecc": False}, "warn", "ecc_off", "nvidia-smi -e 1"),
            ({"ecc": False, "name": "GeForce RTX 4090", "cc": 89}, "pass")])

    def test_remapped_rows_and_retired_pages(self):
        self.assert_verdicts([
            ({"remapped_uncorrected": 2}, "pass"),
            ({"remapped_uncorrected": 500}, "warn", "remap", "500"),
            ({"remapped_uncorrected": 512}, "fail", "remap", "512"),
            ({**T4, "retired_pages": 3}, "pass"),
            ({**T4, **later(retired_pages=1)}, "warn", "retired_pages", "in the run: 1"),
            ({**T4, "retired_pages": 63}, "fail", "retired_pages", "63"),
            ({**T4, "retirement_pending": True}, "fail", "retired_pages", "pending")])

    def test_siblings_of_one_model_that_differ(self):
        self.assert_verdicts([({}, "pass"),
                              ({"memory_mib": 40}, "fail", "siblings_differ", "40 MiB")])
        record = self.record(*FILLING, sim=node({}, {"sms": 1}, {}), code=1)
        self.assertIn("siblings_differ", faults(record)["cuda:1"])
        self.assertEqual(list(faults(record)), ["cuda:1"])

    def test_less_memory_may_be_the_cost_of_ecc(self):
        self.assert_verdicts([({"ecc": False}, "warn", "ecc_off", "ECC"),
                              ({"memory_mib": 45}, "pass")])
        self.assert_verdicts([({}, "pass"), ({"memory_mib": 45}, "warn", "siblings_differ", "45")],
                             nvml_init_error=9)


@harness.needs_sim
class Links(Planted):
    def test_a_board_with_the_same_links_down_on_every_gpu(self):
        for down, saying in ((range(18), "0 up, where its model has 18"), ([3, 7], "(links 3, 7)")):
            gpu = {"nvlinks": 18, "nvlinks_down": list(down)}
            self.assert_verdicts([(gpu, "fail", "nvlink_down", saying)] * 8)

    def test_half_a_board_of_v100s_is_healthy_and_a_whole_one_needs_every_link(self):
        self.assert_verdicts([({**V100, "nvlinks_down": down}, "pass")
                              for down in ([0, 1], [2, 3], [4], [5])])
        self.assert_verdicts([({**V100, "nvlinks_down": [4]}, "fail", "nvlink_down", "(link 4)"),
                              *[(V100, "pass")] * 7])
        self.assert_verdicts([({**V100, "nvlinks_down": [0, 1, 2, 3]}, "fail", "nvlink_down", "2"),
                              *[(V100, "pass")] * 3])

    def test_a_whole_board_that_reports_no_links(self):
        self.assert_verdicts([({"nvlinks": 0}, "warn", "nvlink_down", "its model has 18")] * 8)

    def test_a_narrow_link_in_a_hidden_slot_is_named_beside_a_wider_sibling(self):
        l40s = {"name": "L40S", "cc": 89, "nvlinks": 0, "pcie_gen": 1, "pcie_card_gen": 1,
                "pcie_width": 8, "pcie_max_width": 16}
        self.assert_verdicts([(l40s, "pass")] * 2)
        record = self.record(*FILLING, sim=node({}, {"pcie_width": 16}, every=l40s), code=1)
        self.assertEqual((faults(record), faults(record, "warn")),
                         ({"cuda:0": {"narrow_link"}},) * 2)

    def test_bridged_pairs_leave_links_unused_and_differ_by_design(self):
        bridged = {"name": "H100 PCIe", "nvlinks": 18, "nvlinks_down": list(range(12, 18)),
                   "max_clock_mhz": 1}
        gpus = [{"peer_gbs": 10}] * 2 + [{"peer_gbs": 1}] * 2
        record = self.record(*FILLING, "--level", "standard", sim=node(*gpus, every=bridged))
        self.assertEqual((record["verdict"], record["findings"]), ("pass", []))

    def test_a_pair_far_slower_than_any_design_explains_warns(self):
        l40s = {"name": "L40S", "cc": 89, "nvlinks": 0, "max_clock_mhz": 1}
        record = self.record(*FILLING, "--level", "standard",
                             sim=node({"peer_gbs": 0.01}, {}, {}, {}, every=l40s))
        self.assertIn("copy to cuda:1", [f.get("case") for f in record["findings"]])

    def test_a_few_pcie_replays_are_normal(self):
        self.assert_verdicts([({"pcie_replays": 174, **later(pcie_replays=175)}, "pass"),
                              (later(pcie_replays=81), "warn", "link_errors", "81")])


@harness.needs_sim
class Unread(Planted):
    def test_what_a_model_has_and_nvml_withholds_is_never_a_plain_pass(self):
        self.assert_verdicts([
            ({"forbidden": [call]}, "warn", "health_unread", saying) for call, saying in (
                ("Reasons", "throttle reasons"), ("TotalEccErrors", "ECC counters"),
                ("RemappedRows", "remapped rows"), ("NvLinkState", "NVLink states"),
                ("RegisterEvents", "Xid events"))])
        self.assert_verdicts([({**T4, "unsupported": ["Retired"]}, "warn", "health_unread",
                               "retired pages")])

    def test_a_query_that_never_returns(self):
        self.assert_verdicts([({"blocking": ["Reasons"]}, "warn", "health_unread", "throttle")],
                             allow_leaks=True)

    def test_a_fleet_hears_of_it(self):
        self.gemmbench(*FILLING, "--save", "a.json",
                       sim=node({"forbidden": ["RemappedRows"]}, {"ecc": False}))
        self.assertEqual(faults(self.record("compare", "a.json"), "warn"),
                         {"cuda:0": {"health_unread"}, "cuda:1": {"ecc_off"}})


if __name__ == "__main__":
    harness.main()
