#!/usr/bin/env python3
"""Compares `collective` with a bare loop of MPI_Allreduce, on two ranks of this machine.

They take turns, in an order that reverses every round, and a ratio is the median of the rounds'
ratios. Both give the mean time of the slowest rank. Exits with 1 if a ratio misses its goal.

gemmbench's heartbeat needs MPI_THREAD_MULTIPLE, which makes MPI take locks. The goals are held
against a loop without it, and the last row shows the same loop with it.
"""
import argparse
import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from turns import BINARY, MPIRUN, alternate, output_of, print_heading, print_row

LEAST_BANDWIDTH = 0.97
MOST_LATENCY = 1.10
OVER_TCP = [word.replace("vader", "tcp") for word in MPIRUN] + ["--mca", "btl_tcp_if_include", "lo"]


def ours(mpirun: list[str], binary: str, size: int, seconds: float) -> float:
    result, = json.loads(output_of(*mpirun, binary, "collective", "-b", "cpu", "--bytes", size,
                                   "--min-time-ms", 1000 * seconds, "--output", "json"))["results"]
    return float(result["seconds"]["mean"])


def bare(mpirun: list[str], program: Path, size: int, seconds: float, level: str) -> float:
    return float(output_of(*mpirun, program, size, seconds, level))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(BINARY))
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=1, help="of each run")
    parser.add_argument("--tcp", action="store_true", help="use loopback, not shared memory")
    args = parser.parse_args()
    mpirun = OVER_TCP if args.tcp else MPIRUN

    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "bare_allreduce")
        output_of("mpicc", "-O2", "-o", program, Path(__file__).with_name("bare_allreduce.c"))

        def times(size: int, *levels: str) -> list[list[float]]:
            peers = [partial(bare, mpirun, program, size, args.seconds, level) for level in levels]
            own = partial(ours, mpirun, args.binary, size, args.seconds)
            return alternate([own, *peers], args.rounds)

        print_heading("bare loop")  # with two ranks, the bus bandwidth is the size over the time
        ratios = [print_row(f"{mib} MiB", *([(mib << 20) / each / 1e9 for each in row]
                                            for row in times(mib << 20, "single")))
                  for mib in (1, 64)]
        print()
        print_heading("bare loop", "us")
        mine, single, multiple = ([1e6 * each for each in row]
                                  for row in times(8, "single", "multiple"))
        latency = print_row("8 B", mine, single)
        print_row("8 B, both with MPI_THREAD_MULTIPLE", mine, multiple)
    return int(min(ratios) < LEAST_BANDWIDTH or latency > MOST_LATENCY)


if __name__ == "__main__":
    sys.exit(main())
