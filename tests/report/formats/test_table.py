"""The table and Markdown: what they say, and that they keep to their page."""
import random
import re
import unicodedata

import harness
from report import records
from report.records import copies, copy, finding, gemm, rejected, run


def width(line):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
               for c in line)


class Table(records.Case):
    def table(self, *runs):
        text = self.show("table", *runs)
        for line in text.splitlines():
            self.assertLessEqual(width(line), 100, line)
            self.assertEqual(line, line.rstrip())
        return text

    def test_constants_head_the_section_and_the_rest_are_columns(self):
        text = self.table(run([gemm(dtype="f32"), gemm(labels=["widened"])], summary="all is well"))
        self.assertLess(text.index("Simulated H100"), text.index("gemm "))
        self.assertRegex(text, r"\ngemm +cuda:0, 8192x8192x8192, layout nn, init uniform, burst\n")
        self.assertIn("engine cublas: cuBLASLt 12.4.5", text)
        self.assertRegex(text, r"dtype +TFLOP/s +\+/- +of peak +median +mean +min +iters +verified")
        self.assertRegex(text, r"f32 +46.9 +0.4% +70% +23.4 ms +23.5 ms +23.2 ms +42 +yes\n")
        self.assertRegex(text, r"bf16 +692 .* widened\n")
        self.assertRegex(text, r"clock MHz +power W")
        self.assertEqual(text.splitlines()[-2:],
                         ["verdict: pass (both answers were correct)", "all is well"])

    def test_a_rejected_row_has_its_reason_and_no_figure(self):
        text = self.table(run([gemm(dtype="f32"), rejected(gemm(), "wrong", "element (1, 2)"),
                               rejected(gemm(dtype="fp8"), "skipped", "no fp8 here"),
                               rejected(gemm(dtype="i8"), "error", "out of memory")]))
        self.assertRegex(text, r"bf16 +nn +WRONG: element \(1, 2\)\n")
        self.assertRegex(text, r"fp8 +nt +skipped: no fp8 here\n +i8 +nt +error: out of memory\n")
        self.assertNotIn("1.59 ms", text)
        self.assertIn("verdict: wrong", text)

    def test_each_warning_is_listed_once_and_marks_its_rows(self):
        text = self.table(run([gemm(dtype=dtype, warnings=warnings) for dtype, warnings in
                               [("f16", ["too noisy"]), ("bf16", []), ("f32", ["too noisy"])]]))
        self.assertEqual(re.findall(r"(\w+) .*yes +warning", text), ["f16", "f32"])
        self.assertIn("cuda:0 f16 gemm and cuda:0 f32 gemm  too noisy", text)
        self.assertEqual(text.count("too noisy"), 1)

    def test_differing_libraries_are_each_stated_with_their_rows(self):
        text = self.table(run([gemm("cuda:0", metrics={}),
                               gemm("cuda:1", library="lib 11", metrics={})], gpus=2))
        self.assertRegex(text, r"cuda:0 .*cuBLASLt 12.4.5\n +cuda:1 .*lib 11\n")

    def test_a_sweep_is_grouped_by_size(self):
        text = self.table(run(copy(src, dst, size) for src, dst in [("cpu", "cuda:0"),
                                                                    ("cuda:0", "cpu")]
                              for size in (1024, 3 << 19)))
        self.assertEqual(re.findall(r"1 KiB|1.50 MiB|\n(?=\n  cpu)", text),
                         ["1 KiB", "1 KiB", "\n", "1.50 MiB", "1.50 MiB"])

    def test_a_block_size_has_its_benchmarks_unit_whatever_its_value(self):
        for benchmark, size, shown in (("remote", 512, "512 B"), ("remote", 1536, "1.50 KiB"),
                                       ("kernel", 512, "512"), ("kernel", 2048, "2048")):
            item = {**copy("cpu", "cuda:0", block_size=size), "benchmark": benchmark}
            self.assertRegex(self.table(run([item])), f"block size {shown}\n")

    def test_peer_copies_make_a_matrix_of_source_by_destination(self):
        results = [copy("cuda:0", "cuda:1", 1024), copy("cuda:0", "cuda:1", 2**40, 11.0),
                   copy("cuda:1", "cuda:0", 2**40, 22.0),
                   rejected(copy("cuda:1", "cuda:10", 2**40), "wrong", "offset 5")]
        self.assertRegex(self.table(run(results, gpus=2)),
                         r"1 TiB\n.*cuda:0 +cuda:1 +cuda:10\n +cuda:0 +- +11.0 +-\n"
                         r" +cuda:1 +22.0 +- +WRONG\n")
        self.assertNotIn("matrix", self.table(run(copies(2, peers=False), gpus=2)))

    def test_a_dry_run_lists_its_cases_and_has_no_verdict(self):
        cases = [rejected(gemm(size=size), "skipped", "dry run") for size in (64, 128)]
        text = self.table(run(cases, details={"dry_run": True}))
        self.assertRegex(text, r"64x64x64\n +128x128x128\n")
        self.assertNotIn("verdict", text)

    def test_a_list_of_devices_shows_their_facts(self):
        text = self.table(run([], tables={"libraries": [{"name": "NCCL", "state": "not found"}]}))
        self.assertIn("power limit 700 W", text)
        self.assertRegex(text, "NCCL +not found")
        self.assertNotIn("verdict", text)

    def test_several_runs_share_tables_by_host(self):
        text = self.table(run([gemm()], "a"), run([gemm(share=0.5)], "b"), run([gemm()], "a"))
        self.assertEqual(re.findall(r"(\w|a \(2\)) +(\d{3}) +0.4%", text),
                         [("a", "692"), ("b", "494"), ("a (2)", "692")])

    def test_eight_gpus_of_everything_fit(self):
        text = self.table(records.everything(8))
        self.assertEqual(len(re.findall(r"cuda:\d +\w+ +n[nt] +[\d.]+ +0.4% .* yes\n", text)), 56)

    def test_no_value_is_lost_however_wide_the_table(self):
        chance = random.Random(1)
        for _ in range(12):
            tokens = iter(range(700001, 800000))
            params, figures = chance.randrange(14), chance.randrange(30)
            filler = chance.choice(["w", "\u4e2d", "\U0001f600", "e\u0301"]) * chance.randrange(70)
            results = [gemm(metrics=records.metrics(**{f"long_metric_{j}": (next(tokens), "")
                                                       for j in range(figures)}),
                            params={f"p{j}": f"{next(tokens)} {filler}" for j in range(params)},
                            tables={"ranks": [{f"c{j}": next(tokens) for j in range(figures)}]},
                            labels=[f"{next(tokens)} {filler}"], warnings=[filler])
                       for _ in range(chance.randrange(1, 4))]
            text = self.table(run(results, filler, findings=[finding(message=filler * 3)]))
            for token in range(700001, next(tokens)):
                self.assertIn(str(token), text)

    def test_text_cannot_steer_a_terminal(self):
        text = self.table(records.hostile("a\x1b[2J\x9b\r\n\x07\u202eb"))
        self.assertIn("a?[2J?????b", text)
        self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


class Markdown(records.Case):
    def test_tables_are_well_formed(self):
        text = self.show("md", run([gemm(), rejected(gemm(dtype="f16"), "error", "a | b")]))
        self.assertIn("## gemm: cuda:0, 8192x8192x8192", text)
        self.assertRegex(text, r"\| bf16 \| \*\*692\*\* \| 0.4% \| 70% \| 1.59 ms ")
        self.assertIn(r"error: a \| b", text)
        for block in text.split("\n\n"):
            if block.startswith("|"):
                bars = {len(re.findall(r"(?<!\\)\|", line)) for line in block.splitlines()}
                self.assertEqual(len(bars), 1, block)

    def test_text_cannot_become_markup(self):
        text = self.show("md", records.hostile("<b>[x](y) `c` _e_ a://b www.c \\|\n# h &lt;"))
        self.assertIn(r"&lt;b>\[x\](y) \`c\` \_e\_ a\://b www\.c \\\|?\# h &amp;lt;", text)
        self.assertNotRegex(text, r"<|(?<!\\)[`\[]|(?<!\\)://|\n# h")


if __name__ == "__main__":
    harness.main()
