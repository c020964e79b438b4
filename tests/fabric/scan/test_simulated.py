"""scan by NCCL, on simulated GPUs of several hosts. Their rates are the scenario's, and exact."""
import json
import shutil

import harness
from fabric.scan import scans
from fabric.scan.scans import findings, gpu_hosts

SLOW = {"rail_gbs": 3}  # of the usual 4


def with_cards(members, gigabits, **odd):
    for host in members:
        files = {"device/class": "0x020700", "ports/1/state": "4: ACTIVE",
                 "ports/1/link_layer": "InfiniBand",
                 "ports/1/rate": f"{odd.get(host.name, gigabits)} Gb/sec"}
        host.sysfs = {f"infiniband/mlx5_0/{name}": text for name, text in files.items()}
    return members


def all_at(gbs, count, key="rail_gbs", gpus=1):
    return gpu_hosts(count, gpus, **{f"n{number + 1}": dict.fromkeys(range(gpus), {key: gbs})
                                     for number in range(count)})


@harness.needs_sim
class Blame(scans.Case):
    def test_a_slow_rail_a_slow_host_and_a_slow_board_are_told_apart(self):
        board = {"nccl_gbs": 2, "rail_gbs": 4}
        members = gpu_hosts(5, 2, n1={1: SLOW}, n3={0: SLOW, 1: SLOW}, n4={0: board})
        record = self.scan_gpus(members, code=1)
        self.assertEqual(findings(record), [("fail", "rail", "n1", "cuda:1"),
                                            ("fail", "host", "n3", None),
                                            ("fail", "inside_host", "n4", None)])
        self.assertEqual(self.excluded(), "n1,n3,n4")
        self.assertIn("the network link of cuda:1 on n1 is 25% slow", record["summary"])
        self.assertEqual([(r["engine"], r["params"]["scope"], r["params"].get("rail"))
                          for r in record["results"]],
                         [("nccl", "pairs", 0), ("nccl", "pairs", 1), ("nccl", "host", None),
                          ("nccl", "job", None)])
        for result, gbs in zip(record["results"], (4, 4, 4, 2)):
            self.assertTrue(0.85 * gbs < result["metrics"]["usual"]["value"] <= 1.001 * gbs, result)
        self.assertEqual(self.gemmbench("compare", "scan.json", "--expect-hosts", "n[1-5]",
                                        "--output", "hosts", code=1).stdout, "n1,n3,n4\n")

    def test_a_corrupting_host_is_named_and_not_its_partners(self):
        members = gpu_hosts(4, 2, n2={1: {"rail_fault": "corrupt"}})
        record = self.scan_gpus(members, code=3)
        self.assertEqual(findings(record), [("wrong", "rail", "n2", "cuda:1")])
        self.assertEqual([(r["status"], r["rate"] is None) for r in record["results"]],
                         [("ok", False), ("wrong", True), ("ok", False), ("wrong", True)])
        self.assertIn("WRONG", self.report)
        serial = record["findings"][0]["serial"]
        evidence = self.gemmbench("report", "scan.json", "-b", serial, code=3).stdout
        for part in ("cuda:1 on n2", serial, "is simulated", "needs other devices"):
            self.assertIn(part, evidence)
        self.assertEqual(self.gemmbench("compare", "scan.json", "--output", "hosts",
                                        code=3).stdout, "n2\n")

    def test_corruption_in_the_whole_job_alone_blames_no_host(self):
        # Each of its two pairs is two operations: one that starts the round, and a timed one.
        late = {"changes": [{"at_collective": 5, "nccl_fault": "corrupt"}]}
        record = self.scan_gpus(gpu_hosts(3, n2={0: late}), code=3)
        self.assertEqual(findings(record), [("wrong", "all_reduce", None, None)])
        self.assertEqual(self.excluded(), "")

    def test_a_hung_gpu_is_named(self):
        hangs = {"changes": [{"at_collective": 5, "hang": True}]}
        record = self.scan_gpus(gpu_hosts(4, n3={0: hangs}), "--hang-timeout", "4s", code=4)
        self.assertEqual({found[2] for found in findings(record)}, {"n3"})
        self.assertEqual(self.excluded(), "n3")
        self.assertGreaterEqual(len(scans.pairs(record)), 2)

    def test_a_hung_exchange_names_its_pair_and_excludes_neither(self):
        members = gpu_hosts(4, n3={0: {"rail_fault": "hang"}})
        record = self.scan_gpus(members, "--hang-timeout", "4s", code=4)
        self.assertEqual(findings(record), [("incomplete", "link", "n2", "n3")])
        self.assertEqual(self.excluded(), "")

    def test_a_network_error_is_the_links_and_not_its_reporters(self):
        errs = {"changes": [{"at_collective": 1, "nccl_fault": "error"}]}
        members = gpu_hosts(4, n2={0: errs}, n3={0: {"rail_fault": "hang"}})
        record = self.scan_gpus(members, "--hang-timeout", "4s", code=4)
        self.assertEqual(findings(record), [("incomplete", "link", "n2", "n3")])
        self.assertEqual(self.excluded(), "")

    def test_a_port_that_is_down_decides_a_hung_exchange(self):
        members = with_cards(gpu_hosts(4, n3={0: {"rail_fault": "hang"}}), 32)
        members[2].sysfs["infiniband/mlx5_0/ports/1/state"] = "1: DOWN"
        record = self.scan_gpus(members, "--hang-timeout", "4s", code=4)
        self.assertEqual(findings(record), [("incomplete", "port", "n3", None)])
        self.assertEqual(self.excluded(), "n3")

    def test_a_host_with_fewer_but_faster_cards_has_no_port_down(self):
        members = with_cards(gpu_hosts(4, n3={0: {"rail_fault": "hang"}}), 32)
        for host in members:
            host.sysfs.update({path.replace("mlx5_0", "mlx5_1"): text
                               for path, text in list(host.sysfs.items())})
        members[1].sysfs = with_cards(gpu_hosts(1), 64)[0].sysfs
        record = self.scan_gpus(members, "--hang-timeout", "4s", code=4)
        self.assertEqual(findings(record), [("incomplete", "link", "n2", "n3")])

    def test_the_whole_jobs_message_grows_until_it_can_be_judged(self):
        record = self.scan_gpus(gpu_hosts(4, n2={0: {"nccl_gbs": 0.02, "rail_gbs": 4}}))
        self.assertEqual(findings(record), [("warn", "all_reduce", None, None)])
        self.assertEqual([r["params"]["size_bytes"] for r in record["results"]], [2**16, 2**18])

    def test_a_rescan_clears_slow_hosts_only_once_they_are_fast(self):
        board = {0: {"nccl_gbs": 2, "rail_gbs": 4}}
        slow = gpu_hosts(6, 2, **dict.fromkeys(["n3", "n4", "n5"], {1: SLOW}))
        boards = gpu_hosts(6, 2, **dict.fromkeys(["n3", "n4", "n5"], board))
        for first in slow, boards:
            record = self.scan_gpus(first, code=1)
            record["started"] = "2020-01-01T00:00:00Z"
            (self.folder / "old.json").write_text(json.dumps(record))
            for later, code in (first, 1), (gpu_hosts(6, 2), 0):
                self.scan_gpus(later[2:5])
                self.assertEqual(self.gemmbench("compare", "old.json", "scan.json", "--output",
                                                "hosts", code=code).stdout.strip(),
                                 "n3,n4,n5" if code else "")

    def test_prometheus_gives_the_jobs_verdict_to_no_host(self):
        self.scan_gpus(gpu_hosts(4, n3={0: SLOW}), "--save", "scan.prom", code=1)
        text = (self.folder / "scan.prom").read_text("utf-8")
        self.assertIn('gemmbench_verdict{first_host="n1",command="scan",verdict="fail"} 1', text)
        self.assertNotIn('gemmbench_verdict{host=', text)
        self.assertIn('gemmbench_findings{host="n3",', text)

    def test_two_hosts_cannot_decide(self):
        members = gpu_hosts(2, n2={0: {"rail_gbs": 1}})
        self.assertEqual(findings(self.scan_gpus(members)), [("warn", "undecided", None, None)])
        record = self.scan_gpus(members, "--min-gbs", 3, code=1)
        self.assertEqual(findings(record), [("fail", "undecided", "n1", "n2")])
        self.assertIn("cannot decide", record["findings"][0]["message"])
        self.assertEqual(self.excluded(), "")

    def test_one_host_is_no_pass(self):
        record = self.scan_gpus(gpu_hosts(1, 2))
        self.assertEqual(findings(record), [("warn", "unpaired", None, None)])

    def test_a_slow_switch_is_named_as_text(self):
        name = "<b>rack\x1b[2J</b>"
        (self.folder / "racks.csv").write_text(f"Group;Host\nA;N1.example.org\nA;n2\n"
                                               f"{name};n3\n{name};n4\nC;n5\nC;n9\n")
        record = self.scan_gpus(gpu_hosts(5, n3={0: SLOW}, n4={0: SLOW}), "--topology", "racks.csv",
                                "--save", "scan.html", code=1)
        self.assertEqual(findings(record), [("fail", "group", None, None)])
        self.assertEqual(record["findings"][0]["group"], name)
        self.assertNotIn("\x1b", self.report)
        self.assertNotIn("<b>rack", (self.folder / "scan.html").read_text("utf-8"))


@harness.needs_sim
class SlowEverywhere(scans.Case):
    def assert_fabric(self, record, verdict, against):
        self.assertEqual(findings(record), [(verdict, "fabric", None, None)])
        self.assertEqual((record["findings"][0]["against"], self.excluded()), (against, ""))

    def test_against_a_limit_and_a_baseline(self):
        record = self.scan_gpus(gpu_hosts(3))
        self.assertRegex(record["summary"], "^pass: 3 hosts .*no reference says if that is normal")
        shutil.copy(self.folder / "scan.json", self.folder / "old.json")
        self.assertRegex(self.scan_gpus(gpu_hosts(4), "--baseline", "old.json")["summary"],
                         "^pass: 4 hosts .*meets the reference")
        for _ in range(2):  # A failed scan that is saved over its baseline does not become one.
            self.assert_fabric(self.scan_gpus(all_at(3, 3), "--baseline", "scan.json", code=1),
                               "fail", "baseline")
        self.assert_fabric(self.scan_gpus(all_at(3, 3), "--min-gbs", 3.5, code=1), "fail", "limit")
        _, said = self.run_job(gpu_hosts(2), "scan", "--bytes", "1MiB", "--baseline", "old.json",
                               code=2)
        self.assertIn("old.json has no scan by nccl with --bytes 1 MiB", said)

    def test_against_the_line_rate(self):
        for gbs, code, verdict in (0.2, 1, "fail"), (0.5, 0, "warn"):
            self.assert_fabric(self.scan_gpus(with_cards(all_at(gbs, 3), 8), code=code), verdict,
                               "line_rate")

    def test_a_card_that_trained_at_a_lower_rate_is_pointed_out(self):
        members = all_at(0.9, 3)
        members[1].gpus[0]["rail_gbs"] = 0.45
        found, = self.scan_gpus(with_cards(members, 8, n2=4), code=1)["findings"]
        self.assertRegex(found["message"], "^n2 .*mlx5_0 runs at 4 Gb/s, where most run at 8")

    def test_one_rail_of_every_host(self):
        members = gpu_hosts(3, 4, **dict.fromkeys(["n1", "n2", "n3"], {2: SLOW}))
        record = self.scan_gpus(members, code=1)
        self.assert_fabric(record, "fail", "rails")
        self.assertEqual(record["findings"][0]["rail"], 2)


if __name__ == "__main__":
    harness.main()
