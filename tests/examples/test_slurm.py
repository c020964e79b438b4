"""The Slurm prolog and health check, with a mock scontrol. one_node.sh has a real Slurm."""
import os

import harness
from examples import node

WRONG, SLOW = {"corrupt": "nan"}, {"speed": 0.5}
DRAIN = "scontrol update NodeName=n1 State=DRAIN Reason=gemmbench "


@harness.needs_sim
class Prolog(node.Case):
    def prolog(self, allocated, *gpus, code=0):
        return self.script("slurm-prolog.sh", *gpus, code=code, CUDA_VISIBLE_DEVICES=allocated)

    def test_a_healthy_node_starts_the_job(self):
        calls = self.prolog("0,1", {}, {})
        self.assertIn("gemmbench check", calls)
        self.assertNotIn("scontrol", calls)

    def test_a_fault_drains_the_node_under_the_gpus_own_number(self):
        for fault, verdict in (WRONG, "wrong"), ({"remap_failed": True}, "fail"):
            self.assertIn(f"{DRAIN}{verdict}: cuda:1 ", self.prolog("1", {}, fault, code=1))

    def test_another_jobs_gpu_is_not_measured(self):
        self.assertNotIn("scontrol", self.prolog("0", {}, WRONG))

    def test_speed_is_judged_only_when_no_job_can_share_the_node(self):
        self.assertIn(f"{DRAIN}fail: cuda:1 ", self.prolog("0,1", {}, SLOW, code=1))
        self.assertIn("--ignore model,siblings", self.prolog("1", {}, SLOW))

    def test_slurms_own_list_serves_without_the_cuda_variable(self):
        self.assertIn(DRAIN, self.script("slurm-prolog.sh", {}, WRONG, code=1, SLURM_JOB_GPUS="1"))

    def test_no_gpu_a_slice_or_a_shared_gpu_is_left_alone(self):
        self.assertEqual(self.prolog("", WRONG, WRONG), "")
        self.assertEqual(self.prolog("MIG-51510000-0000-4000-8000-000000000000", WRONG, WRONG), "")
        (self.folder / "processes").write_text("4242\n")
        self.assertRegex(self.prolog("1", WRONG, WRONG), r"\Anvidia-smi --id=1 .*\n\Z")

    def test_a_lost_gpu_or_no_verdict_is_no_pass(self):
        (self.folder / "processes").write_text("Unable to determine the device handle\n")
        self.assertIn(f"{DRAIN}fail: ", self.prolog("0", {}, code=1))
        self.mock("gemmbench", "exit 139")
        self.assertIn(f"{DRAIN}gave no verdict", self.prolog("0", {}, {}, code=1))

    def test_an_administrators_reason_stands(self):
        (self.folder / "state").write_text("draining\n")
        self.assertNotIn("scontrol", self.prolog("0", WRONG, {}, code=1))

    def test_the_job_waits_for_a_periodic_check(self):
        lock = self.hold_lock()
        self.mock("flock", f'touch waiting\nPATH={os.defpath} exec flock "$@"')
        process = self.launch("slurm-prolog.sh", [{}, {}], CUDA_VISIBLE_DEVICES="0")
        self.wait_until((self.folder / "waiting").exists)
        self.assertEqual((self.folder / "calls").read_text(), "")
        lock.close()
        self.assertIn("gemmbench check", self.finish(process))


@harness.needs_sim
class HealthCheck(node.Case):
    def test_a_fault_drains_an_idle_node(self):
        self.assertNotIn("scontrol", self.script("slurm-health.sh", {}, {}))
        self.assertIn(f"{DRAIN}fail: cuda:1 ", self.script("slurm-health.sh", {}, SLOW))

    def test_it_does_not_run_beside_another_check(self):
        self.hold_lock()
        self.assertEqual(self.script("slurm-health.sh", {}, SLOW), "")


if __name__ == "__main__":
    harness.main()
