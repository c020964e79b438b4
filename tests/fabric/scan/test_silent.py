"""scan over real MPI, with hosts that freeze, die or lose their link."""
import os
import signal
import subprocess
import time

import harness
from fabric import cluster
from fabric.scan import scans
from fabric.scan.scans import CPU, MBITS


class Silent(scans.Case):
    def start_long_scan(self, **more):
        return self.start_scan(cluster.hosts(5, mbits=MBITS), *CPU, "--iterations", 15,
                               "--hang-timeout", "4s", **more)

    def assert_only_silent(self, host):
        record = self.saved()
        self.assertEqual(scans.failures(record), [("incomplete", "silent", host, None)])
        self.assertEqual(self.excluded(), host)
        self.assertGreaterEqual(len(scans.pairs(record)), 2)
        self.assertIsNone(record["results"][-1]["rate"])

    def test_a_frozen_host_is_named_and_the_finished_rounds_are_kept(self):
        job = self.start_long_scan()
        os.kill(self.process_of(job, 2), signal.SIGSTOP)
        self.finish(job, code=4)
        self.assert_only_silent("n3")

    def test_a_killed_host_is_named(self):
        job = self.start_long_scan(env={"OMPI_MCA_orte_enable_recovery": "1"})
        os.kill(self.process_of(job, 3), signal.SIGKILL)
        self.finish(job, code=None)
        self.assert_only_silent("n4")

    def test_hosts_that_a_launcher_silences_are_not_blamed(self):
        job = self.start_long_scan()
        first, *others = [self.process_of(job, rank) for rank in range(5)]
        for pid in others:
            os.kill(pid, signal.SIGSTOP)
        time.sleep(1)  # A shorter silence would not be suspect.
        os.kill(first, signal.SIGTERM)
        self.wait_until((self.folder / "scan.hosts").exists)
        self.assertEqual({found["host"] for found in self.saved()["findings"]}, {None})
        self.assertEqual(self.excluded(), "")

    def test_rank_0_blames_itself_when_its_own_link_goes_down(self):
        job = self.start_long_scan()
        subprocess.run(["nsenter", "--target", str(self.process_of(job, 0)), *cluster.ENTER, "sh",
                        "-c", f"{cluster.PATH}; ip link set eth0 down"], check=True)
        self.wait_until((self.folder / "scan.hosts").exists)
        self.assert_only_silent("n1")

    def test_a_killed_job_leaves_its_rounds_and_no_process(self):
        job = self.start_long_scan()
        processes = cluster.descendants(job.pid)
        job.kill()
        self.wait_until(lambda: not any(map(cluster.is_running, processes)))
        self.assertEqual(self.saved()["verdict"], "incomplete")
        self.assertGreaterEqual(len(scans.pairs(self.saved())), 2)
        self.assertEqual(self.gemmbench("report", "scan.json", "--output=hosts", code=4).stdout, "")


if __name__ == "__main__":
    harness.main()
