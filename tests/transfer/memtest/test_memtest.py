"""gemmbench memtest: its options, its sizes, and the host's memory."""
import json
import os
import signal
import subprocess
import unittest
from pathlib import Path

import harness
from harness import ANY_GPU, needs_gpu, needs_sim

MIB = 1 << 20
ONCE = ("--iterations", 1)
CPU = ("memtest", "-b", "cpu", "--threads", 2)
# Runs a command where ./meminfo stands in for the kernel's.
WITH_MEMINFO = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                'mount --bind meminfo /proc/meminfo && exec "$@"', "sh"]


def metric(result, name):
    return result["metrics"][name]["value"]


class Sizes(harness.Case):
    def assert_odd_sizes(self, *words, **more):
        for size in 16, 31, 4112, 16400, 1000003, 3 * MIB + 48:
            with self.subTest(size):
                [result] = self.results(*words, "--bytes", size, "--iterations", 2, **more)
                self.assert_measured(result)
                self.assertEqual(result["params"]["size_bytes"], size)
                self.assertEqual(metric(result, "tested_bytes"), size // 16 * 16)
                self.assertEqual(result["work"], 16 * metric(result, "tested_bytes"))
                self.assertEqual("whole 16-byte units only" in result["labels"], size % 16 > 0)

    def test_odd_sizes_on_the_cpu(self):
        self.assert_odd_sizes(*CPU)

    @needs_gpu
    def test_odd_sizes_on_a_gpu(self):
        self.assert_odd_sizes("memtest", "-b", 0, sim=ANY_GPU)

    @needs_gpu
    def test_a_healthy_gpu_passes_with_most_of_its_free_memory_covered(self):
        record = self.record("memtest", "-b", 0, *ONCE, sim=ANY_GPU)
        [result] = record["results"]
        self.assert_measured(result)
        self.assertEqual(result["params"], {})
        self.assertGreater(metric(result, "covered_of_free"), 75)
        share = metric(result, "tested_bytes") / record["devices"][0]["memory_bytes"]
        self.assertAlmostEqual(metric(result, "covered"), 100 * share)

    def test_a_size_beyond_the_memory_is_refused(self):
        [result] = self.results(*CPU, "--bytes", "4000TiB", code=4)
        self.assertRegex(result["reason"], f"needs {4000 << 40} bytes .* are free")

    def test_a_size_that_the_cache_holds_is_labelled(self):
        [result] = self.results(*CPU, "--bytes", 4096, *ONCE)
        self.assertIn("cache", result["labels"][0])


class Options(harness.Case):
    def test_bad_values(self):
        for words in [("--fill", 0), ("--fill", "101%"), ("--fill", "most"), ("--bytes", 0),
                      ("--bytes", 15), ("--bytes", "1MiB,2MiB"), ("--duration", "-1s"),
                      ("--fill", 50, "--bytes", "1MiB"), ("--duration", "1s", *ONCE)]:
            with self.subTest(words):
                self.refused(*CPU, *words, saying=words[::2])

    def test_the_shortest_duration_still_runs_a_whole_pass(self):
        [result] = self.results(*CPU, "--bytes", "1MiB", "--duration", "1ns")
        self.assert_measured(result)
        self.assertEqual(metric(result, "passes"), 1)

    def test_each_thread_count_is_a_case(self):
        results = self.results("memtest", "-b", "cpu", "--threads", "1,3", "--dry-run")
        self.assertEqual([each["params"] for each in results], [{"threads": 1}, {"threads": 3}])

    def test_a_deadline_is_no_pass_and_keeps_the_coverage(self):
        process = self.start(*CPU, "--bytes", "1MiB", "--duration", "1h", "--deadline", "2s",
                             "--output", "json")
        [result] = self.load(process.communicate(timeout=60)[0])["results"]
        self.assertEqual((process.returncode, result["status"]), (4, "error"))
        self.assertEqual(result["details"]["tested_bytes"], MIB)


class HostReserve(harness.Case):
    """The host has 276 MiB available, of which it can spare 20."""

    def setUp(self):
        super().setUp()
        self.set_available(276)
        if self.run_inside(["true"]).returncode != 0:
            self.skipTest("cannot mount in a namespace")

    def set_available(self, mib):
        text = f"MemTotal: 1000000 kB\nMemAvailable: {mib << 10} kB\n"
        (self.folder / "meminfo").write_text(text)

    def run_inside(self, words, sim=None):
        return subprocess.run(WITH_MEMINFO + words, cwd=self.folder, env=harness.environment(sim),
                              text=True, capture_output=True, timeout=120)

    def results_inside(self, *words, sim=None):
        done = self.run_inside(harness.command(*words, *ONCE, "--output", "json"), sim)
        return self.load(done.stdout)["results"]

    def test_the_cpu_leaves_the_reserve(self):
        [result] = self.results_inside(*CPU)
        self.assertEqual((metric(result, "tested_bytes"), result["warnings"]), (20 * MIB, []))
        [result] = self.results_inside(*CPU, "--fill", "100%")
        self.assertIn("only 20 MiB of the 276 MiB asked for", result["warnings"][0])
        [result] = self.results_inside(*CPU, "--bytes", "21MiB")
        self.assertIn("the host can spare only", result["reason"])

    def test_nothing_to_spare_is_no_pass(self):
        self.set_available(200)
        [result] = self.results_inside(*CPU)
        self.assertEqual(result["status"], "error")
        self.assertIn("nothing to test", result["reason"])

    @needs_sim
    def test_an_integrated_gpu_leaves_the_reserve(self):
        sim = {"gpus": [{"integrated": True}, {}], "every": {"memory_mib": 400}}
        shared, separate = self.results_inside("memtest", sim=sim)
        self.assertEqual([round(metric(each, "tested_bytes") / MIB) for each in (shared, separate)],
                         [20, 360])
        for size, reason in ("21MiB", "can spare only"), ("300MiB", "(276 MiB) are free"):
            shared, separate = self.results_inside("memtest", "--bytes", size, sim=sim)
            self.assertIn(reason, shared["reason"])
            self.assert_measured(separate)


@unittest.skipIf(harness.EMULATOR, "an emulator's addresses are not the program's")
class FlippedByAnotherProcess(harness.Case):
    # No other mapping of the process has this odd size.
    SIZE = 9 * MIB + 5 * 4096

    def passes_saved(self):
        path = self.folder / "run.json"
        results = json.loads(path.read_text() or "{}").get("results") if path.exists() else None
        return results and results[0].get("details", {}).get("passes")

    def start_of_mapping(self, pid):
        """Returns the address of the tested memory, which its advice on huge pages sets apart."""
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            start, end = (int(each, 16) for each in line.split()[0].split("-"))
            if end - start == self.SIZE:
                return start
        self.skipTest("the tested memory is not a mapping of its own on this kernel")

    def test_a_flipped_bit_is_found(self):
        process = self.start("memtest", "-b", "cpu", "--threads", 1, "--bytes", self.SIZE,
                             "--duration", "1h", "--save", "run.json")
        self.wait_until(self.passes_saved)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        start = self.start_of_mapping(process.pid)
        # The thread may have stopped between reading one of these and writing it, but not both.
        offsets = [MIB + 8, 7 * MIB + 4000]
        try:
            with open(f"/proc/{process.pid}/mem", "r+b", buffering=0) as memory:
                for offset in offsets:
                    [byte] = os.pread(memory.fileno(), 1, start + offset + 5)
                    os.pwrite(memory.fileno(), bytes([byte ^ 4]), start + offset + 5)
        except OSError as error:
            self.skipTest(f"cannot write to another process's memory: {error}")
        process.send_signal(signal.SIGCONT)
        process.communicate(timeout=60)
        self.assertEqual(process.returncode, 3)
        [result] = self.load((self.folder / "run.json").read_text())["results"]
        fault = result["details"]["memory_fault"]
        self.assertIn(fault["tested_offset_bytes"], offsets)
        self.assertEqual(int(fault["virtual_address"], 16), start + fault["tested_offset_bytes"])
        self.assertEqual((fault["differing_bits"], fault["repeats"]), ([42], False))


if __name__ == "__main__":
    harness.main()
