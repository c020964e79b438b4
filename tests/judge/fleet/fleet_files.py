"""Writes made-up result files for the tests of `compare`."""
import json

import harness

RATE = 700000
LATER = "2026-12-20T10:00:00Z"


def node(host, rates, started="2026-12-01T10:00:00Z", model="Made-up GPU", uuids=None):
    """A passed run with one bf16 product for each rate, each on a GPU of its own."""
    uuids = uuids or [f"GPU-{host}-{index}" for index in range(len(rates))]
    return {
        "schema": 1, "tool": {"name": "gemmbench", "version": "0.1.0"},
        "command": ["gemmbench", "gemm"], "started": started, "verdict": "pass",
        "host": {"name": host}, "findings": [],
        "devices": [{"id": f"cuda:{index}", "name": model, "uuid": uuid, "kind": "gpu",
                     "pci": f"0000:{index:02x}:00.0", "driver": "580.1", "vbios": "96.00",
                     "power_limit_w": 700} for index, uuid in enumerate(uuids)],
        "results": [{
            "benchmark": "gemm", "device": f"cuda:{index}", "engine": "cublas",
            "library": "cuBLASLt 13.1.0", "status": "ok", "verified": True, "unit": "GFLOP/s",
            "params": {"m": 8192, "n": 8192, "k": 8192, "dtype": "bf16", "layout": "nn",
                       "init": "uniform", "regime": "sustained"},
            "rate": {"median": rate, "best": rate, "worst": rate},
        } for index, rate in enumerate(rates)],
    }


def save(folder, *records):
    folder.mkdir(exist_ok=True)
    for record in records:
        name = f"{record['host']['name']}-{record['started'][:10]}-{record['command'][1]}.json"
        (folder / name).write_text(json.dumps(record))


def healthy(count=8):
    return [node(f"node{index:03}", [RATE] * 2) for index in range(1, count + 1)]


def spoil(record, status, reason="spoilt"):
    record["results"][0].update(status=status, reason=reason, rate=None, verified=False)
    return record


class Fleet(harness.Case):
    def compare(self, *records, args=(), code=0):
        save(self.folder / "runs", *records)
        self.outcome = self.record("compare", "runs", *args, code=code)
        return {(f["kind"], f["severity"], f["host"], f["device"])
                for f in self.outcome["findings"]}

    def messages(self):
        return "\n".join(finding["message"] for finding in self.outcome["findings"])
