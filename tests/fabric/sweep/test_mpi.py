"""`collective` under a real mpirun, on the CPU and on simulated GPUs."""
import json
import os
import signal
import subprocess
from pathlib import Path

import harness
from fabric.sweep.sweeps import FEW, OPS, assert_bandwidths, gpus
from sharding import ranks

TCP = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo"}


def job(count, *args):
    return ["-n", str(count), *harness.command("collective", "--output", "json", *args)]


@ranks.needs_mpi
class Job(ranks.Case):
    def run_job(self, *words, **more):
        return self.load(self.mpirun(*words, **more)[0])

    def test_every_operation_is_verified_by_mpi(self):
        record = self.run_job(*job(3, "-b", "cpu", "--op", OPS, "--bytes", "8,1001,300KB", *FEW))
        self.assertEqual(len(record["results"]), 15)
        self.assertEqual(record["details"]["job_hosts"], [record["host"]["name"]])
        for each in record["results"]:
            assert_bandwidths(self, each)
            self.assertEqual((each["engine"], each["params"]["ranks"]), ("mpi", 3))
            self.assertNotIn("TCP", each["details"]["transport"])

    def test_tcp_is_recognised(self):
        results = self.run_job(*job(2, "-b", "cpu", "--bytes", "8,1MiB", *FEW), env=TCP)["results"]
        if not results[0]["details"]["transport"]:
            self.skipTest("this kernel does not count the bytes of a connection")
        self.assertEqual([each["details"]["transport"] for each in results], [["TCP"]] * 2)

    def test_a_missed_limit_fails_the_job(self):
        record = self.run_job(*job(2, "-b", "cpu", "--bytes", 64, "--min-gbs", 1e6, *FEW), code=1)
        self.assertEqual([each["cause"] for each in record["findings"]], ["fabric"])

    @harness.needs_sim
    def test_a_job_is_held_to_its_baseline(self):
        args = ("--bytes", "384KiB", *FEW, "--save", "old.json")
        self.run_job(*job(2, *args), sim=gpus(2))
        self.run_job(*job(2, *args, "--baseline", "old.json"), sim=gpus(2, nccl_gbs=2), code=1)

    def test_more_elements_than_mpi_counts_are_refused_and_the_rest_is_measured(self):
        huge, small = self.run_job(*job(2, "-b", "cpu", "--op", "allgather", "--bytes", "8GiB,8",
                                        *FEW), code=4)["results"]
        self.assertIn("cannot count the elements", huge["reason"])
        self.assert_measured(small)

    def test_a_refusal_on_any_rank_is_said_once(self):
        cpu = ("-b", "cpu", "--bytes", 8)
        for words, saying in [(job(2, *cpu, "--ranks", 3), "the launcher started 2"),
                              (job(2, *cpu, "--baseline", "absent.json"), "absent.json"),
                              ([*job(1, *cpu), ":", *job(1, *cpu, "--op", "sendrecv")], "in --op")]:
            with self.subTest(saying):
                out, err = self.mpirun(*words, code=2)
                self.assertEqual((out, err.count(saying)), ("", 1))

    def test_a_frozen_rank_is_named_and_the_finished_sizes_are_saved(self):
        saved = self.folder / "run.json"
        started = self.launch(*job(3, "-b", "cpu", "--bytes", "8:8000:8", "--hang-timeout", "3s",
                                   "--save", saved))
        self.wait_until(lambda: saved.exists() and any(
            each["status"] == "ok" for each in json.loads(saved.read_text())["results"]))
        children = Path(f"/proc/{started.pid}/task/{started.pid}/children").read_text().split()
        os.kill(next(int(pid) for pid in children if ranks.rank_of(pid) == 2), signal.SIGSTOP)
        self.finish(started, code=4)
        record = json.loads(saved.read_text())
        self.assert_measured(record["results"][0])
        self.assertEqual([each["rank"] for each in record["findings"]], [2])

    @harness.needs_sim
    def test_gpus_in_several_processes_give_the_slowest_links_bandwidth(self):
        for each in self.run_job(*job(3, "--op", OPS, "--bytes", "384KiB", *FEW),
                                 sim=gpus(3, 2, nccl_gbs=0.5))["results"]:
            self.assertAlmostEqual(each["rate"]["median"], 0.5, 3)

    @harness.needs_sim
    def test_wrong_data_on_another_rank_is_exit_3(self):
        record = self.run_job(*job(3, "--bytes", "4KiB", *FEW), code=3,
                              sim=gpus(3, 2, nccl_fault="corrupt"))
        self.assertEqual([(each["rank"], each["device"]) for each in record["findings"]],
                         [(2, "cuda:2")])

    @harness.needs_sim
    def test_a_hung_gpu_on_another_rank_is_named(self):
        record = self.run_job(*job(3, "--bytes", "8,16,32", *FEW, "--hang-timeout", "3s"), code=4,
                              sim=gpus(3, 2, changes=[{"at_collective": 8, "hang": True}]))
        self.assertEqual([each["status"] for each in record["results"]], ["ok", "error", "error"])
        self.assertEqual([each["rank"] for each in record["findings"]], [2])

    def two_hosts(self, *args, code, **keys):
        """Gives each rank a host name of its own, and the second GPU these keys."""
        if subprocess.run(["unshare", "--uts", "true"], capture_output=True).returncode:
            self.skipTest("namespaces are not allowed here")
        _, _, *words = job(2, "--bytes", "384KiB", *FEW, *args)
        rename = ('hostname n$OMPI_COMM_WORLD_RANK && '
                  'CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_RANK exec "$@"')
        return self.run_job("-n", "2", "unshare", "--uts", "sh", "-c", rename, "sh", *words,
                            sim=gpus(2, 1, **keys), code=code)

    @harness.needs_sim
    def test_a_slow_or_corrupting_rail_is_not_held_against_the_first_host(self):
        slow = self.two_hosts("--op", "allreduce,sendrecv", "--min-gbs", 1, code=1, rail_gbs=0.5)
        self.assertEqual(slow["details"]["job_hosts"], ["n0", "n1"])
        for each in slow["results"]:
            self.assertAlmostEqual(each["rate"]["median"], 0.5, 3)
            self.assertEqual(each["details"]["transport"], ["NET/IB/GDRDMA"])
        wrong = self.two_hosts("--op", "sendrecv", code=3, rail_fault="corrupt")
        self.assertIn("from rank 1 (cuda:0 on n1)", wrong["results"][0]["reason"])
        self.assertEqual([each["host"] for each in slow["findings"] + wrong["findings"]],
                         [None] * 3)


if __name__ == "__main__":
    harness.main()
