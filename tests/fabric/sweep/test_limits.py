"""How limits, a baseline and `check` judge the bus bandwidth of simulated GPUs."""
import harness
from accept.nodes import SMALL
from fabric.sweep.sweeps import FEW, gpus, verdicts
from judge.node.real_gpus import GPUS, small_copy

SWEEP = ("collective", "--op", "allreduce,allgather", "--bytes", "8,1MiB,64KiB", *FEW)
SLOW = [("fail", "slow")]


def failed_cases(record):
    return {each.get("case") for each in record["findings"] if each["verdict"] == "fail"}


@harness.needs_sim
class Sweeps(harness.Case):
    def limits(self, text):
        (self.folder / "limits.csv").write_text(text)
        return "--limits", "limits.csv"

    def test_a_limit_is_for_the_bus_bandwidth_of_each_largest_size(self):
        self.assertEqual(verdicts(self.record(*SWEEP, "--min-gbs", 3.9, sim=gpus(4))), [])
        record = self.record(*SWEEP, "--min-gbs", 4.1, sim=gpus(4), code=1)
        self.assertEqual(verdicts(record), SLOW * 2)
        self.assertEqual([each["params"]["size_bytes"] for each in record["results"]
                          if each["details"]["judged"]], [1 << 20] * 2)

    def test_a_gpu_that_is_short_of_memory_is_not_failed_by_a_small_size(self):
        record = self.record("collective", *FEW, "--min-gbs", 4.1, code=4,
                             sim=gpus(2, 1, used_mib=125))
        self.assertIn("1 GiB was skipped", str(record["findings"]))
        self.assertEqual(max(each["params"]["size_bytes"] for each in record["results"]
                             if each["status"] == "ok"), 1 << 20)

    def test_a_limit_for_transfers_in_general_is_not_for_collectives(self):
        self.gemmbench(*SWEEP, *self.limits("benchmark,unit,min\n,GB/s,99\ncollective,,1\n"),
                       sim=gpus(2))

    def test_a_sweep_that_was_cut_short_is_not_failed_by_a_small_size(self):
        sim = gpus(2, 1, changes=[{"at_collective": 8, "nccl_fault": "error"}])
        record = self.record(*SWEEP, "--min-gbs", 1, sim=sim, code=4)
        self.assert_measured(record["results"][0])

    def test_rows_choose_an_operation_and_a_size(self):
        header = "benchmark,op,bytes,min\ngemm,,,1e9\n"
        for row, code in [("collective,,,3.9", 0), (",allgather,,4.1", 1), (",allreduce,8,1", 1),
                          (",allreduce,8,0.001", 0), (",allgather,1MiB,4.1", 1)]:
            with self.subTest(row):
                record = self.record(*SWEEP, *self.limits(header + row), sim=gpus(3), code=code)
                self.assertEqual(verdicts(record), SLOW * code)

    def test_limits_that_cannot_apply_are_refused(self):
        for row, saying in [("gemm,,,1", "no limit in it"), (",alltoall,,1", "matches nothing"),
                            (",,2MiB,1", "matches nothing"), (",alreduce,,1", "allreduce?"),
                            (",,big,1", "such as 64MiB"), ("copy,allreduce,,1", "not for copy")]:
            with self.subTest(row):
                self.refused(*SWEEP, *self.limits("benchmark,op,bytes,min\n" + row), sim=gpus(2),
                             saying=["limits.csv", saying])

    def test_a_baseline_holds_the_largest_sizes_and_must_have_them(self):
        self.gemmbench(*SWEEP, "--save", "old.json", sim=gpus(2))
        held = (*SWEEP, "--baseline", "old.json")
        self.assertEqual(verdicts(self.record(*held, sim=gpus(2, launch_us=4))), [])
        self.assertEqual(verdicts(self.record(*held, sim=gpus(2, 1, nccl_gbs=3.4), code=1)),
                         [("fail", "drift")] * 2)
        self.assertEqual(verdicts(self.record(*held, "--op", "alltoall", sim=gpus(2), code=4)),
                         [("incomplete", "config")])
        self.gemmbench(*held, sim=gpus(3), code=4)

    def test_a_failed_run_that_is_saved_over_its_baseline_does_not_become_it(self):
        self.gemmbench(*SWEEP, "--save", "old.json", sim=gpus(2))
        for _ in range(2):
            self.gemmbench(*SWEEP, "--baseline", "old.json", "--save", "old.json", code=1,
                           sim=gpus(2, nccl_gbs=2))


@harness.needs_sim
class Check(harness.Case):
    def check(self, model, count, gbs, *args, code):
        [gpu] = [small_copy(each) for each in GPUS if each.name == model]
        return self.record(*SMALL, "--dtype", "f32", "--level", "standard", *args, code=code,
                           sim={**gpus(count, 1, nccl_gbs=gbs), "every": gpu})

    def test_a_board_is_held_to_its_figure_however_small_the_products_are(self):
        self.assertEqual(failed_cases(self.check("GB200", 4, 1, code=1)), {"all-reduce"})

    def test_without_a_figure_only_a_crawl_fails(self):
        self.assertEqual(failed_cases(self.check("L40S", 2, 0.01, code=1)), {"all-reduce"})
        record = self.check("L40S", 2, 0.16, "--min-gbs", 0.17, code=0)
        self.assertEqual([each["details"]["transport"] for each in record["results"]
                          if each["benchmark"] == "collective"], [["P2P"]])


if __name__ == "__main__":
    harness.main()
