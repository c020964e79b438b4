"""Bad input, help and the dry run."""
import re

import harness


class BadInput(harness.Case):
    def test_sizes(self):
        for value in ("0", "-4", "1.5", "1e3", "4096x", " 8", "2147483648", "9" * 30, "0x10", "",
                      "4,,8", "1,024"):
            with self.subTest(value):
                self.refused("gemm", "--size", value, saying=["--size", f"'{value}'"])
        self.refused("gemm", "-m", "0", saying=["-m '0'", "from 1 up to 2147483647"])

    def test_ranges(self):
        for value, cause in (("8:4:1", "empty"), ("4:8:0", "never ends"), ("4:8:x1", "never ends"),
                             ("4:8", "FIRST:LAST:STEP"), ("4:8:-1", "FIRST:LAST:STEP"),
                             ("1:2:3:4", "FIRST:LAST:STEP"), ("1:2000000000:1", "100,000")):
            with self.subTest(value):
                self.refused("gemm", f"--size={value}", saying=["--size", value, cause])
        self.refused("gemm", "-m", "1:100:1", "-n", "1:100:1", "-k", "1:11:1", saying=["110000"])

    def test_misspellings_get_the_nearest_name(self):
        self.refused("gemm", "--dtype", "bf61", saying=["'bf61'", "f16,bf16", "mean bf16?"])
        self.refused("gemm", "--dtpye", "f16", saying=["--dtpye", "mean --dtype?"])
        self.refused("gemm", "-size", "8", saying=["mean --size?"])
        self.refused("gem", saying=["'gem'", "mean gemm?"])
        self.refused("gemm", "--output", "jsno", saying=["mean json?"])

    def test_device_names(self):
        for name in "cuda:", "cuda:-1", "cuda:1x", "gpu0", "cpu,", "GPU-123", "tpu":
            with self.subTest(name):
                self.refused("gemm", "-b", name, saying=["--device", "cuda:N"])

    def test_well_formed_name_that_is_not_here_is_exit_4(self):
        done = self.gemmbench("gemm", "-b", "CUDA99", code=4)
        self.assertRegex(done.stderr, "CUDA99|out of reach")

    def test_options_at_odds_or_incomplete(self):
        self.refused("gemm", "--size", 8, "-k", 8, saying=["--size", "-k"])
        self.refused("gemm", "--together", "--alone", saying=["--together", "--alone"])
        self.refused("gemm", "--blas", "x.so", "--engine", "native", saying=["--blas", "--engine"])
        self.refused("burn", "--duration", "1h", "--iterations", 1, saying=["--duration"])
        self.refused("gemm", "--size", saying=["--size needs a value"])
        self.refused("gemm", "--save", "--dry-run", saying=["--save needs a value"])
        self.refused("gemm", "--dry-run=yes", saying=["no value"])
        self.refused("gemm", "--size", 8, 16, saying=["'16'"])
        self.refused("--size", 8, "gemm", saying=["before its options"])
        self.refused("gemm", "--deadline", "soon", saying=["--deadline", "soon"])

    def test_typed_text_cannot_steer_the_terminal(self):
        done = self.gemmbench("gemm", "--dtype", "\x1b[2J\n%s%n", code=2)
        self.assertIn("'?[2J?%s%n'", done.stderr)


class Help(harness.Case):
    def test_every_command_has_help_with_examples(self):
        listing = self.gemmbench("--help").stdout.split("Commands")[1].split("Options:")[0]
        names = re.findall(r"^  ([a-z]+) ", listing, re.M)
        self.assertIn("gemm", names)
        for name in names:
            text = self.gemmbench(name, "--help").stdout
            self.assertIn(f"Usage: gemmbench {name}", text)
            self.assertIn(f"gemmbench {name}", text.split("Examples:")[1])
            self.assertLessEqual(max(map(len, text.splitlines())), 100, name)

    def test_version(self):
        self.assertRegex(self.gemmbench("--version").stdout, r"^gemmbench \d+\.\d+\.\d+\n$")


class DryRun(harness.Case):
    def test_axes_multiply_and_nothing_is_measured_or_replaced(self):
        (self.folder / "old.json").write_text("earlier")
        results = self.results("gemm", "-b", "CPU", "--size", "1024:4096:x2", "--size=100000",
                               "--dtype", "half,FP32", "--dry-run", "--save", "old.json")
        self.assertEqual([(r["params"]["k"], r["params"]["dtype"], r["rate"]) for r in results],
                         [(size, dtype, None) for size in (1024, 2048, 4096, 100000)
                          for dtype in ("f16", "f32")])
        self.assertEqual((self.folder / "old.json").read_text(), "earlier")

    def test_a_kernel_s_types_have_their_other_names(self):
        results = self.results("kernel", "-b", "cpu", "--type", "Float32,double", "--method=stride",
                               "--mode=cold", "--dry-run")
        self.assertEqual([r["params"]["type"] for r in results], ["f32", "f64"])

    def test_defaults(self):
        [result] = self.results("gemm", "-b", "cpu", "-n7", "--dry-run")
        self.assertEqual([result["params"][key] for key in ("m", "n", "k", "dtype", "layout")],
                         [4096, 7, 4096, "f16", "nn"])


if __name__ == "__main__":
    harness.main()
