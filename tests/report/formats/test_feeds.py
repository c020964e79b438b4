"""The formats that programs read: CSV, Prometheus and the list of hosts."""
import csv
import io
import re
import subprocess

import harness
from report import records
from report.records import copy, finding, gemm, rejected, run


class Csv(records.Case):
    def rows(self, *runs):
        return list(csv.DictReader(io.StringIO(self.show("csv", *runs))))

    def test_a_row_for_each_result_and_a_column_for_each_parameter(self):
        product, moved, bad = self.rows(run([gemm(), copy("cpu", "cuda:0"),
                                             rejected(gemm(), "wrong", 'a "b", c')]))
        names = list(product)
        self.assertEqual(names[names.index("size_bytes") + 1:][:6],
                         ["avg_time_us", "min_time_us", "median_time_us", "iterations", "gflops",
                          "bandwidth_gbs"])
        self.assertEqual([product[key] for key in ("m", "gflops", "bandwidth_gbs", "clock")],
                         ["8192", "692300", "", "1410"])
        self.assertAlmostEqual(float(product["median_time_us"]), 2 * 8192**3 / 692300e3, 3)
        self.assertEqual((moved["size_bytes"], moved["m"], moved["gflops"]), ("268435456", "", ""))
        self.assertEqual((bad["status"], bad["reason"], bad["gflops"]), ("wrong", 'a "b", c', ""))

    def test_names_never_repeat(self):
        item = gemm(params={"iterations": 1, "clock": 2})
        names = self.show("csv", run([item])).splitlines()[0].split(",")
        self.assertEqual(len(names), len(set(names)))

    def test_with_no_results_the_rows_are_findings_or_devices(self):
        self.assertEqual(self.rows(run([], findings=[finding()]))[0]["kind"], "slow")
        self.assertEqual([row["id"] for row in self.rows(run([], gpus=2))], ["cuda:0", "cuda:1"])

    def test_no_cell_is_a_formula(self):
        for text in "=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "a;=1", 'a",=1', "a\n=1":
            table = self.show("csv", records.hostile(text))
            self.assertEqual(len({len(row) for row in csv.reader(io.StringIO(table))}), 1)
            for row in csv.reader(io.StringIO(table)):
                for cell in row:
                    self.assertNotRegex(cell, r"(^|;)\s*[-=+@]")


class Prometheus(records.Case):
    def samples(self, *runs):
        lines = [line for line in self.show("prom", *runs).splitlines() if line[0] != "#"]
        samples = dict(line.rsplit(" ", 1) for line in lines)
        self.assertEqual(len(samples), len(lines), "a series is repeated")
        return samples

    def values(self, samples, pattern):
        return [float(value) for series, value in samples.items() if re.search(pattern, series)]

    def test_rates_are_in_base_units_and_a_wrong_result_has_none(self):
        samples = self.samples(run([gemm(), rejected(gemm("cuda:1"), "wrong", "element 3"),
                                    copy("cpu", "cuda:0", 2**50)], gpus=2))
        self.assertEqual(self.values(samples, "flops_per_second"), [692300e9])
        self.assertAlmostEqual(self.values(samples, "bytes_per_second")[0] / 50e9, 1)
        self.assertEqual(self.values(samples, "result_ok"), [1, 0, 1])
        self.assertEqual(self.values(samples, 'verdict="(pass|wrong)"'), [0, 1])

    def test_the_newest_run_stands_and_repeats_stay_apart(self):
        newer = run([rejected(gemm(), "error", "hung")], started="2026-01-01T23:00:00-05:00")
        samples = self.samples(newer, run([gemm()]))
        self.assertEqual(self.values(samples, "result_ok|flops_per_s|result_metric"), [0])
        self.assertEqual(len(self.values(self.samples(run([gemm(), gemm()])), "flops_per_s")), 2)

    def test_the_files_of_two_commands_share_no_series(self):
        group = {"title": "t", "median": 2, "members": [["a", "cuda:0", 1, None]]}
        check, other = (
            self.samples(run([gemm(params={"command": 1})], findings=[finding()],
                             details={"subcommand": name, "groups": [group]}))
            for name in ("check", "gemm"))
        self.assertEqual(len(check), len(other))
        self.assertEqual(check.keys() & other.keys(), set())

    @harness.needs_program("promtool")
    def test_promtool_accepts_it(self):
        odd = gemm(params={"host": "x", "__name__": 1, "A b": 2, "a_b": 3, "le": 4, "9": 5, "": 6})
        group = {"title": "t", "median": 2, "members": [["a", "cuda:0", 1, None]] * 2}
        text = self.show("prom", records.everything(2), records.hostile('a"}\\\n b 1'),
                         run([odd], "odd", details={"groups": [group]}, findings=[finding()] * 2))
        done = subprocess.run(["promtool", "check", "metrics"], input=text, encoding="utf-8",
                              capture_output=True)
        self.assertEqual((done.returncode, done.stdout + done.stderr), (0, ""))
        self.assertIn('gemmbench_group_median_ratio{host="a",device="cuda:0",group="t",'
                      'command="check"} 0.5', text)


class Hosts(records.Case):
    def test_failing_hosts_come_once_in_natural_order(self):
        runs = [records.node("n10", 1), records.node("n10", 2), records.node("n3"),
                run([rejected(gemm(), "error", "hung")], "n2"),
                run([gemm()], "n4", findings=[finding("n4", severity="warn")])]
        self.assertEqual(self.show("hosts", *runs, code=1), "n2,n10\n")
        self.assertEqual(self.show("hosts", records.node("n3"), code=0), "")

    def test_the_host_that_only_reports_a_fault_is_not_listed(self):
        shard = run([rejected(gemm(), "wrong", "rank 1")], "n0", findings=[finding("n1")])
        comparison = run([], "login", gpus=0, findings=[finding(None, kind="unreadable")])
        self.assertEqual(self.show("hosts", shard, comparison), "n1\n")

    def test_an_unsafe_name_is_left_out_and_said(self):
        names = ["a,b", "n[1-9]", "$(id)", "-x", "a b", "a\nb", "/etc/hosts", "", "good-1.rack_2"]
        records.save(self.folder / "r.json", run([gemm()], findings=list(map(finding, names))))
        done = self.gemmbench("report", "r.json", "--output", "hosts", code=1)
        self.assertEqual(done.stdout, "good-1.rack_2\n")
        self.assertEqual(done.stderr.count("left off the list"), 8)


if __name__ == "__main__":
    harness.main()
