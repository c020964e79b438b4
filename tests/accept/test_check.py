"""check as people and schedulers call it: levels, limits, baselines, the last line."""
import json
import subprocess

import harness
from harness import ANY_GPU, PLAIN_BLAS, QUICK, REAL_GPU, needs_gpu, needs_sim

SMALL = ("check", "--size", 64, *QUICK)
H100 = {"name": "H100 80GB HBM3", "memory_mib": 48, "l2_kib": 8}
ONE = {"gpus": [H100]}
# A product takes it 0.1 s, so that minutes of its own time are few products.
PLODDING = {**H100, "efficiency": 0.00003}


def kinds(record):
    return [(f["kind"], f["device"]) for f in record["findings"] if f["severity"] == "fail"]


@needs_gpu
class AnyGpu(harness.Case):
    def test_a_healthy_gpu_passes_and_leaves_its_evidence(self):
        record = self.record(*(["check"] if REAL_GPU else SMALL), sim=ANY_GPU)
        self.assertLessEqual(len(record["summary"]), 80)
        self.assertRegex(record["details"]["repeat"], "gemmbench check")
        self.assertGreater(record["tables"]["time"][0]["driver_start_seconds"], 0)
        for result in record["results"]:
            self.assert_measured(result)
            self.assertGreater(result["sensors"]["clock_mhz"], 0)
        for device in record["devices"]:
            self.assertRegex(device["driver"], r"^\d+\.\d+")
            self.assertRegex(record["details"]["health"][device["id"]]["after"]["time"], "Z$")
        product = record["results"][0]
        self.assertGreater(product["details"]["outputs_checked"], product["iterations"])
        self.assertAlmostEqual(product["metrics"]["efficiency"]["value"],
                               product["rate"]["median"] / product["sensors"]["power_w"], places=3)


class Cpu(harness.Case):
    def test_an_empty_environment_and_one_line(self):
        done = subprocess.run(harness.command(*SMALL, "-b", "cpu", "--quiet", "--save", "a.json"),
                              env={}, cwd=self.folder, stdin=subprocess.DEVNULL, encoding="utf-8",
                              capture_output=True, start_new_session=True, timeout=120)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        record = self.load((self.folder / "a.json").read_text())
        self.assertEqual(done.stdout, record["summary"] + "\n")
        self.assertRegex(done.stdout, "^warn: speed not checked: there is no reference for")

    def test_a_blas_that_is_wrong_once(self):
        if not PLAIN_BLAS.exists():
            self.skipTest("the stand-in BLAS is not built")
        env = {"BLAS_FAULT": "nan", "BLAS_FAULT_FROM": "4", "BLAS_FAULT_TO": "4"}
        done = self.gemmbench(*SMALL, "-b", "cpu", "--dtype", "f32", "--blas", PLAIN_BLAS,
                              "--threads", 1, env=env, code=3)
        self.assertEqual(done.stdout.splitlines()[-1], "wrong: cpu computes wrong results (f32)")
        self.assertIn("f32 gemm: output 2", done.stdout)

    def test_bad_files_are_refused_before_the_driver_starts(self):
        broken = {"gpus": [{}], "init_error": 802} if harness.HAVE_SIM else None
        for text, saying in (
                ("benchmark,min\ngemm,1\ngem,1\n", ["l.csv, line 3", "did you mean gemm"]),
                ("benchmark,minn\ngemm,1\n", ["l.csv, line 1", "'minn'"]),
                ("dtype;min\nbf61;1\n", ["line 2", "bf61"]),
                ("dtype;min\nbf16;4.096\n", ["line 2", "ambiguous"]),
                ("model,min\nH100,1\n", ["line 2", "name a benchmark"]),
                ("benchmark,min,unit\ncopy,1,TFLOPS\n", ["line 2", "not measured in"])):
            (self.folder / "l.csv").write_text(text)
            self.refused("check", "--limits", "l.csv", saying=saying, sim=broken)
        self.refused("check", "--limits", "none.csv", saying=["none.csv"], sim=broken)
        self.refused("check", "--baseline", "l.csv", saying=["l.csv"], sim=broken)
        dry = self.gemmbench("gemm", "-b", "cpu", "--dry-run", "--output", "json").stdout
        (self.folder / "dry.json").write_text(dry)
        self.refused("check", "--baseline", "dry.json", saying=["cannot be a baseline"], sim=broken)
        self.refused("check", "--duration", "1s", saying=["--level full"], sim=broken)

    def test_shapes_from_a_spreadsheet(self):
        path = self.folder / "shapes.txt"
        path.write_bytes("Layers\r\n\r\nK\tName\tN\tM\r\n24\tq,v\t16\t8\r\n".encode("utf-16"))
        [result] = self.results("gemm", "-b", "cpu", "--shapes", path, *QUICK)
        self.assertEqual([result["params"][key] for key in ("name", "m", "n", "k")],
                         ["q,v", 8, 16, 24])
        path.write_text("m;n;k\n1,024;8;8\n")
        self.refused("gemm", "--shapes", path, saying=["shapes.txt, line 2", "1,024"])


@needs_sim
class Demands(harness.Case):
    def limits(self, text):
        (self.folder / "l.csv").write_text("model,benchmark,dtype,min,unit\n" + text)
        return (*SMALL, "--limits", "l.csv")

    def test_least_rates(self):
        record = self.record(*SMALL, "--min-gflops", 1, "--min-gbs", 1, sim=ONE)
        self.assertEqual(record["verdict"], "pass")
        record = self.record(*SMALL, "--min-gflops", 50, "--min-gbs", 1.5, sim=ONE, code=1)
        self.assertEqual([f["case"] for f in record["findings"]], ["f32 gemm", "memory kernel"])

    def test_a_limit_holds_for_its_own_model_benchmark_and_type(self):
        args = self.limits("h100 sxm,GEMM,bfloat16,0.2,TFLOPS\n,,f32,7\n"
                           "*,d2h,,2\nH100 PCIe,copy,,99")
        record = self.record(*args, sim=ONE, code=1)
        self.assertEqual([(f["severity"], f.get("case")) for f in record["findings"]],
                         [("fail", "bf16 gemm"), ("fail", "d2h copy"), ("warn", None)])
        for finding, line in zip(record["findings"], (2, 4, 5)):
            self.assertIn(f"l.csv, line {line}", finding["message"])

    def test_a_limit_that_matches_nothing_is_never_a_pass(self):
        for rows, line in ((",gemm,,1\nH1OO,gemm,,1", 3), (",gemm,f64,1", 2), ("L40,gemm,,1", 2)):
            self.refused(*self.limits(rows), sim=ONE,
                         saying=[f"l.csv, line {line}", "matches nothing"])
        record = self.record(*self.limits(",gemm,fp8,1"), "--level", "standard", code=4,
                             sim={"gpus": [{**PLODDING, "cc": 80}]})
        self.assertEqual(kinds(record), [("config", None)])

    def test_drift_from_a_baseline(self):
        self.gemmbench(*SMALL, "--save", "old.json", sim=ONE)
        args = (*SMALL, "--baseline", "old.json")
        self.assertEqual(self.record(*args, sim=ONE)["verdict"], "pass")
        record = self.record(*args, sim={"gpus": [{**H100, "speed": 0.85}]}, code=1)
        self.assertEqual(kinds(record), [("drift", "cuda:0")] * 2)
        self.gemmbench(*args, sim={"gpus": [{**H100, "name": "H100 NVL"}]}, code=4)

    def test_more_gpus_than_expected_only_warn(self):
        record = self.record(*SMALL, "--expect-gpus", 0, sim=ONE)
        self.assertEqual(record["summary"], "warn: found 1 GPU, expected 0 (+1)")


@needs_sim
class Levels(harness.Case):
    def test_tensor_products_have_the_size_of_the_published_runs(self):
        gpus = [{"name": "H100 80GB HBM3"}, {"name": "T4", "cc": 75}]
        results = self.results("check", "--dry-run", sim={"gpus": gpus})
        self.assertEqual([[r["params"][key] for key in ("dtype", "m", "n", "k")]
                          for r in results[:2]],
                         [["bf16", 8192, 8192, 8192], ["f16", 8192, 8192, 8192]])

    def test_standard_has_every_type_peers_a_shard_and_a_sustained_rate(self):
        fades = {"changes": [{"at_second": 15, "throttle": ["sw_thermal"], "clock_mhz": 17}]}
        record = self.record(*SMALL, "--level", "standard", "--dtype", "bf16", code=1,
                             sim={"every": PLODDING, "gpus": [{}, fades]})
        cases = [(r["benchmark"], r["params"].get("regime"), r["params"].get("dst"))
                 for r in record["results"] if r["device"] != "cuda:0"]
        self.assertEqual(cases, [
            ("gemm", "burst", None), ("kernel", None, "cuda:1"), ("copy", None, "cuda:1"),
            ("copy", None, "host"), ("copy", None, "cuda:0"), ("memtest", None, None),
            ("collective", None, None), ("shard", "burst", None), ("gemm", "sustained", None)])
        self.assertEqual(record["summary"],
                         "fail: cuda:1 is 15% slow because of heat (sustained bf16 gemm)")
        planned = self.results("check", "--level", "standard", "--dry-run", sim=ONE)
        self.assertEqual({r["params"].get("dtype") for r in planned},
                         {"f16", "bf16", "f32", "f64", "tf32", "fp8", "i8", None})

    def test_a_slow_rank_is_measured_again_too(self):
        record = self.record(*SMALL, "--level", "standard", "--dtype", "bf16", code=1,
                             sim={"every": PLODDING, "gpus": [{}, {"speed": 0.8}]})
        [shard] = [r for r in record["results"] if r["benchmark"] == "shard"]
        self.assertIn("first_attempt", shard["details"])
        self.assertEqual(kinds(record), [("slow", "cuda:1")] * 3)

    def test_a_peer_pair_that_corrupts_leaves_the_rest_measured(self):
        done = self.gemmbench(*SMALL, "--level", "standard", "--dtype", "bf16", "--save", "a.json",
                              sim={"every": PLODDING, "gpus": [{}, {"corrupt_to": [0]}]}, code=3)
        self.assertRegex(done.stdout.splitlines()[-1], "^wrong: cuda:1 ")
        results = json.loads((self.folder / "a.json").read_text())["results"]
        self.assertEqual([r["params"].get("src") for r in results if r["status"] != "ok"],
                         ["cuda:1"])

    def test_together_loads_all_the_links_at_once(self):
        for option, together in ("--together", True), ("--alone", None):
            results = self.results("check", option, "--dry-run", sim={"gpus": [{}, {}]})
            self.assertEqual([r["params"].get("together") for r in results
                              if r["benchmark"] == "copy"], [together] * 4)

    def test_full_adds_a_burn_over_the_memory(self):
        *_, burn = self.results("check", "--level", "full", "--size", 64, "--dtype", "bf16",
                                "--duration", "12s", "--iterations", 3, "--min-time-ms", 1,
                                sim={"gpus": [PLODDING]})
        self.assert_measured(burn)
        self.assertGreaterEqual(burn["details"]["elapsed_seconds"], 12)
        self.assertEqual((burn["benchmark"], burn["params"]["regime"]), ("burn", "sustained"))
        self.assertGreater(burn["details"]["filled_bytes"], 10 << 20)


if __name__ == "__main__":
    harness.main()
