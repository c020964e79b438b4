"""gemm --search, on a simulated GPU whose best shape is known, and on the CPU."""
import shlex

import harness


def shape_of(result):
    return [result["params"][side] for side in "mnk"]


def slow_gpu(**keys):
    """So slow that the shapes within a search's limits are quick to simulate."""
    return {"max_clock_mhz": 0.2, "l2_kib": 1, **keys}


class Search(harness.Case):
    def assert_repeats(self, winner, said, **more):
        command = winner["details"]["search"]["command"]
        self.assertIn(command, said)
        (again,) = self.results(*shlex.split(command)[1:], **more)
        self.assert_measured(again)
        self.assertEqual(again["params"], winner["params"])
        return again

    @harness.needs_sim
    def test_finds_each_gpus_best_shape_and_algorithm(self):
        best = [[128, 192, 64], [64, 128, 256]]
        sim = {"gpus": [slow_gpu(best_shape=shape) for shape in best]}
        done = self.gemmbench("gemm", "--search", "12s", "--dtype", "f16", "--output", "json",
                              sim=sim)
        winners = self.load(done.stdout)["results"]
        self.assertEqual([shape_of(winner) for winner in winners], best)
        for winner in winners:
            self.assert_measured(winner)
            self.assertEqual(winner["params"]["regime"], "burst")
            self.assertAlmostEqual(winner["rate"]["median"], 1.2288, delta=0.02)
            self.assertEqual(winner["details"]["algorithm"]["timed"], 0)  # no race warms it first
            again = self.assert_repeats(winner, done.stderr, sim=sim)
            self.assertAlmostEqual(again["rate"]["median"], winner["rate"]["median"], delta=0.02)

    @harness.needs_sim
    def test_a_wrong_gpu_has_no_winner(self):
        record = self.record("gemm", "--search", "200ms", code=3,
                             sim={"gpus": [slow_gpu(corrupt="element"), slow_gpu()]})
        self.assertEqual([(r["device"], r["status"]) for r in record["results"]],
                         [("cuda:0", "wrong"), ("cuda:1", "ok")])
        self.assertEqual([(f["kind"], f["device"]) for f in record["findings"]],
                         [("wrong", "cuda:0")])

    @harness.needs_sim
    def test_the_winner_is_verified_even_if_the_probes_were_right(self):
        sim = {"gpus": [slow_gpu(changes=[{"at_kernel": 5, "corrupt": "element"}])]}
        done = self.gemmbench("gemm", "--search", "200ms", sim=sim, code=3)
        self.assertNotIn("to repeat it", done.stderr)

    @harness.needs_sim
    def test_a_type_that_the_gpu_lacks(self):
        results = self.results("gemm", "--search", "10s", "--dtype", "fp8", code=4,
                               sim={"gpus": [slow_gpu(cc=80)]})
        self.assertEqual([r["status"] for r in results], ["error", "error"])
        self.assertIn("compute capability 8.9", results[0]["reason"])

    @harness.needs_sim
    def test_time_ends_a_search_that_has_more_to_try(self):
        # Paced, each probe takes 30 ms or more, and a whole search has over 30 probes.
        (winner,) = self.results("gemm", "--search", "500ms",
                                 sim={"gpus": [slow_gpu()], "pace": 1})
        self.assert_measured(winner)
        self.assertLess(winner["details"]["search"]["probes"], 17)

    def test_on_the_cpu_even_with_no_time(self):
        done = self.gemmbench("gemm", "-b", "cpu", "--search", "1ms", "--dtype", "f32,f64",
                              "--threads", 1, "--iterations", 4, "--seed", 5, "--output", "json")
        winners = self.load(done.stdout)["results"]
        self.assertEqual([winner["params"]["dtype"] for winner in winners], ["f32", "f64"])
        for winner in winners:
            self.assert_measured(winner)
        self.assertIn("--seed 5", done.stderr)
        self.assertEqual(self.assert_repeats(winners[0], done.stderr)["iterations"], 4)

    def test_a_dry_run_measures_nothing(self):
        (listed,) = self.results("gemm", "-b", "cpu", "--search", "1h", "--dry-run", timeout=30)
        self.assertEqual(listed["status"], "skipped")

    def test_bad_usage(self):
        for option in ["--size", "-k", "--algorithm"]:
            self.refused("gemm", "--search", "1s", option, 64, saying=["--search", option])
        self.refused("gemm", "--search", "0s", saying=["--search", "0s"])
        self.refused("gemm", "-b", "cpu", "--algorithm", 1, saying=["--algorithm", "GPU"])


if __name__ == "__main__":
    harness.main()
