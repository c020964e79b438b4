#!/usr/bin/env python3
"""Fails if source files call one another in a circle, or if two of them define the same function,
which a static library would hide. Takes a folder with a finished build.

It reads the object files' symbols, since two files may also reach each other through a header that
they share. A table that only points to a file's data, such as the list of commands, is not a call.
"""
import graphlib
import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def objects(build: Path) -> dict[str, Path]:
    """The object file of each source of the product, by the source's path."""
    found = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if "/core.dir/" in entry["command"] and not source.is_relative_to(build):
            name = str(source.relative_to(ROOT))
            found[name] = build / "CMakeFiles" / "core.dir" / f"{name}.o"
    return found


def symbols(path: Path, kind: str) -> set[str]:
    """The names that nm marks with `kind`: T if this file defines them, U if it uses them."""
    listing = subprocess.check_output(["nm", "--portability", path], text=True)
    return {words[0] for words in map(str.split, listing.splitlines()) if words[1] == kind}


def main() -> int:
    files = objects(Path(sys.argv[1]).resolve())
    home: dict[str, str] = {}
    for name, path in files.items():
        for function in symbols(path, "T"):
            if home.setdefault(function, name) != name:
                sys.exit(f"{home[function]} and {name} both define {function}")
    callees = {name: {home[used] for used in symbols(path, "U") if used in home}
               for name, path in files.items()}
    if not any(callees.values()):
        sys.exit(f"found no calls between the object files in {sys.argv[1]}")
    try:
        graphlib.TopologicalSorter(callees).prepare()
    except graphlib.CycleError as error:
        sys.exit("these files call one another in a circle: " + " -> ".join(error.args[1][::-1]))
    return 0


if __name__ == "__main__":
    sys.exit(main())
