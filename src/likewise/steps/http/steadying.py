"""The narrowest rules under which two replies of the reference could agree."""

import json
import re
from collections.abc import Iterator
from typing import Any

from likewise.core.case import Comparator
from likewise.core.content import MB, read_content
from likewise.core.declaration import Declaration, Ignore
from likewise.core.errors import Place
from likewise.core.observation import Response
from likewise.core.patterns import escaped
from likewise.core.text import to_text
from likewise.judge.masks.varying import proposed_mask, usual_masks
from likewise.judge.steadying import Rule

_TOKEN = r"[\w.+/%-]+"
_MOST_FOR_A_BODY, _LONGEST_LABEL = 8, 24


def rules_for(old: Response, new: Response, comparator: Comparator) -> Iterator[Rule]:
    """The rules for their headers, and for their bodies as this comparator reads them."""
    for first, second in zip(old.headers, new.headers, strict=False):
        if first != second:
            yield from _for_a_header(first, second)
    if old.body != new.body and max(len(old.body), len(new.body)) <= MB:
        first, second = (to_text(read_content(each.body)) for each in (old, new))
        is_json = comparator.name == "json"
        rules, first, second = _by_look(first, second, spares_fixed_times=is_json)  # there a path can tell them apart
        yield from rules
        found = _for_json(first, second) if is_json else _for_text(first, second)
        yield from list(dict.fromkeys(found))[:_MOST_FOR_A_BODY]


def _for_a_header(old: str, new: str) -> Iterator[Rule]:
    name = old.partition(":")[0]
    if name == "set-cookie":  # ignoring it would hide its attributes
        start = old.partition("=")[0] + "="
        if old.partition(";")[0] != new.partition(";")[0]:
            yield proposed_mask("response", "this cookie's value varies", f"(?<=^{escaped(start)})[^;]+", "<COOKIE>")
        old, new = old.partition(";")[2], new.partition(";")[2]
    rules, old, new = _by_look(old, new)
    yield from rules if old == new or name == "set-cookie" else [_ignore("header", name)]


def _by_look(old: str, new: str, *, spares_fixed_times: bool = False) -> tuple[list[Rule], str, str]:
    """The masks for values of a known look that differ, and both texts under them."""
    rules: list[Rule] = []
    for mask in usual_masks("response"):
        ours, theirs = re.findall(mask.pattern, old), re.findall(mask.pattern, new)
        hides_a_fixed_time = not mask.numbered and any(map(str.__eq__, ours, theirs))
        if ours != theirs and not (spares_fixed_times and hides_a_fixed_time):
            rules.append(mask)
            old, new = (re.sub(mask.pattern, mask.replace, text) for text in (old, new))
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
            yield proposed_mask("response", "this value varies", f"(?<={escaped(label)}){_TOKEN}", "<VALUE>")


def _ignore(what: str, target: str) -> Ignore:
    return Ignore(Declaration("ignore", "this value varies", Place(""), subject=target), what, target)
