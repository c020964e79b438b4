"""Standard output, --save, and the terminal."""
import csv
import os
import pty
import resource
import socket
import subprocess

import harness

RUN = ("gemm", "-b", "cpu", "--size", 32, "--dtype", "f32", *harness.QUICK)


class Saving(harness.Case):
    def names(self):
        return sorted(os.listdir(self.folder))

    def test_each_file_gets_the_format_of_its_extension(self):
        self.gemmbench(*RUN, "--save", "%h.json", "--save", "a, b.csv", "--save=100%%.md")
        host = socket.gethostname()
        self.assertEqual(self.names(), sorted([f"{host}.json", "a, b.csv", "100%.md"]))
        record = self.load((self.folder / f"{host}.json").read_text())
        self.assertEqual(record["command"][:2], ["gemmbench", "gemm"])
        [row] = csv.DictReader((self.folder / "a, b.csv").read_text().splitlines())
        self.assertAlmostEqual(float(row["gflops"]) / record["results"][0]["rate"]["median"], 1, 3)

    def test_the_start_time_names_the_drafts_and_the_file(self):
        self.gemmbench("burn", "-b", "cpu", "--size", 32, "--fill", 0.01, "--duration", "1.5s",
                       "--save", "%t.json", "--save", "%%t-%t%t.csv", env={"TZ": "Asia/Tokyo"},
                       code=None)
        table, saved = self.names()
        stamp = self.load((self.folder / saved).read_text())["started"]
        stamp = stamp.replace("-", "").replace(":", "")
        self.assertRegex(stamp, r"^\d{8}T\d{6}Z$")
        self.assertEqual((table, saved), (f"%t-{stamp}{stamp}.csv", f"{stamp}.json"))

    def test_unwritable_file_is_refused_before_measuring(self):
        (self.folder / "folder.json").mkdir()
        for path in "absent/run.json", "folder.json", "run.xyz":
            self.refused("gemm", "-b", "cpu", "--blas", harness.PLAIN_BLAS, "--save", "good.json",
                         "--save", path, saying=[path], env={"BLAS_LOG": "log"})
        self.assertEqual(self.names(), ["folder.json"])

    def test_full_disk_leaves_the_earlier_file_whole(self):
        (self.folder / "run.json").write_text("earlier")
        done = self.gemmbench(*RUN, "--save", "run.json", code=4, preexec_fn=lambda:
                              resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertIn("cannot write run.json", done.stderr)
        self.assertIn("GFLOP/s", done.stdout)
        self.assertIn("verdict: incomplete", done.stdout)
        self.assertEqual((self.folder / "run.json").read_text(), "earlier")
        self.assertEqual(self.names(), ["run.json"])

    def test_a_comparison_that_cannot_be_saved_blames_no_host(self):
        self.gemmbench(*RUN, "--save", "run.json")
        done = self.gemmbench("compare", "run.json", "--save", "all.html", "--output=hosts", code=4,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)))
        self.assertEqual(done.stdout, "")

    def test_link_and_mode_survive(self):
        (self.folder / "real.json").touch(mode=0o600)
        (self.folder / "link.json").symlink_to("real.json")
        self.gemmbench(*RUN, "--save", "link.json")
        self.assertTrue((self.folder / "link.json").is_symlink())
        self.assertEqual((self.folder / "real.json").stat().st_mode & 0o777, 0o600)
        self.assert_measured(self.load((self.folder / "real.json").read_text())["results"][0])

    def test_broken_standard_output_is_an_error_and_the_file_is_saved(self):
        reader, writer = os.pipe()
        os.close(reader)
        for descriptor in writer, os.open("/dev/full", os.O_WRONLY):
            done = self.gemmbench(*RUN, "--save", "run.json", stdout=descriptor, code=4)
            os.close(descriptor)
            self.assertIn("standard output", done.stderr)
            self.assert_measured(self.load((self.folder / "run.json").read_text())["results"][0])


class Terminal(harness.Case):
    SLOW = ("gemm", "-b", "cpu", "--size", 8, "--blas", harness.PLAIN_BLAS, "--iterations", 2,
            "--warmup", 0)

    def on_terminal(self, **env):
        master, slave = pty.openpty()
        env = harness.environment(env={"TERM": "xterm", "NO_COLOR": "", "BLAS_FAULT": "slow",
                                       **env})
        with subprocess.Popen(harness.command(*self.SLOW), stdout=slave, stderr=slave, env=env):
            os.close(slave)
            shown = b""
            try:
                while piece := os.read(master, 4096):
                    shown += piece
            except OSError:  # how Linux ends a terminal's output
                pass
        os.close(master)
        return shown.decode()

    def test_progress_and_colour_are_for_a_terminal_only(self):
        shown = self.on_terminal()
        self.assertRegex(shown, r"\[[#.]+\] +\d+%")
        self.assertRegex(shown, "\x1b\\[[0-9;]*m")
        self.assertNotRegex(self.on_terminal(NO_COLOR="1"), "\x1b\\[[0-9;]*m")
        done = self.gemmbench(*self.SLOW, env={"BLAS_FAULT": "slow"})
        self.assertNotRegex(done.stdout + done.stderr, "[\x1b\r]")


if __name__ == "__main__":
    harness.main()
