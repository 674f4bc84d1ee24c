"""The narrowest rules under which two replies of the reference could agree."""

import json
import re
from collections.abc import Iterator
from typing import Any

from likewise.core.case import Comparator
from likewise.core.content import MB, read_content
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.errors import Place
from likewise.core.observation import Response
from likewise.core.patterns import escaped
from likewise.core.text import to_text

Rule = Mask | Ignore

# (what varies, pattern, replacement), and an id's mask is numbered, so that one used twice must still be the same
_LOOKS = (
    ("ids are random", r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<ID>"),
    ("ids are random", r"\b[0-9a-f]{16,}\b", "<ID>"),
    ("the time varies", r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?", "<TIME>"),
    ("the time varies", r"[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d", "<TIME>"),
)
_TOKEN = r"[\w.+/%-]+"
_MOST_FOR_A_BODY, _LONGEST_LABEL = 8, 24


def rules_for(old: Response, new: Response, comparator: Comparator) -> Iterator[Rule]:
    """The rules for their headers, and for their bodies as this comparator reads them."""
    for first, second in zip(old.headers, new.headers, strict=False):
        if first != second:
            yield from _for_a_header(first, second)
    if old.body != new.body and max(len(old.body), len(new.body)) <= MB:
        first, second = (to_text(read_content(each.body)) for each in (old, new))
        rules, first, second = _by_look(first, second)
        yield from rules
        found = _for_json(first, second) if comparator.name == "json" else _for_text(first, second)
        yield from list(dict.fromkeys(found))[:_MOST_FOR_A_BODY]


def _for_a_header(old: str, new: str) -> Iterator[Rule]:
    name = old.partition(":")[0]
    if name == "set-cookie":  # ignoring it would hide its attributes
        start = old.partition("=")[0] + "="
        if old.partition(";")[0] != new.partition(";")[0]:
            yield _mask("this cookie's value varies", f"(?<=^{escaped(start)})[^;]+", "<COOKIE>")
        old, new = old.partition(";")[2], new.partition(";")[2]
    rules, old, new = _by_look(old, new)
    yield from rules if old == new or name == "set-cookie" else [_ignore("header", name)]


def _by_look(old: str, new: str) -> tuple[list[Rule], str, str]:
    """The masks for values of a known look that differ, and both texts under them."""
    rules: list[Rule] = []
    for why, pattern, replace in _LOOKS:
        if re.findall(pattern, old) != re.findall(pattern, new):
            rules.append(_mask(why, pattern, replace))
            old, new = re.sub(pattern, replace, old), re.sub(pattern, replace, new)
    return rules, old, new


def _for_json(old: str, new: str) -> Iterator[Rule]:
    try:
        yield from (_ignore("json", path) for path in _paths(json.loads(old), json.loads(new), "$"))
    except (ValueError, RecursionError):
        return


def _paths(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old.keys() & new.keys()):
            yield from _paths(
                old[key], new[key], f"{path}.{key}" if key.isidentifier() else f"{path}[{json.dumps(key)}]"
            )
    elif isinstance(old, list) and isinstance(new, list):
        for first, second in zip(old, new, strict=False):
            yield from _paths(first, second, f"{path}[*]")
    elif old != new and path != "$":
        yield path


def _for_text(old: str, new: str) -> Iterator[Rule]:
    """A mask for each word that differs, told by the text before it."""
    for first, second in zip(re.finditer(_TOKEN, old), re.finditer(_TOKEN, new), strict=False):
        label = old[max(first.start() - _LONGEST_LABEL, 0) : first.start()].rpartition("\n")[2]
        if first[0] != second[0] and re.search(r"\w", label):
            yield _mask("this value varies", f"(?<={escaped(label)}){_TOKEN}", "<VALUE>")


def _mask(why: str, pattern: str, replace: str) -> Mask:
    declaration = Declaration("mask", why, Place(""), subject=pattern)
    return Mask(declaration, on=frozenset(["response"]), pattern=pattern, replace=replace, numbered=replace != "<TIME>")


def _ignore(what: str, target: str) -> Ignore:
    return Ignore(Declaration("ignore", "this value varies", Place(""), subject=target), what, target)
