"""Simulated nodes for the tests of check."""
from harness import QUICK

# These leave out the memory test, which would take most of their time.
SMALL = ("check", "--size", 64, "--fill", 0, *QUICK)
# Large enough to fill the two SMs, so that f32 is held against the peak.
FILLING = ("check", "--size", 256, "--dtype", "f32", "--fill", 0, *QUICK)
H100 = {"name": "H100 80GB HBM3", "memory_mib": 48, "l2_kib": 8, "nvlinks": 18}


def node(*gpus, every=None, **more):
    return {"every": {**H100, **(every or {})}, "gpus": list(gpus), **more}


def faults(record, severity="fail"):
    """{device: its causes}, of the findings that are about a device."""
    found = {}
    for each in record["findings"]:
        if each["severity"] == severity and each["device"]:
            found.setdefault(each["device"], set()).add(each.get("cause", each["kind"]))
    return found
