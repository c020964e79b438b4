"""The schema of result files accepts what it should and refuses what it should."""
import json
import unittest
from pathlib import Path

import harness
from report.records import finding, gemm, run

SAVED = json.loads(Path(__file__).with_name("schema1.json").read_text("utf-8"))


class Schema(unittest.TestCase):
    def test_the_saved_file_and_a_bundle_hold(self):
        harness.check_schema(SAVED)
        bundle = {"schema": 1, "tool": SAVED["tool"], "verdict": "fail", "runs": [SAVED]}
        harness.check_schema(bundle)

    def test_broken_promises_are_refused(self):
        for record in [run([gemm(status="wrong", reason="r", verified=False)]),
                       run([gemm(rate=None)]), run([gemm(verified=False)]), run([gemm(peak=0)]),
                       run([gemm(params={"m": [1]})]), run([], findings=[finding(kind="odd")]),
                       run([gemm(details={"cut_short": "odd"})]), run([], details={"excerpt": {}}),
                       run([], details={"criteria": {"floors": [{}]}}),
                       run([], summary="x" * 81), run([], started="today"), run([], schema=True)]:
            with self.assertRaisesRegex(AssertionError, "breaks its schema", msg=record):
                harness.check_schema(record)

    def test_the_schema_is_itself_valid(self):
        validator = harness.schema_validator()
        validator.check_schema(validator.schema)


if __name__ == "__main__":
    harness.main()
