"""A container's CPU quota sets the default number of threads."""
import json
import subprocess

import harness

# Runs a command where ./cgroup stands in for the kernel's.
WITH_CGROUP = ["unshare", "--map-root-user", "--mount", "sh", "-c",
               'mount --bind cgroup /sys/fs/cgroup && exec "$@"', "sh"]


class Quota(harness.Case):
    def run_inside(self, *words):
        host = harness.environment(env={"HWLOC_SYNTHETIC": "core:64 pu:1"})
        return subprocess.run(WITH_CGROUP + list(words), cwd=self.folder, env=host, text=True,
                              capture_output=True, timeout=60)

    def default_threads(self):
        done = self.run_inside(*harness.command("gemm", "-b", "cpu", "--size", 8, "--dtype", "f32",
                                                "--dry-run", "--output", "json"))
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)["results"][0]["params"]["threads"]

    def test_two_cpus_of_quota_on_64_cores(self):
        top = self.folder / "cgroup"
        top.mkdir()
        if self.run_inside("true").returncode != 0:
            self.skipTest("cannot mount in a namespace")
        self.assertEqual(self.default_threads(), 64)
        (top / "cpu.max").write_text("200000 100000\n")
        for version_1 in top / "cpu", top / "cpu,cpuacct":
            version_1.mkdir()
            (version_1 / "cpu.cfs_quota_us").write_text("200000\n")
            (version_1 / "cpu.cfs_period_us").write_text("100000\n")
        self.assertEqual(self.default_threads(), 2)


if __name__ == "__main__":
    harness.main()
