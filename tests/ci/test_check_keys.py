"""The lint step for keys refuses each kind of shared literal, and nothing else."""
import subprocess
import sys

import harness

DECLARED = '#define RUN_KEYS(KEY) KEY(KEY_HOST, "host", "")\n#define SETTING_DIR "dir"\n'


class Keys(harness.Case):
    def faults(self, cli, judge=""):
        for name, text in (("src/record/keys.h", DECLARED), ("cli/a.c", cli),
                           ("src/judge/b.c", judge)):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        done = subprocess.run([sys.executable, "-B", harness.ROOT / ".ci/check_keys.py",
                               self.folder], capture_output=True, text=True)
        self.assertEqual(done.returncode, 1 if done.stderr else 0, done.stderr)
        return done.stderr.splitlines()

    def test_a_declared_key_as_a_literal_is_refused(self):
        for call in ('props_text(of(a, "x, y"), "host")', 'json_object_get(list[f(1, 2)], "host")',
                     'json_pack("{s:n, s:[s, {si}], s:i}", "a", "b", "c", "d", 1, "host", 2)'):
            self.assertEqual(self.faults(f"/* one\n * two */\n{call};"),
                             ['cli/a.c:3: write KEY_HOST for "host"'])
        self.assertEqual(self.faults('props_text(settings, "dir");'),
                         ['cli/a.c:1: write SETTING_DIR for "dir"'])

    def test_a_key_of_two_folders_is_refused_in_both(self):
        faults = self.faults('props_set_int(a, "lanes", 1);', 'props_int(a, "lanes", 0);')
        self.assertEqual([line.split(":")[0] for line in faults], ["cli/a.c", "src/judge/b.c"])

    def test_a_key_that_is_read_and_never_written_is_refused(self):
        self.assertIn('cli/a.c:1: cli reads "lnaes" but never writes it', self.faults(
            'props_set_int(a, "lanes", 1); props_int(a, "lnaes", 0);')[0])

    def test_values_comments_and_a_folders_own_keys_pass(self):
        self.assertEqual(self.faults(
            'props_is(a, KEY_HOST, "host"); /* props_text(a, "host") */ props_int(a, "own", 0);'
            'props_set_int(a, "own", 1); json_pack("{s:s, s:[s]}", "a", "host", "b", "host");'), [])


if __name__ == "__main__":
    harness.main()
