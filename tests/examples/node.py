"""A node on which to run the scripts of examples/: simulated GPUs, and mocks of the other tools."""
import fcntl
import re
import shlex
import subprocess

import harness

EXAMPLES = harness.ROOT / "examples"
# `check` gets small products. A mock answers with the file of its name, if a test has written one.
PROGRAMS = {
    "gemmbench": 'echo "gemmbench $*" >>calls\n'
                 '[ "$1" != check ] || set -- "$@" --size 128 --dtype bf16 --iterations 3\n'
                 f'exec {shlex.join(harness.command())} "$@"',
    "scontrol": '[ "$1" != listpids ] || exec test -e jobs\necho "scontrol $*" >>calls',
    "sinfo": "cat state 2>/dev/null || echo allocated",
    "nvidia-smi": 'echo "nvidia-smi $*" >>calls\ncat processes 2>/dev/null',
}


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        for name in "bin", "textfiles", "kept":
            (self.folder / name).mkdir()
        for name, body in PROGRAMS.items():
            self.mock(name, body)

    def mock(self, name, body):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def launch(self, name, gpus, **env):
        """Starts a script, with the settings at its top changed as an administrator would."""
        text = (EXAMPLES / name).read_text("utf-8")
        for setting, value in {"export PATH": f"{self.folder}/bin:/usr/bin:/bin", "gpus": "2",
                               "textfiles": "textfiles", "state": "kept", "lock": "lock"}.items():
            text = re.sub(f"(?m)^{setting}=.*", f"{setting}={shlex.quote(value)}", text)
        (self.folder / name).write_text(text, "utf-8")
        (self.folder / "calls").write_text("")
        env = harness.environment({"gpus": gpus}, {"SLURMD_NODENAME": "n1", "SLURM_JOB_GPUS": "",
                                                   **env})
        process = subprocess.Popen(["bash", name], cwd=self.folder, env=env, encoding="utf-8",
                                   stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, code=0):
        """Returns the calls that the script made."""
        said = process.communicate(timeout=120)[0]
        self.assertEqual(process.returncode, code, said)
        self.assertNotRegex(said, "Sanitizer|runtime error:")
        return (self.folder / "calls").read_text("utf-8")

    def script(self, name, *gpus, code=0, **env):
        return self.finish(self.launch(name, gpus, **env), code)

    def timer(self, *gpus, code=0):
        return self.script("node-exporter-check.sh", *gpus, code=code)

    def published(self, name="check"):
        path = self.folder / "textfiles" / f"gemmbench-{name}.prom"
        return path.read_text("utf-8") if path.exists() else ""

    def hold_lock(self):
        lock = (self.folder / "lock").open("w")
        self.addCleanup(lock.close)
        fcntl.flock(lock, fcntl.LOCK_EX)
        return lock
