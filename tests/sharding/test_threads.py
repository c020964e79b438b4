"""shard on the CPU with no launcher: the shards are threads."""
import os
import signal

import harness
from harness import QUICK

CPU = ("shard", "-b", "cpu", *QUICK)


class Threads(harness.Case):
    def test_uneven_slices_and_panels_in_every_type_and_layout(self):
        results = self.results(*CPU, "-m", 37, "-n", 19, "-k", 101, "--shards", 3, "--no-baseline",
                               "--dtype", "f16,bf16,f32,f64,i8", "--layout", "nn,nt,tn,tt")
        self.assertEqual(len(results), 5 * 4 * 2)
        for result in results:
            self.assert_measured(result)
            self.assertEqual(result["work"], 2 * 37 * 19 * 101)
            self.assertEqual([row["k"] for row in result["tables"]["ranks"]], [34, 34, 33])
            self.assertEqual(result["details"]["reduction_type"],
                             {"f64": "f64", "i8": "i32"}.get(result["params"]["dtype"], "f32"))
        self.assertEqual([(r["params"]["variant"], r["details"]["panels"]) for r in results[:2]],
                         [("sequential", 1), ("pipelined", 4)])

    def test_edges_of_the_split(self):
        for shape in [("-m", 1, "-n", 1, "-k", 5, "--shards", "1,5"),
                      ("-m", 130, "-n", 3, "-k", 9, "--panels", "2,64", "--init", "constant")]:
            for result in self.results(*CPU, *shape, "--dtype", "f32"):
                self.assert_measured(result)

    def test_shards_of_several_threads_with_either_engine(self):
        results = self.results(*CPU, "-m", 50, "-n", 40, "-k", 64, "--threads", 3, "--panels",
                               "1,25", "--dtype", "f16,f32", "--layout", "tn", "--engine",
                               "blas,native", "--no-baseline")
        self.assertEqual({r["engine"] for r in results}, {"blas", "native"})
        for result in results:
            self.assert_measured(result)
            self.assertEqual(result["params"]["threads"], 3)

    def test_speedup_is_against_one_shards_threads(self):
        result, = self.results(*CPU, "--size", 64, "--dtype", "f32", "--panels", 1)
        speedup = result["rate"]["median"] / result["details"]["unsharded_gflops"]
        self.assertAlmostEqual(result["metrics"]["speedup"]["value"] / speedup, 1, places=4)
        self.assertAlmostEqual(result["metrics"]["scaling_efficiency"]["value"] / speedup, 50,
                               places=2)
        self.assertIsNone(result["details"]["straggler"])

    def test_shards_share_the_cores(self):
        record = self.record(*CPU, "--size", 600, "--shards", "1,2,600", "--panels", 1, "--dry-run")
        cores = record["devices"][0]["units"]
        self.assertEqual([r["params"]["threads"] for r in record["results"]],
                         [cores, max(cores // 2, 1), 1])

    def test_memory_is_counted_for_all_the_shards_of_the_host(self):
        half = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
        side = int((half / 8) ** 0.5)
        result, = self.results(*CPU, "-m", side, "-n", side, "-k", 8, "--shards", 8, "--dtype",
                               "f32", "--panels", 1, code=4)
        self.assertGreater(int(result["reason"].split("needs ")[1].split()[0]), 8 * 4 * side ** 2)

    def test_bad_usage(self):
        self.refused(*CPU, "-k", 3, "--shards", 4, saying=["4 shards", "K = 3"])
        self.refused(*CPU, "-k", "64,3", "--shards", 4, saying=["K = 3"])
        self.refused(*CPU, "--shards", 0, saying=["--shards"])
        self.refused(*CPU, "--shards", 2000, saying=["at most 1024"])
        self.refused(*CPU, "--panels", 65, saying=["--panels"])

    def test_a_signal_ends_it_with_a_report(self):
        process = self.start("shard", "-b", "cpu", "--size", 32, "--dtype", "f32", "--min-time-ms",
                             100000, "--output", "json")
        self.wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) >= 4)
        process.send_signal(signal.SIGTERM)
        out, err = process.communicate(timeout=60)
        self.assertEqual(process.returncode, 128 + signal.SIGTERM, err)
        self.assertEqual([r["status"] for r in self.load(out)["results"]], ["error"] * 2)

    def test_a_batch_script_is_no_launcher(self):
        batch = {"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_NTASKS": "16"}
        result, = self.results(*CPU, "--size", 8, "--panels", 1, "--no-baseline", env=batch)
        self.assertEqual(result["details"]["collective"], "threads")


if __name__ == "__main__":
    harness.main()
