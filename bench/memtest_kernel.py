#!/usr/bin/env python3
"""Compares the rate of `memtest` with that of `kernel --method tuned`, in alternating runs.

Both use the same device, threads and amount of memory. Both rates are bytes read plus written over
the total time.
"""
import argparse
import json
import sys
from functools import partial
from pathlib import Path

from turns import BINARY, compare, mean_gbs, output_of, print_heading

TARGET = 0.8
MEMTEST_SWEEPS = 8


def gbs_of(binary: Path, *words: object) -> float:
    [result] = json.loads(output_of(binary, *words, "--output", "json"))["results"]
    if result.get("details", {}).get("in_cache"):
        sys.exit("the cache holds much of this size; give a larger --mib")
    return mean_gbs(result)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--device", default="cpu", help="one device, such as cpu or cuda:0")
    parser.add_argument("--threads", type=int, help="on the CPU (default: gemmbench's)")
    parser.add_argument("--mib", type=int, help="of memory (default: 1024, or 8192 on a GPU)")
    parser.add_argument("--passes", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    mib = options.mib or (1024 if options.device == "cpu" else 8192)
    place = ["-b", options.device, *(["--threads", options.threads] if options.threads else [])]
    memtest = partial(gbs_of, options.binary, "memtest", *place, "--bytes", mib << 20,
                      "--iterations", options.passes)
    # The kernel's two buffers make up the same memory, and its copies move the same bytes in all.
    kernel = partial(gbs_of, options.binary, "kernel", *place, "--method", "tuned", "--mode",
                     "batched", "--bytes", mib << 19, "--iterations",
                     2 * MEMTEST_SWEEPS * options.passes)
    print_heading("tuned kernel")
    title = f"{options.device}, {mib} MiB"
    if options.threads:
        title += f", --threads {options.threads}"
    return int(compare(title, memtest, [kernel], options.rounds) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
