"""scan and shard over real MPI, on links so slow that the CPU does not set the pace."""
import os
import signal
import subprocess
import time

import harness
from fabric import cluster
from fabric.scan import scans

MBITS = 48
GBS = MBITS / 8000
CPU = ("-b", "cpu", "--bytes", "256KiB")


class Shaped(scans.Case):
    def test_a_host_that_is_a_quarter_slow_is_named_and_no_other(self):
        members = cluster.hosts(5, mbits=MBITS)
        members[2].mbits = 0.75 * MBITS
        record = self.scan(members, *CPU, code=1)
        self.assertEqual(scans.failures(record), [("fail", "host", "n3", None)])
        self.assertEqual(self.excluded(), "n3")
        self.assertRegex(self.report, r"(?s)\A[^\n]*\n\nverdict: fail.*\nexclude: n3\n"
                                      ".*findings.*pairs of hosts")
        for result in record["results"]:
            self.assert_measured(result)
        # The bucket's burst can add 6% to one message, and headers take 4% away.
        self.assertLess(max(pair[3] for pair in scans.pairs(record)), 1.06 * GBS)
        self.assertGreater(record["results"][0]["metrics"]["usual"]["value"], 0.75 * GBS)

    def test_a_healthy_cluster_passes_and_says_that_it_had_no_reference(self):
        record = self.scan(cluster.hosts(4, mbits=MBITS), *CPU)
        self.assertEqual(scans.failures(record), [])
        self.assertEqual(self.excluded(), "")
        self.assertEqual(record["results"][0]["details"]["references"], [])
        self.assertIn("no reference but the other pairs", self.report)

    def test_a_slow_link_names_both_ends_and_excludes_neither(self):
        members = cluster.hosts(4, mbits=MBITS)
        members[1].detour = 4, 0.6 * MBITS
        record = self.scan(members, *CPU, code=1)
        self.assertEqual(scans.failures(record), [("fail", "link", "n2", "n4")])
        self.assertEqual(self.excluded(), "")

    def test_a_slow_uplink_is_told_from_slow_hosts(self):
        members = cluster.hosts(6, mbits=MBITS)
        members[2].switch = members[3].switch = "b"
        (self.folder / "racks.csv").write_text("host,group\nn[1-2],A\nn[3-4],B\nn[5-6],C\n")
        record = self.scan(members, *CPU, "--topology", "racks.csv", "--iterations", 3,
                           uplinks={"b": 0.6 * MBITS}, code=1)
        self.assertEqual(scans.failures(record), [("fail", "uplink", None, None)])
        found = record["findings"][0]
        self.assertEqual((found["group"], found["members"]), ("B", ["n3", "n4"]))
        self.assertEqual(self.excluded(), "")

    def test_shard_names_no_straggler_for_a_slow_link(self):
        members = cluster.hosts(3, mbits=MBITS)
        members[2].mbits = MBITS / 4
        self.run_job(members, "shard", "-b", "cpu", "--size", 128, "--dtype", "f32", "--panels", 1,
                     "--threads", 1, "--no-baseline", *harness.QUICK, "--save", "shard.json")
        record = self.load((self.folder / "shard.json").read_text())
        self.assertIsNone(record["results"][0]["details"]["straggler"])
        compared = self.record("compare", "shard.json", "--expect-hosts", "n[1-3]")
        self.assertEqual(compared["findings"], [])
        self.assertIn('gemmbench_verdict{host="n1",command="shard"',
                      self.gemmbench("report", "shard.json", "--output", "prom").stdout)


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
