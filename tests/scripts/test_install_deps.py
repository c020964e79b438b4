"""scripts/install-deps.sh, against stand-ins for the package managers."""
import shutil
import subprocess

import harness

RPM = 'case $3 in liburing-devel | gcc-c++) exit 1; esac'
DNF = 'case $2 in repolist) printf "repo id\\ncrb-source x\\ncrb x\\n";; *) echo "$*" >>calls; esac'
APT = 'echo "$*" >>"$HOME/calls"; [ "$3" != promtool ]'


class InstallDeps(harness.Case):
    def install(self, *groups, code=0, **programs):
        """Runs with only these programs and a few basic ones; returns what it said and called."""
        for name in ["bash", "grep", "awk", "env", "mktemp", "rm", "true"]:
            (self.folder / name).symlink_to(shutil.which(name))
        for name, body in {"sudo": 'exec "$@"', **programs}.items():
            program = self.folder / name.replace("_", "-")
            program.write_text(f"#!/bin/sh\n{body}\n")
            program.chmod(0o755)
        (self.folder / "calls").touch()
        done = subprocess.run([harness.ROOT / "scripts/install-deps.sh", *groups], cwd=self.folder,
                              env={"PATH": self.folder, "HOME": self.folder}, text=True,
                              capture_output=True)
        self.assertEqual((done.returncode, done.stdout), (code, ""), done.stderr)
        return done.stderr, (self.folder / "calls").read_text()

    def test_dnf_gets_each_missing_package_once_with_crb_enabled(self):
        _, calls = self.install("build", "cuda", "test", "package", dnf=DNF, rpm=RPM)
        self.assertEqual(calls, "install -y -q --enablerepo=crb liburing-devel gcc-c++\n")

    def test_a_failure_shows_its_cause(self):
        said, _ = self.install("build", code=4, dnf="echo no mirror >&2; exit 1", rpm=RPM)
        self.assertRegex(said, "(?s)no mirror.*could not install: liburing-devel")

    def test_lists_the_packages_elsewhere(self):
        self.assertRegex(self.install("build")[0], "no apt or dnf.*libhwloc-dev")

    def test_promtool_and_node_exporter_come_without_their_services(self):
        _, calls = self.install("test", apt_get=APT, dpkg_query="", dpkg_deb="",
                                install='echo "copy $*" >>"$HOME/calls"')
        self.assertRegex(calls, "download -qq prometheus\ncopy usr/bin/promtool")
        self.assertRegex(calls, "download -qq (prometheus-node-exporter)\ncopy usr/bin/\\1")
        self.assertNotRegex(calls, "install .*prometheus")


if __name__ == "__main__":
    harness.main()
