"""check verifies every copy that it times, and measures the rates that copy and kernel do."""
import itertools

import harness
from accept.nodes import SMALL, faults, node
from harness import needs_sim

TIMED = 10  # These come in batches of two, so a bad copy is the first or the last of its batch.
PRODUCT = ("--size", 64, "--dtype", "f32", "--ignore", "model", "--fill", 0)
STANDARD = ("--level", "standard")
# An A100's products need little memory, so the buffers can have 256 KiB. Slow products soon end the
# standard level's warm-up.
LITTLE = {"name": "A100-SXM4-80GB", "cc": 80, "nvlinks": 12, "memory_mib": 12, "l2_kib": 1,
          "speed": 0.0001}
# A warm-up makes at least three copies, and goes on until 20 ms have passed by the host's clock or
# the GPU's. A copy takes 8 ms here, so there are always just three, however busy the host is.
SLOW = {"link_gbs": 0.033, "peer_gbs": 0.033, "memory_efficiency": 0.041}
WARM_UP = 3
UTC = r"\(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ\)"


def transfers(record):
    return {(each["benchmark"], each["params"]["src"], each["params"]["dst"]): each
            for each in record["results"] if "src" in each["params"]}


@needs_sim
class OneBadCopy(harness.Case):
    def find_at_every_position(self, case, work, kinds, only_in, *args):
        """Plants a fault in one of cuda:1's copies or kernels after another. `work` is "copy" or
        "kernel". The kernels that choose a launch shape come first, and are not compared."""
        for kind in kinds:
            caught = 0
            for number in itertools.count(1):
                gpu = {f"{work}_fault": kind, f"{work}_fault_in": only_in, "fault_number": number,
                       "copy_fault_min_bytes": 1 << 16}
                done = self.gemmbench("check", *PRODUCT, "--alone", "--warmup", 1, "--iterations",
                                      TIMED, *args, "--output", "json", code=None,
                                      sim=node({}, gpu, every={**LITTLE, **SLOW}))
                record = self.load(done.stdout)
                result = transfers(record)[case]
                if result["status"] == "ok" and (caught or number > 100):
                    break
                if result["status"] == "ok":
                    continue
                caught += 1
                self.assertEqual((done.returncode, faults(record)), (3, {"cuda:1": {"wrong"}}))
                self.assertRegex(result["reason"], rf"timed copy \d+ {UTC}: \d+ of \d+ bytes")
                self.assertNotIn("source", result["reason"])
                self.assertNotIn("outputs_checked", result["details"])
            # The last fault came after the warm-up and all the timed copies.
            self.assertGreaterEqual(caught, result["details"]["outputs_checked"], kind)
            self.assertEqual(result["details"]["outputs_checked"], WARM_UP + TIMED)

    def test_from_the_host(self):
        self.find_at_every_position(("copy", "host", "cuda:1"), "copy", ("corrupt", "nothing"),
                                    ["h2d"])

    def test_to_the_host(self):
        self.find_at_every_position(("copy", "cuda:1", "host"), "copy", ("corrupt", "nothing"),
                                    ["d2h"])

    def test_to_a_peer(self):
        self.find_at_every_position(("copy", "cuda:1", "cuda:0"), "copy", ("corrupt", "nothing"),
                                    ["peer"], *STANDARD)

    def test_by_the_memory_kernel(self):
        self.find_at_every_position(("kernel", "cuda:1", "cuda:1"), "kernel", ("nothing",),
                                    "copy_wide")


@needs_sim
class Healthy(harness.Case):
    def test_the_rates_are_those_of_copy_and_kernel(self):
        """A launch takes 13% as long as a copy to the host, so its latency would show."""
        sim = node({}, {}, every={**LITTLE, "launch_us": 20})
        checked = transfers(self.record("check", *PRODUCT, *STANDARD, sim=sim))
        size = checked["kernel", "cuda:0", "cuda:0"]["params"]["size_bytes"]
        brief = ("--min-time-ms", 50)
        plain = transfers(self.record("kernel", "--method", "tuned", "--mode", "batched",
                                      "--bytes", size, *brief, sim=sim))
        copies = self.record("copy", "-s", size, "--no-h2h", "--memory", "pinned",
                             "--async-copies", 1, *brief, sim=sim)
        copies["results"] = [each for each in copies["results"]
                             if each["params"]["method"] == "async"]
        plain.update(transfers(copies))
        self.assertEqual(len(checked), 8)
        for case, result in checked.items():
            self.assertEqual(result["params"], plain[case]["params"])
            self.assertAlmostEqual(result["rate"]["median"] / plain[case]["rate"]["median"], 1,
                                   delta=0.01, msg=case)
            self.assertGreater(result["details"]["outputs_checked"], result["iterations"])
            self.assertNotIn("outputs_checked", plain[case]["details"])

    def test_batches_shrink_to_the_free_memory(self):
        def batches(*args, **gpu):
            record = self.record("check", *PRODUCT, "--iterations", 40, *args,
                                 sim=node({}, {}, every={**LITTLE, **gpu}))
            for result in transfers(record).values():
                self.assert_measured(result)
            return [result["iterations"] // result["samples"]
                    for result in transfers(record).values() if result["device"] == "cuda:1"]

        # The cases are the kernel and the copies from and to the host.
        self.assertEqual(batches("--alone"), [8, 8, 1])
        self.assertEqual(batches("--together"), [5, 5, 1])
        self.assertEqual(batches("--alone", memory_mib=128, used_mib=119), [1, 1, 1])

    def test_a_timer_that_stops_early_is_still_found(self):
        record = self.record("check", *PRODUCT, *STANDARD, "--iterations", 5, code=None,
                             sim=node({}, {"timer_early": True}, every=LITTLE))
        for case in ("copy", "cuda:1", "host"), ("copy", "cuda:1", "cuda:0"):
            self.assertIn("stops before the work has finished", transfers(record)[case]["reason"])

    def test_copies_to_the_host_that_run_together_are_checked(self):
        sim = node({}, {"copy_fault": "nothing", "copy_fault_in": ["d2h"],
                        "copy_fault_min_bytes": 1 << 20})
        record = self.record(*SMALL, "--together", sim=sim, code=3)
        self.assertEqual(faults(record), {"cuda:1": {"wrong"}})
        self.assert_measured(transfers(record)["copy", "cuda:0", "host"])


if __name__ == "__main__":
    harness.main()
