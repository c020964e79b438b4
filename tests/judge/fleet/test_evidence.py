"""compare repeats what the runs found, and names the hosts to act on."""
import json

import harness
from judge.fleet.fleet_files import LATER, RATE, Fleet, healthy, node, save, spoil


class Evidence(Fleet):
    def test_wrong_failed_and_incomplete_runs_stay_so(self):
        self.assertEqual(self.compare(*healthy(), spoil(node("a", [RATE]), "error"), code=4),
                         {("missing", "fail", "a", "cuda:0")})
        self.compare({**node("b", [RATE]), "verdict": "fail"}, code=1)
        self.compare(spoil(node("c", [RATE]), "wrong"), code=3)
        self.assertEqual(self.gemmbench("compare", "runs", "--output=hosts", code=3).stdout,
                         "a,b,c\n")

    def test_the_newest_run_counts(self):
        self.compare(*healthy(), spoil(node("a", [RATE, RATE / 2]), "wrong"), code=3)
        self.assertEqual(self.compare(node("a", [RATE, RATE], LATER)), set())
        self.assertEqual(self.compare(node("node001", [RATE, RATE / 2], LATER), code=1),
                         {("slow", "fail", "node001", "cuda:1")})

    def test_age_is_by_the_instant_however_it_is_written(self):
        save(self.folder / "runs", spoil(node("a", [RATE]), "wrong"))
        for started, code in (("2026-12-01T15:00:00+05:30", 3), ("yesterday", 3),
                              ("2026-12-01 05:00:01.5-0500", 0), ("2026-12-01T10:00:01+00:00", 0)):
            (self.folder / "runs" / "again.json").write_text(json.dumps(node("a", [RATE], started)))
            self.compare(code=code)

    def test_a_size_written_with_a_point_is_the_same_size(self):
        slow = node("a", [RATE / 2])
        slow["results"][0]["params"]["k"] = 8192.0
        self.assertEqual(self.compare(*healthy(), slow, code=1), {("slow", "fail", "a", "cuda:0")})

    def test_a_newer_run_of_another_case_clears_nothing(self):
        other = node("a", [RATE], LATER)
        other["results"][0]["params"]["dtype"] = "f32"
        self.compare(spoil(node("a", [RATE]), "wrong"), other, code=3)

    def test_a_host_whose_driver_was_mended(self):
        self.compare(*healthy(), {**node("a", []), "verdict": "incomplete"}, code=4)
        self.assertEqual(self.compare(node("a", [RATE], LATER)), set())

    def test_a_run_on_part_of_a_host_clears_no_fault_of_the_whole(self):
        self.compare(*healthy(), {**node("a", []), "verdict": "incomplete"}, code=4)
        for words, code in ((["-b", "cpu"], 4), (["--device=cuda:0"], 4), (["-b0"], 4),
                            (["-b", "cpu,GPU"], 0)):
            self.compare({**node("a", [RATE], LATER), "command": ["gemmbench", "gemm", *words]},
                         code=code)

    def test_a_checked_host_with_fewer_gpus_than_the_others(self):
        fleet = [*healthy(), node("a", [RATE]), node("b", [RATE])]
        for record in fleet:
            record["command"] = ["gemmbench", "check"]
        fleet[-1]["command"] += ["-b", "cuda:0"]
        self.assertEqual(self.compare(*fleet), {("config", "warn", "a", None)})
        self.assertIn("GPU count is 1, where 8 of 9 hosts", self.messages())

    def test_one_fault_is_told_once(self):
        record = node("a", [RATE, RATE / 2])
        record["findings"] = [
            {"severity": "fail", "kind": kind, "host": "a", "device": "cuda:1", "message": message}
            for kind, message in (("slow", "bf16"), ("slow", "f32"), ("slow", "f32"),
                                  ("health", "ECC"), ("health", "Xid"))]
        self.compare(*healthy(), record, code=1)
        self.assertEqual(self.messages().splitlines(), ["ECC", "Xid", "bf16 (and 1 more like it)"])

    def test_failing_hosts_are_listed_with_their_devices(self):
        self.compare(*healthy(), node("n10", [RATE / 2] * 2),
                     spoil(node("n9", [RATE] * 2), "wrong"),
                     node("n8", [0.93 * RATE]), args=["--expect-hosts=n9,n11"], code=3)
        self.assertEqual([(row["host"], row["verdict"], row["devices"])
                          for row in self.outcome["tables"]["failing hosts"]],
                         [("n9", "wrong", "cuda:0"), ("n10", "fail", "cuda:0 cuda:1"),
                          ("n11", "incomplete", None)])
        self.assertEqual(self.outcome["summary"],
                         "11 runs from 11 hosts; 3 failing or missing: n9, n10, n11")
        self.compare(args=["--expect-hosts=silent[1-99]"], code=3)
        self.assertRegex(self.outcome["summary"], r"^.{60,75}, \.\.\.$")

    def test_the_pictures_mark_a_wrong_gpu_whose_other_rates_are_good(self):
        other = node("a", [RATE], LATER)
        other["results"][0]["params"]["dtype"] = "f32"
        self.compare(*healthy(), spoil(node("a", [RATE]), "wrong"), other, code=3)
        self.assertIn(["a", "cuda:0", None, "wrong"],
                      [member for group in self.outcome["details"]["groups"]
                       for member in group["members"]])

    def test_silent_host(self):
        fleet = healthy(64)
        del fleet[16]
        fleet[0]["host"]["name"] = "Node001.example.org"
        (self.folder / "hosts").write_text("# rack 1\r\nnode[001-030,031]\r\nnode[032-064]\r\n",
                                           encoding="utf-16")
        for expected in "hosts", "node0[01-64]":
            self.assertEqual(self.compare(*fleet, args=["--expect-hosts", expected], code=4),
                             {("missing", "fail", "node017", None)})

    def test_a_file_with_no_measurement_is_no_answer(self):
        self.compare(node("a", []), code=4)
        self.assertEqual(self.compare(node("b", [RATE]), args=["--expect-hosts=a,b"], code=4),
                         {("missing", "fail", "a", None)})

    def test_the_node_list_of_a_one_node_job(self):
        save(self.folder / "runs", *healthy(1))
        for host, code in ("node001", 0), ("node002", 4):
            self.gemmbench("compare", "runs", "--expect-hosts", host, code=code,
                           env={"SLURM_JOB_NODELIST": host})

    def test_bad_host_lists(self):
        save(self.folder / "runs", *healthy(1))
        for text, cause in (("a\nnode[3-1]", "line 2"), ("node[1-2", "not a host name"),
                            ("n[]", "brackets"), ("a$b", "not a host name"), ("# none", "no host"),
                            ("n[1-999999999999]", "200000")):
            (self.folder / "hosts").write_text(text)
            self.refused("compare", "runs", "--expect-hosts", "hosts", saying=["hosts", cause])
        self.refused("compare", "runs", "--expect-hosts", "absent", saying=["absent"])

    def test_file_cut_short_is_named_and_the_others_are_compared(self):
        save(self.folder / "runs", *healthy())
        (self.folder / "runs" / "cut.json").write_text('{"schema": 1, "tool"')
        self.assertEqual(self.compare(code=4), {("unreadable", "fail", None, None)})
        self.assertIn("cut.json", self.messages())
        self.assertEqual(self.outcome["tables"]["groups"][0]["members"], 16)

    def test_its_own_output_among_the_inputs_changes_nothing(self):
        fleet = [*healthy(), node("z", [RATE / 2])]
        first = self.compare(*fleet, args=["--save", "runs/all.json"], code=1)
        self.assertEqual(self.compare(code=1), first)
        self.assertEqual(self.compare(node("z", [RATE], LATER)), set())

    def test_real_runs_of_any_command(self):
        for name in "ab":
            self.gemmbench("gemm", "-b", "cpu", "--size", 16, *harness.QUICK, "--save",
                           f"{name}.json")
        [group] = self.record("compare", "a.json", "b.json")["tables"]["groups"]
        self.assertEqual(group["members"], 1)


if __name__ == "__main__":
    harness.main()
