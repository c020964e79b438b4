"""Every real model gets the right verdict: a pass when healthy, and else a failure with its cause.

The simulator cannot multiply at a real GPU's size. So `check` runs on a small copy of each model,
which reaches the same share of its peak. `compare` gets a run of the model as it reports itself,
with the real size and the measured rates written into the file.
"""
import json

import harness
from accept.nodes import faults
from harness import QUICK
from judge.node.real_gpus import GPUS, small_copy

CHECK = ("check", "--size", 256, "--fill", 0, *QUICK)
H100 = next(gpu for gpu in GPUS if gpu.name == "H100 80GB HBM3")


def slow_cases(record):
    return {f["case"] for f in record["findings"] if f["severity"] == "fail" and "case" in f}


@harness.needs_sim
class SmallCopies(harness.Case):
    def test_a_slow_gpu_fails_with_the_cause(self):
        for gpu in GPUS:
            with self.subTest(gpu.name):
                hot = {**small_copy(gpu), "max_clock_mhz": 10, "clock_mhz": 3,
                       "throttle": ["sw_thermal"]}
                record = self.record(*CHECK, sim={"gpus": [hot]}, code=1)
                self.assertEqual(faults(record), {"cuda:0": {"heat"}})
                self.assertEqual(slow_cases(record),
                                 {"bf16 gemm" if gpu.cc >= 80 else "f16 gemm", "f32 gemm"})

    def test_a_burn_is_held_to_the_same_share(self):
        burn = ("burn", "--size", 256, "--duration", "12s", "--fill", 1)
        h100 = small_copy(H100)
        self.assertEqual(self.record(*burn, sim={"gpus": [h100]})["verdict"], "pass")
        [finding] = self.record(*burn, sim={"gpus": [{**h100, "speed": 0.7}]}, code=1)["findings"]
        self.assertEqual(finding["against"], "model")

    def test_a_sick_gpu_fails_with_the_cause(self):
        for gpu in GPUS:
            with self.subTest(gpu.name):
                sick = {**small_copy(gpu), "changes": [{"at_product": 3, "xid": 119}]}
                record = self.record(*CHECK, "--dtype", "f32", sim={"gpus": [sick]}, code=1)
                self.assertEqual(faults(record), {"cuda:0": {"xid"}})


@harness.needs_sim
class FullSize(harness.Case):
    def saved_run(self, gpu):
        described = {"name": gpu.name, "cc": gpu.cc, "sms": gpu.sms, "max_clock_mhz": gpu.mhz,
                     "memory_clock_mhz": gpu.memory_mhz, "bus_bits": gpu.bus_bits,
                     "memory_mib": 48, "l2_kib": 8, "memory_efficiency": 0.3, **gpu.more}
        record = self.record("check", "--size", 16, *QUICK, "--ignore", "model",
                             sim={"gpus": [described]})
        self.assertEqual([f for f in record["findings"] if f["device"]], [])
        tensor, f32, memory, *copies = record["results"]
        for product in tensor, f32:
            product["params"].update(m=8192, n=8192, k=8192)
        memory["work"] = 2 << 30
        for copy in copies:
            copy["work"] = 32 << 20
        return record

    def compare(self, record, rates, code):
        for result, rate in zip(record["results"], rates):
            result["rate"] = {"median": rate, "best": rate, "worst": rate}
        (self.folder / "run.json").write_text(json.dumps(record))
        return self.record("compare", "run.json", code=code)

    def test_measured_rates_pass_and_a_third_of_them_fail(self):
        for gpu in GPUS:
            with self.subTest(gpu.name):
                record = self.saved_run(gpu)
                rates = [gpu.tensor * 1e3, gpu.f32 * 1e3, gpu.memory_gbs]
                healthy = self.compare(record, rates, code=0)
                self.assertEqual((healthy["verdict"], healthy["findings"]), ("pass", []))
                # Other slices may be using a slice's memory bus, so that only warns.
                for which in range(2 if "mig" in gpu.more else 3):
                    slow = [rate / 3 if i == which else rate for i, rate in enumerate(rates)]
                    [finding] = self.compare(record, slow, code=1)["findings"]
                    self.assertIn(("f16 gemm", "f32 gemm", "memory")[which], finding["case"])


class SavedByTheFirstRelease(harness.Case):
    """Release 0.1.0 saved these on its simulator, with the wrong verdicts."""

    def compare(self, name, saved_verdict, code):
        path = harness.ROOT / "tests" / "judge" / "node" / "saved-by-0.1.0" / name
        self.assertEqual(json.loads(path.read_text())["verdict"], saved_verdict)
        return self.record("compare", path, code=code)

    def test_a_slow_gpu_that_was_unjudged_fails(self):
        self.assertEqual(slow_cases(self.compare("slow-h100-nvl.json", "warn", 1)), {"bf16 gemm"})

    def test_a_healthy_gpu_that_was_failed_passes(self):
        self.assertEqual(self.compare("healthy-gb10.json", "fail", 0)["verdict"], "pass")


@harness.needs_sim
class Boards(harness.Case):
    def test_a_whole_board_is_held_to_its_all_reduce(self):
        board = {**small_copy(H100), "nccl_gbs": 470}
        args = (*CHECK, "--level", "standard", "--dtype", "f32")
        record = self.record(*args, sim={"every": board, "gpus": [{}] * 8})
        self.assertEqual((record["verdict"], record["findings"]), ("pass", []))
        record = self.record(*args, code=1,
                             sim={"every": board, "gpus": [{"nccl_gbs": 0.01}] + [{}] * 7})
        self.assertEqual(slow_cases(record), {"all-reduce"})

    def test_part_of_a_board_may_have_a_third_of_the_links_but_not_none(self):
        def run(peer_gbs, nccl_gbs, code):
            gpu = {**small_copy(H100), "peer_gbs": peer_gbs, "nccl_gbs": nccl_gbs}
            return self.record(*CHECK, "--level", "standard", "--dtype", "f32", code=code,
                               sim={"gpus": [gpu] * 2})

        self.assertEqual(run(120, 120, code=0)["verdict"], "pass")
        self.assertEqual(slow_cases(run(0.01, 0.001, code=1)),
                         {"all-reduce", "copy to cuda:0", "copy to cuda:1"})

    def test_a_host_link_that_is_not_pcie_has_a_floor(self):
        [gh200] = [small_copy(gpu) for gpu in GPUS if gpu.name == "GH200 480GB"]
        record = self.record(*CHECK, sim={"gpus": [{**gh200, "link_gbs": 0.01}]}, code=1)
        self.assertEqual(slow_cases(record), {"h2d copy", "d2h copy"})


if __name__ == "__main__":
    harness.main()
