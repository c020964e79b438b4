"""`collective` among the threads of one process: its sizes, its reports and its refusals."""
import json
import re

import harness
from fabric.sweep.sweeps import FEW, OPS, assert_bandwidths

CPU = ("collective", "-b", "cpu")


class Threads(harness.Case):
    def sizes(self, *args):
        return [(each["params"]["op"], each["params"]["size_bytes"])
                for each in self.results(*CPU, *args, "--dry-run")]

    def test_every_operation_is_verified_on_any_number_of_ranks(self):
        for ranks in 2, 3, 5:
            results = self.results(*CPU, "--ranks", ranks, "--op", OPS, "--bytes", "8,1001,300KB",
                                   *FEW)
            self.assertEqual(len(results), 15)
            for each in results:
                assert_bandwidths(self, each)
                self.assertEqual((each["params"]["ranks"], each["details"]["transport"]),
                                 (ranks, ["shared memory"]))

    def test_the_default_is_an_all_reduce_from_8_bytes_to_a_gibibyte(self):
        self.assertEqual(self.sizes(), [("allreduce", 8 << step) for step in range(28)])

    def test_a_size_is_rounded_to_whole_blocks_and_measured_once(self):
        self.assertEqual(self.sizes("--ranks", 3, "--op", "alltoall,sendrecv,alltoall", "--bytes",
                                    "1,8,16,1000"),
                         [("alltoall", 12), ("alltoall", 960), ("sendrecv", 4), ("sendrecv", 8),
                          ("sendrecv", 16), ("sendrecv", 1000)])

    def test_one_table_has_the_size_the_time_and_both_bandwidths(self):
        self.gemmbench(*CPU, "--op", OPS, "--bytes", "8,4KiB,1MiB", *FEW, "--save", "run.json")
        table = self.gemmbench("report", "run.json").stdout
        self.assertEqual(len(re.findall(r"op +size +time +algbw GB/s +busbw GB/s", table)), 1)
        self.assertEqual(len(re.findall(r"(?m)^  \w+ +\d+ \w*B +[\d.]+ \w?s +[\d.]+ +[\d.]+",
                                        table)), 15)
        self.assertLessEqual(max(map(len, table.splitlines())), 100)

    def test_the_page_has_a_curve_for_each_operation(self):
        page = self.gemmbench(*CPU, "--op", "allreduce,alltoall", "--bytes", "8,64,512", *FEW,
                              "--output", "html").stdout
        [sweep, *_], _ = json.JSONDecoder().raw_decode(page.split('"sweeps":')[1].lstrip())
        self.assertEqual({title.split(",")[0]: [size for size, _ in lines["cpu"]]
                          for title, lines in sweep["variants"].items()},
                         {"allreduce": [8, 64, 512], "alltoall": [8, 64, 512]})

    def test_a_size_that_does_not_fit_is_refused_and_the_rest_is_measured(self):
        huge, small = self.results(*CPU, "--bytes", "512TiB,8", *FEW, code=4)
        # The reason starts with a rank if the two saw different amounts of free memory.
        self.assertRegex(huge["reason"], r"needs \d+ bytes \(2 PiB\) of memory on cpu")
        self.assert_measured(small)

    def test_one_rank_has_no_bus_bandwidth_and_cannot_meet_a_limit(self):
        args = (*CPU, "--ranks", 1, "--op", "sendrecv", "--bytes", "4KiB", *FEW)
        record = self.record(*args)
        self.assertEqual((record["verdict"], record["results"][0]["rate"]), ("warn", None))
        self.gemmbench(*args, "--min-gbs", "1e-9", code=4)

    def test_bad_values_are_refused(self):
        for args, saying in [(("--op", "allreduse"), "did you mean allreduce"),
                             (("--bytes", "0"), "--bytes"), (("--bytes", "8:4:x2"), "--bytes"),
                             (("--bytes", "2000TiB"), "--bytes"), (("--ranks", "0"), "--ranks"),
                             (("--ranks", "1025"), "at most 1024"),
                             (("--min-gbs", "-1"), "--min-gbs"), (("--threads", "2"), "--ranks"),
                             (("--baseline", "absent.json"), "absent.json"),
                             (("--limits", "absent.csv"), "absent.csv")]:
            with self.subTest(args):
                self.refused(*CPU, *args, saying=[saying])


if __name__ == "__main__":
    harness.main()
