"""gemmbench copy on the host, and on healthy GPUs."""
import csv
import io
import itertools
import platform

import harness
from harness import ANY_GPU, QUICK, needs_gpu, needs_sim

FOUR = {"gpus": [{}] * 4}
GPUS = [f"cuda:{number}" for number in range(4)]
PEERS_ONLY = ("--no-h2h", "--no-h2d", "--no-d2h", "--no-blocking")


def ends(result):
    return result["params"]["src"], result["params"]["dst"]


def between_gpus(results):
    return [each for each in results if "host" not in ends(each) and len(set(ends(each))) == 2]


class Host(harness.Case):
    def test_memcpy_and_streaming_at_awkward_sizes(self):
        results = self.results("copy", "-b", "cpu", "-s", 1, "-s", "4099,1MiB", "--threads", "1,3",
                               *QUICK)
        self.assertEqual([each["params"] for each in results if "src_node" not in each["params"]], [
            {"src": "host", "dst": "host", "method": method, "size_bytes": size, "threads": threads}
            for size in (1, 4099, 1 << 20)
            for method, threads in [("memcpy", 1), ("streaming", 1), ("streaming", 3)]])
        for result in results:
            if result["status"] != "skipped" or "src_node" not in result["params"]:
                self.assert_measured(result)
                self.assertEqual(result["work"], result["params"]["size_bytes"])
                moved = result["rate"]["median"] * result["seconds"]["median"] * 1e9
                self.assertAlmostEqual(moved / result["work"], 1)

    def test_default_sizes(self):
        sizes = {each["params"]["size_bytes"]
                 for each in self.results("copy", "-b", "cpu", "--dry-run")}
        self.assertEqual(sorted(sizes), [1024 * 4**step for step in range(10)])

    def test_short_copies_are_timed_in_batches(self):
        result = self.results("copy", "-b", "cpu", "-s", "1KiB", "--min-time-ms", 20)[0]
        self.assertGreater(result["iterations"], 10 * result["samples"])

    def test_csv_has_the_bandwidth(self):
        text = self.gemmbench("copy", "-b", "cpu", "-s", "1KiB", *QUICK, "--output", "csv").stdout
        row = next(csv.DictReader(io.StringIO(text)))
        self.assertEqual((row["size_bytes"], row["iterations"]), ("1024", "3"))
        self.assertGreater(float(row["bandwidth_gbs"]), 0)

    def test_a_size_that_fits_in_cache_says_so(self):
        machine = {"HWLOC_SYNTHETIC": "pack:1 l3:1(size=1048576) core:2 pu:1"}
        results = self.results("copy", "-b", "cpu", "-s", "512KiB,1MiB,2MiB", *QUICK, env=machine)
        self.assertEqual([each["labels"] for each in results[1::2]],
                         [["fits in cache"], ["partly in cache"], []])

    def test_every_pair_of_numa_nodes(self):
        machine = {"HWLOC_SYNTHETIC": "pack:2 [numa(memory=1073741824)] core:2 pu:1"}
        results = self.results("copy", "-b", "cpu", "-s", "64KiB", "--threads", 4, *QUICK,
                               env=machine)[2:]
        self.assertEqual([[each["params"][key] for key in ("src_node", "dst_node", "threads")]
                          for each in results], [[0, 0, 2], [0, 1, 2], [1, 0, 2], [1, 1, 2]])
        for result in results:
            self.assert_measured(result)
        swept = self.results("copy", "-b", "cpu", "--dry-run", env=machine)
        self.assertEqual({each["params"]["size_bytes"] for each in swept
                          if "src_node" in each["params"]}, {256 << 20})

    def test_too_large_is_refused_before_allocation(self):
        results = self.results("copy", "-b", "cpu", "-s", "1KiB,900TiB", *QUICK, code=4)
        self.assert_measured(results[0])
        self.assertRegex(results[-1]["reason"], "needs .* are free")

    def test_options_that_cannot_apply(self):
        self.assertIn("no GPU", self.gemmbench("copy", "-b", "cpu", "--no-h2h", code=4).stderr)
        done = self.gemmbench("copy", "-b", "cpu", "--duplex", "-s", 64, *QUICK)
        self.assertIn("--duplex does nothing", done.stderr)

    def test_bad_input(self):
        for words, saying in [("-s 0", "0"), ("-s 1.5x", "1.5x"), ("--memory pined", "pinned"),
                              ("--async-copies 0", "--async-copies"),
                              ("--no-async --no-blocking", "--no-blocking"),
                              ("--duplex --no-async", "--duplex"),
                              ("--duplex --no-d2h", "both directions"),
                              ("--duplex --memory pageable", "blocks"),
                              ("--no-h2h --no-h2d --no-d2h --no-d2d", "no copy"),
                              ("-s 1:90000:1 --threads 1:4096:1", "100,000")]:
            with self.subTest(words):
                self.refused("copy", "-b", "cpu", *words.split(), saying=[saying])


@needs_gpu
class AnyGpu(harness.Case):
    def test_every_path_of_one_gpu(self):
        results = self.results("copy", "-b", 0, "--no-h2h", "-s", "1,100003", *QUICK, sim=ANY_GPU)
        links = [("blocking", "pinned"), ("async", "pinned"), ("blocking", "pageable")]
        self.assertEqual(
            [(*ends(each), each["params"]["method"], each["params"].get("memory"))
             for each in results],
            2 * [*(("host", "cuda:0", *how) for how in links),
                 *(("cuda:0", "host", *how) for how in links),
                 ("cuda:0", "cuda:0", "blocking", None), ("cuda:0", "cuda:0", "async", None)])
        for result in results:
            self.assert_measured(result)
            params = result["params"]
            self.assertEqual(result["work"], params["size_bytes"] * params.get("copies", 1))

    def test_pageable_copies_are_pipelined_only_on_request(self):
        for result in self.results("copy", "-b", 0, "--no-h2h", "--no-d2d", "--no-blocking", "-s",
                                   "64KiB", "--memory", "pageable", *QUICK, sim=ANY_GPU):
            self.assert_measured(result)
            self.assertIn("the driver may block", result["labels"])

    def test_all_gpus_together_and_in_both_directions(self):
        for more in (), ("--duplex",):
            for result in self.results("copy", "--no-h2h", "-s", "64KiB", "--together", *more,
                                       *QUICK, sim=ANY_GPU):
                self.assert_measured(result)


@needs_sim
class Simulated(harness.Case):
    def test_rates_are_the_links(self):
        results = self.results("copy", "-s", "256KiB", "--no-h2h", "--async-copies", 2, *QUICK,
                               sim=FOUR)
        self.assertEqual(len(results), 4 * 8 + 12 * 2)
        for result in results:
            src, dst = ends(result)
            rate = {"pinned": 1.7, "pageable": 0.85, None: 0.64 if src == dst else 4}
            self.assertAlmostEqual(result["rate"]["median"] / rate[result["params"].get("memory")],
                                   1, 2, result)
            self.assertEqual(result["warnings"], [])
        self.assertEqual([ends(each) for each in between_gpus(results)],
                         2 * list(itertools.permutations(GPUS, 2)))
        peaks = {ends(each): each["peak"] for each in results}
        self.assertEqual((peaks["cuda:1", "cuda:1"], peaks["cuda:1", "cuda:2"]), (0.8, None))
        self.assertEqual(peaks["host", "cuda:1"], 2 if platform.machine() == "x86_64" else None)

    def test_duplex_adds_both_directions(self):
        results = self.results("copy", "-s", "256KiB", "--no-h2h", "--duplex", *QUICK, sim=FOUR)
        duplex = [each for each in results if each["params"].get("duplex")]
        self.assertEqual([ends(each) for each in duplex],
                         [*(("host", gpu) for gpu in GPUS), *itertools.combinations(GPUS, 2)])
        for result in duplex:
            one_way = 1.7 if "host" in ends(result) else 4
            self.assertAlmostEqual(result["rate"]["best"] / one_way, 2, 1, result)
            self.assertEqual(result["work"], 8 << 18)

    def test_together_loads_each_link_once_in_a_round(self):
        for more, pairs in ((), itertools.permutations), (("--duplex",), itertools.combinations):
            results = between_gpus(self.results("copy", "-s", "16KiB", *PEERS_ONLY, "--together",
                                                *more, *QUICK, sim=FOUR))
            self.assertCountEqual(map(ends, results), pairs(GPUS, 2))
            self.assertTrue(all(each["params"]["together"] for each in results))
            if more:  # the second round, after one of a single pair
                self.assertCountEqual([gpu for each in results[1:3] for gpu in ends(each)], GPUS)
            else:
                for gpus in zip(*map(ends, results[:4])):
                    self.assertCountEqual(gpus, GPUS)

    def test_a_pair_without_peer_access_goes_through_the_host(self):
        scenario = {"gpus": [{}, {"no_peer": [3]}, {}, {}]}
        text = self.gemmbench("copy", "-s", "256KiB", *PEERS_ONLY, *QUICK, "--save", "run.json",
                              sim=scenario).stdout
        self.assertRegex(text, r"peer matrix.*\n.*cuda:0 +cuda:1 +cuda:2 +cuda:3\n.*\n"
                               r" +cuda:1 +4.00 +0.640 +4.00 +0.850\n")
        for result in between_gpus(self.load((self.folder / "run.json").read_text())["results"]):
            staged = set(ends(result)) == {"cuda:1", "cuda:3"}
            self.assert_measured(result)
            self.assertEqual((result["details"]["path"], result["labels"]),
                             ("host", ["through the host"]) if staged else ("direct", ["direct"]))

    def test_flags_leave_copies_out(self):
        def kinds(*flags):
            found = set()
            for result in self.results("copy", "-s", 64, "--dry-run", *flags, sim=FOUR):
                src, dst = ("h" if end == "host" else "d" for end in ends(result))
                found |= {"peer" if between_gpus([result]) else f"{src}2{dst}",
                          result["params"]["method"], result["params"].get("memory")}
            return found

        everything = kinds()
        for flags, gone in [("--no-h2d", "h2d"), ("--no-d2h", "d2h"), ("--no-d2d", "d2d peer"),
                            ("--no-peer", "peer"), ("--no-async", "async"),
                            ("--no-blocking", "blocking pageable"), ("--memory=pinned", "pageable"),
                            ("--memory=pageable", "pinned"), ("--no-h2h", "h2h memcpy streaming")]:
            self.assertEqual(everything - kinds(flags), set(gone.split()), flags)

    def test_a_copy_in_the_cache_is_labelled_and_has_no_peak(self):
        small, large = self.results("copy", "-s", "32KiB,128KiB", *PEERS_ONLY, "--async-copies", 1,
                                    *QUICK, sim={"gpus": [{}]})
        self.assertEqual((small["labels"], small["peak"]), (["fits in cache"], None))
        self.assertEqual((large["labels"], large["peak"]), ([], 0.8))

    def test_a_size_that_does_not_fit_is_left_out_on_that_gpu_alone(self):
        scenario = {"gpus": [{"memory_mib": 3}, {"memory_mib": 1.5}]}
        only = ("--no-h2h", "--no-h2d", "--no-d2h", "--no-async", *QUICK)
        results = self.results("copy", *only, sim=scenario)
        self.assertEqual({ends(each): each["status"] for each in results
                          if each["params"]["size_bytes"] == 1 << 20 and not between_gpus([each])},
                         {("cuda:0", "cuda:0"): "ok", ("cuda:1", "cuda:1"): "skipped"})
        asked = self.results("copy", "-s", "1MiB", "--no-peer", *only, sim=scenario, code=4)
        self.assertEqual([each["status"] for each in asked], ["ok", "error"])


if __name__ == "__main__":
    harness.main()
