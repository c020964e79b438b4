"""gemmbench memtest on simulated GPUs that go wrong."""
import re

import harness

MIB = 1 << 20
ONCE = ("memtest", "--iterations", 1)
# The tally lies at the bottom of the physical memory, so the tested memory starts here.
START = 2 * MIB
FAULT = 9 * MIB + 4104


def small(*gpus, **more):
    """GPUs of 16 MiB, of which a memory test takes 12."""
    return {"gpus": gpus, "every": {"memory_mib": 16}, **more}


def metric(result, name):
    return result["metrics"][name]["value"]


@harness.needs_sim
class Faults(harness.Case):
    def fault_of(self, gpu, *words):
        """Runs the faulty GPU between two healthy ones, and returns its evidence."""
        record = self.record(*(words or ONCE), sim=small({}, gpu, {}), code=3)
        first, wrong, last = record["results"]
        self.assert_measured(first)
        self.assert_measured(last)
        self.assertEqual((wrong["status"], wrong["rate"]), ("wrong", None))
        self.assertEqual([each["device"] for each in record["findings"]], ["cuda:1"])
        self.assertEqual(wrong["details"]["covered"], metric(first, "covered"))
        fault = wrong["details"]["memory_fault"]
        for part in "time", "test", "expected_word", "found_word", "tested_offset_bytes":
            self.assertIn(str(fault[part]), wrong["reason"])
        self.assertIn(hex(int(fault["virtual_address"], 16)), wrong["reason"])
        self.assertEqual("it repeats" in wrong["reason"], fault["repeats"])
        return fault

    def assert_one_bit(self, fault, bit, repeats):
        self.assertEqual(fault["tested_offset_bytes"], FAULT - START)
        self.assertEqual(int(fault["virtual_address"], 16) % (2 * MIB), FAULT % (2 * MIB))
        self.assertEqual(int(fault["expected_word"], 16) ^ int(fault["found_word"], 16), 1 << bit)
        self.assertEqual((fault["differing_bits"], fault["wrong_words"], fault["repeats"]),
                         ([bit], 1, repeats))

    def test_a_stuck_bit_repeats(self):
        for bit, value in (0, 1), (63, 0):
            fault = self.fault_of({"stuck_bit": bit, "stuck_at": value, "fault_offset": FAULT})
            self.assert_one_bit(fault, bit, repeats=True)
            self.assertEqual(int(fault["found_word"], 16) >> bit & 1, value)

    def test_an_aliased_address_line_repeats(self):
        """From 8 MiB up, each address with bit 20 set reaches the cell 1 MiB below it."""
        chunked = {"largest_allocation_mib": 2}
        fault = self.fault_of({"aliased_address_bit": 20, "fault_offset": 8 * MIB, **chunked})
        self.assertEqual((fault["test"], fault["repeats"]), ("own address", True))
        self.assertEqual(fault["tested_offset_bytes"], 8 * MIB - START)
        self.assertEqual(int(fault["found_word"], 16), 9 * MIB - START)
        self.assertAlmostEqual(fault["wrong_words"], 6 * MIB // 8, delta=100)

    def test_the_highest_address_line_is_found_across_chunks(self):
        fault = self.fault_of({"aliased_address_bit": 23, "fault_offset": 10 * MIB,
                               "largest_allocation_mib": 2})
        self.assertEqual((fault["tested_offset_bytes"], int(fault["found_word"], 16)), (0, 8 * MIB))
        self.assertTrue(fault["repeats"])

    def kernels_launched(self, *words):
        self.gemmbench(*words, sim=small({}, count_only="cuLaunchKernel", trace="calls"))
        count = len((self.folder / "calls").read_text().split())
        (self.folder / "calls").unlink()
        return count

    def test_a_single_flip_is_found_at_any_moment_and_does_not_repeat(self):
        """Each sweep is two launches. These are the last pass and the final check."""
        words = ("memtest", "--bytes", "192KiB", "--iterations", 2)
        last = self.kernels_launched(*words) - 1
        found = []
        for launch in range(last - 16, last + 1, 2):
            flip = {"at_kernel": launch, "flipped_bit": 33, "fault_offset": 100000}
            [result] = self.results(*words, sim=small({"changes": [flip]}), code=3)
            fault = result["details"]["memory_fault"]
            self.assertEqual((fault["differing_bits"], fault["wrong_words"], fault["repeats"],
                              fault["in_pass"]), ([33], 1, False, 2))
            found.append(fault["test"])
        self.assertEqual(found, ["own address", *["moving inversions"] * 3,
                                 *["fixed patterns"] * 4, "own address"])

    def test_a_flip_in_a_later_pass(self):
        flip = {"at_second": 0.2, "flipped_bit": 17, "fault_offset": FAULT}
        fault = self.fault_of({"changes": [flip]}, "memtest", "--iterations", 3)
        self.assert_one_bit(fault, 17, repeats=False)
        self.assertEqual(fault["in_pass"], 2)

    def test_a_hang_in_the_retest_does_not_lose_the_fault(self):
        stuck = {"stuck_bit": 0, "fault_offset": FAULT}
        self.gemmbench(*ONCE, sim=small(stuck, count_only="cuLaunchKernel", trace="calls"), code=3)
        last = len((self.folder / "calls").read_text().split())
        sim = small({**stuck, "changes": [{"at_kernel": last - 2, "hang": True}]})
        [result] = self.results(*ONCE, "--hang-timeout", "2s", sim=sim, code=3)
        self.assert_one_bit(result["details"]["memory_fault"], 0, repeats=None)

    def test_a_small_buffer_does_not_reach_a_fault_in_the_upper_memory(self):
        words = ("kernel", "--method", "tuned", "--mode", "batched", *harness.QUICK)
        sim = small({"aliased_address_bit": 20, "fault_offset": 8 * MIB})
        self.gemmbench(*words, "--bytes", "1MiB", sim=sim)
        self.gemmbench(*words, "--bytes", "6MiB", sim=sim, code=3)

    def test_a_kernel_that_does_nothing_is_no_pass(self):
        last = self.kernels_launched(*ONCE)
        for kernel in "memtest_sweep", "memtest_publish":
            for launch in 1, last // 2, last - 7, last - 1:
                change = {"at_kernel": launch, "kernel_fault": "nothing", "kernel_fault_in": kernel}
                [result] = self.results(*ONCE, sim=small({"changes": [change]}), code=3)
                self.assertIn("did not run, or its report was lost", result["reason"])

    def test_a_faulty_copy_engine_does_not_condemn_the_memory(self):
        self.gemmbench(*ONCE, sim=small({"copy_fault": "corrupt"}))

    def test_a_rate_far_above_the_peak_is_an_error(self):
        [result] = self.results(*ONCE, sim=small({"timer_scale": 0.25}), code=4)
        self.assertIn("times the hardware's peak", result["reason"])

    def test_each_call_failing(self):
        """Fails the first call of each kind that follows each other kind."""
        scenario = small({}, count_only="!nvml", allow_leaks=True)
        self.gemmbench(*ONCE, sim={**scenario, "trace": "calls"})
        calls = (self.folder / "calls").read_text().split()
        sites = {}
        for index in range(calls.index("cuMemGetInfo_v2"), len(calls)):
            sites.setdefault((calls[index - 1], calls[index]), index)
        self.assertGreater(len(sites), 15)
        for index in sites.values():
            name = re.sub(r"_v\d$", "", calls[index])
            with self.subTest(call=index + 1, name=name):
                [result] = self.results(*ONCE, sim={**scenario, "fail_call": index + 1}, code=4)
                self.assertIn(name, result["reason"])


@harness.needs_sim
class Coverage(harness.Case):
    def test_shares_of_the_whole_and_of_the_free_memory(self):
        [result] = self.results(*ONCE, "--fill", "50%", sim={"gpus": [{"used_mib": 32}]})
        self.assertAlmostEqual(metric(result, "covered"), 37.5, 2)
        self.assertAlmostEqual(metric(result, "covered_of_free"), 50, 2)

    def test_the_rate_is_that_of_the_bytes_moved(self):
        [result] = self.results(*ONCE, sim={"gpus": [{}]})
        self.assertTrue(1.27 < result["rate"]["median"] <= 1.28, result["rate"])

    def test_a_faster_gpu_runs_no_extra_pass_while_it_waits(self):
        sim = small({"memory_clock_mhz": 10000}, {}, pace=1)
        self.assertEqual([metric(each, "passes") for each in self.results(*ONCE, sim=sim)], [1, 1])

    def test_every_word_of_small_chunks_passes(self):
        gpu = {"largest_allocation_mib": 3, "sweep_every_word": True}
        [result] = self.results("memtest", "--iterations", 2, "-s", 7 * MIB + 16, sim=small(gpu))
        self.assertEqual((metric(result, "tested_bytes"), result["warnings"]), (7 * MIB + 16, []))

    def test_memory_that_others_take_meanwhile_is_a_warning(self):
        gpu = {"largest_allocation_mib": 8, "changes": [{"at_second": 0.01, "used_mib": 64}]}
        [result] = self.results(*ONCE, sim={"gpus": [gpu]})
        self.assertLess(metric(result, "covered"), 50)
        self.assertIn("of the 115 MiB asked for", result["warnings"][0])

    def test_a_size_that_does_not_fit_is_refused_before_any_allocation(self):
        [result] = self.results("memtest", "--bytes", "17MiB", sim=small({}, trace="calls"), code=4)
        self.assertIn("(16 MiB) are free", result["reason"])
        self.assertNotIn("Alloc", (self.folder / "calls").read_text())

    def test_no_memory_at_all_is_no_pass(self):
        for gpu, reason in [({"largest_allocation_mib": 1}, "cuMemAlloc"),
                            ({"used_mib": 13}, "nothing to test")]:
            [result] = self.results(*ONCE, sim=small(gpu), code=4)
            self.assertIn(reason, result["reason"])


if __name__ == "__main__":
    harness.main()
