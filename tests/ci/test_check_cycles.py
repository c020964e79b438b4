"""The lint step for cycles refuses files that call one another, and passes a chain."""
import json
import subprocess
import sys

import harness


class Cycles(harness.Case):
    def faults(self, calls):
        """`calls` gives the one function that each file's own function calls."""
        objects = self.folder / "CMakeFiles/core.dir"
        objects.mkdir(parents=True, exist_ok=True)
        entries = []
        for name, callee in calls.items():
            words = ["cc", "-c", "-x", "c", "-", "-o", str(objects / f"{name}.c.o")]
            subprocess.run(words, check=True, text=True,
                           input=f"void {callee}(void); void {name}(void) {{ {callee}(); }}")
            entries.append({"file": str(harness.ROOT / f"{name}.c"), "command": " ".join(words)})
        (self.folder / "compile_commands.json").write_text(json.dumps(entries))
        done = subprocess.run([sys.executable, "-B", harness.ROOT / ".ci/check_cycles.py",
                               self.folder], capture_output=True, text=True)
        self.assertEqual(done.returncode, 1 if done.stderr else 0, done.stderr)
        return done.stderr

    def test_a_chain_passes(self):
        self.assertEqual(self.faults({"a": "b", "b": "c", "c": "elsewhere"}), "")

    def test_a_circle_is_named(self):
        self.assertIn("a.c -> b.c", self.faults({"a": "b", "b": "c", "c": "a"}))


if __name__ == "__main__":
    harness.main()
