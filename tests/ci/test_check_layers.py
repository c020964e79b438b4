"""Each rule of the lint step for layers refuses what it should."""
import shutil
import subprocess
import sys

import harness


class Layers(harness.Case):
    def faults(self, path, text):
        for folder in (self.folder / ".ci", self.folder / "src", (self.folder / path).parent):
            folder.mkdir(parents=True, exist_ok=True)
        script = shutil.copy(harness.ROOT / ".ci/check_layers.py", self.folder / ".ci")
        (self.folder / path).write_text(text)
        done = subprocess.run([sys.executable, "-B", script], capture_output=True, text=True)
        (self.folder / path).unlink()
        self.assertEqual(done.returncode, 1 if done.stderr else 0, done.stderr)
        return done.stderr

    def test_only_a_feature_may_plan_or_judge(self):
        for line in ('#include "measure/plan.h"', '#include "judge/node/speed.h"', "plan_add(a);",
                     "gemm_plan(a);", "copy_plan_main(a);", "measure_group(a);",
                     "run_add_finding(a);", "record->verdict = VERDICT_PASS;",
                     "result_warn(a);", "each->status = RESULT_WRONG;"):
            self.assertIn("cli/a.c:1: cli may not use", self.faults("cli/a.c", line))
            self.assertEqual(self.faults("accept/a.c", line), "")

    def test_cli_may_call_a_feature_and_show_the_verdict(self):
        self.assertEqual(self.faults("cli/a.c", '#include "judge/conclusion.h"\n'
                                     "gemm_measure(a); verdict_name(record->verdict);"), "")

    def test_an_include_may_point_only_down(self):
        for header in '"cli/session.h"', "<cli/session.h>", '"overview/devices.h"', '"../a.h"':
            self.assertIn(f"accept may not include {header[1:-1]}",
                          self.faults("accept/a.c", f"#include {header}"))
        self.assertEqual(self.faults("accept/a.c", '#include "gemm/a.h"\n#include <sys/a.h>'), "")

    def test_a_new_folder_of_sources_needs_a_layer(self):
        for folder in "novel", "src/novel":
            self.assertEqual(self.faults(f"{folder}/deep/a.c", ""),
                             f"{folder} is not in the table of layers\n")

    def test_each_mechanism_belongs_to_one_file(self):
        for call, owner in (("pthread_create(a);", "src/thread/thread.c"),
                            ("sem_timedwait(a);", "src/thread/gate.c"),
                            ("pthread_barrier_wait(a);", "src/thread/barrier.c"),
                            ("ops->start_timer(a);", "src/device/timing.c")):
            self.assertIn("accept/a.c:1: in place of", self.faults("accept/a.c", call))
            self.assertEqual(self.faults(owner, call), "")


if __name__ == "__main__":
    harness.main()
