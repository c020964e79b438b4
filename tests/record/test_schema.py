"""The schema refuses what it should, and the small validator agrees with a full one."""
import copy
import json
import random
import unittest
from pathlib import Path

import harness
from record import schema_check
from report.records import finding, gemm, run

try:
    import jsonschema
except ImportError:
    jsonschema = None

SAVED = json.loads(Path(__file__).with_name("schema1.json").read_text("utf-8"))


def places(value):
    positions = range(len(value)) if isinstance(value, list) else ()
    for key in value if isinstance(value, dict) else positions:
        yield value, key
        yield from places(value[key])


class Schema(unittest.TestCase):
    def test_the_saved_file_and_a_bundle_hold(self):
        schema_check.check(SAVED)
        schema_check.check({"schema": 1, "tool": SAVED["tool"], "verdict": "fail", "runs": [SAVED]})

    def test_broken_promises_are_refused(self):
        for record in [run([gemm(status="wrong", reason="r", verified=False)]),
                       run([gemm(rate=None)]), run([gemm(verified=False)]), run([gemm(peak=0)]),
                       run([gemm(params={"m": [1]})]), run([], findings=[finding(kind="odd")]),
                       run([], summary="x" * 81), run([], started="today"), run([], schema=True)]:
            with self.assertRaisesRegex(AssertionError, "breaks its schema", msg=record):
                schema_check.check(record)

    @unittest.skipUnless(jsonschema, "this Python lacks jsonschema")
    def test_a_full_validator_agrees_on_damaged_files(self):
        jsonschema.Draft202012Validator.check_schema(schema_check.SCHEMA)
        full = jsonschema.Draft202012Validator(schema_check.SCHEMA)
        chance, outcomes = random.Random(1), set()
        for _ in range(100):
            record = copy.deepcopy({**SAVED, "results": [chance.choice(SAVED["results"])]})
            holder, key = chance.choice(list(places(record)))
            holder[key] = chance.choice([None, True, 0, -1, 1.0, 2.5, "ok", [], {}, ...])
            if holder[key] is ...:
                del holder[key]
            valid = full.is_valid(record)
            self.assertEqual(not list(schema_check.faults(record)), valid, (key, holder))
            outcomes.add(valid)
        self.assertEqual(outcomes, {True, False})


if __name__ == "__main__":
    harness.main()
