#!/usr/bin/env python3
"""Fails if an include points up or across the table of layers in docs/architecture.md, if a file
makes a call that belongs to one other file, or if cli/ plans a measurement or decides a verdict.
"""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = [["cli"], ["accept", "overview"], ["sharding"], ["fabric", "gemm", "transfer"],
          ["report"], ["judge"], ["measure"], ["record"], ["input"], ["device"], ["thread"],
          ["base"]]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
NOT_A_LAYER = re.compile(r"src|tests|bench|cmake|build.*|\..*")
SUFFIXES = {".c", ".h", ".cu", ".cuh"}
# Each mechanism exists once. A row has its calls, the one file that may make them, and the remedy.
RESERVED = [
    (r"\b(pthread|thrd)_create\b", "src/thread/thread.c", "call thread_start"),
    (r"\w+_(timed|clock)(wait|lock|join_np)\b|\bSYS_futex\b|\bCLOCK_REALTIME",
     "src/thread/gate.c", "call gate_sleep, which waits on the monotonic clock"),
    (r"\bpthread_barrier_\w+", "src/thread/barrier.c", "call barrier_wait"),
    (r"(->|\.)(start|stop)_timer\(", "src/device/timing.c", "call stream_time"),
]
# cli/ parses, calls one feature and prints. Of judge/, it may include only the header that ends a
# run and those that declare what the commands on saved runs ask for.
NOT_IN_CLI = re.compile("|".join([
    r'"judge/(?!conclusion\.h|fleet/compare\.h|versus/versus\.h|trend/trend\.h'
    r'|excerpt/excerpt\.h)[^"]*"',
    r'"[\w/]*/(plan|measure)\.h"',
    r"\b(\w+_)?plan(_\w+)?(?=\()", r"\b(measure_group|measure_select_devices|runner_measure)\b",
    r"\b(run_add_finding|run_add_result|result_reject|result_warn|verdict_of)\b",
    r"(->|\.)(verdict|status) =(?!=)",
]))


def layer_folder(root: Path, layer: str) -> Path:
    return root / layer if (root / layer).is_dir() else root / "src" / layer


def violations(layer: str, path: Path) -> list[str]:
    found = []
    for number, line in enumerate(path.read_text().splitlines(), 1):
        for pattern, owner, remedy in RESERVED:
            if (call := re.search(pattern, line)) and path != ROOT / owner:
                found.append(f"{path.relative_to(ROOT)}:{number}: in place of {call[0]}, {remedy}")
        if layer == "cli" and (use := NOT_IN_CLI.search(line)):
            found.append(f"{path.relative_to(ROOT)}:{number}: cli may not use {use[0]}; "
                         "leave planning to a feature, and verdicts to judge/")
        include = re.match(r'\s*#\s*include\s+(["<])([^">]*)', line)
        if not include:
            continue
        target = include[2].split("/")[0]
        if include[1] == "<" and target not in DEPTH:
            continue
        if ".." in include[2] or (target != layer and DEPTH.get(target, -1) <= DEPTH[layer]):
            found.append(f"{path.relative_to(ROOT)}:{number}: {layer} may not include {include[2]}")
    return found


def main() -> int:
    found = [f"{folder.relative_to(ROOT)} is not in the table of layers"
             for folder in [*ROOT.iterdir(), *(ROOT / "src").iterdir()]
             if folder.name not in DEPTH and not NOT_A_LAYER.fullmatch(folder.name)
             and any(path.suffix in SUFFIXES for path in folder.rglob("*"))]
    for layer in DEPTH:
        for path in sorted(layer_folder(ROOT, layer).rglob("*")):
            if path.suffix in SUFFIXES:
                found += violations(layer, path)
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
