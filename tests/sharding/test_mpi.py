"""shard under a real mpirun."""
import os
import platform
import shutil
import signal
import subprocess

import harness
import ranks
from harness import QUICK
from ranks import shard

HOST = platform.node()
SHAPE = ("-m", 33, "-n", 17, "-k", 103)
CPU = ("-b", "cpu", *SHAPE, *QUICK)
GPU = (*SHAPE, *QUICK, "--dtype", "bf16", "--output", "json")
ENDLESS = ("-b", "cpu", *SHAPE, "--dtype", "f32", "--min-time-ms", 200000, "--output", "json")


def blamed(record):
    return [(f["kind"], f["rank"], f["host"], f["device"]) for f in record["findings"]]


@ranks.needs_mpi
class Cpus(ranks.Case):
    def test_one_to_four_ranks(self):
        for count, slices in enumerate([[103], [52, 51], [35, 34, 34], [26, 26, 26, 25]], 1):
            out, _ = self.mpirun("--bind-to", "none", *shard(
                count, *CPU, "--dtype", "f16,bf16,f32,f64,i8" if count == 3 else "f32",
                "--output", "json", "--save", "run.json"))
            record = self.load(out)
            self.assertEqual(record, self.load((self.folder / "run.json").read_text()))
            self.assertEqual(len(record["results"]), 10 if count == 3 else 2)
            for result in record["results"]:
                self.assert_measured(result)
                self.assertEqual([row["k"] for row in result["tables"]["ranks"]], slices)
                self.assertEqual(result["params"]["threads"],
                                 max(record["devices"][0]["units"] // count, 1))
                self.assertEqual("Open MPI" in (result["details"].get("mpi_version") or ""),
                                 count > 1)
                self.assertGreater(result["metrics"]["speedup"]["value"], 0)

    def test_a_sum_in_several_pieces_with_a_plain_table(self):
        out, _ = self.mpirun(
            *shard(1, *(args := ("-b", "cpu", "-m", 2100, "-n", 2001, "-k", 2, "--dtype", "f32",
                                 "--warmup", 0, "--iterations", 1, "--panels", 1,
                                 "--no-baseline"))), ":",
            *shard(1, *args, "--save", "no/such/folder.json"), env={"TERM": "xterm"})
        self.assertEqual(out.count("verdict:"), 1)
        self.assertNotIn("\x1b", out)

    def test_ranks_that_disagree_on_options(self):
        out, err = self.mpirun(*shard(1, *CPU), ":", *shard(1, *CPU, "--seed", 2), code=2)
        self.assertEqual(out, "")
        self.assertEqual(err.count(f"rank 0 on {HOST} and rank 1 on {HOST} differ in --seed"), 1)

    def test_ranks_that_disagree_on_the_version(self):
        version = self.gemmbench("--version").stdout.split()[1].encode()
        other = self.folder / "bin" / "gemmbench"
        (self.folder / "lib" / "gemmbench").mkdir(parents=True)
        shutil.copy(ranks.MODULE, self.folder / "lib" / "gemmbench")
        other.parent.mkdir()
        other.write_bytes(harness.BINARY.read_bytes().replace(version + b"\0",
                                                              b"9" + version[1:] + b"\0"))
        other.chmod(0o755)
        _, err = self.mpirun(*shard(1, *CPU), ":", "-n", "1", str(other), *shard(1, *CPU)[3:],
                             code=2)
        self.assertIn(f"rank 1 on {HOST} runs 9{version[1:].decode()}", err)

    def test_a_shard_count_other_than_the_launchers(self):
        _, err = self.mpirun(*shard(2, *CPU, "--shards", 3), code=2)
        self.assertIn("the launcher started 2 ranks", err)

    def test_a_split_job(self):
        for told in [{"PMI_RANK": "0", "PMI_SIZE": "2"}, {"PMI_RANK": "1", "PMI_SIZE": "2"}]:
            done = self.gemmbench("shard", *CPU, env=self.local(told), code=4)
            self.assertIn(f"as rank {told['PMI_RANK']} of 2", done.stderr)
            self.assertIn("makes it rank 0 of 1", done.stderr)

    def test_a_stopped_rank_is_named_by_the_deadline(self):
        job = self.launch(*shard(3, *ENDLESS, "--deadline", "5s"))
        self.signal_when_measuring(job, 2)
        record = self.load(self.finish(job, code=4)[0])
        self.assertEqual([each[:3] for each in blamed(record)], [("missing", 2, HOST)])
        self.assertIn("deadline", record["findings"][0]["message"])

    def test_a_stopped_rank_0_is_named_with_no_deadline(self):
        job = self.launch(*shard(2, *ENDLESS, "--hang-timeout", "3s"))
        self.signal_when_measuring(job, 0)
        _, err = self.finish(job, code=4)
        self.assertRegex(err, rf"rank 0 (\(cpu )?on {HOST}\)? has sent no heartbeat")

    def test_a_rank_that_dies(self):
        job = self.launch(*shard(2, *ENDLESS, "--save", "run.json"),
                          env={"OMPI_MCA_odls_base_sigkill_timeout": "1"})
        self.signal_when_measuring(job, 1, signal.SIGKILL)
        self.finish(job, code=128 + signal.SIGKILL)
        self.assertEqual(self.load((self.folder / "run.json").read_text())["verdict"], "incomplete")

    def test_a_sweep_whose_rank_0_is_killed_keeps_its_finished_cases(self):
        saved = self.folder / "run.json"
        job = self.launch(*shard(2, "-b", "cpu", "--size", "16:400:1", "--dtype", "f32",
                                 "--min-time-ms", 300, "--save", saved))
        self.wait_until(lambda: saved.exists() and '"ok"' in saved.read_text())
        self.signal_when_measuring(job, 0, signal.SIGKILL)
        self.finish(job, code=128 + signal.SIGKILL)
        record = self.load(saved.read_text())
        self.assertEqual(record["verdict"], "incomplete")
        self.assert_measured(record["results"][0])


@ranks.needs_mpi
@harness.needs_sim
class Gpus(ranks.Case):
    def test_a_job_of_one_rank_uses_every_gpu(self):
        # With Open MPI's own variables hidden, only MPI can tell the size of the job.
        for before in [], ["env", "-u", "OMPI_COMM_WORLD_RANK", "-u", "OMPI_COMM_WORLD_SIZE"]:
            out, _ = self.mpirun(*shard(1, *GPU, before=before), sim={"gpus": [{}] * 4})
            result = self.load(out)["results"][0]
            self.assert_measured(result)
            self.assertEqual([row["device"] for row in result["tables"]["ranks"]],
                             ["cuda:0", "cuda:1", "cuda:2", "cuda:3"])

    def test_each_rank_sees_only_its_own_gpu_and_one_corrupts(self):
        def seeing(gpu):
            return shard(1, *GPU, before=["-x", f"CUDA_VISIBLE_DEVICES={gpu}"])
        sim = {"gpus": [{}, {"changes": [{"at_collective": 8, "corrupt": "element"}]}]}
        out, _ = self.mpirun(*seeing(0), ":", *seeing(1), sim=sim, code=3)
        record = self.load(out)
        self.assertEqual(blamed(record)[-1], ("wrong", 1, HOST, "cuda:0"))

    def test_an_algorithm_that_is_wrong_on_every_rank_is_dropped_by_all(self):
        wrong = {"algorithm_fault": "wrong", "algorithm_fault_in": [62]}
        record = self.load(self.mpirun(*shard(2, *GPU), sim={"gpus": [wrong, wrong]})[0])
        self.assert_measured(record["results"][0])
        self.assertEqual([f["cause"] for f in record["findings"]], ["library_suspect"])

    def test_two_ranks_on_one_gpu(self):
        _, err = self.mpirun(*shard(3, *GPU), sim={"gpus": [{}, {}]}, code=4)
        self.assertEqual(err.count("ranks 0 and 2 would share one GPU"), 1)

    def test_one_failed_allocation_stops_all_and_the_next_case_runs(self):
        sim = {"gpus": [{}, {}], "count_rank": 1, "count_only": "cuMemAlloc", "fail_call": 2}
        record = self.load(self.mpirun(*shard(2, *GPU), sim=sim, code=4)[0])
        self.assertEqual(blamed(record), [("missing", 1, HOST, "cuda:1")])
        self.assertIn("cuMemAlloc", record["results"][0]["reason"])
        self.assert_measured(record["results"][1])
        self.assertEqual([row["device"] for row in record["results"][1]["tables"]["ranks"]],
                         ["cuda:0", "cuda:1"])

    def test_a_rank_that_cannot_open_its_gpu(self):
        sim = {"gpus": [{}, {"context_error": 46}]}
        record = self.load(self.mpirun(*shard(2, *GPU), sim=sim, code=4)[0])
        self.assertEqual(blamed(record), [("missing", 1, HOST, "cuda:1")])

    def test_a_hanging_gpu_whose_process_lives(self):
        sim = {"gpus": [{}, {"changes": [{"at_collective": 3, "hang": True}]}]}
        out, _ = self.mpirun(*shard(2, *GPU, "--hang-timeout", "3s"), sim=sim, code=4)
        self.assertEqual(blamed(self.load(out)), [("missing", 1, HOST, "cuda:1")])


class WithoutMpi(harness.Case):
    def test_the_binary_starts_and_says_what_a_launcher_needs(self):
        alone = shutil.copy(harness.BINARY, self.folder)

        def run(**told):
            return subprocess.run([*harness.EMULATOR, alone, "shard", *map(str, CPU)], timeout=60,
                                  env={**os.environ, **told}, capture_output=True, text=True)
        self.assertEqual(run().returncode, 0)
        launched = run(SLURM_PROCID="0", SLURM_STEP_NUM_TASKS="2")
        self.assertEqual(launched.returncode, 4)
        self.assertIn("libgemmbench-mpi.so", launched.stderr)


if __name__ == "__main__":
    harness.main()
