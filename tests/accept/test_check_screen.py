"""What people read of a check: one screen, each fault once, and a drain reason that is whole."""
import json
import platform
import re
import subprocess
import unittest

import harness
from accept.nodes import FILLING, node
from harness import QUICK, ROOT, Case, needs_sim

CHECK = ("check", "--size", 256, "--fill", 0, *QUICK)
HOT = {"throttle": ["hw_thermal"]}


def row(text, device):
    return re.search(rf"(?m)^  {device} +(.*)$", text)[1]


def entries(text):
    """The faults, each on one line."""
    faults = text.partition("\nfaults\n")[2].partition("\n\n")[0]
    return [" ".join(each.split()) for each in re.split(r"\n(?=  \S)", faults) if each]


@needs_sim
class Screen(Case):
    def screen(self, *args, **more):
        done = self.gemmbench(*args, **more)
        lines = (done.stderr + done.stdout).splitlines()
        self.assertLessEqual(len(lines), 30, "\n".join(lines))
        self.assertLessEqual(max(map(len, lines)), 100, "\n".join(lines))
        return done.stdout

    def test_sixteen_healthy_gpus_have_a_row_each(self):
        text = self.screen(*CHECK, sim=node(*[{}] * 16))
        self.assertRegex(text, r"\n  device +bf16 +f32 +mem +h2d +d2h +health\n")
        self.assertEqual(len(re.findall(r"(?m)^  cuda:\d+ +123 +7.68 .* ok$", text)), 16)
        self.assertIn("The memory test was not run", text)
        self.assertEqual(entries(text), [])
        self.assertRegex(text.splitlines()[-1], "^pass: 80 results correct on 16 GPUs")

    def test_each_fault_is_one_entry_with_its_remedy(self):
        sim = node({"corrupt": "element"}, HOT, {"pcie_width": 2}, HOT, *[{}] * 4)
        text = self.screen(*CHECK, "--save", "run.json", sim=sim, code=3)
        self.assertRegex(row(text, "cuda:0"), "^WRONG +WRONG +1.28")
        self.assertRegex(row(text, "cuda:3"), "^FAIL 86.0 +FAIL 5.38 .*FAIL$")
        wrong, hot, narrow = entries(text)
        self.assertRegex(wrong, "^WRONG cuda:0, in bf16 and f32: .*out of service")
        self.assertRegex(hot, "^FAIL cuda:1 and cuda:3, .*heat.*check the fans")
        self.assertRegex(narrow, "^FAIL cuda:2, .*x2 of x4.*reseat")
        self.assertIn("verdict: wrong (4 of 8 GPUs are faulty; ", text)
        self.assertEqual(self.screen("report", "run.json", code=3), text)
        tables = self.gemmbench("report", "run.json", "--verbose", code=3).stdout
        self.assertRegex(tables, r"(?s)\ndevices\n.*\ngemm .*\nfindings\n")
        for form, heading in ("md", "## "), ("html", "<h2>"):
            page = self.gemmbench("report", "run.json", "--output", form, code=3).stdout
            self.assertRegex(page, f"(?s)FAIL 86.0.*{heading}findings.*{heading}gemm")
            self.assertEqual(page.count("narrowed PCIe link: x2 of x4"), 1)

    def test_a_warning_is_not_listed_under_a_failure_and_no_fault_is_dropped(self):
        sim = node(HOT, {"throttle": ["sw_thermal"], "clock_mhz": 20}, {"speed": 0.5},
                   {"memory_efficiency": 0.3}, {"changes": [{"at_product": 2, "xid": 48}]},
                   {"changes": [{"at_product": 2, "xid": 119}]}, {"remap_failed": True}, {})
        listed = entries(self.gemmbench(*FILLING, sim=sim, code=1).stdout)
        self.assertEqual(sorted(re.split(r"[,:] | is ", each)[0] for each in listed),
                         [*(f"FAIL cuda:{n}" for n in "023456"), "warn cuda:1"], listed)

    def test_seven_different_faults_fit_with_their_remedies(self):
        sim = node({"corrupt": "element"}, HOT, {"speed": 0.6}, {"pcie_width": 2},
                   {"nvlinks_down": [2]}, {"remap_failed": True},
                   {"power_limit_w": 200, "throttle": ["power_cap"]}, {})
        listed = "\n".join(entries(self.screen(*CHECK, sim=sim, code=3)))
        for entry in ("cuda:0 computes wrong results .*out of service", "cuda:1: .*heat.*fans",
                      "cuda:2 is 40% slow for no known reason .*compare its driver",
                      "cuda:3: .*x2 of x4.*reseat", "cuda:4: NVLink", "cuda:5: .*return the card",
                      "cuda:6 is 30% slow because of a lowered power limit .*nvidia-smi -pl"):
            self.assertRegex(listed, entry)

    def test_a_fault_of_every_gpu_fits_without_the_slots(self):
        sim = node({"corrupt": "element"}, HOT, {"speed": 0.6}, {"pcie_width": 2},
                   {"nvlinks_down": [2]}, {"remap_failed": True},
                   {"power_limit_w": 200, "throttle": ["power_cap"]},
                   {"changes": [{"at_product": 1, "xid": 79}]})
        listed = entries(self.screen(*CHECK, "--save", "saved.json", sim=sim, code=3))
        self.assertEqual(len(listed), 8)
        self.assertNotIn("(PCI", " ".join(listed))
        self.assertIn("(PCI", self.gemmbench("report", "saved.json", "--verbose", code=3).stdout)

    def test_the_memory_test_shows_how_much_it_covered(self):
        text = self.screen("check", "--size", 256, "--fill", 50, *QUICK, sim=node({}))
        self.assertEqual(row(text, "cuda:0").split()[-3:], ["ok", "50%", "ok"])

    def test_a_fabric_that_has_not_started_blames_no_card(self):
        sim = node({}, {"remap_failed": True}, {}, every={"fabric": "not_started"})
        text = self.screen(*CHECK, "--save", "saved.json", sim=sim, code=1)
        self.assertIn("1 of 3 GPUs is faulty", text)
        for device, answer in (("cuda:0", "the cause may lie outside it"),
                               ("cuda:1", "reports a hardware fault")):
            self.assertIn(answer,
                          self.gemmbench("report", "saved.json", "-b", device, code=1).stdout)

    def test_a_wrong_algorithm_is_not_counted_as_a_correct_answer(self):
        sim = node({"algorithm_fault": "wrong", "algorithm_fault_in": [62]})
        self.assertRegex(self.screen(*CHECK, sim=sim),
                         r"warn \(\d answers were correct, 2 correct only after a wrong algorithm")

    def test_errors_that_differ_only_in_their_numbers_are_one_entry(self):
        text = self.screen(*CHECK, sim=node(*({"used_mib": 30 + i} for i in range(8))), code=4)
        [entry] = entries(text)
        self.assertRegex(entry, "^ERROR all 8 GPUs, in bf16 gemm and f32 gemm. On cuda:0: needs")

    def test_a_fault_of_every_gpu_adds_one_line_to_the_log_of_a_long_check(self):
        done = self.gemmbench(*FILLING, "--level", "standard", code=1,
                              sim=node({}, {}, {}, every={"remap_failed": True}))
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)

    def test_a_warning_is_whole_only_once_in_a_shared_log(self):
        sim = node({"throttle": ["sw_thermal"], "clock_mhz": 20})
        for args in (*FILLING, "--verbose"), ("burn", "--size", 256, "--duration", "500ms"):
            done = subprocess.run(harness.command(*args), env=harness.environment(sim), text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            self.assertEqual(" ".join(done.stdout.split()).count("check the fans"), 1, done.stdout)

    def test_the_full_level_fits_and_one_dead_link_blames_one_gpu(self):
        sim = node({"nvlinks_down": [3], "peer_gbs": 2}, *[{}] * 7)
        text = self.screen("check", "--level", "full", "--duration", "200ms", "--size", 256,
                           "--dtype", "f32", "--fill", 0, *QUICK, sim=sim, code=1, timeout=600)
        self.assertRegex(text, r"device +f32 +warm +mem +h2d +d2h +peer +burn +health")
        self.assertRegex(text, r"together +all-reduce .*; sharded product ")
        self.assertIn("1 of 8 GPUs is faulty", text)
        [link] = (each for each in entries(text) if each.startswith("FAIL"))
        self.assertRegex(link, "^FAIL cuda:0, .*NVLink down")

    def test_a_type_that_the_gpu_lacks_is_skipped_with_its_reason(self):
        text = self.screen("check", "--level", "standard", "--size", 256, "--fill", 0, *QUICK,
                           sim=node({"name": "A100-SXM4-80GB", "cc": 80, "nvlinks": 12}))
        self.assertRegex(row(text, "cuda:0"), " skip")
        self.assertRegex(text, r"\n  skip +cuda:0, in .*fp8")

    def test_hung_lost_and_unjudged_cells(self):
        text = self.screen(*FILLING, "--hang-timeout", "5s", code=1,
                           sim=node({}, {"hang": True}, {"lost": True}, allow_leaks=True))
        self.assertRegex(row(text, "cuda:1"), "^HUNG +not run")
        self.assertRegex(row(text, "cuda:2"), "^ERROR .*FAIL$")
        lost, hung = entries(text)
        self.assertRegex(lost, "cuda:2.*fallen off the bus")
        self.assertRegex(hung, "cuda:1 hung.*reset the GPU")
        text = self.screen(*FILLING, sim=node({"virtualization": "vgpu"}))
        self.assertRegex(row(text, "cuda:0"), "^unjudged 7.68")

    def test_a_stopped_run_shows_what_was_not_run(self):
        text = self.screen("check", "--level", "standard", "--size", 64, "--deadline", "2s",
                           code=4, sim=node({}, {}, pace=1, allow_leaks=True))
        self.assertRegex(text, r"(?s)warm .*not run")
        [stopped] = (each for each in entries(text) if not each.startswith("warn"))
        self.assertIn("deadline", stopped)

    def test_other_formats_leave_each_fault_on_standard_error_once(self):
        done = self.gemmbench(*FILLING, "--output", "json", code=3,
                              sim=node({"corrupt": "element"}, {"pcie_width": 2}))
        self.assertEqual(done.stderr.count("checksum"), 1, done.stderr)
        self.assertEqual(done.stderr.count("fail: narrowed PCIe link"), 1, done.stderr)

    def test_a_drain_reason_is_a_whole_thought(self):
        burn = ("burn", "--size", 256, "--duration", "200ms")
        memtest = ("memtest", "--iterations", 1)
        for args, fault, line in (
                (burn, {"corrupt": "element"}, "wrong: cuda:0 computes wrong results (bf16)"),
                (memtest, {"stuck_bit": 2, "fault_offset": 8 << 20},
                 "wrong: cuda:0 has faulty memory (memtest)"),
                (memtest, {"out_of_memory": True},
                 "incomplete: cuda:0 could not run the memtest: out of memory"),
                (FILLING, {"copy_fault": "corrupt", "copy_fault_in": ["d2h"],
                           "copy_fault_min_bytes": 1 << 20},
                 "wrong: cuda:0 corrupts data in copies (cuda:0 to host)"),
                (FILLING, {"speed": 0.5},
                 "fail: cuda:0 is 50% slow for no known reason (f32 gemm)"),
                (FILLING, {"remap_pending": True},
                 "fail: cuda:0 needs a reset to remap a bad memory row"),
                (("burn", "--size", 33, "--duration", "200ms"), {},
                 "pass: 1 result correct on 1 GPU, but its speed was not checked")):
            with self.subTest(fault):
                self.assertEqual(self.record(*args, sim=node(fault), code=None)["summary"], line)


class WithoutGpus(Case):
    def test_a_check_of_the_first_release(self):
        path = ROOT / "tests/record/saved-by-0.1.0/check-slow-gpu.json"
        text = self.gemmbench("report", path, code=1).stdout
        self.assertRegex(row(text, "cuda:1"), "^FAIL 5.38 .*warn$")
        [hot] = entries(text)
        self.assertIn("check the fans", hot)

    def test_a_file_with_few_keys_gets_the_grid_and_claims_no_more_than_it_has(self):
        ids = [f"cuda:{i}" for i in range(8)]
        (self.folder / "few.json").write_text(json.dumps({
            "schema": 1, "tool": {"name": "gemmbench", "version": "0.1.0"},
            "command": ["gemmbench", "check"], "verdict": "pass", "host": {"name": "n1"},
            "devices": [{"id": each, "name": "NVIDIA H100 80GB HBM3"} for each in ids],
            "results": [{"benchmark": "gemm", "device": each, "params": {"dtype": "bf16"},
                         "status": "ok", "verified": True, "unit": "GFLOP/s",
                         "rate": {"median": 802898}} for each in ids]}))
        text = self.gemmbench("report", "few.json").stdout
        self.assertEqual([row(text, each).split() for each in ids],
                         [["unjudged", "803", "unread"]] * 8)

    def test_the_overview_ends_with_each_devices_rates(self):
        text = self.gemmbench("report", ROOT / "tests/record/saved-by-0.1.0/overview.json").stdout
        self.assertEqual(text.splitlines()[-3:], [
            "verdict: warn (all 5 answers were correct)",
            "cuda:0: bf16 123 GFLOP/s; h2d 1.70, d2h 1.70, d2d 0.640 GB/s",
            "cpu: memory copy 17.5 GB/s"])
        self.assertIn("host -> host: AVX-512 streaming stores", text)
        self.assertNotRegex(text, r"!\d")

    @unittest.skipIf(platform.machine() != "x86_64" or harness.EMULATOR, "the kernels are x86's")
    def test_a_warning_is_printed_once_wherever_the_table_goes(self):
        args = harness.command("gemm", "-b", "cpu", "--size", 64, "--dtype", "f32", *QUICK,
                               "--threads", 1, "--blas", harness.HALF_BLAS)
        env = harness.environment(env={"BLAS_KERNEL": "Prescott"})
        for errors in subprocess.STDOUT, subprocess.PIPE:
            done = subprocess.run(args, env=env, stdout=subprocess.PIPE, stderr=errors, text=True)
            self.assertEqual((done.stdout + (done.stderr or "")).count("OPENBLAS_CORETYPE"), 1)
        with open(self.folder / "table.txt", "w") as table:
            done = subprocess.run(args, env=env, stdout=table, stderr=subprocess.PIPE, text=True)
        self.assertEqual(done.stderr.count("OPENBLAS_CORETYPE"), 1)

    def test_quiet_and_verbose_are_at_odds(self):
        self.refused("check", "--quiet", "--verbose", saying=["--quiet", "--verbose"])


if __name__ == "__main__":
    harness.main()
