"""What the tests of `scan` share."""
import json

from fabric import cluster

# Real links are so slow that the CPU does not set the pace.
MBITS = 48
CPU = ("-b", "cpu", "--bytes", "256KiB")
# Simulated GPUs keep their own time, so one short sample of a round is enough.
BRIEF = ("--bytes", "64KiB", "--warmup", 0, "--iterations", 1)
SMALL_GPUS = {"memory_mib": 8}


def gpu_hosts(count, gpus=1, **odd):
    """`odd` gives the keys of single GPUs, as in n2={1: {"rail_gbs": 1}}."""
    members = cluster.hosts(count, ranks=gpus)
    for number, host in enumerate(members):
        host.gpus = [{"id": number * gpus + index, **odd.get(host.name, {}).get(index, {})}
                     for index in range(gpus)]
    return members


def findings(record):
    return [(f["verdict"], f.get("cause"), f["host"], f.get("peer") or f["device"])
            for f in record["findings"]]


def failures(record):
    return [found for found in findings(record) if found[0] != "warn"]


def pairs(record, rail=0):
    return record["details"]["links"]["rails"][rail]["pairs"]


class Case(cluster.Case):
    SAVE = ("--save", "scan.json", "--save", "scan.hosts")

    def saved(self):
        return self.load((self.folder / "scan.json").read_text("utf-8"))

    def excluded(self):
        return (self.folder / "scan.hosts").read_text().strip()

    def scan(self, members, *args, **more):
        """Returns the saved run, and keeps the printed report in `self.report`."""
        self.report, _ = self.run_job(members, "scan", *args, *self.SAVE, **more)
        return self.saved()

    def scan_gpus(self, members, *args, **more):
        return self.scan(members, *BRIEF, *args, every=SMALL_GPUS, **more)

    def start_scan(self, members, *args, **more):
        """Starts a scan, and returns once its first round is saved."""
        job = self.start_job(members, "scan", *args, *self.SAVE, **more)
        draft = self.folder / "scan.json"

        def has_pairs():
            record = json.loads(draft.read_text("utf-8")) if draft.exists() else {"details": {}}
            return "links" in record["details"] and pairs(record)
        self.wait_until(has_pairs)
        return job
