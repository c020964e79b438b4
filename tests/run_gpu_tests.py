"""Runs the black-box tests that need only a healthy GPU, and no others, on the machine's own.

They are the tests, or the classes, that are decorated with needs_gpu or whose code names ANY_GPU.
--small leaves out the files that name REAL_GPU, which ask a real GPU for full sizes or true timing.
"""
import ast
import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent
MARKS = {"needs_gpu", "ANY_GPU", "REAL_GPU"}


def is_marked(*trees):
    return any(getattr(node, "id", None) in MARKS or getattr(node, "attr", None) in MARKS
               for tree in trees for node in ast.walk(tree))


def is_test(member):
    return isinstance(member, ast.FunctionDef) and member.name.startswith("test")


def gpu_tests(path):
    for case in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(case, ast.ClassDef):
            shared = case.decorator_list + [member for member in case.body if not is_test(member)]
            yield from (f"{case.name}.{member.name}" for member in case.body
                        if is_test(member) and is_marked(member, *shared))


def main():
    paths = filter(None, [str(TESTS), os.environ.get("PYTHONPATH")])
    env = {**os.environ, "GEMMBENCH_REAL_GPU": "1", "PYTHONPATH": os.pathsep.join(paths)}
    try:
        import jsonschema  # noqa: F401
    except ImportError:
        env["GEMMBENCH_SKIP_SCHEMA"] = "1"
        print("This Python lacks jsonschema, so results are not checked against their schema.",
              flush=True)
    passed = {}
    for path in sorted(TESTS.rglob("test_*.py")):
        names = list(gpu_tests(path))
        if names and "--small" in sys.argv[1:] and "REAL_GPU" in path.read_text(encoding="utf-8"):
            print(path.relative_to(TESTS), "is left out by --small", flush=True)
        elif names:
            print(path.relative_to(TESTS), flush=True)
            passed[path] = subprocess.call([sys.executable, "-B", path, "-v", *names], env=env) == 0
    return 0 if passed and all(passed.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
