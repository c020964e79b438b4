"""compare holds the digests of devices that computed the same product against one another."""
import copy
import shutil

import harness
from harness import QUICK, needs_sim
from judge.fleet.fleet_files import node, save

USUAL, ODD, OTHER = "0123456789abcdef", "fedcba9876543210", "00000000000000ff"
LATER = "2026-12-20T10:00:00Z"


def digested(host, *digests, later=None, **more):
    record = node(host, [700000] * len(digests), **more)
    for result, digest in zip(record["results"], digests):
        result["details"] = {"digest": digest, "seed": 1, "later_digests": later or {}}
    return record


class Fleet(harness.Case):
    def compare(self, *records, code=0):
        """The findings about bits, as (cause, host, device)."""
        shutil.rmtree(self.folder / "runs", ignore_errors=True)
        save(self.folder / "runs", *records)
        self.findings = [each for each in self.record("compare", "runs", code=code)["findings"]
                         if each.get("cause") in ("different_bits", "no_majority")]
        for each in self.findings:
            self.assertEqual((each["kind"], each["severity"]), ("health", "warn"))
        return [(each["cause"], each["host"], each["device"]) for each in self.findings]


class Votes(Fleet):
    def test_each_device_outside_the_majority_is_named(self):
        self.assertEqual(self.compare(digested("a", USUAL, USUAL), digested("b", USUAL)), [])
        self.assertEqual(
            self.compare(digested("a", ODD, USUAL, USUAL), digested("b", USUAL, OTHER)),
            [("different_bits", "a", "cuda:0"), ("different_bits", "b", "cuda:1")])
        self.assertIn("3 of 5 Made-up GPU", self.findings[0]["message"])
        self.assertIn("runs/a-", self.findings[0]["file"])

    def test_without_a_majority_nobody_is_blamed(self):
        for digests in (USUAL, ODD), (USUAL, USUAL, ODD, ODD), (USUAL, USUAL, ODD, OTHER):
            self.assertEqual(self.compare(digested("a", *digests)), [("no_majority", None, None)])

    def test_later_seeds_count_and_give_one_warning(self):
        usual, odd = {"2": OTHER, "3": USUAL}, {"2": ODD, "3": ODD, "4": ODD}
        a, b = digested("a", USUAL, later=usual), digested("b", USUAL, later=odd)
        self.assertEqual(self.compare(a, b), [("no_majority", None, None)])
        self.assertEqual(self.compare(a, b, digested("c", USUAL, later=usual)),
                         [("different_bits", "b", "cuda:0")])
        self.assertIn("seed 2 (and 1 more)", self.findings[0]["message"])

    def test_a_device_votes_once_by_its_newest_run(self):
        many = [digested("b", ODD, started=f"2026-12-0{day}T10:00:00Z") for day in range(1, 6)]
        sound = digested("a", USUAL, USUAL)
        self.assertEqual(self.compare(sound, *many), [("different_bits", "b", "cuda:0")])
        self.assertEqual(self.compare(sound, *many, digested("b", USUAL, started=LATER)), [])
        other_seed = digested("b", OTHER, started=LATER)
        other_seed["results"][0]["details"]["seed"] = 2
        self.assertEqual(self.compare(sound, *many, other_seed),
                         [("different_bits", "b", "cuda:0")])

    def test_a_replaced_gpu_has_no_vote(self):
        new = digested("b", USUAL, USUAL, started=LATER, uuids=["GPU-new", "GPU-b-1"])
        self.assertEqual(self.compare(digested("a", USUAL), digested("b", ODD, USUAL), new), [])

    def test_a_device_that_differs_from_itself(self):
        record = digested("a", USUAL, USUAL)
        burn = copy.deepcopy(record["results"][1])
        burn["benchmark"] = "burn"
        record["results"].append(burn)
        self.assertEqual(self.compare(record), [])
        burn["details"]["digest"] = ODD
        self.assertEqual(self.compare(record), [("different_bits", "a", "cuda:1")])

    def test_what_is_missing_malformed_or_failed_is_not_compared(self):
        sound = digested("a", USUAL, USUAL, later={"2": USUAL})
        for details in ({}, {"digest": ODD}, {"digest": ODD, "seed": "1"},
                        *({"digest": bad, "seed": 1} for bad in (7, None, [ODD], "", "z" * 16)),
                        *({"digest": USUAL, "seed": 1, "later_digests": bad}
                          for bad in (ODD, [ODD], {"2": 7}, {"2x": ODD}, {"": ODD}))):
            odd = digested("b", ODD)
            odd["results"][0]["details"] = details
            self.assertEqual(self.compare(sound, odd), [], details)
        odd = digested("b", ODD)
        odd["results"][0].update(status="wrong", reason="spoilt", verified=False)
        self.assertEqual(self.compare(sound, odd, code=3), [])


class Measured(Fleet):
    """Real files are edited here, so that a key which an engine renames is noticed."""

    def warns(self, record, *path, value=None):
        """Whether a third host with other bits is named, once the value at `path` differs too."""
        hosts = [copy.deepcopy({**record, "results": record["results"][:1]}) for _ in range(3)]
        for name, host in zip("abc", hosts):
            host["host"]["name"] = name
            for device in host["devices"]:
                device["uuid"] = device["uuid"] and f"GPU-{name}"
        odd = hosts[2]
        odd["results"][0]["details"]["digest"] = ODD
        if path:
            parent = {"run": odd, "result": odd["results"][0], "device": odd["devices"][-1]}
            for key in path[:-1]:
                parent = parent[key]
            self.assertNotEqual(parent[path[-1]], value)
            parent[path[-1]] = value
        return [host for _, host, _ in self.compare(*hosts, code=None)] == ["c"]

    def assert_kept_apart(self, record, changes):
        self.assertTrue(self.warns(record))
        for path, value in changes.items():
            self.assertFalse(self.warns(record, *path.split("."), value=value), path)

    @needs_sim
    def test_whatever_decides_a_gpus_bits_keeps_digests_apart(self):
        record = self.record("gemm", "--size", 64, "--dtype", "fp8", *QUICK, sim={"gpus": [{}]},
                             env={"CUBLAS_EMULATION_STRATEGY": "eager"})
        self.assert_kept_apart(record, {
            "run.tool.version": "9.9.9", "device.name": "Other", "device.units": 3,
            "result.engine": "other", "result.library": "cuBLASLt 99",
            **{f"result.params.{key}": 32 for key in "mnk"},
            "result.params.dtype": "f16", "result.params.layout": "tt",
            "result.params.init": "normal", "result.params.fast_accum": True,
            "result.details.seed": 2, "result.details.workspace_bytes": 1,
            "result.details.environment.CUBLAS_EMULATION_STRATEGY": "performant",
            **{f"result.details.algorithm.{key}": 99
               for key in ("place", "id", "tile_id", "stages_id", "split_k")}})
        self.assertTrue(self.warns(record, "result", "benchmark", value="burn"))
        self.assertTrue(self.warns(record, "result", "params", "regime", value="sustained"))
        self.assertTrue(self.warns(record, "result", "details", "algorithm", "timed", value=99))

    def on_cpu(self, *args):
        return self.record("gemm", "-b", "cpu", "--size", 64, "--dtype", "f32", *QUICK, *args)

    def test_whatever_decides_a_cpus_bits_keeps_digests_apart(self):
        self.assert_kept_apart(self.on_cpu("--engine", "native"), {
            "result.params.threads": 999, "result.details.block_k": 1, "device.features": ["other"],
            "device.cache_bytes": 1})
        self.assert_kept_apart(self.on_cpu("--engine", "blas"),
                               {"result.details.library_threads": 999})

    def test_a_blas_of_unknown_version_is_not_compared(self):
        self.assertFalse(self.warns(self.on_cpu("--blas", harness.PLAIN_BLAS)))

    @needs_sim
    def test_every_command_gives_one_digest_for_one_product(self):
        def digests(*args, **gpu):
            results = self.results(*args, "--size", 64, "--dtype", "f32", *QUICK,
                                   sim={"gpus": [gpu, {}]})
            return {(each["details"]["seed"], each["details"]["digest"]) for each in results
                    if "dtype" in each["params"]}

        [(seed, digest)] = usual = digests("gemm")
        self.assertEqual(seed, 1)
        self.assertRegex(digest, "^[0-9a-f]{16}$")
        self.assertEqual(digests("burn", "--fill", 1), usual)
        self.assertEqual(digests("check"), usual)
        self.assertEqual(digests("gemm", algorithm_fault="wrong", algorithm_fault_in=[64]), usual)
        [(seed, other)] = digests("gemm", "--seed", 7)
        self.assertEqual(seed, 7)
        self.assertNotEqual(other, digest)

    @needs_sim
    def test_a_flipped_bit_that_passes_verification_is_found(self):
        """The fault ends with the timed products, before the one whose result must be exact."""
        gemm = ("gemm", "--size", 64, "--dtype", "f32", "--algorithm", 1, "--warmup", 0,
                "--iterations", 3)

        def faulty_until(product):
            faulty = {"corrupt": "bit", "changes": [{"at_product": product, "corrupt": ""}]}
            return self.record(*gemm, sim={"gpus": [faulty]}, code=None)

        passes, fails = 1, 1 << 16
        while fails - passes > 1:
            middle = (passes + fails) // 2
            if faulty_until(middle)["verdict"] == "wrong":
                fails = middle
            else:
                passes = middle
        odd, sound = faulty_until(passes), self.record(*gemm, sim={"gpus": [{"id": 1}, {"id": 2}]})
        odd["host"]["name"], sound["host"]["name"] = "odd", "sound"
        self.assertEqual(self.compare(odd, sound), [("different_bits", "odd", "cuda:0")])


if __name__ == "__main__":
    harness.main()
