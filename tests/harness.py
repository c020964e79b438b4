"""Runs the built binary as a user would. GEMMBENCH_BUILD names the build folder.

With GEMMBENCH_REAL_GPU=1, tests that only need a healthy GPU use the machine's own.
"""
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GEMMBENCH_BUILD", ROOT / "build")).resolve()
BINARY = BUILD / "gemmbench"
SIM = BUILD / "tests" / "sim"
REAL_GPU = os.environ.get("GEMMBENCH_REAL_GPU") == "1"
# run_gpu_tests.py sets this on a machine that lacks jsonschema.
SKIP_SCHEMA = os.environ.get("GEMMBENCH_SKIP_SCHEMA") == "1"
# What runs a cross-built binary: its words are separated by colons.
EMULATOR = list(filter(None, os.environ.get("GEMMBENCH_EMULATOR", "").split(":")))
HAVE_SIM = (SIM / "libcuda.so.1").exists()

# Stand-ins for --blas that go wrong on request: see blas/stand_in.c.
PLAIN_BLAS = BUILD / "tests" / "blas" / "libblas_plain.so"
HALF_BLAS = BUILD / "tests" / "blas" / "libblas_half.so"

# A few iterations of a case, for tests that are about its logic.
QUICK = ("--warmup", "1", "--iterations", "3")
# As `sim`: the real GPU if there is one to test, else one healthy simulated GPU.
ANY_GPU = None if REAL_GPU else {"gpus": [{}]}

needs_sim = unittest.skipUnless(HAVE_SIM, "built without the CUDA Toolkit")
needs_gpu = unittest.skipUnless(HAVE_SIM or REAL_GPU, "built without the CUDA Toolkit")
needs_bundling = unittest.skipIf(
    not shutil.which("patchelf") or EMULATOR or b"san_init" in BINARY.read_bytes(),
    "bundling needs patchelf, and a native build with no sanitizer")


def needs_program(name):
    """Skips a test for lack of a monitoring tool, except in CI, where the test then fails."""
    required = os.environ.get("GEMMBENCH_TEST_MONITORING") == "1"
    return unittest.skipUnless(required or shutil.which(name), f"{name} is not installed")


def environment(sim=None, env=None):
    """The environment of a run. `sim` is a scenario: see sim/README.md."""
    merged = dict(os.environ)
    if sim is not None:
        merged.pop("CUDA_VISIBLE_DEVICES", None)
        merged["GEMMBENCH_SIM"] = json.dumps(sim)
        paths = [str(SIM), merged.get("LD_LIBRARY_PATH", "")]
        merged["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))
    merged.update(env or {})
    return merged


@functools.lru_cache(maxsize=None)
def schema_validator():
    """Made on first use, since importing jsonschema takes longer than many tests do."""
    from jsonschema.validators import validator_for
    schema = json.loads((ROOT / "docs/result.schema.json").read_text("utf-8"))
    return validator_for(schema)(schema)


def check_schema(record):
    """Raises AssertionError, naming the first way in which a result file breaks the schema."""
    for fault in schema_validator().iter_errors(record):
        where = ".".join(map(str, fault.absolute_path))
        raise AssertionError(f"the result file breaks its schema at {where}: {fault.message[:400]}")


def command(*args):
    return [*EMULATOR, str(BINARY), *map(str, args)]


class Case(unittest.TestCase):
    """A test with a folder of its own, `self.folder`, in which the binary runs."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def gemmbench(self, *args, code=0, sim=None, env=None, timeout=120, **more):
        """Runs to the end and asserts the exit code, unless `code` is None."""
        more.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(command(*args), env=environment(sim, env), cwd=self.folder,
                              stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=timeout,
                              encoding="utf-8", **more)
        told = f"{args}\n{done.stderr}\n{(done.stdout or '')[:3000]}"
        self.assertGreaterEqual(done.returncode, 0, "crashed: " + told)
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error:", told)
        if code is not None:
            self.assertEqual(done.returncode, code, told)
        return done

    def start(self, *args, sim=None, env=None):
        """Starts a run in the background; it is killed when the test ends."""
        process = subprocess.Popen(command(*args), env=environment(sim, env), cwd=self.folder,
                                   stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, encoding="utf-8")
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def wait_until(self, condition, timeout=60):
        """Returns the first true value of condition()."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.02)
        return value

    def load(self, text):
        """A result file's text as a dict, held to the schema."""
        record = json.loads(text)
        if not SKIP_SCHEMA:
            check_schema(record)
        return record

    def record(self, *args, **more):
        """Runs with JSON output and returns the result file."""
        return self.load(self.gemmbench(*args, "--output", "json", **more).stdout)

    def results(self, *args, **more):
        return self.record(*args, **more)["results"]

    def refused(self, *args, saying=(), **more):
        """Asserts exit 2 with no output and one line of error that has every part of `saying`."""
        done = self.gemmbench(*args, code=2, **more)
        self.assertEqual(done.stdout, "")
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        for part in saying:
            self.assertIn(part, done.stderr)

    def assert_measured(self, result):
        self.assertEqual((result["status"], result["verified"]), ("ok", True), result)
        self.assertGreater(result["rate"]["median"], 0)


def main():
    unittest.main(argv=sys.argv)
