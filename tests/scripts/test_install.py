"""`cmake --install`, and the same tree with the libraries that the archive carries."""
import os
import subprocess

import harness


def run(*args, **more):
    return subprocess.run(args, check=True, text=True, stdout=subprocess.PIPE, **more).stdout


class Install(harness.Case):
    def install(self, *args):
        run("cmake", "--install", harness.BUILD, "--prefix", "a tree", *args, cwd=self.folder)
        return self.folder / "a tree"

    def test_stages_the_manuals_for_everyone_to_read(self):
        run("sh", "-c", 'umask 077 && cmake --install "$0" --prefix /opt/x', harness.BUILD,
            env={**os.environ, "DESTDIR": str(self.folder)})
        share = self.folder / "opt/x/share"
        for form, path in [("man", "man/man1/gemmbench.1"),
                           ("bash", "bash-completion/completions/gemmbench"),
                           ("zsh", "zsh/site-functions/_gemmbench")]:
            self.assertEqual((share / path).read_text(), self.gemmbench("manual", form).stdout)
            self.assertEqual((share / path).stat().st_mode & 0o777, 0o644)
        for folder in ("docs", "examples"):
            run("diff", "-r", harness.ROOT / folder, share / "doc/gemmbench" / folder)
        self.assertTrue(os.access(share / "doc/gemmbench/examples/slurm-health.sh", os.X_OK))
        self.assertFalse((self.folder / "opt/x/lib/gemmbench/bundled").exists())

    @harness.needs_bundling
    def test_runs_on_its_own_libraries_wherever_it_is_moved(self):
        self.install()
        tree = self.install("--component", "libraries").rename(self.folder / "moved here").resolve()
        (self.folder / "link").symlink_to(tree / "bin/gemmbench")
        done = subprocess.run([self.folder / "link", "gemm", "-b", "cpu", "--engine", "blas",
                               "--size=64", "--dtype=f32", *harness.QUICK, "--output=json"],
                              env={"LD_DEBUG": "libs"}, text=True, capture_output=True, check=True)
        self.assert_measured(self.load(done.stdout)["results"][0])
        loaded = [line.split("calling init: ")[1] for line in done.stderr.splitlines()
                  if "calling init: " in line]
        for path in loaded:
            name = os.path.basename(path)
            if path.startswith(str(tree)):
                self.assertTrue(list(tree.glob(f"share/doc/gemmbench/licences/{name}/*")), name)
            else:
                self.assertRegex(name, r"^(ld-|lib(c|m|dl|rt|pthread|gcc_s|cuda|nvidia-.*)\.)")
        self.assertRegex(" ".join(loaded), "libopenblas")
        self.assertFalse(list(tree.glob("lib/gemmbench/bundled/libc.so*")))


if __name__ == "__main__":
    harness.main()
