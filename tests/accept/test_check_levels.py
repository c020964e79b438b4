"""Each level of check finds the faults that it is meant to, and says what it covered."""
import harness
from accept.nodes import faults, node
from harness import QUICK, needs_sim

CHECK = ("check", "--size", 32, "--ignore", "model")
STANDARD = (*CHECK, *QUICK, "--level", "standard")
FULL = (*CHECK, "--level", "full", "--duration", "48s")
# An A100's products need little memory. Slow ones soon end the long warm-ups.
LITTLE = {"name": "A100-SXM4-80GB", "cc": 80, "nvlinks": 12, "memory_mib": 12, "l2_kib": 1,
          "efficiency": 1e-5}
UPPER_MEMORY = 8 << 20


def with_fault(**fault):
    return node({}, fault, every=LITTLE)


def wrong_cases(record):
    return [(each["device"], each["benchmark"], each["params"].get("dtype"))
            for each in record["results"] if each["status"] == "wrong"]


def planned(record):
    return {each["benchmark"] for each in record["results"]}


@needs_sim
class Faults(harness.Case):
    def test_a_stuck_bit_and_an_aliased_address_line(self):
        for fault in {"stuck_bit": 9}, {"aliased_address_bit": 13}:
            sim = with_fault(fault_offset=UPPER_MEMORY, **fault)
            # Without --fill, a quick check on a busy host stops short of the faulty word.
            for level in (*CHECK, *QUICK, "--fill", 90), STANDARD:
                record = self.record(*level, sim=sim, code=3)
                self.assertEqual(wrong_cases(record), [("cuda:1", "memtest", None)])
                self.assertEqual(faults(record), {"cuda:1": {"wrong"}})

    def test_a_fault_in_one_type_is_found_from_standard_on(self):
        sim = with_fault(corrupt="element", corrupt_in=["f64"])
        self.gemmbench(*CHECK, *QUICK, sim=sim)
        self.assertEqual(wrong_cases(self.record(*STANDARD, sim=sim, code=3)),
                         [("cuda:1", "gemm", "f64")])

    def test_a_fault_after_idle_is_found_by_the_pulses_of_full(self):
        sim = with_fault(corrupt="bit", corrupt_after_idle_ms=700)
        record = self.record(*FULL, sim=sim, code=3)
        self.assertEqual(faults(record), {"cuda:1": {"wrong"}})
        pulsed = [each for each in record["results"] if "pulse" in each["params"]]
        self.assertEqual([each["status"] for each in pulsed], ["ok", "wrong"])


@needs_sim
class Coverage(harness.Case):
    def test_full_says_what_it_covered(self):
        (self.folder / "limits.csv").write_text("benchmark,min\nburn,0.0003\n")
        record = self.record(*FULL, "--limits", "limits.csv", sim=with_fault())
        self.assertEqual([row["device"] for row in record["tables"]["coverage"]],
                         ["cuda:0", "cuda:1"])
        for row in record["tables"]["coverage"]:
            own = [each for each in record["results"] if each["device"] == row["device"]]
            self.assertEqual(set(row["types"].split()), {"bf16", "f16", "tf32", "i8", "f32", "f64"})
            self.assertEqual(row["products_verified"] + row["copies_verified"],
                             sum(each["details"].get("outputs_checked", 0) for each in own))
            self.assertGreater(min(row["copies_verified"], row["pulses"]), 0)
            self.assertGreater(row["memory_tested_percent"], 60)
        self.assertEqual(record["tables"]["coverage"][0]["last_output_only"], "shard")
        # The limit names no type, so it is not held against the slower types of the rotation.
        burns = [each for each in record["results"] if each["benchmark"] == "burn" and each["rate"]]
        self.assertEqual({each["params"]["dtype"] for each in burns
                          if "limit" in each["details"]["judged"]}, {"bf16"})
        self.assertLess(min(each["rate"]["median"] for each in burns), 0.0003)

    def test_quick_tests_the_memory_only_if_that_is_short(self):
        large = node({"memory_mib": 1024})
        for args, sim, expected in (((), node({}), True), ((), large, False),
                                    (("--level", "standard"), large, True),
                                    (("--fill", 50), large, True), (("--fill", 0), node({}), False),
                                    (("--alone",), node({}, {}, {}, {}), False),
                                    (("-b", "cpu"), None, False),
                                    (("-b", "cpu", "--level", "standard"), None, True)):
            record = self.record("check", "--dry-run", *args, sim=sim)
            self.assertEqual("memtest" in planned(record), expected, args)

    def test_the_speed_of_the_memory_test_is_never_judged(self):
        sim = node({}, {"memory_efficiency": 0.4}, {})
        for name in "a.json", "b.json":
            self.gemmbench("memtest", "--iterations", 1, "--save", name, sim=sim)
        self.assertEqual(self.record("compare", "a.json", "b.json")["findings"], [])
        record = self.record(*CHECK, *QUICK, sim=sim, code=1)
        self.assertEqual({each["case"] for each in record["findings"] if each["kind"] == "slow"},
                         {"memory kernel"})


if __name__ == "__main__":
    harness.main()
