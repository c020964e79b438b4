import os
import resource
import signal
from pathlib import Path

import harness
from disk_case import BLOCK, DiskCase
from io_faults import DELAY, planted


class OnTheHost(DiskCase):
    def disk(self, *args, **more):
        return super().disk(*(() if "-b" in args else ("-b", "cpu")), *args, **more)


class Measuring(OnTheHost):
    def test_defaults(self):
        read, write = self.results("disk", "-b", "cpu", "--dry-run")
        self.assertEqual((read["params"]["src"], write["params"]["dst"]), ("disk", "disk"))
        self.assertEqual(read["params"]["block_bytes"], 12 << 20)
        self.assertEqual(read["params"]["size_bytes"], 48 << 20)

    def test_each_path_counts_the_whole_batch(self):
        paths = self.host_paths()
        results = self.disk("--io", ",".join(paths))
        self.assertEqual((len(results), self.methods(results)), (2 * len(paths), set(paths)))
        for result in results:
            seconds = result["seconds"]
            self.assertEqual((result["work"], result["iterations"]), (3 * BLOCK, 4))
            self.assertAlmostEqual(result["rate"]["median"] * seconds["median"] * 1e9 / BLOCK, 3, 3)
            self.assertGreaterEqual(result["metrics"]["p99"]["value"], seconds["median"])
        self.assertEqual(self.methods(self.disk()), {paths[-1]})

    def test_awkward_shapes(self):
        for shape in (("--inner-dim", 7), ("--num-blocks", 1, "--blocks-per-batch", 1),
                      ("--inner-dim", 70001, "--num-blocks", 3),
                      ("--inner-dim", 1, "--num-blocks", 700, "--blocks-per-batch", 300)):
            with self.subTest(shape):
                self.methods(self.disk(*shape, "--io", ",".join(self.host_paths()),
                                       "--warmup", 0, "--iterations", 2))

    def test_batches_that_straddle_the_end_of_the_pool(self):
        self.methods(self.disk("--op", "read", "--blocks-per-batch", "1:5:1", "--iterations", 12))

    def test_padding_is_not_counted(self):
        result = self.disk("--inner-dim", 7)[0]
        self.assertEqual(result["work"], 3 * 2 * 2 * 8 * 7 * 2)
        self.assertIn("blocks padded to whole sectors", result["labels"])

    def test_a_write_is_timed_until_it_is_durable(self):
        [result] = self.disk("--op", "write", env=planted("sync_slow"))
        self.assertGreaterEqual(result["seconds"]["min"], DELAY)

    def test_the_file_is_first_written_from_huge_page_boundaries(self):
        self.methods(self.disk("--op", "read", "--inner-dim", 16384,
                               env=planted("write_unaligned")))

    def test_memory_is_not_sold_as_disk(self):
        if " /dev/shm tmpfs rw" not in Path("/proc/mounts").read_text():
            self.skipTest("no tmpfs")
        for result in self.disk("--dir", "/dev/shm"):
            self.assertEqual(result["params"]["medium"], "memory")
            self.assertIn("shows memory", result["warnings"][0])

    def test_cache_is_not_sold_as_disk(self):
        self.need_direct_io()
        for fault in "direct_refused", "direct_invalid", "direct_ignored":
            for result in self.disk(env=planted(fault)):
                self.assert_measured(result)
                self.assertEqual(result["params"]["medium"], "cache", fault)
                self.assertIn("direct I/O", result["warnings"][0])

    def test_forbidden_uring(self):
        self.assertEqual(self.methods(self.disk(env=planted("no_uring"))), {"posix"})
        self.assert_rejected(self.disk("--io", "uring", env=planted("no_uring"), code=4),
                             "error", "io_uring is not available")

    def test_short_transfers_are_finished(self):
        self.methods(self.disk("--io", ",".join(self.host_paths()), env=planted("short")))

    def test_a_file_system_without_unnamed_files(self):
        self.methods(self.disk(env=planted("no_tmpfile")))

    def test_nothing_is_left_after_a_kill(self):
        process = self.start("disk", "-b", "cpu", "--inner-dim", 8, "--iterations", 10 ** 9)

        def holds_a_file():
            try:
                return any(os.readlink(fd).startswith(f"{self.folder.resolve()}/")
                           for fd in Path(f"/proc/{process.pid}/fd").iterdir())
            except FileNotFoundError:
                return False
        self.wait_until(holds_a_file)
        process.kill()
        self.assertEqual(process.wait(), -signal.SIGKILL)
        self.assertEqual(os.listdir(self.folder), [])


class Failing(OnTheHost):
    def test_io_errors(self):
        for op, fault, after, reason in (
                ("read", "read_error", 7, "Input/output error"),
                ("read", "read_end", 7, "nothing was transferred"),
                ("write", "write_error", 9, "No space left"),
                ("write", "sync_error", 4, "fdatasync")):
            self.assert_rejected(self.disk("--io", "posix", "--op", op, code=4,
                                           env=planted(fault, after)), "error", reason)
        if "uring" in self.host_paths():
            self.assert_rejected(self.disk(code=4, env=planted("uring_error", 7)),
                                 "error", "Bad file descriptor")

    def test_only_the_last_transfer_goes_wrong(self):
        # 18 blocks move; two more writes set the file up.
        for op, fault, after, reason in (("read", "read_blip", 17, "1 of 32768 bytes"),
                                         ("read", "read_nothing", 17, "as read from the disk"),
                                         ("write", "write_nothing", 19, "as written to the disk")):
            self.assert_rejected(self.disk("--io", "posix", "--op", op, code=3,
                                           env=planted(fault, after)), "wrong", reason)

    def test_every_read_is_checked(self):
        for number in range(18):
            self.disk("--io", "posix", "--op", "read", code=3, env=planted("read_blip", number))

    def test_the_warm_up_proves_nothing(self):
        lone = ("--io", "posix", "--num-blocks", 1, "--blocks-per-batch", 1)
        self.disk(*lone, "--op", "write", code=3, env=planted("write_nothing", 4))
        self.disk(*lone, "--op", "read", code=3, env=planted("read_nothing", 5))

    def test_too_little_space(self):
        self.assert_rejected(self.disk(code=4, env=planted("full")), "error", "of disk space")
        limited = self.disk(
            code=4, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (BLOCK, BLOCK)))
        self.assert_rejected(limited, "error", "File too large")

    def test_gpudirect_needs_a_gpu(self):
        self.assert_rejected(self.disk("--io", "gds", code=4), "error", "needs a GPU")

    def test_bad_input(self):
        self.refused("disk", "--dir", "absent", saying=["absent", "No such file"])
        self.refused("disk", "--dir", harness.BINARY, saying=["Not a directory"])
        self.refused("disk", env=planted("read_only"), saying=["Read-only"])
        self.refused("disk", "--blocks-per-batch", 17, saying=["17", "--num-blocks 16"])
        self.refused("disk", "--num-layers", 2 ** 40, "--inner-dim", 2 ** 40, saying=["2^60"])
        self.refused("disk", "--num-bounce-blocks", 0, saying=["--num-bounce-blocks"])


if __name__ == "__main__":
    harness.main()
