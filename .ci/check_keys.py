#!/usr/bin/env python3
"""Fails if a key that folders share is written as a literal, where a misspelling would compile.

A literal is refused where a JSON key is expected if a header declares that key, or if another
folder uses the same literal as a key. One that its folder reads but spells nowhere else is refused
too, since it is either misspelt or written by another folder. The only argument, which is optional,
is the tree to check.
"""
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from check_layers import DEPTH, ROOT, layer_folder

COMMENT_OR_LITERAL = re.compile(r'''/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*\'''', re.DOTALL)
TOKEN = re.compile(COMMENT_OR_LITERAL.pattern + r"|[][(){},]", re.DOTALL)
DECLARATION = re.compile(r'\b(KEY_\w+), "(\w+)", "'
                         r'|#define ((?:KEY|SETTING|OPTION)_\w+) +"([\w-]+)"')
# Apart from json_pack, these functions take a key as their second argument.
CALL = re.compile(r"\b(props_\w+|json_object_(?:get|set\w*|del)|result_(?:set_)?metric"
                  r"|evidence_(?:rise|highest)|json_pack)\(")


def without_comments(text: str) -> str:
    """Keeps the line breaks, so that line numbers still hold."""
    return COMMENT_OR_LITERAL.sub(
        lambda found: "\n" * found[0].count("\n") if found[0][0] == "/" else found[0], text)


def arguments(text: str, start: int) -> list[str]:
    """The arguments of the call whose opening bracket ends at `start`."""
    found, depth = [], 0
    for token in TOKEN.finditer(text, start):
        if depth == 0 and token[0] in (",", ")"):
            found.append(text[start:token.start()].strip())
            start = token.end()
            if token[0] == ")":
                break
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return found


def packed_key_positions(layout: str) -> Iterator[int]:
    """Which arguments of json_pack are keys, going by its format."""
    position = 1
    brackets: list[str] = []
    at_key = False
    for letter in re.findall(r"[][{}a-zA-Z]", layout):
        is_key = at_key and letter == "s"
        if is_key:
            yield position
        if letter in "[{":
            brackets.append(letter)
        elif letter in "]}":
            del brackets[-1:]
        elif letter != "n":  # A null takes no argument.
            position += 1
        at_key = not is_key and brackets[-1:] == ["{"]


def literal_keys(text: str) -> Iterator[tuple[int, str, bool]]:
    """For each literal that stands where a key is expected: the line of the call, the key, and
    whether the call reads it."""
    for call in CALL.finditer(text):
        given = arguments(text, call.end())
        for position in packed_key_positions(given[0]) if call[1] == "json_pack" else [1]:
            if position < len(given) and re.fullmatch(r'"\w[\w-]*"', given[position]):
                yield (text.count("\n", 0, call.start()) + 1, given[position][1:-1],
                       not re.search("set|pack", call[1]))


def main(root: Path) -> int:
    declared: dict[str, str] = {}
    uses: dict[str, list[tuple[str, str]]] = defaultdict(list)
    reads: Counter[tuple[str, str]] = Counter()
    spellings: Counter[tuple[str, str]] = Counter()
    for layer in DEPTH:
        for path in sorted(layer_folder(root, layer).rglob("*.[ch]")):
            text = without_comments(path.read_text())
            for found in DECLARATION.finditer(text):
                declared[found[2] or found[4]] = found[1] or found[3]
            spellings.update((layer, word) for word in re.findall(r'"(\w[\w-]*)"', text))
            for line, key, is_read in literal_keys(text):
                uses[key].append((layer, f"{path.relative_to(root)}:{line}"))
                reads[layer, key] += is_read
    faults = []
    for key, places in uses.items():
        layers = sorted({layer for layer, _ in places})
        if key in declared:
            faults += [f'{place}: write {declared[key]} for "{key}"' for _, place in places]
        elif len(layers) > 1:
            faults += [f'{place}: "{key}" is a key in {" and ".join(layers)}; declare it in '
                       "a header" for _, place in places]
        elif reads[layers[0], key] == spellings[layers[0], key]:
            faults += [f'{place}: {layers[0]} reads "{key}" but never writes it; correct it, or '
                       "declare it in a header" for _, place in places]
    for fault in sorted(faults):
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT))
