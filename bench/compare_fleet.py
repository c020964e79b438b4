#!/usr/bin/env python3
"""Times `compare`, `versus` and `trend` on fleets of growing size, and prints a Markdown table.

Each file is a copy of TEMPLATE, a saved `gemmbench check` of an 8-GPU node, with its own host,
UUIDs, date and rates: 1.5% noise, and one GPU in a hundred 15% slow. `versus` gets half of the
files as each side. Exits with 1 if a command takes over 30 s or 500 MB for the largest fleet, or if
the GPUs that `compare` fails are not exactly the slow ones.
"""
import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from turns import BINARY, alternate

MOST_SECONDS, MOST_MEGABYTES = 30, 500


def write_fleet(template: Path, folder: Path, count: int, runs: int) -> set[tuple[str, str]]:
    """Writes `runs` hourly files for each host. Returns the hosts and ids of the slow GPUs."""
    record = json.loads(template.read_text())
    gpus = [device for device in record["devices"] if device["uuid"]]
    results = [(result, result["rate"]["median"]) for result in record["results"] if result["rate"]]
    record["verdict"], record["findings"] = "pass", []
    draw, slow = random.Random(1), set()
    for side in "ab":
        (folder / side).mkdir(parents=True)
    for number in range(count):
        index, age = divmod(number, runs)
        host = record["host"]["name"] = f"node{index:05}"
        record["started"] = record["finished"] = time.strftime(
            "%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 3600 * (age + 1)))
        for gpu in gpus:
            gpu["uuid"] = f"GPU-{index:08x}-0000-4000-8000-{int(gpu['id'][5:]):012x}"
            if age == 0 and draw.random() < 0.01:
                slow.add((host, gpu["id"]))
        for result, rate in results:
            share = draw.gauss(1, 0.015) * (0.85 if (host, result["device"]) in slow else 1)
            result["rate"] = dict.fromkeys(("median", "best", "worst"), rate * share)
        # With indent=0, the file is about as large as one that gemmbench saves.
        path = folder / "ab"[number % 2] / f"{host}-{age}.json"
        path.write_text(json.dumps(record, indent=0))
    return slow


def cost_of(binary: Path, command: str, folder: Path) -> tuple[float, float]:
    """Returns the seconds and the peak megabytes of one command."""
    started = time.monotonic()
    process = subprocess.Popen([str(binary), command, "a", "b", "--save", f"{command}.csv"],
                               cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1):
        sys.exit(f"{command} exited with {process.returncode}")
    return time.monotonic() - started, usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("template", type=Path)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--files", type=int, default=10000)
    parser.add_argument("--runs", type=int, default=1, help="of each host")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    commands, is_over = ("compare", "versus", "trend"), False
    print("| Files | MB read | Command | Seconds | Peak MB |\n|---|---|---|---|---|")
    for count in args.files // 10, args.files:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            slow = write_fleet(args.template, folder, count, args.runs)
            size = sum(path.stat().st_size for path in folder.glob("*/*.json")) / 1e6
            os.sync()
            costs = alternate([partial(cost_of, args.binary.resolve(), command, folder)
                               for command in commands], args.rounds)
            for command, cost in zip(commands, costs):
                seconds, megabytes = [each[0] for each in cost], max(each[1] for each in cost)
                median = statistics.median(seconds)
                print(f"| {count} | {size:.0f} | {command} | {median:.1f} "
                      f"({min(seconds):.1f}–{max(seconds):.1f}) | {megabytes:.0f} |", flush=True)
                is_over |= median > MOST_SECONDS or megabytes > MOST_MEGABYTES
            with (folder / "compare.csv").open() as rows:
                failed = {(row["host"], row["device"]) for row in csv.DictReader(rows)
                          if row["verdict"] == "fail"}
    print(f"\n{len(slow)} slow GPUs: {len(slow - failed)} missed, {len(failed - slow)} others fail")
    return int(failed != slow or is_over)


if __name__ == "__main__":
    sys.exit(main())
