"""Small burns, and simulated GPUs on which they pass quickly."""
CPU = ("burn", "-b", "cpu", "-m", 21, "-n", 15, "-k", 40)
GPU = ("burn", "-m", 33, "-n", 31, "-k", 64, "--fill", 0.1)


def slow(*gpus, **more):
    """A product lasts 16 ms on these GPUs' virtual clocks. A minute then passes quickly, and the
    choice of an algorithm is over within some twenty products."""
    return {"every": {"memory_mib": 48, "efficiency": 5e-5}, "gpus": list(gpus), **more}


def metric(result, name):
    return result["metrics"][name]["value"]


def done_rate(result):
    """The work done over the time taken, in GFLOP/s."""
    details = result["details"]
    return result["work"] * details["outputs_checked"] / details["elapsed_seconds"] / 1e9
