"""A typed file reads exactly in each encoding that the manual names, however short it is."""
import harness

WESTERN = ["qkv", "año", "café", "µs", "it’s", "5 €", "“q” – v", "and so on…", "Ã", "\x1b[32mcafé"]
BEYOND = ["中", "слой", "\U0001f680", "\U0001f680 é"]


class Encodings(harness.Case):
    def names_read(self, names, encoding, before=""):
        rows = "".join(f"{name},8,16,24\n" for name in names)
        (self.folder / "shapes.csv").write_bytes(f"{before}name,m,n,k\n{rows}".encode(encoding))
        done = self.gemmbench("gemm", "-b", "cpu", "--dtype=f32", "--shapes=shapes.csv",
                              "--dry-run", "--output=json")
        self.assertEqual(done.stderr, "")
        return [result["params"]["name"] for result in self.load(done.stdout)["results"]]

    def test_one_letter_beyond_ascii_is_enough(self):
        for encoding, mark, names in [("cp1252", "", WESTERN), ("utf-8", "", WESTERN + BEYOND),
                                      ("utf-8", "\ufeff", BEYOND), ("utf-16-le", "\ufeff", BEYOND),
                                      ("utf-16-be", "\ufeff", BEYOND)]:
            for name in names:
                self.assertEqual(self.names_read([name], encoding, mark), [name], encoding)

    def test_the_letter_may_come_at_the_end_of_a_long_file(self):
        comments = "# a line of remarks\n" * 20000
        for encoding in "utf-8", "cp1252", "utf-16":
            self.assertEqual(self.names_read(["café"], encoding, comments), ["café"], encoding)

    def test_a_comment_in_another_encoding_does_no_harm(self):
        self.assertEqual(self.names_read(["qkv"], "shift_jis", "# 形状、試験。\n"), ["qkv"])


if __name__ == "__main__":
    harness.main()
