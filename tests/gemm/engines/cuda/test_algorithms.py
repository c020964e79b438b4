"""The library is told from the GPU: siblings share an algorithm, and a bad one is named."""
import harness
from harness import QUICK

GEMM = ("gemm", "--size", 64, *QUICK)
CHECK = ("check", "--size", 64, "--dtype", "f32", "--fill", 0, *QUICK)
# The first product loads the kernel, the second is timed, and any later one is a second opinion.
ONE_PRODUCT = ("gemm", "--size", 256, "--algorithm", 2, "--warmup", 0, "--iterations", 1)
# The simulator offers the ids 60, 62 and 64, in that order, and 62 is the fastest.
WRONG_WINNER = {"algorithm_fault": "wrong", "algorithm_fault_in": [62]}


def ids(results):
    return [r["details"]["algorithm"]["id"] for r in results if r["benchmark"] == "gemm"]


def causes(record):
    return [(f["device"], f.get("cause", f["kind"])) for f in record["findings"] if f["device"]]


@harness.needs_sim
class Siblings(harness.Case):
    def test_gpus_of_one_model_run_the_same_algorithm(self):
        contrary = {"algorithm_fault": "slow", "algorithm_fault_in": [62]}
        self.assertEqual(ids(self.results(*GEMM, sim={"gpus": [contrary]})), [60])
        together = self.results(*GEMM, sim={"gpus": [{}, contrary, {}, contrary]})
        self.assertEqual(len(set(ids(together))), 1)
        in_turn = self.results(*GEMM, "--alone",
                               sim={"gpus": [{}, contrary, {**contrary, "name": "Other"}]})
        self.assertEqual(ids(in_turn), [62, 62, 60])

    def test_a_gpu_keeps_its_own_winner_if_the_agreed_one_does_not_launch(self):
        refusing = {"algorithm_fault": "launch", "algorithm_fault_in": [62]}
        results = self.results(*GEMM, "--alone", sim={"gpus": [{}, refusing]})
        self.assertEqual(ids(results), [62, 60])
        self.assertEqual([len(r["warnings"]) for r in results], [0, 1])

    def test_an_agreed_algorithm_that_was_not_raced_and_does_not_launch_is_left_out(self):
        refusing = {"algorithm_fault": "launch", "algorithm_fault_in": [62], "efficiency": 2e-5}
        results = self.results(*GEMM, "--alone", sim={"gpus": [{}, refusing]})
        self.assertEqual([[r["details"]["algorithm"][key] for key in ("id", "timed", "left_out")]
                          for r in results], [[62, 3, 0], [60, 0, 1]])

    def test_a_gpu_on_another_algorithm_neither_leads_nor_is_held_to_its_siblings(self):
        refusing = {"algorithm_fault": "launch", "algorithm_fault_in": [62], "speed": 0.99}
        sim = {"gpus": [refusing, {}, {}]}
        record = self.record(*CHECK, "--alone", "--save", "a.json", sim=sim)
        self.assertEqual((ids(record["results"]), causes(record)), ([60, 62, 62], []))
        self.assertIn(("cuda:0", "health"), causes(self.record("compare", "a.json")))
        record = self.record("shard", "--size", 256, "--dtype", "f32", "--panels", 1,
                             "--no-baseline", *QUICK, sim=sim)
        self.assertEqual((record["verdict"], causes(record)), ("warn", []))


@harness.needs_sim
class BadAlgorithms(harness.Case):
    def test_a_challenger_that_fails_to_launch_is_dropped(self):
        sim = {"gpus": [{"algorithm_fault": "launch", "algorithm_fault_in": [62, 64]}]}
        record = self.record(*GEMM, sim=sim)
        [result] = record["results"]
        self.assert_measured(result)
        self.assertEqual((record["verdict"], ids([result])), ("warn", [60]))
        self.assertRegex(result["warnings"][0],
                         "algorithm 2 of cuBLASLt.*EXECUTION_FAILED.*the library is suspect")

    def test_a_favourite_that_fails_to_launch_is_dropped_if_another_launches(self):
        gpu = {"algorithm_fault": "launch", "algorithm_fault_in": [60]}
        self.assertEqual(ids(self.results(*GEMM, sim={"gpus": [gpu]})), [62])
        [result] = self.results(*GEMM, code=4,
                                sim={"gpus": [{**gpu, "algorithm_fault_in": [60, 62, 64]}]})
        self.assertIn("EXECUTION_FAILED", result["reason"])

    def test_a_sharded_product_blames_the_library_only_if_every_rank_is_wrong_alike(self):
        shard = ("shard", "--size", 64, "--no-baseline", *QUICK)
        record = self.record(*shard, sim={"gpus": [WRONG_WINNER] * 2})
        self.assert_measured(record["results"][0])
        self.assertEqual(causes(record), [("gpu", "library_suspect")])
        record = self.record(*shard, "--shards", "1,2", "--panels", 1,
                             sim={"gpus": [WRONG_WINNER] * 2})
        self.assertEqual({cause for _, cause in causes(record)}, {"library_suspect"})
        record = self.record(*shard, sim={"gpus": [{}, WRONG_WINNER]}, code=3)
        self.assertEqual(causes(record), [("cuda:1", "wrong")])

    def test_an_algorithm_that_is_wrong_on_every_gpu_is_the_librarys_fault(self):
        burn = ("burn", "--size", 64, "--duration", "20ms", "--fill", 0.1)
        for command in (GEMM, CHECK, burn, (*GEMM, "--algorithm", 2)):
            with self.subTest(command):
                record = self.record(*command, sim={"gpus": [WRONG_WINNER] * 2})
                self.assertEqual(record["verdict"], "warn")
                self.assertEqual(causes(record), [("cuda:0", "library_suspect"),
                                                  ("cuda:1", "library_suspect")])
                self.assertIn("Other GPUs show the same", record["findings"][0]["message"])
                for result in record["results"][:2]:
                    self.assert_measured(result)
                    self.assertEqual((result["details"]["wrong_algorithm"]["id"],
                                      result["details"]["algorithm"]["id"]), (62, 60))

    def test_a_search_and_later_cases_do_without_it(self):
        [winner] = self.results("gemm", "--search", "1s", sim={"gpus": [WRONG_WINNER]})
        self.assert_measured(winner)
        self.assertEqual(ids([winner]), [60])
        record = self.record("--size", 64, "--dtype", "f32", *QUICK,
                             sim={"gpus": [WRONG_WINNER] * 2})
        self.assertEqual(record["results"][-1]["benchmark"], "shard")
        self.assert_measured(record["results"][-1])

    def test_an_algorithm_that_is_right_on_a_sibling_is_the_gpus_fault(self):
        for command in (GEMM, (*GEMM, "--alone"), CHECK):
            record = self.record(*command, sim={"gpus": [WRONG_WINNER, {}]}, code=3)
            self.assertEqual(causes(record), [("cuda:0", "wrong")])
            bad = record["results"][0]
            self.assertEqual((bad["status"], bad["rate"]), ("wrong", None))
            self.assertIn("right results on cuda:1", bad["reason"])

    def test_a_fault_that_does_not_follow_the_algorithm_is_the_gpus(self):
        passing = {**WRONG_WINNER, "changes": [{"at_product": 3, "algorithm_fault": ""}]}
        moving = {**WRONG_WINNER, "changes": [{"at_product": 4, "corrupt_index": 5}]}
        for gpu in (passing, moving, {**WRONG_WINNER, "algorithm_fault_in": [60, 62]}):
            record = self.record(*ONE_PRODUCT, sim={"gpus": [gpu]}, code=3)
            self.assertEqual(causes(record), [("cuda:0", "wrong")])
            self.assertNotIn("wrong_algorithm", record["results"][0]["details"])

    def test_a_hang_during_the_second_opinion_keeps_the_wrong_answer(self):
        gpu = {**WRONG_WINNER, "changes": [{"at_product": 3, "hang": True}]}
        [result] = self.results(*ONE_PRODUCT, "--hang-timeout", "1s", sim={"gpus": [gpu]}, code=3)
        self.assertEqual(result["status"], "wrong")

    def test_a_fleet_hears_of_a_suspect_library(self):
        self.gemmbench(*CHECK, "--save", "a.json", sim={"gpus": [WRONG_WINNER]})
        self.assertIn(("cuda:0", "library_suspect"), causes(self.record("compare", "a.json")))


@harness.needs_sim
class OldLibrary(harness.Case):
    def test_a_library_older_than_the_gpu_is_named(self):
        b200 = {"name": "B200", "cc": 100}
        old = "cuBLASLt 12.6.4 is older than the Simulated B200, which needs version 12.8"
        [result] = self.results(*GEMM, sim={"gpus": [b200], "cublas_version": 120604})
        self.assertIn(old, result["warnings"][0])
        [result] = self.results(*GEMM, code=4, sim={"gpus": [{**b200, "no_algorithm": "status"}],
                                                    "cublas_version": 120604})
        self.assertIn(old, result["reason"])
        for sim in ({"gpus": [b200], "cublas_version": 120800},
                    {"gpus": [{}], "cublas_version": 120604}):
            self.assertEqual(self.record(*GEMM, sim=sim)["verdict"], "pass")


if __name__ == "__main__":
    harness.main()
