"""What JSONPaths do to a document: they leave values out, and free arrays of their order."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from likewise.core.declaration import Declaration, Ignore
from likewise.core.errors import LikewiseError
from likewise.core.patterns import refuse_huge
from likewise.judge.comparators.json_text import IGNORED, MAX_DEPTH, key_text, scalar_text, spelt


class Multiset(list[Any]):
    """An array whose order does not count, and which is sorted."""


def selected(
    document: Any, ignores: tuple[Ignore, ...], unordered: list[str], used: set[Declaration], idle: dict[str, None]
) -> Any:
    """A document from `parse` as `parse_spelt` would give it, with the paths applied.

    Ignores that match are added to `used`, and `unordered` paths that find an array are taken out of `idle`.
    """
    free = {}  # the arrays are kept, so that no other takes the id of one that is ignored
    for path in unordered:
        for match in _find(path, document, "unordered"):
            if isinstance(match.obj, list):
                free[id(match.obj)] = match.obj
                idle.pop(path, None)

    def settled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: settled(member) for key, member in value.items()}
        if not isinstance(value, list):
            return scalar_text(value).encode() if isinstance(value, Decimal) else value
        if id(value) in free:
            return Multiset(sorted((settled(item) for item in value if item is not IGNORED), key=_likeness))
        return [settled(item) for item in value]

    return settled(without_ignored(document, ignores, used))


def _likeness(member: Any) -> tuple[list[str], list[Decimal], str]:
    """A sort key, with text first and numbers by value, so that members within a tolerance get the same position."""
    texts, numbers, due = [], [], [member]
    while due:
        value = due.pop()
        if isinstance(value, dict):
            keys = sorted(value)
            texts += ["{", *map(key_text, keys)]
            due += [value[key] for key in reversed(keys)]
        elif isinstance(value, list):
            texts.append(f"[{len(value)}")
            due += reversed(value)
        elif isinstance(value, bytes) and value != b"NaN":
            numbers.append(Decimal(value.decode()))
        else:
            texts.append(scalar_text(value))
    return texts, numbers, spelt(member)


def without_ignored(document: Any, ignores: tuple[Ignore, ...], used: set[Declaration]) -> Any:
    matches = []
    for ignore in ignores:
        found = _find(ignore.target, document, ignore.declaration.place) if ignore.what == "json" else []
        matches += found
        if found:
            used.add(ignore.declaration)
    if any(match.parent is None for match in matches):
        return IGNORED
    places = [(match.parent.obj, match.parts[-1]) for match in matches]
    for container, key in places:
        if isinstance(container, dict):
            container.pop(key, None)
        else:
            container[key] = IGNORED  # it keeps its place, so that the elements after it keep theirs
    for container, _ in places:
        while isinstance(container, list) and container and container[-1] is IGNORED:
            container.pop()
    return document


def _find(path: str, document: Any, place: object) -> list[Any]:
    from jsonpath import JSONPathError

    try:
        # The library would parse a string as a document of its own.
        return list(_compile(path).finditer(None if isinstance(document, str) else document))
    except (JSONPathError, ArithmeticError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise LikewiseError(f"{place}: {path} cannot be applied: {cause}") from None


@lru_cache(maxsize=256)
def _compile(path: str) -> Any:
    from jsonpath import JSONPathEnvironment

    class Exact(JSONPathEnvironment):
        max_recursion_depth = MAX_DEPTH + 2

        def compare(self, left: object, operator: str, right: object) -> bool:
            # A filter's 0.1 is a float, and would not equal the document's exact 0.1.
            left, right = (Decimal(repr(side)) if isinstance(side, float) else side for side in (left, right))
            return super().compare(left, operator, right)

    for text in re.findall(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\"""", path):
        refuse_huge(text)  # a filter may use it as a regular expression
    environment = Exact()
    compiled = environment.compile(path)
    environment.strict = True  # or the index 0 would select the key "0"; set sooner, it would narrow the syntax too
    return compiled
