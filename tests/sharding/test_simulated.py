"""Eight simulated GPUs in one process, healthy and not."""
import platform

import harness
from harness import QUICK

HOST = platform.node()
SHAPE = ("shard", "-m", 32, "-n", 32, "-k", 128)
PROBLEM = (*SHAPE, "--dtype", "bf16")
SMALL = (*PROBLEM, *QUICK)
ONCE = (*SMALL, "--panels", 1, "--no-baseline")


def eight(odd=None, at=5, every=None, **more):
    gpus = [odd if odd and i == at else {} for i in range(8)]
    return {"gpus": gpus, "every": every or {}, **more}


def blamed(record):
    return [(f["kind"], f["severity"], f.get("rank"), f["host"], f["device"])
            for f in record["findings"]]


def metric(result, name):
    return result["metrics"][name]["value"]


@harness.needs_sim
class Healthy(harness.Case):
    def test_a_lone_task_of_srun_uses_every_gpu(self):
        step = {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"}
        for told in {}, {"PMI_RANK": "0", "PMI_SIZE": "1"}, {"PMIX_RANK": "0"}:
            (result,) = self.results(*ONCE, sim={"gpus": [{}] * 4}, env={**step, **told})
            self.assert_measured(result)
            self.assertEqual([row["device"] for row in result["tables"]["ranks"]],
                             ["cuda:0", "cuda:1", "cuda:2", "cuda:3"])

    def test_what_nccl_prints_stays_out_of_the_results(self):
        done = self.gemmbench(*ONCE, "--output", "json", sim={"gpus": [{}, {}]},
                              env={"NCCL_DEBUG": "VERSION"})
        self.assert_measured(self.load(done.stdout)["results"][0])
        self.assertIn("NCCL version", done.stderr)

    def test_the_figures_are_the_scenarios(self):
        record = self.record("shard", "-m", 64, "-n", 64, "-k", 1024, "--dtype", "f32",
                             "--min-iters", 21, "--min-time-ms", 0,
                             sim=eight(every={"nccl_gbs": 0.25, "name": "H100 80GB HBM3"}))
        sequential, pipelined = record["results"]
        work = 2 * 64 * 64 * 1024
        compute, communication = work / 8 / 7.68e9, 64 * 64 * 4 * 1.75 / 0.25e9
        for found, wanted in [(metric(sequential, "compute"), compute),
                              (metric(sequential, "communication"), communication),
                              (metric(sequential, "bus_bandwidth"), 0.25),
                              (metric(sequential, "algorithm_bandwidth"), 0.25 / 1.75),
                              (sequential["seconds"]["median"], compute + communication),
                              (pipelined["seconds"]["median"], compute + communication / 4),
                              (sequential["details"]["unsharded_gflops"], 7.68),
                              (sequential["peak"], 8 * 7.68 / 0.75)]:
            self.assertAlmostEqual(found / wanted, 1, delta=0.02)
        self.assertIsNone(metric(pipelined, "bus_bandwidth"))
        self.assertIsNone(metric(sequential, "efficiency"), "one GPU's power against eight's rate")
        self.assertEqual((sequential["device"], record["verdict"]), ("gpu", "pass"))

    def test_the_hosts_scheduling_does_not_change_the_simulated_overlap(self):
        # The longer pause also makes the other shards ping their GPUs.
        def seconds(pause_ms):
            (result,) = self.results(
                "shard", "-m", 64, "-n", 64, "-k", 256, "--dtype", "f32", "--panels", 2,
                "--iterations", 1, "--warmup", 0, "--no-baseline",
                sim={"gpus": [{}, {"nccl_pause_ms": pause_ms}], "every": {"nccl_gbs": 0.25}})
            return result["seconds"]["median"]

        undisturbed = seconds(0)
        for pause_ms in 20, 250:
            self.assertAlmostEqual(seconds(pause_ms) / undisturbed, 1, delta=0.001)

    def test_every_type_with_uneven_slices(self):
        results = self.results("shard", "-m", 40, "-n", 16, "-k", 176, *QUICK, "--no-baseline",
                               "--dtype", "f16,bf16,f32,f64,tf32,fp8,i8", "--fast-accum", "on",
                               "--panels", 2, "--shards", 7, sim=eight())
        self.assertEqual([r["details"]["reduction_type"] for r in results],
                         ["f16", "bf16", "f32", "f64", "f32", "bf16", "i32"])
        for result in results:
            self.assert_measured(result)
            self.assertEqual(sum(row["k"] for row in result["tables"]["ranks"]), 176)

    def test_a_problem_that_fits_only_when_sharded(self):
        sim = eight(every={"cc": 80, "memory_mib": 5})
        result, = self.results("shard", "-m", 4, "-n", 4, "-k", 65536, "--dtype", "f32", *QUICK,
                               "--panels", 1, sim=sim)
        self.assert_measured(result)
        self.assertIsNone(metric(result, "speedup"))

    def test_requests_that_cannot_be_served(self):
        self.refused(*ONCE, "-b", "all", sim=eight(), saying=["not on both"])
        self.refused("shard", "-k", 7, sim=eight(), saying=["8 shards", "K = 7"])
        self.assertIn("8 are selected",
                      self.gemmbench(*ONCE, "--shards", 9, sim=eight(), code=4).stderr)
        self.assertIn("NCCL_COMM_BLOCKING", self.gemmbench(
            *ONCE, sim=eight(), env={"NCCL_COMM_BLOCKING": "0"}, code=4).stderr)
        self.assertIn("older than 2.10",
                      self.gemmbench(*ONCE, sim=eight(nccl_version=2708), code=4).stderr)


@harness.needs_sim
class Faulty(harness.Case):
    def test_a_slow_gpu_is_the_straggler(self):
        for speed, severity, code in [(0.85, "fail", 1), (0.93, "warn", 0)]:
            record = self.record(*ONCE, sim=eight({"speed": speed / 1e4}, every={"speed": 1e-4}),
                                 code=code)
            self.assertEqual(blamed(record), [("slow", severity, 5, HOST, "cuda:5")])
            result, = record["results"]
            self.assertEqual(result["details"]["straggler"],
                             {"rank": 5, "host": HOST, "device": "cuda:5"})
            fast, slow = result["tables"]["ranks"][4:6]
            self.assertAlmostEqual(fast["wait_seconds"] / slow["compute_seconds"], 1 - speed, 2)
            self.assertEqual(slow["wait_seconds"], 0)

    def test_no_straggler_is_named_without_a_clear_lead(self):
        alike = eight({"speed": 0.98e-4}, every={"speed": 1e-4})
        slow_links = eight({"speed": 0.85e-4}, every={"speed": 1e-4, "nccl_gbs": 1e-6})
        for sim in alike, slow_links:
            result, = self.results(*ONCE, sim=sim, code=None)
            self.assert_measured(result)
            self.assertIsNone(result["details"]["straggler"])
            self.assertNotIn("straggler", " ".join(result["labels"]))

    def test_a_slower_model_is_no_fault(self):
        sim = eight({"speed": 5e-5, "name": "Older"}, every={"speed": 1e-4})
        self.assertEqual(self.record(*ONCE, sim=sim)["findings"], [])

    def test_the_partial_products_say_who_was_wrong(self):
        for corrupt, dtype in [("element", "bf16"), ("nan", "bf16"), ("unwritten", "bf16"),
                               ("bit", "bf16"), ("tf32", "f32")]:
            with self.subTest(corrupt):
                record = self.record(*SHAPE, "--dtype", dtype, *QUICK, code=3,
                                     sim=eight({"corrupt": corrupt}))
                self.assertEqual(blamed(record), [("wrong", "fail", 5, HOST, "cuda:5")] * 2)
                for result in record["results"]:
                    self.assertIsNone(result["rate"])
                    self.assertIn("wrong partial product", result["reason"])

    def test_each_wrong_rank_has_a_finding(self):
        sim = {"gpus": [{}, {"corrupt": "nan"}, {}, {"corrupt": "element"}]}
        self.assertEqual([f["rank"] for f in self.record(*ONCE, sim=sim, code=3)["findings"]],
                         [1, 3])

    def test_a_wrong_copy_of_the_sum(self):
        record = self.record(*ONCE, sim=eight({"nccl_fault": "corrupt"}), code=3)
        self.assertEqual(blamed(record), [("wrong", "fail", 5, HOST, "cuda:5")])
        self.assertIn("holds a wrong sum", record["results"][0]["reason"])

    def test_a_sum_that_is_wrong_everywhere_blames_no_gpu(self):
        record = self.record(*ONCE, sim=eight(every={"nccl_fault": "corrupt"}), code=3)
        self.assertEqual(blamed(record), [("wrong", "fail", None, None, None)])

    def test_one_failed_allocation_stops_all_cleanly(self):
        record = self.record(*SMALL, sim=eight({"out_of_memory": True}), code=4)
        self.assertEqual(blamed(record), [("missing", "fail", 5, HOST, "cuda:5")])
        self.assertIn("cuMemAlloc", record["results"][1]["reason"])

    def test_an_asynchronous_error(self):
        record = self.record(*ONCE, sim=eight({"nccl_fault": "error"}), code=4)
        self.assertIn("rank 5 (cuda:5", record["results"][0]["reason"])
        self.assertIn("ncclAllReduce", record["results"][0]["reason"])

    def test_no_failing_call_is_swallowed(self):
        def run(prefix, **more):
            sim = {"gpus": [{}], "count_only": prefix, "allow_leaks": True, **more}
            return self.gemmbench(*PROBLEM, "--panels", 2, "--warmup", 0, "--iterations", 1,
                                  "--no-baseline", sim=sim, code=None)
        for prefix in ("nccl", "cuStreamWait", "cuStreamCreateWith"):
            for call in range(1, 100):
                done = run(prefix, fail_call=call)
                if "sim: failing call" not in done.stderr:
                    break
                self.assertEqual(done.returncode, 4, done.stderr)
                self.assertRegex(done.stderr, "gemmbench: .*" + prefix)
            self.assertGreater(call, 1)


@harness.needs_sim
class Hanging(harness.Case):
    def ended(self, process):
        out, err = process.communicate(timeout=120)
        self.assertEqual(process.returncode, 4, err)
        self.assertNotRegex(err, "Sanitizer|runtime error:")
        return self.load(out)

    def test_every_wait_ends(self):
        """These runs mostly wait, so they do it at the same time."""
        def begin(sim, *limit, panels="1,4"):
            return self.start(*PROBLEM, "--iterations", 1000, "--panels", panels, *limit,
                              "--output", "json", sim=sim)

        def hanging(**when):
            return eight({"changes": [{**when, "hang": True}]}, every={"speed": 1e-5})

        timeout = ("--hang-timeout", "3s")
        named = [(begin(hanging(at_second=2), "--deadline", "8s"), "multiplying"),
                 (begin(hanging(at_second=2), *timeout), "multiplying"),
                 (begin(hanging(at_collective=3), *timeout), "in the all-reduce")]
        stuck = {"hang": "in the all-reduce", "hang_init": "starting NCCL"}
        unnamed = [(begin({"gpus": [{}, {"nccl_fault": fault}]}, *timeout, panels=1), step)
                   for fault, step in stuck.items()]
        for process, step in named:
            record = self.ended(process)
            self.assertIn(step, record["results"][0]["reason"])
            self.assertEqual(blamed(record)[0], ("missing", "fail", 5, HOST, "cuda:5"))
            self.assertEqual({f["device"] for f in record["findings"]}, {"cuda:5"})
            self.assertIn("not started", record["results"][1]["reason"])
        for process, step in unnamed:
            record = self.ended(process)
            self.assertIn(step, record["results"][0]["reason"])
            self.assertEqual(record["findings"], [])

    def test_a_job_that_crawls_meets_the_default_deadline(self):
        sim = {"gpus": [{"nccl_gbs": 1e-5}] * 2, "pace": 1}
        result, = self.results(*PROBLEM, "--panels", 1, "--iterations", 100, "--min-time-ms", 0,
                               "--hang-timeout", "1s", sim=sim, code=4)
        self.assertIn("default deadline", result["reason"])


if __name__ == "__main__":
    harness.main()
