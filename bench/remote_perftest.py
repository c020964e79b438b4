#!/usr/bin/env python3
"""Compares `gemmbench remote` with ucx_perftest, over shared memory and over TCP on loopback.

ucx_perftest sends one whole buffer again and again. To touch as much memory, `remote` gets a single
block of that size, unless --block divides it. ucx_perftest listens on every interface, so the whole
comparison runs in a network namespace that has only loopback. The server and the client are each
bound to one CPU.
Exits with 1 if a ratio is short of the goal.
"""
import argparse
import json
import os
import subprocess
import sys
import time
from functools import partial

from turns import BINARY, compare, mean_gbs, print_heading

GOAL = 0.95
PORT = 13337
# ucx_perftest keeps this much in flight. With much more, its writes over TCP become very slow.
WINDOW_BYTES = 8 << 20
TRANSPORTS = {"shm": "sm", "tcp": "tcp"}  # our name, and UCX_TLS
BYTES_A_RUN = {"shm": 3 << 30, "tcp": 256 << 20}
TESTS = {"write": "ucp_put_bw", "read": "ucp_get"}
MIB = 1 << 20
CPUS = sorted(os.sched_getaffinity(0))
SERVER, CLIENT = ["taskset", "-c", str(CPUS[0])], ["taskset", "-c", str(CPUS[-1])]


def ours(args: argparse.Namespace, transport: str, op: str, size: int, count: int) -> float:
    binary, block = args.binary, min(size, args.block or size)
    with subprocess.Popen([*SERVER, binary, "serve", "--listen=127.0.0.1:0", "--once", "-b", "cpu"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        try:
            [result] = json.loads(subprocess.run(
                [*CLIENT, binary, "remote", server.stdout.readline().split()[-1], "-b", "cpu",
                 "--mode=h2h", f"--op={op}", f"--bytes={size}", f"--block-size={block}",
                 f"--iterations={count}", "--output=json"],
                check=True, capture_output=True).stdout)["results"]
        finally:
            server.terminate()
    if result["params"]["method"] != transport:
        sys.exit(f"UCX chose {result['params']['method']}, not {transport}")
    return mean_gbs(result)


def perftest(op: str, size: int, count: int) -> float:
    with subprocess.Popen([*SERVER, "ucx_perftest", "-p", str(PORT)],
                          stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not subprocess.check_output(
                    ["ss", "-Hltn", f"sport = :{PORT}"]):
                time.sleep(0.01)
            report = subprocess.check_output(
                [*CLIENT, "ucx_perftest", "127.0.0.1", "-p", str(PORT), "-t", TESTS[op], "-f", "-v",
                 "-s", str(size), "-n", str(count), "-w", str(max(2, count // 10)),
                 "-O", str(max(1, WINDOW_BYTES // size))], text=True)
            server.wait()
        finally:
            server.kill()
    rows = [line.split(",") for line in report.splitlines() if "," in line]
    return float(rows[-1][rows[0].index("overall_bw")]) * MIB / 1e9


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=BINARY)
    parser.add_argument("--transports", nargs="+", choices=TRANSPORTS, default=list(TRANSPORTS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[256 << 10, 8 * MIB, 128 * MIB])
    parser.add_argument("--block", type=int)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--confined", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.confined:
        os.execvp("unshare", ["unshare", "-rn", sys.executable, *sys.argv, "--confined"])
    subprocess.check_call(["ip", "link", "set", "lo", "up"])

    print_heading("ucx_perftest")
    ratios = []
    for transport in args.transports:
        os.environ.update(UCX_TLS=TRANSPORTS[transport], UCX_NET_DEVICES="lo")
        for size in args.sizes:
            count = max(3, BYTES_A_RUN[transport] // size)
            ratios += [compare(f"{transport}, {op}, {size / MIB:g} MiB",
                               partial(ours, args, transport, op, size, count),
                               [partial(perftest, op, size, count)], args.rounds) for op in TESTS]
    return int(min(ratios) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
