"""A small copy of every real model passes `check`. test_models.py has the slow and the sick."""
import harness
from judge.node.real_gpus import GPUS, small_copy

CHECK = ("check", "--size", 256, *harness.QUICK)


@harness.needs_sim
class Healthy(harness.Case):
    def test_a_healthy_gpu_gets_a_plain_pass_at_every_level(self):
        for gpu in GPUS:
            for level in ("quick",), ("full", "--duration", "1s"):
                with self.subTest(gpu.name, level=level[0]):
                    record = self.record(*CHECK, "--level", *level, sim={"gpus": [small_copy(gpu)]})
                    self.assertEqual((record["verdict"], record["findings"]), ("pass", []))


if __name__ == "__main__":
    harness.main()
