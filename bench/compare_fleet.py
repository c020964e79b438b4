#!/usr/bin/env python3
"""Times `gemmbench compare` on fleets of growing size, and prints a Markdown table.

Each file is a copy of TEMPLATE, a saved `gemmbench check` of an 8-GPU node, with its own host,
UUIDs and rates: 1.5% noise, and one GPU in a hundred 15% slow. Exits with 1 if the largest fleet
takes over 30 s or 500 MB, or if the GPUs that fail are not exactly the slow ones.
"""
import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from turns import BINARY


def write_fleet(template: Path, folder: Path, count: int) -> set[tuple[str, str]]:
    """Returns the hosts and ids of the slow GPUs."""
    record = json.loads(template.read_text())
    gpus = [device for device in record["devices"] if device["uuid"]]
    results = [(result, result["rate"]["median"]) for result in record["results"] if result["rate"]]
    record["verdict"], record["findings"] = "pass", []
    draw, slow = random.Random(1), set()
    for index in range(count):
        host = record["host"]["name"] = f"node{index:05}"
        for gpu in gpus:
            gpu["uuid"] = f"GPU-{index:08x}-0000-4000-8000-{int(gpu['id'][5:]):012x}"
            if draw.random() < 0.01:
                slow.add((host, gpu["id"]))
        for result, rate in results:
            share = draw.gauss(1, 0.015) * (0.85 if (host, result["device"]) in slow else 1)
            result["rate"] = dict.fromkeys(("median", "best", "worst"), rate * share)
        # With indent=0, the file is about as large as one that gemmbench saves.
        (folder / f"{host}.json").write_text(json.dumps(record, indent=0))
    return slow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("template", type=Path)
    parser.add_argument("--binary", default=BINARY)
    parser.add_argument("--files", type=int, default=10000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, listing = Path(scratch), Path(scratch) / "findings.csv"
        slow = write_fleet(args.template, folder, args.files)
        names = sorted(path.name for path in folder.glob("*.json"))
        os.sync()
        print("| Files | MB read | Seconds | Peak MB |\n|---|---|---|---|")
        for count in args.files // 4, args.files // 2, args.files:
            started = time.monotonic()
            process = subprocess.Popen(
                [Path(args.binary).resolve(), "compare", "--save", listing, *names[:count]],
                cwd=folder, stdout=subprocess.DEVNULL)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            seconds, megabytes = time.monotonic() - started, usage.ru_maxrss * 1024 / 1e6
            size = sum((folder / name).stat().st_size for name in names[:count]) / 1e6
            print(f"| {count} | {size:.0f} | {seconds:.1f} | {megabytes:.0f} |")
        with listing.open() as rows:
            failed = {(row["host"], row["device"]) for row in csv.DictReader(rows)
                      if row["verdict"] == "fail"}
    print(f"\n{len(slow)} slow GPUs: {len(slow - failed)} missed, {len(failed - slow)} others fail")
    return int(failed != slow or seconds > 30 or megabytes > 500)


if __name__ == "__main__":
    sys.exit(main())
