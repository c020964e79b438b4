"""`collective` over the simulated GPUs of one process: its figures, faults and transport."""
import re
import subprocess

import harness
from fabric.sweep.sweeps import FEW, OPS, assert_bandwidths, gpus, verdicts

EVERY_OP = ("collective", "--op", OPS, *FEW)
SMALL = ("collective", "--bytes", "4KiB", *FEW)
NO_DIRECT_PATH = {"NCCL_P2P_DISABLE": "1", "NCCL_SHM_DISABLE": "1"}
SOCKETS = {**NO_DIRECT_PATH, "NCCL_IB_DISABLE": "1"}


@harness.needs_gpu
class AnyGpu(harness.Case):
    def test_every_operation_gives_the_right_data(self):
        for each in self.results(*EVERY_OP, "-b", "gpu", "--bytes", "8,1001,1MiB",
                                 sim=harness.ANY_GPU):
            self.assertEqual((each["status"], each["verified"], each["engine"]),
                             ("ok", True, "nccl"))


@harness.needs_sim
class Figures(harness.Case):
    def test_the_bus_bandwidth_is_that_of_the_slowest_link(self):
        for ranks in 2, 3, 8:
            for each in self.results(*EVERY_OP, "--bytes", "384KiB",
                                     sim=gpus(ranks, 1, nccl_gbs=0.5)):
                with self.subTest(ranks=ranks, op=each["params"]["op"]):
                    assert_bandwidths(self, each)
                    self.assertAlmostEqual(each["rate"]["median"], 0.5, 3)
                    self.assertEqual(each["device"], "gpu")

    def test_nccl_starts_once_for_a_whole_sweep(self):
        self.gemmbench(*EVERY_OP, "--bytes", "8,64", "--ranks", 2,
                       sim={**gpus(3), "trace": "calls", "count_only": "ncclCommInit"})
        self.assertEqual(len((self.folder / "calls").read_text().split()), 2)

    def test_the_default_sweep_skips_what_does_not_fit(self):
        results = self.results("collective", *FEW, sim=gpus(2, 1, memory_mib=5))
        self.assertEqual([each["status"] for each in results], ["ok"] * 19 + ["skipped"] * 9)

    def test_a_size_that_does_not_fit_one_gpu_is_not_allocated_on_any(self):
        sim = {**gpus(2, 1, memory_mib=5), "trace": "calls", "count_only": "cuMemAlloc"}
        [result] = self.results("collective", "--bytes", "4MiB", sim=sim, code=4)
        self.assertRegex(result["reason"], r"^rank 1 \(cuda:1 on .*\): needs 8388608 bytes")
        self.assertEqual(len((self.folder / "calls").read_text().split()), 2)  # for the tallies

    def test_impossible_choices_of_devices_are_refused(self):
        self.refused(*SMALL, "-b", "all", sim=gpus(2), saying=["not on both"])
        self.assertIn("needs as many GPUs",
                      self.gemmbench(*SMALL, "--ranks", 3, sim=gpus(2), code=4).stderr)


@harness.needs_sim
class Faults(harness.Case):
    def blamed(self, fault):
        """Returns the device that each operation's finding names."""
        record = self.record(*EVERY_OP, "--bytes", "4KiB", sim=gpus(4, 1, nccl_fault=fault), code=3)
        self.assertEqual([(each["status"], each["rate"]) for each in record["results"]],
                         [("wrong", None)] * 5)
        return [each["device"] for each in record["findings"]]

    def test_output_that_is_corrupt_missing_or_stale_is_wrong(self):
        for fault in "corrupt", "nothing", "stale":
            with self.subTest(fault):
                self.assertEqual(self.blamed(fault), ["cuda:1", "cuda:1", "gpu", "cuda:1", "gpu"])

    def test_a_corrupting_sender_is_named_and_its_receivers_are_not(self):
        self.assertEqual(self.blamed("corrupt_sent"), ["gpu", "cuda:1", "gpu", "cuda:1", "gpu"])

    def test_one_bad_operation_among_many_is_caught(self):
        """Only the untimed operation that starts each round goes unchecked, and no two of those are
        neighbours."""
        for fault in "corrupt", "nothing":
            for first in 30, 41, 52:
                changes = [{"at_collective": first, "nccl_fault": fault},
                           {"at_collective": first + 2, "nccl_fault": ""}]
                self.gemmbench("collective", "--bytes", 64, "--warmup", 0, "--iterations", 100,
                               sim=gpus(2, 1, changes=changes), code=3)

    def test_one_wrong_sum_blames_no_rank(self):
        changes = [{"at_collective": 1, "nccl_fault": "corrupt"},
                   {"at_collective": 3, "nccl_fault": ""}]
        record = self.record("collective", "--bytes", 64, code=3, sim=gpus(4, 1, changes=changes))
        [found] = record["findings"]
        self.assertEqual(found["device"], "gpu")
        self.assertIn("a second round did not", found["message"])

    def test_a_checking_kernel_that_does_nothing_passes_nothing(self):
        self.gemmbench(*SMALL, code=3,
                       sim=gpus(2, kernel_fault="nothing", kernel_fault_in="payload_compare"))

    def test_a_hung_gpu_is_named_and_the_finished_sizes_are_saved(self):
        self.gemmbench("collective", "--bytes", "8:64:x2", *FEW, "--hang-timeout", "1s", "--save",
                       "run.json", sim=gpus(3, 1, changes=[{"at_collective": 14, "hang": True}]),
                       code=4)
        record = self.load((self.folder / "run.json").read_text())
        self.assertEqual([each["status"] for each in record["results"]],
                         ["ok", "ok", "error", "error"])
        self.assertEqual([(each["rank"], each["device"]) for each in record["findings"]],
                         [(1, "cuda:1")])

    def test_a_stuck_link_blames_no_gpu(self):
        record = self.record(*SMALL, "--op", "alltoall", "--hang-timeout", "1s", code=4,
                             sim=gpus(3, 1, nccl_fault="hang"))
        self.assertRegex(record["results"][0]["reason"], "in the all-to-all: suspect the links")
        self.assertEqual(verdicts(record), [])

    def test_a_deadline_keeps_the_finished_sizes(self):
        results = self.results("collective", "--bytes", "8,1MiB,16", *FEW, "--deadline", "4s",
                               sim={**gpus(2, nccl_gbs=1e-5), "pace": 1}, code=4)
        self.assertEqual([each["status"] for each in results], ["ok", "error", "error"])

    def test_no_failed_call_of_nccl_ends_in_a_pass(self):
        args = ("collective", "--op", "allgather,sendrecv", "--bytes", 64, "--warmup", 0,
                "--iterations", 1, "--ranks", 1)
        sim = {**gpus(1), "count_only": "nccl", "allow_leaks": True}
        told = self.gemmbench(*args, sim={**sim, "count_calls": True}).stderr
        for call in range(1, int(re.search(r"sim: calls: (\d+)", told)[1]) + 1):
            with self.subTest(call):
                self.gemmbench(*args, sim={**sim, "fail_call": call}, code=4)


@harness.needs_sim
class Transport(harness.Case):
    def transport(self, env):
        return self.results(*SMALL, sim=gpus(2), env=env)[0]["details"]["transport"]

    def test_the_transport_is_what_nccl_connected(self):
        for env, expected in [({"NCCL_IB_DISABLE": "1"}, ["P2P"]),
                              ({"NCCL_P2P_DISABLE": "1", "NCCL_DEBUG": "WARN"}, ["SHM"]),
                              ({**NO_DIRECT_PATH, "NCCL_DEBUG_SUBSYS": "COLL"}, ["NET/IB/GDRDMA"]),
                              ({**SOCKETS, "NCCL_DEBUG": "INFO"}, ["NET/Socket"])]:
            with self.subTest(env):
                self.assertEqual(self.transport(env), expected)

    def test_the_user_still_gets_the_log_that_was_asked_for(self):
        quiet = self.gemmbench(*SMALL, "--output", "json", sim=gpus(2),
                               env={"NCCL_DEBUG": "VERSION"})
        self.assertEqual(re.findall("NCCL (version|INFO)", quiet.stderr), ["version"])
        variables = self.load(quiet.stdout)["results"][0]["details"]["nccl_environment"]
        self.assertEqual({name: value for name, value in variables.items() if "DEBUG" in name},
                         {"NCCL_DEBUG": "VERSION"})
        self.assertIn("via P2P",
                      self.gemmbench(*SMALL, sim=gpus(2), env={"NCCL_DEBUG": "INFO"}).stderr)
        self.assertEqual(self.transport({"NCCL_DEBUG": "INFO", "NCCL_DEBUG_FILE": "own.log"}), [])
        self.assertIn("via P2P", (self.folder / "own.log").read_text())

    def test_that_log_arrives_while_a_rank_hangs(self):
        process = self.start(*SMALL, "--hang-timeout", "1h", env={"NCCL_DEBUG": "INFO"},
                             sim=gpus(2, 1, nccl_fault="hang"))
        self.assertIn("NCCL version", process.stderr.readline())

    def warnings_with_card(self, state, env):
        """Runs in a mount namespace of its own, whose /sys/class has one RDMA card."""
        card = self.folder / "class/infiniband/mlx5_0"
        for name, text in ("ports/1/state", state), ("device/class", "0x020700"):
            (card / name).parent.mkdir(parents=True, exist_ok=True)
            (card / name).write_text(text + "\n")
        inside = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                  'mount --bind class /sys/class && exec "$@"', "sh"]
        if subprocess.run([*inside, "true"], cwd=self.folder, capture_output=True).returncode:
            self.skipTest("mount namespaces are not allowed here")
        done = subprocess.run([*inside, *harness.command(*SMALL, "--output", "json")], check=True,
                              cwd=self.folder, env=harness.environment(gpus(2), env), text=True,
                              capture_output=True, timeout=120)
        return " ".join(self.load(done.stdout)["results"][0]["warnings"])

    def test_sockets_on_a_host_with_rdma_are_a_warning(self):
        self.assertRegex(self.warnings_with_card("4: ACTIVE", SOCKETS),
                         r"through sockets on .*has RDMA \(mlx5_0\).*NCCL_IB_DISABLE")
        self.assertEqual(self.warnings_with_card("1: DOWN", SOCKETS), "")
        self.assertEqual(self.warnings_with_card("4: ACTIVE", NO_DIRECT_PATH), "")
        self.assertEqual(self.warnings_with_card("4: ACTIVE", {"NCCL_IB_DISABLE": "1"}), "")


if __name__ == "__main__":
    harness.main()
