"""A typed file whose encoding has to be guessed is never read in silence."""
import harness

ADVICE = "save it as UTF-8 with a byte-order mark"


class Encodings(harness.Case):
    def read(self, name, encoding, code=0):
        """The run that lists one shape of this name, and the parameters that it found."""
        (self.folder / "shapes.csv").write_bytes(f"name,m,n,k\n{name},8,16,24\n".encode(encoding))
        done = self.gemmbench("gemm", "-b", "cpu", "--dtype=f32", "--shapes=shapes.csv",
                              "--dry-run", "--output=json", code=code)
        return done, self.load(done.stdout)["results"][0]["params"] if done.stdout else {}

    def test_unicode_is_read_exactly_and_without_a_note(self):
        for name, encoding in [("qkv", "ascii"), ("año", "utf-8"), ("\U0001f680", "utf-8-sig"),
                               ("\U0001f680", "utf-16")]:
            done, params = self.read(name, encoding)
            self.assertEqual((params["name"], done.stderr), (name, ""), encoding)

    def test_an_older_encoding_keeps_its_figures_and_gets_a_note(self):
        for name in "café", "año", "it’s":
            done, params = self.read(name, "cp1252")
            self.assertEqual([params[key] for key in "mnk"], [8, 16, 24])
            self.assertRegex(done.stderr, f"shapes.csv: read as [A-Z].*{ADVICE}")

    def test_utf8_that_uchardet_may_miss_is_read_exactly_or_comes_with_advice(self):
        for name in "\U0001f680", "\x1b[32mcafé":
            done, params = self.read(name, "utf-8", code=None)
            if params.get("name") != name:
                self.assertIn(ADVICE, done.stderr)


if __name__ == "__main__":
    harness.main()
