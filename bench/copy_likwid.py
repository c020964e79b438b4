#!/usr/bin/env python3
"""Compares gemmbench's threaded host copy with likwid-bench's, in alternating runs.

Both use the same threads and size, and both rates are total bytes over total time. likwid counts
bytes read plus written, so gemmbench's rate is doubled here.
"""
import argparse
import json
import re
import shutil
import sys
from functools import partial
from pathlib import Path

from turns import BINARY, compare, mean_gbs, output_of, print_heading

TARGET = 0.97


def widest_test() -> str:
    flags = Path("/proc/cpuinfo").read_text().split()
    for flag, form in ("avx512f", "_avx512"), ("avx", "_avx"), ("sse2", "_sse"):
        if flag in flags:
            return "copy_mem" + form
    return "copy_mem"


def likwid_gbs(test: str, megabytes: int, threads: int, iterations: int) -> float:
    # -W has each thread touch its own pages first, as gemmbench does. The size is of both buffers.
    text = output_of("likwid-bench", "-t", test, "-W", f"N:{2 * megabytes}MB:{threads}",
                     "-i", iterations)
    found = re.search(r"^MByte/s:\s*([\d.]+)", text, re.MULTILINE)
    if not found:
        sys.exit("likwid-bench printed no rate")
    return float(found[1]) / 1e3


def gemmbench_gbs(binary: Path, megabytes: int, threads: int, iterations: int) -> float:
    record = json.loads(output_of(binary, "copy", "-b", "cpu", "-s", f"{megabytes}MB", "--threads",
                                  threads, "--iterations", iterations, "--output", "json"))
    result = next(each for each in record["results"] if each["params"]["method"] == "streaming")
    return 2 * mean_gbs(result)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--megabytes", type=int, default=256, help="of one buffer, in 10^6 bytes")
    parser.add_argument("--iterations", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    if not shutil.which("likwid-bench"):
        sys.exit("likwid-bench is not installed; Debian's package is likwid")
    test, case = widest_test(), (options.megabytes, options.threads, options.iterations)
    print_heading(test)
    ratio = compare(f"{options.threads} threads", partial(gemmbench_gbs, options.binary, *case),
                    [partial(likwid_gbs, test, *case)], options.rounds)
    return int(ratio < TARGET)


if __name__ == "__main__":
    sys.exit(main())
