"""What scan refuses."""
import harness
from fabric import cluster


class Alone(harness.Case):
    def test_it_needs_a_launcher(self):
        self.refused("scan", saying=["mpirun or srun"])

    def test_bad_values(self):
        for option, value in [("--bytes", "0"), ("--bytes", "2GiB"), ("--bytes", "1MiB,2MiB"),
                              ("--min-gbs", "-1"), ("--min-gbs", "fast"), ("--iterations", "0")]:
            self.refused("scan", option, value, saying=[option])

    def test_bad_topologies(self):
        for text, saying in [("", ["empty"]), ("host\nn1\n", ["'group' is missing"]),
                             ("host,gruop\nn1,a\n", ["'group' is missing", "gruop"]),
                             ("host,group\nn1,\n", ["line 2", "no value for group"]),
                             ("host,group\nn[2-1,a\n", ["line 2", "n[2-1"]),
                             ("host,group\nn[1-3],a\nN2,b\n", ["line 3", "both 'a' and 'b'"])]:
            (self.folder / "racks.csv").write_text(text)
            self.refused("scan", "--topology", "racks.csv", saying=["racks.csv", *saying])
        self.refused("scan", "--topology", "absent.csv", saying=["absent.csv", "cannot read"])


class Launched(cluster.Case):
    def assert_refused(self, *args, saying):
        out, err = self.run_job(cluster.hosts(2), "scan", "-b", "cpu", *args, code=2)
        said, = [line for line in err.splitlines() if line.startswith("gemmbench")]
        self.assertIn(saying, said)
        self.assertEqual(out, "")

    def test_a_topology_must_place_every_host_in_one_group(self):
        (self.folder / "racks.csv").write_text("host,group\nn1,a\nn2.east,a\nn2.west,b\n")
        self.assert_refused("--topology", "racks.csv", saying="'n2'")

    def test_a_baseline_must_be_there(self):
        self.assert_refused("--baseline", "absent.json", saying="absent.json")

    def test_a_dry_run_lists_the_stages(self):
        out, _ = self.run_job(cluster.hosts(2, ranks=2), "scan", "-b", "cpu", "--dry-run",
                              "--output", "json")
        self.assertEqual([(r["params"]["scope"], r["status"]) for r in self.load(out)["results"]],
                         [(scope, "skipped") for scope in ("pairs", "pairs", "host", "job")])


if __name__ == "__main__":
    harness.main()
