#!/usr/bin/env python3
"""Compares `gemmbench disk` with fio.

Both use direct I/O through io_uring, the same pool and batch, and writes that are durable.

fio runs in two ways, and the faster counts. In the first, a batch is one request followed by
fdatasync. In the second, a batch is one request for each block, submitted and completed together.
That way uses O_DSYNC, because fio's fdatasync does not wait for other requests in flight.

Like gemmbench, fio gets aligned huge pages and registered buffers. It is also told to leave its
buffers alone between writes, which can make it several times faster than it is by default.

Both move a fixed number of batches, because a timed run of fio counts the batch that was already in
flight when its clock started. Every run gets a new file, written with direct I/O from huge pages,
because the rate can depend on where a file lies and on how it was first written.

Exits with 1 if a ratio is short of the goal.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial

from turns import BINARY, compare, mean_gbs, print_heading

GOAL = 0.95
BLOCK, BATCH, POOL = 12 << 20, 4, 16
WAYS = [
    [f"--bs={BLOCK * BATCH}", "--iodepth=1", "--fdatasync=1"],
    [f"--bs={BLOCK}", f"--iodepth={BATCH}", f"--iodepth_batch_submit={BATCH}",
     f"--iodepth_batch_complete_min={BATCH}", "--sync=dsync"],
]


def ours(args: argparse.Namespace, op: str, batches: int) -> float:
    [result] = json.loads(subprocess.run(
        [args.binary, "disk", "-b", "cpu", f"--dir={args.dir}", f"--io={args.io}", f"--op={op}",
         f"--iterations={batches}", "--output=json"],
        check=True, capture_output=True).stdout)["results"]
    return mean_gbs(result)


def fio_gbs(path: str, op: str, options: list[str]) -> float:
    [job] = json.loads(subprocess.check_output(
        ["fio", "--name=peer", f"--filename={path}", f"--rw={op}", "--direct=1", "--thread",
         "--ioengine=io_uring", "--fixedbufs", f"--size={BLOCK * POOL}", "--end_fsync=1",
         "--iomem_align=2m", "--scramble_buffers=0", "--output-format=json", *options],
        env={**os.environ, "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}))["jobs"]
    return float(job[op]["bw_bytes"]) / 1e9


def fio(folder: str, op: str, batches: int, way: list[str]) -> float:
    with tempfile.NamedTemporaryFile(dir=folder) as file:
        os.posix_fallocate(file.fileno(), 0, BLOCK * POOL)
        fio_gbs(file.name, "write", [f"--bs={BLOCK}", "--refill_buffers"])
        return fio_gbs(file.name, op, [f"--io_size={BLOCK * BATCH * batches}", *way])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=BINARY)
    parser.add_argument("--dir", default=".")
    parser.add_argument("--io", default="uring")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--reads", type=int, default=100, help="batches in a run; 0 for none")
    parser.add_argument("--writes", type=int, default=40)
    args = parser.parse_args()

    print_heading("fio")
    ratios = [compare(op, partial(ours, args, op, batches),
                      [partial(fio, args.dir, op, batches, way) for way in WAYS], args.rounds)
              for op, batches in (("read", args.reads), ("write", args.writes)) if batches]
    return int(min(ratios) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
