"""scan and shard over real MPI, on links so slow that the CPU does not set the pace."""
import harness
from fabric import cluster
from fabric.scan import scans
from fabric.scan.scans import CPU, MBITS

GBS = MBITS / 8000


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


if __name__ == "__main__":
    harness.main()
