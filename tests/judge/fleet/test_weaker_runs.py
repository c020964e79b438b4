"""A short run does not make a slow GPU look better, whichever GPUs it measured."""
import harness
from judge.fleet.fleet_files import RATE, Fleet, node, save

SLOW_LAST = [1] * 7 + [0.85]


def lasting(seconds, shares, day, month=12, noise=0):
    record = node("n", [RATE * share for share in shares], f"2026-{month}-{day:02}T10:00:00Z")
    for result in record["results"]:
        result["details"] = {"asked_seconds": seconds}
        result["seconds"] = {"median": 1, "ci95_low": 1 - 2 * noise, "ci95_high": 1 + 2 * noise}
    return record


class WeakerRuns(Fleet):
    def test_a_short_run_does_not_lower_the_reference(self):
        self.assertEqual(self.compare(lasting(60, SLOW_LAST, 1), lasting(1, [0.84] * 8, 2), code=1),
                         {("slow", "fail", "n", "cuda:7")})
        self.assertIn("595 TFLOP/s is 15.0% under its group's median, 700", self.messages())
        self.assertEqual(self.compare(lasting(60, [1] * 8, 3)), set())

    def test_the_noise_of_a_short_run_excuses_nothing(self):
        short = lasting(1, [0.999 * share for share in SLOW_LAST], 2, noise=0.04)
        self.assertEqual(self.compare(lasting(60, SLOW_LAST, 1), short, code=1),
                         {("slow", "fail", "n", "cuda:7")})

    def test_a_short_run_does_not_lower_the_baseline(self):
        save(self.folder / "old", lasting(60, [1], 1, 11), lasting(1, [0.86], 2, 11))
        self.assertEqual(self.compare(lasting(60, [0.85], 1), args=["--baseline", "old"], code=1),
                         {("drift", "fail", "n", "cuda:0")})

    def test_short_runs_that_are_slower_on_every_gpu_blame_none(self):
        save(self.folder / "old", lasting(60, [1] * 8, 1, 11), lasting(1, [0.8] * 8, 2, 11))
        self.assertEqual(self.compare(lasting(60, [1] * 8, 1), lasting(1, [0.8] * 8, 2),
                                      args=["--baseline", "old"]), set())

    def test_short_runs_do_not_average_a_drift_away(self):
        save(self.folder / "old",
             *(lasting(60, [1] * 8, day, 11, 0.005) for day in range(1, 5)))
        long = [lasting(60, [1] * 7 + [0.978], day, noise=0.005) for day in range(1, 5)]
        short = [lasting(1, [1] * 8, day) for day in range(5, 25)]
        self.assertEqual(self.compare(*long, *short, args=["--baseline", "old"]),
                         {("drift", "warn", "n", "cuda:7")})


if __name__ == "__main__":
    harness.main()
