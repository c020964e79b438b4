"""The lint step for layers keeps planning and judging out of cli/."""
import shutil
import subprocess
import sys

import harness


class Layers(harness.Case):
    def faults(self, path, text):
        for folder in (".ci", "src", "cli", "accept"):
            (self.folder / folder).mkdir(exist_ok=True)
        script = shutil.copy(harness.ROOT / ".ci/check_layers.py", self.folder / ".ci")
        (self.folder / path).write_text(text)
        done = subprocess.run([sys.executable, "-B", script], capture_output=True, text=True)
        (self.folder / path).unlink()
        self.assertEqual(done.returncode, 1 if done.stderr else 0, done.stderr)
        return done.stderr

    def test_only_a_feature_may_plan_or_judge(self):
        for line in ('#include "measure/plan.h"', '#include "judge/node/speed.h"', "plan_add(a);",
                     "gemm_plan(a);", "copy_plan_main(a);", "measure_group(a);",
                     "run_add_finding(a);", "record->verdict = VERDICT_PASS;"):
            self.assertIn("cli/a.c:1: cli may not use", self.faults("cli/a.c", line))
            self.assertEqual(self.faults("accept/a.c", line), "")

    def test_cli_may_call_a_feature_and_show_the_verdict(self):
        self.assertEqual(self.faults("cli/a.c", '#include "judge/conclusion.h"\n'
                                     "gemm_measure(a); verdict_name(record->verdict);"), "")

    def test_a_feature_may_not_include_cli(self):
        self.assertIn("accept may not include cli/session.h",
                      self.faults("accept/a.c", '#include "cli/session.h"'))


if __name__ == "__main__":
    harness.main()
