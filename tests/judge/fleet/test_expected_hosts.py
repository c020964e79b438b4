"""The names in --expect-hosts are matched with those that the hosts give themselves."""
import itertools
import shutil

import harness
from fleet_files import RATE, Fleet, healthy, node, spoil


class Matching(Fleet):
    def against(self, expected, *records, code):
        shutil.rmtree(self.folder / "runs", ignore_errors=True)
        (self.folder / "hosts").write_text("\n".join(expected))
        self.compare(*records, args=["--expect-hosts=hosts"], code=code)
        return {(each["host"], each.get("cause")) for each in self.outcome["findings"]
                if each["kind"] == "missing"}

    def test_every_output_has_the_users_spelling(self):
        for typed, own in itertools.permutations(["n1", "N1", "n1.lab.example"], 2):
            self.assertEqual(self.against([typed], *healthy(), node(own, [RATE / 2] * 2), code=1),
                             set())
            self.assertEqual({each["host"] for each in self.outcome["findings"]} & {typed, own},
                             {typed})
            self.assertEqual([row["host"] for row in self.outcome["tables"]["failing hosts"]],
                             [typed])
            self.assertTrue(self.outcome["summary"].endswith(": " + typed))
            pictured = {member[0] for group in self.outcome["details"]["groups"]
                        for member in group["members"]}
            self.assertEqual(pictured & {typed, own}, {typed})
            self.assertEqual(self.gemmbench("compare", "runs", "--expect-hosts=hosts",
                                            "--output=hosts", code=1).stdout, typed + "\n")

    def test_a_host_with_two_spellings_is_excluded_once(self):
        self.against(["n1", "N1", "n1.lab", "n2", "n2.lab"], spoil(node("N1", [RATE]), "wrong"),
                     spoil(node("n1.lab", [RATE]), "wrong"), code=3)
        self.assertEqual([row["host"] for row in self.outcome["tables"]["failing hosts"]],
                         ["n1", "n2"])

    def test_one_file_does_not_answer_for_two_domains(self):
        both = ["n1.east.example", "n1.west.example"]
        self.assertEqual(self.against(both, node("n1", [RATE]), code=4),
                         {(name, "ambiguous_name") for name in both})
        self.assertIn("n1 is ambiguous", self.messages())
        self.assertEqual(self.against(both, node("n1", [RATE]), node(both[0], [RATE]), code=4),
                         {(both[1], "ambiguous_name")})

    def test_two_domains_do_not_answer_for_one_name(self):
        east, west = node("n1.east.example", [RATE]), node("n1.west.example", [RATE])
        self.assertEqual(self.against(["n1"], east, west, code=4), {("n1", "ambiguous_name")})
        self.assertIn("n1.east.example and n1.west.example", self.messages())
        self.assertEqual(self.against(["N1.East.example.", "n1.west.example"], east, west, code=0),
                         set())

    def test_a_fault_in_another_domain_keeps_its_own_name(self):
        self.assertEqual(self.against(["n1.west"], spoil(node("n1.east", [RATE]), "wrong"), code=3),
                         {("n1.west", None)})
        self.assertEqual([each["host"] for each in self.outcome["findings"]
                          if each["kind"] == "wrong"], ["n1.east"])

    def test_an_address_is_not_cut_at_its_first_dot(self):
        self.assertEqual(self.against(["10.0.0.1", "10.0.0.2", "10"], node("10.0.0.1", [RATE]),
                                      code=4), {("10.0.0.2", None), ("10", None)})
        self.assertEqual(self.against(["10.0.0.1"], node("10", [RATE]), code=4),
                         {("10.0.0.1", None)})

    def test_the_largest_list(self):
        self.against(["n1"], node("n1", [RATE]), code=0)
        for pattern in "n[1-200000].lab", "n2.d[2-200000]":
            done = self.gemmbench("compare", "runs", "--expect-hosts", pattern, "--output=hosts",
                                  code=4)
            self.assertEqual(len(done.stdout.split(",")), 199999)


if __name__ == "__main__":
    harness.main()
