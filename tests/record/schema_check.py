"""Holds a result file to docs/result.schema.json, on the standard library alone.

It knows only the keywords that the schema uses, and refuses any other.
"""
import json
import re
from pathlib import Path

SCHEMA = json.loads((Path(__file__).resolve().parents[2] / "docs/result.schema.json").read_text())
TYPES = {"object": (dict,), "array": (list,), "string": (str,), "boolean": (bool,),
         "null": (type(None),), "number": (int, float), "integer": (int,)}
PASSIVE = {"$schema", "$defs", "title", "description", "then", "else"}


def has_type(value, names):
    if isinstance(names, str):
        names = [names]
    if "integer" in names and type(value) is float and value.is_integer():
        return True
    return any(type(value) in TYPES[name] for name in names)


def equal(a, b):
    return a == b and isinstance(a, bool) == isinstance(b, bool)


# Keywords about the value itself: the type that each applies to (or any), and its test.
TESTS = {
    "type": (None, has_type),
    "const": (None, equal),
    "enum": (None, lambda value, choices: any(equal(value, choice) for choice in choices)),
    "minimum": ("number", lambda value, least: value >= least),
    "exclusiveMinimum": ("number", lambda value, least: value > least),
    "maxLength": ("string", lambda value, most: len(value) <= most),
    "pattern": ("string", lambda value, pattern: re.search(pattern, value)),
    "minItems": ("array", lambda value, least: len(value) >= least),
    "required": ("object", lambda value, keys: all(key in value for key in keys)),
}


def parts(value, schema, keyword):
    """The (key, schema) of each member of `value` that a keyword constrains."""
    rule = schema[keyword]
    keys = value if isinstance(value, dict) else ()
    positions = range(len(value)) if isinstance(value, list) else ()
    if keyword == "properties":
        return [(key, rule[key]) for key in keys if key in rule]
    if keyword == "additionalProperties":
        return [(key, rule) for key in keys if key not in schema.get("properties", ())]
    if keyword == "items":
        return [(position, rule) for position in positions]
    if keyword == "prefixItems":
        return zip(positions, rule)
    raise NotImplementedError(f"the schema's keyword {keyword}")


def faults(value, schema=SCHEMA, path="$"):
    """Yields a line for each way in which `value` breaks the schema."""
    for keyword, rule in schema.items():
        if keyword in TESTS:
            applies_to, test = TESTS[keyword]
            if (not applies_to or has_type(value, applies_to)) and not test(value, rule):
                yield f"{path} breaks {keyword} {json.dumps(rule)}: {json.dumps(value)[:200]}"
        elif keyword == "$ref":
            yield from faults(value, SCHEMA["$defs"][rule.split("/")[-1]], path)
        elif keyword == "if":
            branch = "else" if next(faults(value, rule), None) else "then"
            yield from faults(value, schema.get(branch, {}), path)
        elif keyword not in PASSIVE:
            for key, inner in parts(value, schema, keyword):
                yield from faults(value[key], inner, f"{path}.{key}")


def check(record):
    """Raises AssertionError, naming the first fault."""
    for fault in faults(record):
        raise AssertionError("the result file breaks its schema: " + fault)
