"""JSON and JSON Lines, with lines and without a repeated key going unseen."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from likewise.core.errors import LikewiseError, Place
from likewise.core.suite import Limits
from likewise.suite.formats.document import KeyPath, Mistakes, Parsed, check_nesting, likely_cause, too_deep

_AFTER_GAP = re.compile(r"[^ \t\n,:]")
_STRING_OR_BRACE = re.compile(r'("(?:[^"\\]|\\.)*+")(\s*:)?|[{}]')
_SLIPS = (r"^\s*(//|/\*|#)", "JSON has no comments"), (r",\s*[]}]", "remove the comma after the last item")
_value_at = json.JSONDecoder().raw_decode


def parse_json(text: str, file: str, limits: Limits, mistakes: Mistakes) -> Parsed:
    if not text.strip():
        return Parsed(None, lambda path: 1)
    return Parsed(_decode(text, Place(file, 1), limits, mistakes), _Lines(text).line_of)


def parse_json_lines(text: str, file: str, limits: Limits, mistakes: Mistakes) -> Parsed:
    """Parse each line, as if they were the items of `cases`."""
    if text.lstrip().startswith("["):
        raise LikewiseError(f"{file}: holds a list; write one case on each line, without [ and ] or commas between")
    cases, numbers = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                cases.append(_decode(line, Place(file, number), limits, mistakes))
                numbers.append(number)
            except LikewiseError as error:
                mistakes.absorb(file, error)
    return Parsed({"cases": cases}, lambda path: numbers[int(path[1])] if len(path) > 1 else 1)


def _decode(text: str, start: Place, limits: Limits, mistakes: Mistakes) -> Any:
    repeats = False

    def table_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        nonlocal repeats
        table = dict(pairs)
        repeats = repeats or len(table) < len(pairs)
        return table

    def place(line: int) -> Place:
        return Place(start.file, (start.line or 1) + line - 1)

    try:
        data = json.loads(text, object_pairs_hook=table_of)
    except json.JSONDecodeError as error:
        cause = f"{error.msg[0].lower()}{error.msg[1:].removesuffix(' at')} at column {error.colno}"
        cause += likely_cause(text, error.lineno, *_SLIPS)
        raise LikewiseError(f"{place(error.lineno)}: not valid JSON: {cause}") from None
    except ValueError:
        raise LikewiseError(f"{start}: a number has too many digits") from None
    except RecursionError:
        raise too_deep(start, limits.max_nesting) from None
    check_nesting(data, start, limits.max_nesting)
    if repeats:
        lines = _Lines(text)
        for key, offset in _repeated_keys(text):
            mistakes.add(place(lines.line_at(offset)), f"repeated key {key}")
    return data


def _repeated_keys(text: str) -> Iterator[tuple[str, int]]:
    tables: list[set[str]] = []
    for token in _STRING_OR_BRACE.finditer(text):
        if token[0] == "{":
            tables.append(set())
        elif token[0] == "}":
            tables.pop()
        elif token[2]:
            key = json.loads(token[1])
            if key in tables[-1]:
                yield key, token.start()
            tables[-1].add(key)


class _Lines:
    """Finds key paths in valid JSON. Each list or table on the way is scanned once."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.newlines = [found.start() for found in re.finditer("\n", text)]
        self.members: dict[int, dict[str | int, tuple[int, int]]] = {}

    def line_at(self, offset: int) -> int:
        return bisect_left(self.newlines, offset) + 1

    def line_of(self, path: KeyPath) -> int:
        start = value = self._skip(0)
        for key in path:
            if value not in self.members:
                self.members[value] = self._scan(value)
            if key not in self.members[value]:
                break
            start, value = self.members[value][key]
        return self.line_at(start)

    def _skip(self, offset: int) -> int:
        return found.start() if (found := _AFTER_GAP.search(self.text, offset)) else len(self.text)

    def _scan(self, opening: int) -> dict[str | int, tuple[int, int]]:
        """Where each member starts, and where its value does."""
        text = self.text
        members: dict[str | int, tuple[int, int]] = {}
        if text[opening] in "[{":
            start = self._skip(opening + 1)
            while text[start] not in "]}":
                key, value = len(members), start
                if text[opening] == "{":
                    key, end = _value_at(text, start)
                    value = self._skip(end)
                members[key] = start, value
                start = self._skip(_value_at(text, value)[1])
        return members
