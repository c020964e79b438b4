"""compare, on made-up results of jobs that span several hosts."""
import json

import harness
from judge.fleet.fleet_files import node

EARLY, LATE = "2026-12-01T10:00:00Z", "2026-12-20T10:00:00Z"


def job(hosts, benchmark, rate, started=EARLY, findings=(), **params):
    record = node(hosts[0], [rate], started)
    record.update(findings=list(findings), command=["gemmbench", benchmark],
                  details={"subcommand": benchmark, "whole_host": True, "job_hosts": hosts})
    record["results"][0].update(benchmark=benchmark, device="gpu", engine="nccl",
                                params={"hosts": len(hosts), **params})
    return record


def released_shard(hosts, rate):
    """Release 0.1.0 named a job's hosts only in its results."""
    record = job(hosts, "shard", rate, shards=len(hosts))
    del record["details"]
    record["results"][0]["details"] = {"rank_devices": [{"host": host} for host in hosts]}
    return record


def scan(hosts, started=EARLY, *findings, rails=1):
    record = job(hosts, "scan", 48, started, findings)
    record["details"]["links"] = {"hosts": hosts, "rails": []}
    first = record["results"][0]
    record["results"] = [{**first, "params": {**first["params"], "rail": rail}}
                         for rail in range(rails)]
    return record


def found(host, severity="fail", kind="slow", **more):
    return {"severity": severity, "kind": kind, "host": host, "device": None, "message": "made up",
            **more}


class Jobs(harness.Case):
    def compare(self, *records, args=(), code=0):
        """Returns the hosts to exclude, and keeps the findings."""
        for number, record in enumerate(records):
            (self.folder / f"{number}.json").write_text(json.dumps(record))
        outcome = self.record("compare", *(f"{number}.json" for number in range(len(records))),
                              *args, "--save", "exclude.hosts", code=code)
        self.findings = outcome["findings"]
        excluded = (self.folder / "exclude.hosts").read_text().strip()
        self.assertEqual(",".join(row["host"] for row in outcome["tables"]["failing hosts"]),
                         excluded)
        return excluded

    def test_a_slow_job_blames_none_of_its_hosts_and_answers_for_all(self):
        for make in (released_shard, lambda hosts, rate: job(hosts, "shard", rate),
                     lambda hosts, rate: job(hosts, "collective", rate)):
            jobs = make(["n1", "n2"], 100), make(["n3", "n4"], 30), make(["n5", "n6"], 100)
            self.assertEqual(self.compare(*jobs, args=["--expect-hosts", "n[1-7]"], code=1), "n7")
            slow, missing = self.findings
            self.assertEqual((slow["kind"], slow["host"], missing["host"]), ("slow", None, "n7"))
            self.assertRegex(slow["message"], "^the job on n3 and n4: .*gemmbench scan")

    def test_jobs_that_share_rank_0_are_not_taken_for_one_another(self):
        jobs = job(["n1", "n2"], "shard", 30), job(["n1", "n3"], "shard", 100, LATE)
        self.assertEqual(self.compare(*jobs, code=1), "")
        self.assertIn("n1 and n2", self.findings[0]["message"])

    def test_a_job_that_is_slower_than_its_baseline_blames_no_host(self):
        (self.folder / "old.json").write_text(json.dumps(job(["n1", "n2"], "shard", 100)))
        self.assertEqual(self.compare(job(["n2", "n1"], "shard", 30, LATE),
                                      args=["--baseline", "old.json"], code=1), "")
        self.assertEqual([finding["kind"] for finding in self.findings], ["drift"])

    def test_an_error_that_names_no_rank_is_not_rank_0s(self):
        record = job(["n1", "n2"], "shard", 100, findings=[found("n1", kind="missing")])
        record["results"][0].update(status="error", reason="hung", rate=None, verified=False)
        self.assertEqual(self.compare(record, code=4), "")
        self.assertEqual(self.gemmbench("report", "0.json", "--output=hosts", code=4).stdout, "")
        record["findings"][0]["rank"] = 0
        self.assertEqual(self.compare(record, code=4), "n1")

    def test_a_link_fails_the_fleet_and_excludes_neither_end(self):
        self.assertEqual(self.compare(scan(["n1", "n2", "n3"], EARLY, found("n2", peer="n3")),
                                      code=1), "")
        self.assertEqual([(f["host"], f["peer"]) for f in self.findings], [("n2", "n3")])

    def test_only_a_scan_that_could_blame_a_host_again_clears_it(self):
        first = scan(["n1", "n2", "n3", "n4"], EARLY, found("n3", rank=4), rails=2)
        undecided = found(None, "warn")
        for later, code in [
                (scan(["n1", "n2", "n4"], LATE, rails=2), 1),
                (scan(["n1", "n2", "n3"], LATE, rails=1), 1),
                (scan(["n1", "n3"], LATE, undecided, rails=2), 1),
                (scan(["n1", "n2", "n3"], LATE, found(None, kind="missing"), rails=2), 1),
                (node("n3", [100], LATE), 1),
                (scan(["n5", "n3", "n6"], LATE, rails=2), 0)]:
            self.assertEqual(self.compare(first, later, code=code), "n3" if code else "", later)


if __name__ == "__main__":
    harness.main()
