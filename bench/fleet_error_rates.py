#!/usr/bin/env python3
"""Counts how often `gemmbench compare` misjudges seeded fleets, and prints a Markdown table.

Each trial writes a healthy fleet of eight-GPU hosts and compares it, then slows one GPU and
compares it again. Exits with 1 if a count misses its target.
"""
import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable, NamedTuple

from turns import BINARY

TYPES = "bf16", "f16", "tf32", "f32", "f64", "fp8"
RATE = 700000
Loss = Callable[[random.Random], float]


class Target(NamedTuple):
    """The slow GPU's loss, and the counts that 100 trials must keep to."""
    loss: float
    most_warned: int
    most_failed: int
    least_named: int
    least_caught: int


class Row(NamedTuple):
    name: str
    target: Target
    loss: Loss
    cases: int = 1
    shared_by: str = "GPU"  # who shares one draw of the loss: a result, a GPU or a host
    noise: float = 0
    runs: tuple[int, int] = (0, 1)  # in the baseline, and now


def normal(draw: random.Random) -> float:
    return draw.gauss(0, 0.01)


# Each of these spans 8% from its 1st percentile to its 99th.
TAILS: dict[str, Loss] = {
    "half-normal": lambda draw: 0.08 / 2.563 * abs(draw.gauss(0, 1)),
    "exponential": lambda draw: 0.08 / 4.595 * draw.expovariate(1),
    "gamma": lambda draw: 0.08 / 6.490 * draw.gammavariate(2, 1),
    "lognormal": lambda draw: 0.08 / 2.888 * draw.lognormvariate(0, 0.5),
}
TIGHT = Target(0.07, most_warned=2, most_failed=0, least_named=95, least_caught=0)
TAIL = Target(0.2, most_warned=100, most_failed=10, least_named=95, least_caught=95)
DRIFT = Target(0.03, most_warned=5, most_failed=0, least_named=90, least_caught=0)
ROWS = [
    Row("1% spread", TIGHT, normal),
    Row("1% spread, 6 results", TIGHT, normal, 6, "result"),
    *(row for name, tail in TAILS.items() for row in (
        Row(f"{name} tail", TAIL, tail),
        Row(f"{name} tail by host", TAIL, tail, 1, "host", 0.005),
        Row(f"{name} tail, 4 results", TAIL, tail, 4, "result"))),
    Row("baseline, 4 cases", DRIFT, normal, 4, noise=0.005, runs=(1, 1)),
    Row("baseline, 4 runs on each side", DRIFT, normal, noise=0.005, runs=(4, 4)),
    Row("baseline, 4 runs now", DRIFT, normal, noise=0.005, runs=(1, 4)),
    # One present result cannot show 3% so reliably, so only the healthy fleet has a target here.
    Row("baseline, 4 runs before", DRIFT._replace(least_named=0), normal, noise=0.005, runs=(4, 1)),
]


def draw_host(row: Row, draw: random.Random) -> list[list[float]]:
    """Returns each GPU's true rate in each case."""
    of_host, of_gpus = row.loss(draw), [row.loss(draw) for _ in range(8)]
    return [[RATE * (1 - {"host": of_host, "GPU": of_gpu, "result": row.loss(draw)}[row.shared_by])
             for _ in range(row.cases)] for of_gpu in of_gpus]


def write_host(folder: Path, host: int, rates: list[list[float]], row: Row, is_now: bool,
               draw: random.Random) -> None:
    for day in range(row.runs[is_now]):
        record = {
            "schema": 1, "tool": {"name": "gemmbench", "version": "0.1.0"}, "verdict": "pass",
            "command": ["gemmbench", "gemm"], "started": f"2025-0{1 + is_now}-01T1{day}:00:00Z",
            "host": {"name": f"n{host}"}, "findings": [],
            "devices": [{"id": f"cuda:{gpu}", "name": "Made-up GPU", "kind": "gpu",
                         "uuid": f"GPU-{host}-{gpu}"} for gpu in range(8)],
            "results": [{
                "benchmark": "gemm", "device": f"cuda:{gpu}", "status": "ok", "verified": True,
                "unit": "GFLOP/s", "params": {"m": 8192, "n": 8192, "k": 8192, "dtype": dtype},
                "rate": dict.fromkeys(("median", "best", "worst"),
                                      round(rate * draw.gauss(1, row.noise))),
            } for gpu in range(8) for dtype, rate in zip(TYPES, rates[gpu])],
        }
        side = "now" if is_now else "old"
        (folder / side / f"{host}-{day}.json").write_text(json.dumps(record))


def findings(binary: Path, folder: Path, row: Row) -> list[dict[str, str]]:
    baseline = ["--baseline", "old"] if row.runs[0] else []
    done = subprocess.run([str(binary), "compare", "now", "--output", "csv", *baseline], cwd=folder,
                          capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(f"compare exited with {done.returncode}: {done.stderr.strip()}")
    return [each for each in csv.DictReader(done.stdout.splitlines()) if each["verdict"] != "pass"]


def trial(binary: Path, folder: Path, row: Row, gpus: int, seed: int) -> list[bool]:
    """Tells whether the healthy fleet warned and failed, and the slow GPU was named and failed."""
    draw = random.Random(f"{row.name} {gpus} {seed}")
    hosts = [draw_host(row, draw) for _ in range(gpus // 8)]
    for host, rates in enumerate(hosts):
        for is_now in False, True:
            write_host(folder, host, rates, row, is_now, draw)
    healthy = findings(binary, folder, row)
    host, gpu = divmod(draw.randrange(gpus), 8)
    hosts[host][gpu] = [rate * (1 - row.target.loss) for rate in hosts[host][gpu]]
    write_host(folder, host, hosts[host], row, True, draw)
    slow = [each for each in findings(binary, folder, row)
            if (each["host"], each["device"]) == (f"n{host}", f"cuda:{gpu}")]
    return [flag for found in (healthy, slow)
            for flag in (bool(found), any(each["verdict"] == "fail" for each in found))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--only", default="", help="the rows whose names have this text")
    args = parser.parse_args()
    print("Each cell has the count for 64 GPUs, then that for 1,024.\n\n"
          "| Fleet | Healthy warns or fails | Healthy fails | Loss | Named | Fails |\n"
          "|---|---|---|---|---|---|")
    missed = False
    for row in (row for row in ROWS if args.only in row.name):
        counts = []
        for gpus in 64, 1024:
            with tempfile.TemporaryDirectory() as scratch:
                for name in "now", "old":
                    (Path(scratch) / name).mkdir()
                trials = [trial(args.binary.resolve(), Path(scratch), row, gpus, seed)
                          for seed in range(args.trials)]
            counts.append([sum(column) for column in zip(*trials)])
            warned, failed, named, caught = (100 * count / args.trials for count in counts[-1])
            missed |= (warned > row.target.most_warned or failed > row.target.most_failed or
                       named < row.target.least_named or caught < row.target.least_caught)
        cells = [f"{small}, {large}" for small, large in zip(*counts)]
        print(f"| {row.name} | {cells[0]} | {cells[1]} | {row.target.loss:.0%} | {cells[2]} | "
              f"{cells[3]} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
