"""versus: which cases match, what the rows and the sentence say, and how they are shown."""
import csv
import json
import random

import harness
from judge.versus import sides
from judge.versus.sides import measured, saved_run, upload
from report import browser

OLD = harness.ROOT / "tests/record/saved-by-0.1.0"
MARKUP = "</script><img src=x>\u202e"


def picked(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


class Matching(sides.Case):
    def test_two_models(self):
        row, = self.versus(
            saved_run("a", *(measured(700, gpu, power=400, name="qkv") for gpu in range(8))),
            saved_run("b", measured(1400, power=920, name="qkv", engine="other"), model="New"))
        self.assertEqual(picked([row], "name", "a", "b", "ratio", "unit", "a_devices", "b_devices"),
                         [("qkv", 700, 1400, 2, "GFLOP/s", 8, 1)])
        self.assertAlmostEqual(row["ratio_per_watt"], 2 * 400 / 920)
        self.assertEqual(self.outcome["summary"],
                         "B is 2.0× as fast as A, at 0.87× the work per watt")
        self.assertEqual([row["fact"] for row in self.tables["sides"] if row["differs"]],
                         ["model", "engine", "hosts"])

    def test_the_power_limit_never_stands_in_for_the_power(self):
        row, = self.versus(saved_run("a", measured(1, power=300)), saved_run("b", measured(2)))
        self.assertIsNone(row["ratio_per_watt"])
        self.assertEqual(self.outcome["summary"], "B is 2.0× as fast as A")

    def test_what_follows_from_the_machine_does_not_stop_a_match(self):
        def kernel(end, size):
            return measured(1, benchmark="kernel", src=end, dst=end, size_bytes=size)
        pairs = [
            (measured(1, threads=8), measured(1, threads=64)),
            (measured(1, working_set_bytes=1 << 30), measured(1)),
            (measured(1, m=256.0, batch=1, fast_accum=False), measured(1, m=256)),
            (measured(1, name="named"), measured(1)),
            (upload(1, gpu=0), upload(1, gpu=3)),
            (kernel("host", 1 << 30), kernel("cuda:0", 256 << 20)),
        ]
        for a, b in pairs:
            self.assertEqual(len(self.versus(saved_run("a", a), saved_run("b", b))), 1, a)

    def test_what_changes_the_work_never_matches(self):
        def collective(ranks):
            return measured(1, benchmark="collective", op="allreduce", size_bytes=8, ranks=ranks)
        pairs = {
            "size (8192x8192x8192 in A, 64x8192x8192 in B)": (measured(1), measured(1, m=64)),
            "type (bf16 in A, f16 in B)": (measured(1), measured(1, dtype="f16")),
            "layout (nn in A, nt in B)": (measured(1), measured(1, layout="nt")),
            "batch (none in A, 8 in B)": (measured(1), measured(1, batch=8)),
            "regime (burst in A, sustained in B)": (measured(1), measured(1, regime="sustained")),
            "benchmark (gemm in A, burn in B)": (measured(1), measured(1, benchmark="burn")),
            "size (4 KiB in A, 256 MiB in B)": (upload(1, size=4096), upload(1)),
            "ranks (2 in A, 8 in B)": (collective(2), collective(8)),
        }
        for words, (a, b) in pairs.items():
            self.assertEqual(self.versus(saved_run("a", a), saved_run("b", b), code=4), [])
            self.assertIn(words, self.messages())
            self.assertIn("no case in common: they differ in " + words.split()[0],
                          self.outcome["summary"])
            self.assertEqual(picked(self.tables["unmatched"], "side"), [("A",), ("B",)])

    def test_several_setups_are_never_blended(self):
        rows = self.versus([saved_run("a1", measured(100), model="Old"),
                            saved_run("a2", measured(200), model="Middle")],
                           saved_run("b", measured(400), model="New"))
        self.assertEqual(picked(rows, "a_setup", "ratio"), [("Middle", 2), ("Old", 4)])
        self.assertEqual(self.outcome["summary"],
                         "B is 2.0× to 4.0× as fast as A, depending on the case and the setup")
        rows = self.versus(saved_run("a", measured(1, engine="x"), measured(2, engine="y")),
                           saved_run("b", measured(6, engine="y"), measured(5, engine="z"),
                                     measured(7, engine="x")))
        self.assertEqual(picked(rows, "a_setup", "b_setup", "ratio"),
                         [("x", "x", 7), ("y", "y", 3)])
        self.assertEqual(picked(self.tables["unmatched"], "side", "setup"), [("B", "z")])
        rows = self.versus(saved_run("a", measured(1, threads=1), measured(8, threads=8)),
                           saved_run("b", measured(2, threads=1), measured(64, threads=64)))
        self.assertEqual(picked(rows, "b_setup", "ratio"), [("1 thread", 2), ("64 threads", 8)])

    def test_one_shape_with_two_names_has_two_rows(self):
        rows = self.versus(saved_run("a", measured(1, name="q"), measured(2, name="k")),
                           saved_run("b", measured(6, name="k"), measured(5, name="q")))
        self.assertEqual(picked(rows, "name", "ratio"), [("q", 5), ("k", 3)])

    def test_a_burn_counts_by_its_speed_while_multiplying(self):
        burn = measured(90, benchmark="burn")
        burn["metrics"] = {"multiplying": {"value": 100, "unit": "GFLOP/s"}}
        row, = self.versus(saved_run("a", burn), saved_run("b", measured(50, benchmark="burn")))
        self.assertEqual(row["ratio"], 0.5)

    def test_bad_results_and_files_are_named_and_never_used(self):
        wrong = {**measured(9000, gpu=1), "status": "wrong", "reason": "one element differs"}
        failed = {**measured(9000, dtype="f16"), "status": "error", "reason": "it hung"}
        a = {**saved_run("sick", measured(100), wrong, failed), "verdict": "wrong"}
        row, = self.versus([a, {"schema": 1, "results": 5}],
                           saved_run("b", measured(200), measured(200, dtype="f16")))
        self.assertEqual((row["ratio"], row["a_devices"]), (2, 1))
        self.assertEqual(sorted(picked(self.outcome["findings"], "kind", "verdict")),
                         [("missing", "warn"), ("unreadable", "warn"), ("wrong", "warn")])
        for words in "sick", "cuda:1", "one element differs", "it hung", "a/1.json":
            self.assertIn(words, self.messages())
        self.assertEqual(self.gemmbench("versus", "a", "b", "--output", "hosts").stdout, "")
        self.versus(saved_run("sick", wrong), saved_run("b", measured(1)), code=4)
        self.assertIn("A has no measured speed", self.outcome["summary"])

    def test_the_order_of_the_files_changes_nothing(self):
        draw = random.Random(1)
        runs = [saved_run(f"n{index % 9}", *draw.sample([
            measured(draw.gauss(100, 2), gpu, power=draw.gauss(300, 9), dtype=dtype)
            for gpu in range(2) for dtype in ("f16", "f32")], 3), model=f"M{index % 3}", day=index)
            for index in range(1, 28)]
        seen = set()
        for _ in range(4):
            draw.shuffle(runs)
            self.versus(runs, [run for run in runs if run["host"]["name"] < "n5"])
            seen.add(json.dumps([self.tables, self.outcome["summary"]]))
        self.assertEqual(len(seen), 1)

    def test_files_of_the_first_release(self):
        rows = self.record("versus", OLD, OLD)["tables"]["versus"]
        self.assertEqual({row["benchmark"] for row in rows},
                         {"gemm", "burn", "shard", "copy", "kernel", "disk", "remote"})
        self.assertEqual(set(picked(rows, "ratio", "is_level")), {(1, True)})

    def test_bad_usage(self):
        self.refused("versus", OLD, saying=["two paths"])
        self.refused("versus", OLD, OLD, OLD, saying=["folder"])
        self.refused("versus", OLD, "absent", saying=["absent"])


class Sentence(sides.Case):
    def test_a_sick_gpu_that_was_run_again_and_again_does_not_outvote_the_others(self):
        healthy = saved_run("n1", *(measured(1000, gpu, power=700) for gpu in range(4)))
        for rate, outliers in ((700, 9), (1000, 0)):
            again = [saved_run("n2", measured(rate, power=400), day=day) for day in range(1, 10)]
            row, = self.versus([healthy, *again], healthy)
            self.assertEqual((row["ratio"], row["ratio_per_watt"], row["a_outliers"]),
                             (1, 1, outliers))

    def test_the_sentence(self):
        sentences = {
            "B is level with A (1.00×), at 1.00× the work per watt": ([1, 1.001], [1]),
            "B is 1.03× as fast as A, at 1.03× the work per watt": ([1.03, 1.03], []),
            "B is 1.00× as fast as A (0.50× to 2.0× by case), at 1.00× the work per watt":
                ([0.5, 2], []),
            "B is 2.0× as fast as A on products (2.0× per watt), 1.00× on copies": ([2, 2], [1]),
            "B is 1.2-2.4× as fast as A on products (1.7× per watt), 0.50-1.00× on copies":
                ([1.2, 2.4], [1, 0.5]),
        }

        def run(host, products, copies):
            return saved_run(host, *(measured(x, power=1, m=i + 1) for i, x in enumerate(products)),
                             *(upload(x, size=i + 1) for i, x in enumerate(copies)))
        for sentence, (products, copies) in sentences.items():
            self.versus(run("a", [1] * len(products), [1] * len(copies)),
                        run("b", products, copies))
            self.assertLessEqual(len(self.outcome["summary"].encode()), 80)
            self.assertEqual(self.outcome["summary"], sentence)

    def test_absurd_ratios_still_fit_the_line(self):
        def run(host, low, high):
            return saved_run(host, measured(low), measured(high, m=1), upload(low),
                             measured(high, benchmark="kernel"))
        self.versus(run("a", 1, 1), run("b", 1.5e-100, 1.5e100))
        self.assertEqual(self.outcome["summary"],
                         "B is 1.5e-100× to 1.5e+100× as fast as A, depending on the case")

    @harness.needs_sim
    def test_a_language_model_is_summed_up_by_its_totals(self):
        (self.folder / "config.json").write_text(json.dumps({
            "model_type": "llama", "hidden_size": 32, "intermediate_size": 64, "vocab_size": 96,
            "num_hidden_layers": 2, "num_attention_heads": 4}))
        totals = [self.record("gemm", "--model", "config.json", "--tokens", "8", *harness.QUICK,
                              "--save", f"{name}.json",
                              sim={"gpus": [{"name": name, "efficiency": share, "power_w": watts}]}
                              )["tables"]["model"][0]["tokens_per_second"]
                  for name, share, watts in (("a", 0.001, 200), ("b", 0.002, 320))]
        outcome = self.record("versus", "a.json", "b.json")
        first = outcome["tables"]["versus"][0]
        self.assertEqual(picked([first], "a", "b", "unit", "tokens"), [(*totals, "tokens/s", 8)])
        self.assertIn("lm_head", [row["name"] for row in outcome["tables"]["versus"]])
        self.assertEqual(outcome["summary"],
                         "B is 2.0× as fast as A on the model, at 1.25× the work per watt")


class Formats(sides.Case):
    def setUp(self):
        super().setUp()
        self.versus(saved_run("a", measured(7e5, name=MARKUP), upload(50), measured(1, dtype="i8")),
                    saved_run("b", measured(14e5, name=MARKUP), upload(50)))

    def shown(self, form):
        return self.gemmbench("versus", "a", "b", "--output", form, "--save", "saved.json").stdout

    def test_every_format_has_the_rows_and_a_saved_run_shows_the_same(self):
        for form in "table", "md", "html", "csv":
            text = self.shown(form)
            self.assertIn("h2d copy 256 MiB", text)
            self.assertNotIn("verdict: pass", text)
            self.assertNotIn("\u202e", text)
            self.assertEqual(self.gemmbench("report", "saved.json", "--output", form).stdout, text)
        lines = self.shown("table").splitlines()
        self.assertEqual(lines[-1], self.outcome["summary"])
        self.assertLessEqual(max(map(len, lines)), 100)
        self.assertIn("i8 gemm", "".join(lines))
        self.assertEqual(picked(csv.DictReader(self.shown("csv").splitlines()), "a", "b", "ratio"),
                         [("700000", "1400000", "2"), ("50", "50", "1")])

    @browser.needs_chromium
    def test_the_page_draws_each_ratio_with_its_interval(self):
        probe = """<script>const count = selector => document.querySelectorAll(selector).length;
            const seen = ['#versus .ratio', '#versus .interval', '.undrawn', 'img'].map(count);
            seen.push(document.getElementById('pictures').innerHTML.includes('NaN'));
            document.body.textContent = 'SEEN' + JSON.stringify(seen);</script>"""
        page = self.shown("html").replace("</body>", probe + "</body>")
        self.assertIn("SEEN[2,2,0,0,false]", browser.dom_of(self.folder, page))

    @browser.needs_chromium
    def test_long_names_stay_inside_the_plot_and_keep_both_ends(self):
        names = ["FIRST" + "W" * 150, "MODEL.LAYERS.MLP.EXPERTS.DOWN_PROJ_WWWWWWWW"]
        self.versus(*(saved_run(side, *(measured(700, name=name) for name in names))
                      for side in "ab"))
        probe = """<script>const labels = [...document.querySelectorAll('#versus g text')];
            document.body.textContent = 'SEEN' + labels.map(
                label => `${label.getBBox().x >= 0} ${label.textContent};`).join('');</script>"""
        seen = browser.dom_of(self.folder, self.shown("html").replace("</body>", probe + "</body>"))
        self.assertRegex(seen, r"true FIRSTW+…W*: bf16 gemm [^;]*;")
        self.assertIn(f"true {names[1]}: bf16 gemm", seen)

    def test_the_end_names_the_sides_and_shared_phrases_are_said_once(self):
        self.versus(*(saved_run(side, measured(7, layout="nt"), measured(7, layout="nt", m=64),
                                model=model) for side, model in (("a", "Old"), ("b", "New"))))
        text = self.shown("table")
        self.assertEqual(text.splitlines()[-2], "A is 1 × Old, and B is 1 × New")
        self.assertEqual(text.count("layout nt"), 1)


if __name__ == "__main__":
    harness.main()
