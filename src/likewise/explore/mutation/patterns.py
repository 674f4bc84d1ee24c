"""Texts that a regular expression matches, or nearly: what a program looks for is worth giving it."""

import importlib
import random
import re
import warnings
from functools import cache
from typing import Any

_parser = importlib.import_module("re._parser")  # the standard library has no public way to take a pattern apart
_OF_CATEGORY = {"DIGIT": "0159", "SPACE": " \t\n", "WORD": "aZ0_é"}
_ANY = "aZ0 -._é"
_LONGEST = 200


def is_pattern(text: str) -> bool:
    return bool(re.search(r"\\[dwsb]|\[.+\]|\(.*\|.*\)|.[*+?$]|^\^", text)) and _parsed(text) is not None


def text_matching(pattern: str, chance: random.Random) -> str:
    return _sequence(_parsed(pattern) or (), chance).encode(errors="ignore").decode()  # a range may hold surrogates


@cache
def _parsed(pattern: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        try:
            return _parser.parse(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
        except (re.error, OverflowError, RecursionError):
            return None


def _sequence(parts: Any, chance: random.Random) -> str:
    return "".join(_part(str(kind), value, chance) for kind, value in parts)[:_LONGEST]


def _part(kind: str, value: Any, chance: random.Random) -> str:
    if kind == "LITERAL":
        return chr(value)
    if kind == "RANGE":
        return chr(chance.choice([*value, chance.randint(*value)]))
    if kind == "CATEGORY":
        return chance.choice(_OF_CATEGORY.get(str(value).removeprefix("CATEGORY_"), _ANY))
    if kind in ("ANY", "NOT_LITERAL") or (kind == "IN" and str(value[0][0]) == "NEGATE"):
        return chance.choice(_ANY)
    if kind == "IN":
        return _sequence([chance.choice(value)], chance)
    if kind == "BRANCH":
        return _sequence(chance.choice(value[1]), chance)
    if kind == "SUBPATTERN":
        return _sequence(value[-1], chance)
    if kind.endswith("REPEAT"):
        least, most, inner = value
        times = min(least + chance.choice([0, 0, 1, 1, 2, 8]), most, 40)
        return "".join(_sequence(inner, chance) for _ in range(times))
    return ""
