"""People read TFLOP/s from 1,000 GFLOP/s up, wherever a rate is shown. Programs read GFLOP/s."""
import csv
import json
import re

import harness
from report import browser, records

H100 = {"name": "H100 80GB HBM3", "sms": 132, "max_clock_mhz": 1980, "memory_clock_mhz": 2619,
        "bus_bits": 5120, "memory_mib": 128, "l2_kib": 8, "launch_us": 0.001, "nvlinks": 18}
SMALL = ("--size", 256, "--dtype", "bf16")
MODEL = {"model_type": "llama", "hidden_size": 128, "intermediate_size": 256, "vocab_size": 256,
         "num_hidden_layers": 2, "num_attention_heads": 2, "torch_dtype": "bfloat16"}
# This leaves the text of every axis, label and tooltip in the page.
PICTURE_TEXT = """<script>
const texts = document.querySelectorAll('#pictures :is(text, title, p)');
document.body.textContent = 'SEEN' + [...texts].map(text => text.textContent).join('\\n') + 'SEEN';
</script>"""


def node(*gpus):
    return {"every": H100, "gpus": list(gpus) or [{}]}


def product_at(gflops, device="cuda:0"):
    return records.gemm(device, share=gflops / records.PEAKS["bf16"])


class Case(records.Case):
    def assert_in_teraflops(self, text):
        """In GFLOP/s, an H100's products have six digits, which no other figure here has."""
        self.assertIn("TFLOP/s", text)
        self.assertNotRegex(text, r"\d,?\d{3} GFLOP/s")
        self.assertNotRegex(text, r"(?<![\w.,:-])\d{3},?\d{3}(?![\w:-]|,\d)")

    def pictures(self, page):
        return re.search(r"(?s)<body>SEEN(.*)SEEN",
                         browser.dom_of(self.folder, page + PICTURE_TEXT))[1]


@harness.needs_sim
class Commands(Case):
    def shown(self, *args, **more):
        """Holds the table, the log and the Markdown to the rule, and returns the table."""
        done = self.gemmbench(*args, "--save", "shown.md", **more)
        self.assert_in_teraflops(done.stdout + done.stderr)
        self.assert_in_teraflops((self.folder / "shown.md").read_text("utf-8"))
        return " ".join(done.stdout.split())

    def test_no_command_that_measures_prints_thousands_of_gigaflops(self):
        (self.folder / "config.json").write_text(json.dumps(MODEL))
        for args in (SMALL, ("gemm", *SMALL), ("shard", *SMALL),
                     ("gemm", "--model", "config.json", "--tokens", 128)):
            with self.subTest(args):
                self.shown(*args, *harness.QUICK, sim=node({}, {}))
        self.shown("burn", *SMALL, "--iterations", 200, sim=node({}, {}))
        self.shown("gemm", "--dtype", "bf16", "--search", "2s", *harness.QUICK,
                   sim=node({"memory_mib": 40, "sms": 2, "max_clock_mhz": 20000}))

    def test_a_finding_says_what_was_expected(self):
        self.shown("check", *SMALL, *harness.QUICK, "--save", "check.json",
                   sim=node({}, {}, {}, {"speed": 0.5}), code=1)
        record = self.load((self.folder / "check.json").read_text("utf-8"))
        self.assertRegex("\n".join(found["message"] for found in record["findings"]),
                         r"bf16 gemm: 40\d TFLOP/s; expected about 80\d \(the median of")
        self.assertIn("TFLOP/s; expected at least 900 (--min-gflops)",
                      self.shown("check", *SMALL, *harness.QUICK, "--min-gflops", 900000,
                                 sim=node(), code=1))

    def save_history(self):
        """Saves a run a day of four GPUs, of which one gets slower."""
        for day, speed in enumerate((1, 1, 1, 0.8, 0.8), 1):
            record = self.record("gemm", *SMALL, *harness.QUICK,
                                 sim=node({}, {}, {}, {"speed": speed}))
            records.save(self.folder / f"runs/{day}.json",
                         {**record, "started": f"2024-03-0{day}T00:00:00Z"})

    def test_no_command_that_reads_results_prints_thousands_of_gigaflops(self):
        self.save_history()
        self.shown("report", "runs")
        self.shown("versus", "runs/1.json", "runs/5.json")
        self.shown("compare", "runs/5.json", "--baseline", "runs/1.json", code=1)
        self.assertRegex(self.shown("trend", "runs"), r"fell 20.0% \(80\d to 64\d TFLOP/s\)")

    @browser.needs_chromium
    def test_axes_and_tooltips_are_in_teraflops(self):
        self.save_history()
        for args in (("trend", "runs"), ("compare", "runs"),
                     ("gemm", "--size", "128,256", "--dtype", "bf16", *harness.QUICK),
                     ("burn", *SMALL, "--iterations", 200), (*SMALL, *harness.QUICK)):
            with self.subTest(args):
                page = self.gemmbench(*args, "--output", "html", sim=node(), code=None).stdout
                self.assert_in_teraflops(self.pictures(page))

    def test_programs_still_read_gigaflops(self):
        self.gemmbench("gemm", *SMALL, *harness.QUICK, "--save", "run.json", "--save", "run.csv",
                       sim=node())
        result = self.load((self.folder / "run.json").read_text("utf-8"))["results"][0]
        row, = csv.DictReader((self.folder / "run.csv").read_text("utf-8").splitlines())
        self.assertEqual((result["unit"], result["metrics"]["efficiency"]["unit"]),
                         ("GFLOP/s", "GFLOP/s/W"))
        for rate in result["rate"]["median"], float(row["gflops"]):
            self.assertAlmostEqual(rate / 802898, 1, places=2)


class Columns(Case):
    def test_a_column_has_one_unit_and_keeps_its_small_rates(self):
        rates = 41, 802898, 0.0523
        results = [product_at(rate, f"cuda:{i}") for i, rate in enumerate(rates)]
        rows = [{"host": "n1", "rate": rate, "unit": "GFLOP/s"} for rate in rates]
        text = self.show("md", records.run(results, tables={
            "with_units": [*rows, {"host": "n1", "rate": 2650.0, "unit": "GB/s"}],
            "with_endings": [{"host": "n1", "burst_gflops": rate} for rate in rates]}))
        self.assertNotIn("GFLOP/s", text)
        for shown in "0.0410", "803", "0.0000523":
            self.assertEqual(len(re.findall(rf"\| +\**{shown}\** +\|", text)), 3, text)
        self.assertRegex(text, r"2650 +\| +GB/s")
        self.assertIn("burst TFLOP/s", text)

    def test_saved_results_of_every_kind_have_no_column_of_gigaflops(self):
        for form in "table", "md":
            text = self.show(form, records.everything(2))
            self.assertIn("TFLOP/s/W", text)
            self.assertNotRegex(text, "GFLOP/s(?!/W)")

    def test_rates_under_a_thousand_stay_in_gigaflops(self):
        text = self.show("table", records.run([product_at(999)]))
        self.assertRegex(text, r"GFLOP/s.*\n +999 ")
        self.assertNotIn("TFLOP/s", text)


if __name__ == "__main__":
    harness.main()
