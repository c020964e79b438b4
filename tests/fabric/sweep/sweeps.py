"""What the tests of `collective` share."""
OPS = "allreduce,allgather,reducescatter,alltoall,sendrecv"
FEW = ("--warmup", "0", "--iterations", "2")


def bus_factor(op, ranks):
    """As doc/PERFORMANCE.md of nccl-tests defines it."""
    return {"allreduce": 2 * (ranks - 1) / ranks, "sendrecv": 1}.get(op, (ranks - 1) / ranks)


def assert_bandwidths(test, result):
    """Asserts that both bandwidths follow from the size and the time."""
    test.assert_measured(result)
    params = result["params"]
    algorithm = params["size_bytes"] / result["seconds"]["median"] / 1e9
    test.assertAlmostEqual(result["metrics"]["algorithm_bandwidth"]["value"] / algorithm, 1, 4)
    test.assertAlmostEqual(result["rate"]["median"] / algorithm,
                           bus_factor(params["op"], params["ranks"]), 4)


def gpus(count, faulty=None, **keys):
    """A scenario in which GPU number `faulty`, or else every GPU, has these keys."""
    return {"gpus": [keys if faulty in (None, index) else {} for index in range(count)]}


def verdicts(record):
    return [(each["verdict"], each["kind"]) for each in record["findings"]]
