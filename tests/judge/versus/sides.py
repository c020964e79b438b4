"""Makes up the two sides for the tests of `versus`."""
import json

import harness
from judge.fleet.fleet_files import node


def measured(rate, gpu=0, noise=0.001, power=None, benchmark="gemm", **params):
    """A result whose 95% interval reaches `noise` to either side. A parameter of None is absent."""
    result = node("any", [rate])["results"][0]
    if benchmark in ("copy", "kernel", "collective"):
        result.update(unit="GB/s", params={}, engine=None, library=None)
    result["engine"] = params.pop("engine", result["engine"])
    merged = {**result["params"], "regime": "burst"} if result["params"] else {}
    result.update(benchmark=benchmark, device=f"cuda:{gpu}", samples=100,
                  params={k: v for k, v in {**merged, **params}.items() if v is not None},
                  seconds={"median": 1, "ci95_low": 1 - noise, "ci95_high": 1 + noise},
                  sensors={"power_w": power})
    return result


def upload(rate, gpu=0, size=256 << 20, **more):
    return measured(rate, gpu, benchmark="copy", src="host", dst=f"cuda:{gpu}", size_bytes=size,
                    **more)


def saved_run(host, *results, model="Made-up GPU", day=1):
    gpus = 1 + max(int(result["device"][5:]) for result in results)
    record = node(host, [1] * gpus, f"2026-12-{day:02}T10:00:00Z", model)
    return {**record, "results": list(results)}


class Case(harness.Case):
    def write(self, side, records):
        folder = self.folder / side
        folder.mkdir(exist_ok=True)
        for old in folder.iterdir():
            old.unlink()
        for index, record in enumerate([records] if isinstance(records, dict) else records):
            (folder / f"{index}.json").write_text(json.dumps(record))

    def versus(self, a, b, code=0):
        """Each side is a run or a list of runs. Returns the rows, and keeps the rest."""
        self.write("a", a)
        self.write("b", b)
        self.outcome = self.record("versus", "a", "b", code=code)
        self.tables = self.outcome["tables"]
        return self.tables["versus"]

    def messages(self):
        return "\n".join(finding["message"] for finding in self.outcome["findings"])
