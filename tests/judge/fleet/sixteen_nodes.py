"""Writes the checks of 16 simulated nodes of 8 H100s, of which six are faulty and one is silent.

Run it with a folder to get the files by themselves.
"""
import json
import subprocess
import sys
from pathlib import Path

import harness

HOSTS = "node[01-16]"
# Each node's faulty GPU and its fault. None is a GPU that is gone.
FAULTS = {
    3: (5, {"corrupt": "element", "corrupt_in": ["bf16"]}),
    5: (2, {"throttle": ["hw_thermal"]}),
    7: (0, {"remap_failed": True}),
    9: (6, {"pcie_width": 1}),
    12: (3, {"nvlinks_down": [4]}),
    14: (7, None),
}
SILENT = 16


def uuid(node, gpu):
    return f"GPU-515100{node:02}-0000-4000-8000-{gpu:012}"


def serial(node, gpu):
    return f"SIM{node:02}{gpu:08}"


def check(fault):
    gpus = [{} for _ in range(8)]
    if fault:
        gpus[fault[0]] = fault[1]
    sim = {"every": {"name": "H100 80GB HBM3", "memory_mib": 48, "l2_kib": 8, "nvlinks": 18},
           "gpus": [gpu for gpu in gpus if gpu is not None]}
    words = "check --expect-gpus 8 --size 256 --min-gflops 5 --output json".split()
    return subprocess.run(harness.command(*words), env=harness.environment(sim), timeout=600,
                          capture_output=True, encoding="utf-8", check=False).stdout


def write(folder):
    """The healthy nodes are copies of one run. Each node gets its own name, UUIDs and serials."""
    folder.mkdir(parents=True, exist_ok=True)
    healthy = check(None)
    for node in range(1, SILENT):
        text = check(FAULTS[node]) if node in FAULTS else healthy
        text = text.replace(json.dumps(json.loads(text)["host"]["name"]), f'"node{node:02}"')
        for gpu in range(8):
            text = text.replace(uuid(0, gpu), uuid(node, gpu))
            text = text.replace(serial(0, gpu), serial(node, gpu))
        (folder / f"node{node:02}.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
