"""What gemm --model measures, and the totals that it makes of that."""
import csv
import io
import json
import re

from configs import LLAMA, MIXTRAL, ModelCase, without
from harness import PLAIN_BLAS, QUICK, main, needs_sim

LLAMA_WEIGHTS = 3 * (2 * 64 * 64 + 2 * 32 * 64 + 3 * 160 * 64) + 400 * 64


def times(record, **wanted):
    """{(m, n, k): median seconds} of the results that have those parameters or that device."""
    return {tuple(each["params"][side] for side in "mnk"): each["seconds"]["median"]
            for each in record["results"]
            if wanted.items() <= {**each["params"], "device": each["device"]}.items()}


def attention_and_head(seconds, m):
    return 6 * seconds[m, 64, 64] + 6 * seconds[m, 32, 64] + seconds[m, 400, 64]


def llama_total(seconds, m):
    return attention_and_head(seconds, m) + 6 * seconds[m, 160, 64] + 3 * seconds[m, 64, 160]


class Totals(ModelCase):
    def test_each_shape_is_measured_once_under_its_names(self):
        self.save(LLAMA)
        results = self.results("gemm", "-b", "cpu", "--model", ".", "--tokens", "5,5", *QUICK)
        self.assertEqual([tuple(each["params"][key] for key in ("name", "m", "n", "k"))
                          for each in results],
                         [("q_proj, o_proj", 5, 64, 64), ("k_proj, v_proj", 5, 32, 64),
                          ("gate_proj, up_proj", 5, 160, 64), ("down_proj", 5, 64, 160),
                          ("lm_head", 5, 400, 64)])
        for each in results:
            self.assert_measured(each)
            self.assertEqual(each["params"]["layout"], "nt")

    def test_the_type_comes_from_the_file_unless_the_user_names_one(self):
        plain = without(LLAMA, "torch_dtype")
        for config, options, expected in [
                (plain, (), ("f32", "nt")), ({**plain, "dtype": "float16"}, (), ("f16", "nt")),
                ({**plain, "torch_dtype": "torch.bfloat16"}, (), ("bf16", "nt")),
                ({**plain, "dtype": "auto"}, ("--dtype", "i8", "--layout", "nn"), ("i8", "nn"))]:
            params = self.plan(config, *options)["results"][0]["params"]
            self.assertEqual((params["dtype"], params["layout"]), expected)

    def test_a_plan_says_why_it_has_its_type_and_what_that_type_covers(self):
        def shown(config, *options):
            return self.gemmbench(*self.save(config), "-b", "cpu", "--dry-run", "--output", "md",
                                  *options).stdout

        plain = without(LLAMA, "torch_dtype")
        self.assertIn("f32 is assumed", shown(plain))
        self.assertNotIn("is assumed", shown(plain, "--dtype", "f32") + shown(LLAMA))
        self.assertIn("leaves unquantized",
                      shown({**LLAMA, "quantization_config": {"quant_method": "awq"}}))

    def test_a_total_for_each_token_count_and_type(self):
        record = self.measure(LLAMA, "-b", "cpu", "--tokens", "1,7", "--dtype", "f32,i8")
        rows = record["tables"]["model"]
        self.assertEqual([(row["tokens"], row["dtype"]) for row in rows],
                         [(1, "f32"), (1, "i8"), (7, "f32"), (7, "i8")])
        for row in rows:
            m = row["tokens"]
            total = llama_total(times(record, dtype=row["dtype"]), m)
            self.assertAlmostEqual(row["seconds"] / total, 1, 4)
            self.assertAlmostEqual(row["tokens_per_second"] * total / m, 1, 4)
            self.assertAlmostEqual(row["gflops"] * 1e9 * total / (2 * m * LLAMA_WEIGHTS), 1, 4)
            self.assertEqual((row["weights"], row["status"]), (LLAMA_WEIGHTS, "ok"))

    def test_experts_see_only_their_share_of_the_tokens(self):
        record = self.measure(MIXTRAL, "-b", "cpu", "--tokens", "1,9,16")
        seconds = times(record)
        experts_by_rows = {1: {1: 2}, 9: {2: 6, 3: 2}, 16: {4: 8}}
        self.assertEqual({m for m, n, _ in seconds if n == 160}, {1, 2, 3, 4})
        for row in record["tables"]["model"]:
            total = attention_and_head(seconds, row["tokens"]) + 3 * seconds[row["tokens"], 8, 64]
            for m, experts in experts_by_rows.pop(row["tokens"]).items():
                total += 3 * experts * (2 * seconds[m, 160, 64] + seconds[m, 64, 160])
            self.assertAlmostEqual(row["seconds"] / total, 1, 4)
        self.assertEqual(experts_by_rows, {})

    def test_a_wrong_product_leaves_no_total_in_any_format(self):
        fault = {"BLAS_FAULT": "nan", "BLAS_FAULT_TO": "4"}
        record = self.measure(LLAMA, "-b", "cpu", "--blas", PLAIN_BLAS, "--tokens", "1,2",
                              "--save", "run.json", env=fault, code=3)
        wrong, right = record["tables"]["model"]
        self.assertEqual((wrong["status"], right["status"]), ("wrong", "ok"))
        for key in ("seconds", "tokens_per_second", "gflops"):
            self.assertIsNone(wrong[key])
        for form in ("table", "md", "html", "csv"):
            text = self.gemmbench("report", "run.json", "--output", form, code=3).stdout
            self.assertIn("q_proj gave a wrong answer", text.replace("\\", ""))
        prom = self.gemmbench("report", "run.json", "--output", "prom", code=3).stdout
        self.assertRegex(prom, r'result_ok\{.*benchmark="model".*tokens="1".*\} 0')
        self.assertNotRegex(prom, r'iteration_seconds\{.*benchmark="model".*tokens="1"')

    def test_a_skipped_or_failed_product_leaves_no_total(self):
        for config, options, outcome in [({**LLAMA, "torch_dtype": "fp8"}, (), "skipped"),
                                         (LLAMA, ("--dtype", "fp8"), "error")]:
            record = self.measure(config, "-b", "cpu", "--tokens", 1, *options, code=4)
            self.assertEqual([(row["status"], row["seconds"]) for row in record["tables"]["model"]],
                             [(outcome, None)])
        self.assertNotIn("model", self.plan(LLAMA)["tables"])

    def test_every_format_has_the_total_of_a_saved_run(self):
        record = self.measure(LLAMA, "-b", "cpu", "--tokens", 3, "--save", "a.json")
        [row] = record["tables"]["model"]
        for form in ("table", "md", "html"):
            text = self.gemmbench("report", "a.json", "--output", form).stdout
            for part in ("whole model", "tokens/s", "leaves out attention"):
                self.assertIn(part, text)
        self.assertEqual(re.findall("<h2>(whole model|projections)|pictures\">", text),
                         ["whole model", "", "projections"])
        last = list(csv.DictReader(io.StringIO(
            self.gemmbench("report", "a.json", "--output", "csv").stdout)))[-1]
        self.assertEqual((last["benchmark"], last["tokens"]), ("model", "3"))
        self.assertAlmostEqual(float(last["median_time_us"]) / row["seconds"] / 1e6, 1, 4)
        self.assertIn("leaves out attention", last["labels"])
        self.assertRegex(self.gemmbench("report", "a.json", "--output", "prom").stdout,
                         r'result_metric\{.*tokens="3".*metric="tokens_per_second"')

    def test_a_cpu_takes_turns_among_weights_as_large_as_the_model(self):
        def weights_read(*options):
            log = self.folder / "operands"
            log.write_text("")
            record = self.record(*options, "-b", "cpu", "--blas", PLAIN_BLAS, "--warmup", 0,
                                 "--iterations", 200, env={"BLAS_OPERAND_LOG": str(log)})
            return record["results"][0]["params"], len(set(log.read_text().split()[:200]))

        params, copies = weights_read(*self.save(LLAMA), "--tokens", 1)
        self.assertEqual(params["working_set_bytes"], 4 * LLAMA_WEIGHTS)
        self.assertEqual(copies, -(-LLAMA_WEIGHTS // (64 + 64 * 64)))
        self.assertEqual(weights_read("gemm", "-m", 1, "-n", 64, "-k", 64, "--dtype", "f32")[1], 1)
        large = self.measure({**LLAMA, "num_hidden_layers": 10000, "hidden_size": 512}, "-b", "cpu",
                             "--tokens", 1)
        self.assertGreaterEqual(large["results"][0]["params"]["working_set_bytes"],
                                4 * (large["devices"][0]["cache_bytes"] or 0))
        self.assertNotIn("in_cache", large["results"][0]["details"])

    def test_hosts_are_compared_whatever_their_caches_but_never_with_cached_weights(self):
        def save_host(name, layers, cache_kib, rate):
            machine = f"package:1 l3:1(size={cache_kib << 10}) l2:1 l1d:1 core:1 pu:1"
            record = self.measure({**LLAMA, "num_hidden_layers": layers}, "-b", "cpu", "--tokens",
                                  64, "--blas", PLAIN_BLAS, env={"HWLOC_SYNTHETIC": machine})
            record["host"]["name"] = name
            for each in record["results"]:
                each["rate"] = {"median": rate, "best": rate, "worst": rate}
                each["peak"] = None
            (self.folder / f"{name}.json").write_text(json.dumps(record))
            return f"{name}.json"

        healthy = [save_host(f"n{i}", 100, 512, 2.0) for i in range(3)]
        record = self.record("compare", *healthy, save_host("slow", 100, 256, 1.0), code=1)
        self.assertEqual({f["host"] for f in record["findings"] if f["severity"] == "fail"},
                         {"slow"})
        cached = [save_host(f"c{i}", 1, 512, 8.0) for i in range(3)]
        self.record("compare", *cached, healthy[0], code=0)

    @needs_sim
    def test_a_total_has_the_warnings_and_labels_of_its_products(self):
        record = self.measure(LLAMA, "--tokens", 64, "-b", "gpu", "--init", "zeros", "--save",
                              "a.json", sim={"gpus": [{"timer_scale": 0.1}]})
        [row] = record["tables"]["model"]
        self.assertIn("above the device's peak", row["warnings"])
        for form in ("table", "md"):
            text = self.gemmbench("report", "a.json", "--output", form).stdout
            total = " ".join(text.split("whole model")[1].split("The time is")[0].split())
            self.assertRegex(total, r"zero .*flatter.*warning")
            self.assertIn("above the device's peak", " ".join(text.split()))
        last = list(csv.DictReader(io.StringIO(
            self.gemmbench("report", "a.json", "--output", "csv").stdout)))[-1]
        self.assertIn("zero inputs flatter the rate", last["labels"])
        self.assertIn("above the device's peak", last["warnings"])

    def test_a_report_of_several_models_keeps_their_files_and_notes_apart(self):
        classifier = {**LLAMA, "architectures": ["LlamaForSequenceClassification"]}
        for name, config in (("words", LLAMA), ("classes", classifier)):
            (self.folder / f"{name}.json").write_text(json.dumps(config))
            record = self.record("gemm", "--model", f"{name}.json", "-b", "cpu", "--tokens", 1,
                                 *QUICK)
            record["host"]["name"] = name[0]
            (self.folder / f"{name[0]}.json").write_text(json.dumps(record))
        self.assertIn("whole model  words.json, llama, 155 thousand weights, cpu",
                      self.gemmbench("report", "w.json").stdout)
        text = self.gemmbench("report", "w.json", "c.json").stdout.split("whole model")[1]
        self.assertRegex(text, r"w +words.json .*\n(.*\n)* +c +classes.json ")
        self.assertEqual(text.count("The time is the sum"), 1)
        self.assertRegex(text, r"w  The output layer is counted.*\n  c  The output layer is left")

    @needs_sim
    def test_further_figures_have_the_numbers_of_their_results(self):
        text = self.gemmbench(*self.save(LLAMA), *QUICK, "--tokens", "64,1", "-b", "all", "--dtype",
                              "bf16,f32", sim={"gpus": [{"efficiency": 0.003}]}).stdout
        results, further = (re.findall(r"(#\d+) +(\S+) +\D+(\d+x\d+x\d+) +(\w+)", part)
                            for part in text.split("further figures"))
        self.assertTrue(0 < len(further) < len(results), text)
        self.assertLessEqual(set(further), set(results))

    @needs_sim
    def test_each_gpu_has_its_own_total(self):
        record = self.measure(LLAMA, "--tokens", 8, "--dtype", "bf16", "-b", "gpu",
                              sim={"gpus": [{}, {"speed": 0.5}]})
        rows = record["tables"]["model"]
        self.assertEqual([row["device"] for row in rows], ["cuda:0", "cuda:1"])
        for row in rows:
            total = llama_total(times(record, device=row["device"]), 8)
            self.assertAlmostEqual(row["seconds"] / total, 1, 4)


if __name__ == "__main__":
    main()
