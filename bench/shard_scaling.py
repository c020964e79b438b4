#!/usr/bin/env python3
"""Compares two CPU shards of one thread, as threads and as MPI ranks, with `gemm` on two threads.

They take turns, in an order that reverses every round, and a ratio is the median of the rounds'
ratios. Exits with 1 if a ratio is short of its goal. Open MPI uses only this machine.
"""
import argparse
import json
import subprocess
import sys
from functools import partial

from turns import BINARY, MPIRUN, alternate, free_openblas, print_heading, print_row

GOAL = 0.90


def measure(libraries: set[str], command: list[str]) -> float:
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL)
    result, = json.loads(done.stdout)["results"]
    libraries.add(result["library"])
    return float(result["rate"]["median"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=str(BINARY))
    parser.add_argument("--side", default="2048", help="M and N")
    parser.add_argument("-k", default="16384")
    parser.add_argument("--panels", default="1", help="more than 1 for the pipelined variant")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--iterations", default="3")
    args = parser.parse_args()
    free_openblas()

    problem = ["-b", "cpu", "-m", args.side, "-n", args.side, "-k", args.k, "--dtype", "f32",
               "--warmup", "0", "--iterations", args.iterations, "--output", "json"]
    shard = [args.binary, "shard", *problem, "--shards", "2", "--threads", "1", "--panels",
             args.panels, "--no-baseline"]
    commands = shard, [args.binary, "gemm", *problem, "--threads", "2"], MPIRUN + shard
    libraries: set[str] = set()
    threads, whole, mpi = alternate([partial(measure, libraries, each) for each in commands],
                                    args.rounds)
    print(*libraries, end="\n\n")
    print_heading("unsharded", "GFLOP/s")
    return int(min(print_row("threads", threads, whole), print_row("MPI", mpi, whole)) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
