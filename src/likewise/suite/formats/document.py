"""A user's file as plain data that still knows its lines, and the mistakes found in it."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError, Place
from likewise.core.text import visible

KeyPath = tuple[str | int, ...]

_SLIPS = (
    ("^```", "remove the Markdown fence"),
    ("^<{7} ", "resolve the merge conflict"),
    ("\xa0", "a no-break space nearby may be the cause"),
    ("[“”]", "curly quotes nearby may be the cause"),
)


class Plain(str):
    """A YAML scalar without quotes. It is text as typed, unless its key expects a number, a flag or null."""

    __slots__ = ()


class Mistakes:
    """The mistakes found so far. One run reports them all, each once and in the order of the files' lines."""

    def __init__(self) -> None:
        self._lines: dict[str, dict[str, int]] = {}

    def __bool__(self) -> bool:
        return bool(self._lines)

    def add(self, place: Place, message: str) -> None:
        self._lines.setdefault(place.file, {})[visible(f"{place}: {message}")] = place.line or 0

    def absorb(self, file: str, error: LikewiseError) -> None:
        self._lines.setdefault(file, {}).update(dict.fromkeys(map(visible, error.problems), 0))

    def as_error(self) -> LikewiseError:
        return LikewiseError(*(text for lines in self._lines.values() for text in sorted(lines, key=lines.__getitem__)))

    def raise_any(self) -> None:
        if self:
            raise self.as_error()


class Parsed(NamedTuple):
    """A file's data. `line_of` gives the line of a key path, or of as much of it as exists."""

    data: Any
    line_of: Callable[[KeyPath], int | None]


class Document(NamedTuple):
    file: str
    folder: Path
    parsed: Parsed
    mistakes: Mistakes


class Spot(NamedTuple):
    """A value's position in a document. Its line is looked up only when asked for."""

    document: Document
    path: KeyPath = ()

    def at(self, *keys: str | int) -> "Spot":
        return Spot(self.document, self.path + keys)

    @property
    def place(self) -> Place:
        return Place(self.document.file, self.document.parsed.line_of(self.path))

    def refuse(self, message: str) -> None:
        self.document.mistakes.add(self.place, message)


def shown(path: str | Path) -> str:
    return os.path.relpath(path)


def likely_cause(text: str, line: int, *own: tuple[str, str]) -> str:
    """The tail of a syntax error, if its line or the one above shows a usual slip. `own` are (pattern, cause)."""
    near = "\n".join(text.split("\n")[max(line - 2, 0) : line])
    return next((f"; {cause}" for pattern, cause in (*own, *_SLIPS) if re.search(pattern, near, re.MULTILINE)), "")


def too_deep(place: Place, max_nesting: int) -> LikewiseError:
    return LikewiseError(f"{place}: nested more than {max_nesting} deep (limits.max_nesting)")


def too_large(place: Place, max_mb: float, when: str = "") -> LikewiseError:
    return LikewiseError(f"{place}: larger than {max_mb:g} MB{when} (limits.max_case_file_mb)")


def check_nesting(data: Any, place: Place, max_nesting: int) -> None:
    level = [data]
    for _ in range(max_nesting + 1):
        containers = [value for value in level if type(value) in (dict, list)]
        if not containers:
            return
        level = [item for value in containers for item in (value.values() if type(value) is dict else value)]
    raise too_deep(place, max_nesting)
