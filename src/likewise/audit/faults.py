"""The texts of an observation, and small faults planted in them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from likewise.audit.shapes import SHAPES
from likewise.channels.files.scope import matches
from likewise.core.case import Case
from likewise.core.content import MB, Content, read_content
from likewise.core.observation import Observation, Real
from likewise.core.patterns import compile_pattern
from likewise.core.text import to_bytes, to_text

Item = TypeVar("Item")

_MOST_ROWS = 200
_FOREIGN = " ~ "
_DATE, _ESCAPE, _HEX_ID = r"\d{4}-\d\d-\d\d", r"\x1b\[[\d;?]*[A-Za-z]", r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b"
_SHAPED = "|".join([*(shape.pattern for shape in SHAPES), _DATE, _ESCAPE, _HEX_ID])
_TOKEN = rf"({_SHAPED})|(?:(?!{_SHAPED})[\w\udc80-\udcff])+"
_JSON_VALUE = re.compile(r'("(?:[^"\\]|\\.)*")(\s*:)?|-?\d[\d.eE+-]*|true|false')


class Text(NamedTuple):
    """A stream, a reply, a file, a name or a cell. `put` gives the observation with another text in its place."""

    where: str
    text: str
    put: Callable[[str], Observation]


class Fault(NamedTuple):
    """One in a `volatile` value breaks that value's shape. Any other keeps it: a digit for a digit, and so on."""

    text: Text
    start: int
    end: int
    replacement: str
    volatile: bool = False

    def planted(self) -> Observation:
        return self.text.put(self.text.text[: self.start] + self.replacement + self.text.text[self.end :])


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Golden-ratio steps, since even ones could hit the same column of every line."""
    if len(items) <= most:
        return items
    return [items[at] for at in sorted({int(step * 0.6180339887 % 1 * len(items)) for step in range(most)})]


def texts_of(case: Case, seen: Observation, channel: str) -> Iterator[Text]:
    """Of large content, only the start."""

    def start_of(where: str, content: Content, put: Callable[[bytes], Observation]) -> Text:
        return Text(
            where, to_text(read_content(content, MB)), lambda new: put(to_bytes(new) + read_content(content)[MB:])
        )

    def in_step(at: int, data: bytes) -> Observation:
        step = seen.steps[at]._replace(**{channel: data})  # type: ignore[arg-type]
        return seen._replace(steps=(*seen.steps[:at], step, *seen.steps[at + 1 :]))

    def in_file(path: str, data: bytes) -> Observation:
        return seen._replace(files=seen.files | {path: seen.files[path]._replace(content=data)})

    def in_name(path: str, name: str) -> Observation:
        renamed = f"{path.rpartition('/')[0]}/{name}"
        return seen._replace(files={renamed if it == path else it: entry for it, entry in seen.files.items()})

    if channel == "databases":
        yield from _cells(seen)
    elif channel in ("files", "paths"):
        for path, entry in sorted(seen.files.items()):
            if channel == "paths" and "/" in path:
                yield Text(path, path.rpartition("/")[2], partial(in_name, path))
            elif entry.kind in ("file", "link") and path not in seen.databases:
                yield start_of(path, entry.content, partial(in_file, path))
    else:
        for at, step in enumerate(seen.steps):
            if not case.steps[at].by:
                where = f"step {at}" if seen.steps[1:] else channel
                yield start_of(where, getattr(step, channel), partial(in_step, at))


def _cells(seen: Observation) -> Iterator[Text]:
    def put(path: str, name: str, at: int, column: int, text: str) -> Observation:
        database = seen.databases[path]
        rows = database.tables[name].rows
        old = rows[at][column]
        is_integer = isinstance(old, int) and re.fullmatch(r"-?\d+", text)
        is_real = isinstance(old, Real) and re.fullmatch(r"-?\d+\.\d+", text)
        cell = int(text) if is_integer else Real(text) if is_real else text
        row = (*rows[at][:column], cell, *rows[at][column + 1 :])
        tables = database.tables | {name: database.tables[name]._replace(rows=(*rows[:at], row, *rows[at + 1 :]))}
        return seen._replace(databases=seen.databases | {path: database._replace(tables=tables)})

    for path, database in sorted(seen.databases.items()):
        for name, table in database.tables.items():
            for at in spread(range(len(table.rows)), _MOST_ROWS):
                for column, cell in enumerate(table.rows[at]):
                    text = cell.text if isinstance(cell, Real) else cell.hex() if isinstance(cell, bytes) else str(cell)
                    yield Text(f"{name}.{table.columns[column]}", text, partial(put, path, name, at, column))


def json_comparator(case: Case, channel: str, where: str) -> bool:
    comparator = getattr(case.compare, channel) if channel in ("stdout", "stderr") else None
    if channel == "files":
        comparator = next((it.comparator for it in case.compare.formats if matches(it.glob, where)), None)
    return comparator is not None and comparator.name in ("json", "jsonl")


def words_of(text: str) -> set[str]:
    return {match[0] for match in compile_pattern(_TOKEN).finditer(text)}


def faults_in(text: Text, lasting: set[str], *, as_json: bool) -> list[Fault]:
    """`lasting` has the words of another run. A value of JSON gets one fault, as does a volatile word."""
    if not as_json:
        return _in_words(text, 0, len(text.text), lasting)
    faults = []
    for match in spread([it for it in _JSON_VALUE.finditer(text.text) if not it[2]], _MOST_ROWS):
        start, end = match.span()
        within = _in_words(text, start, end, lasting)
        volatile = bool(within) and all(fault.volatile for fault in within)
        if match[1] and within and "\\" not in match[0]:
            faults.append(one_of(within))
        elif match[1] or volatile or not match[0].isdigit():
            faults.append(Fault(text, start, end, '"~"', volatile))
        else:
            faults.append(Fault(text, start, start + 1, _other(match[0][0])))
    return faults


def one_of(faults: list[Fault]) -> Fault:
    """The fault for a whole value, which is volatile if any part of it is."""
    return next((fault for fault in faults if fault.volatile), faults[len(faults) // 2])


def _in_words(text: Text, start: int, end: int, lasting: set[str]) -> list[Fault]:
    words = list(compile_pattern(_TOKEN).finditer(text.text, start, end))
    # A lone figure, such as a version, may well be what differs between the sides.
    figures = re.findall(r"\S*\d\S*", text.text[start:end][:200]) if end - start == len(text.text) < 200 else []
    faults = []
    for word in spread(words, _MOST_ROWS):
        if word[1] or word[0] not in lasting:
            middle = (word.start() + word.end()) // 2
            faults.append(Fault(text, middle, middle + 1, _FOREIGN, volatile=True))
        elif len(figures) == 1 and word[0] in figures[0] and re.search(r"\d", word[0]):
            faults.append(Fault(text, word.start(), word.end(), _FOREIGN))
        else:
            faults += [Fault(text, at, at + 1, _other(text.text[at])) for at in spread(range(*word.span()), 20)]
    return faults


def _other(char: str) -> str:
    alike = "12" if char.isdigit() else "AB" if char.isupper() else "ab"
    return alike[char == alike[0]]
