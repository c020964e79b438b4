#!/usr/bin/env python3
"""Measures the share of a burn's time that does not go to its products, in each type.

`checking` is the comparisons' share of the device's time. `outside` is the share of the whole time,
by the host's clock, that the products did not get, so it includes the harness too.
"""
import argparse
import json
import sys
from pathlib import Path

from turns import BINARY, free_openblas, output_of

TARGET_PERCENT = 10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--device", default="cpu", help="one device, such as cpu or cuda:0")
    parser.add_argument("--dtypes", default="f32,bf16,i8")
    parser.add_argument("--size", type=int, help="M, N and K (default: the burn's own)")
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    free_openblas()
    size = ["--size", options.size] if options.size else []
    words = ["burn", "-b", options.device, *size, "--dtype", options.dtypes]
    record = json.loads(output_of(options.binary, *words, "--duration", options.seconds, "--output",
                                  "json"))
    print(f"{'type':6} {'GFLOP/s':>10} {'checking':>9} {'outside':>8}  library")
    worst = 0.0
    for result in record["results"]:
        details = result["details"]
        multiplying = result["seconds"]["mean"] * details["outputs_checked"]
        checking = result["metrics"]["checking"]["value"]
        outside = 100 * (1 - multiplying / details["elapsed_seconds"])
        worst = max(worst, checking)
        print(f"{result['params']['dtype']:6} {result['rate']['median']:10.1f} {checking:8.1f}% "
              f"{outside:7.1f}%  {result['library']}")
    return int(worst >= TARGET_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
