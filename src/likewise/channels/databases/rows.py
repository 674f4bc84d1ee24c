"""A table's rows as they are compared: each a line of literals, in order, and on disk if they are many.

In a line, newlines part the cells. No literal holds one, and lines sort as the tuples of their literals would.
No literal is empty either, so a block of lines is stored as one text, in which two newlines part them.
"""

import json
import marshal
import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

from likewise.channels.databases.sql_text import literal
from likewise.core.channel import TextMap
from likewise.core.content import MB, read_content
from likewise.core.digest import Streamed
from likewise.core.observation import Cell, Integer, Real, Row, TableRows

Literals = tuple[str, ...]  # a row as it is shown
Batch = Sequence[Sequence[Any]]  # rows as a driver gives them, with a float for a REAL

_SORTED_AT_ONCE = 48 * MB
_BLOCK = MB // 8
_BYTES_A_STRING = 64
_AS_IN_JSON = bytes(set(range(32, 127)) - set(b'"\\')) + b"\n"  # the parting of cells, and what needs no escape


class Reading(NamedTuple):
    """How a large table's rows come about. `source` gives the same rows at each call, so equal readings do too."""

    source: Callable[[], Iterator[Batch]]
    columns: tuple[int, ...]
    maps: tuple[TextMap, ...] = ()


class LargeRows:
    """Rows that are read only when they are needed. Like a Blob, they last as long as the files in `folder` do."""

    def __init__(self, reading: Reading, count: int, folder: str, sorts: dict[Reading, str] | None = None) -> None:
        self._reading, self._count, self._folder = reading, count, folder
        self._sorts = {} if sorts is None else sorts  # the file of sorted lines for each reading of the source

    def __len__(self) -> int:
        return self._count

    def __eq__(self, other: object) -> bool:
        """Whether they are known to be equal without reading them."""
        return isinstance(other, LargeRows) and self._reading == other._reading

    def __iter__(self) -> Iterator[Row]:
        for columns in self._batches():
            yield from zip(*map(self._cells, columns), strict=True)

    def with_columns(self, kept: list[int]) -> "LargeRows":
        return self._with(columns=tuple(self._reading.columns[at] for at in kept))

    def substituted(self, texts: TextMap) -> "LargeRows":
        """These rows under a map that keeps no state, and that changes a text wherever it stands."""
        return self._with(maps=(*self._reading.maps, texts))

    def sorted_blocks(self) -> Iterator[str]:
        if self._reading not in self._sorts:
            lines = (list(map("\n".join, zip(*map(self._literals, each), strict=True))) for each in self._batches())
            self._sorts[self._reading] = _sorted_on_disk(lines, self._folder)
        return _blocks_in(self._sorts[self._reading])

    def _with(self, **changes: Any) -> "LargeRows":
        return LargeRows(self._reading._replace(**changes), self._count, self._folder, self._sorts)

    def _batches(self) -> Iterator[list[Sequence[Any]]]:
        """Each batch, as its columns."""
        for batch in self._reading.source():
            columns = list(zip(*batch, strict=True))
            yield [columns[at] for at in self._reading.columns]

    def _is_untouched(self, text: str) -> bool:
        return all(texts.text(text) == text for texts in self._reading.maps)

    def _cells(self, column: Sequence[Any]) -> list[Cell]:
        cells = list(map(cell_of, column))
        if bytes in set(map(type, column)) or not self._is_untouched("\0".join(map(str, column))):
            for texts in self._reading.maps:
                cells = [mapped_cell(texts, (), cell) for cell in cells]
        return cells

    def _literals(self, column: Sequence[Any]) -> Iterable[str]:
        """The literals of a column. One of numbers alone or of texts alone takes no Python call for each cell."""
        kinds = set(map(type, column))
        if type(None) in kinds:
            null, others = literal(None), iter(self._literals([value for value in column if value is not None]))
            return [null if value is None else next(others) for value in column]
        if kinds <= {int, float}:
            numbers = list(map(repr, column))
            if self._is_untouched("\0".join(numbers)):
                return numbers
        elif kinds == {str}:
            joined = "\0".join(column)
            if joined.count("\0") < len(column) and self._is_untouched(joined):
                return literal(joined).replace("\0", "'\0'").split("\0")
        return map(literal, self._cells(column))


def cell_of(value: Any) -> Cell:
    return Real(repr(value)) if type(value) is float else value


def mapped_cell(texts: TextMap, on: tuple[str, ...], cell: Cell, where: str = "") -> Cell:
    """The cell with its text mapped, and its type kept. No mask reaches a blob."""
    if isinstance(cell, str):
        return texts.text(cell, on, where)
    if isinstance(cell, Real):
        return Real(texts.text(cell.text, on, where))
    if isinstance(cell, int | Integer):
        if (new := texts.text(str(cell), on, where)) == str(cell):
            return cell
        return int(new) if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", new) else Integer(new)
    return cell and read_content(texts.content(cell))


def sorted_lines(rows: TableRows) -> Iterator[str]:
    if isinstance(rows, LargeRows):
        return chain.from_iterable(map(_lines_in, rows.sorted_blocks()))
    return iter(sorted("\n".join(map(literal, row)) for row in rows))


def literals_in(line: str) -> Literals:
    return tuple(line.split("\n")) if line else ()


def sorted_literals(rows: TableRows) -> list[Literals]:
    return list(map(literals_in, sorted_lines(rows)))


def pinned_rows(rows: TableRows) -> list[Literals] | Streamed:
    """`sorted_literals`, to be digested once."""
    return Streamed(_as_json(rows)) if isinstance(rows, LargeRows) else sorted_literals(rows)


def _as_json(rows: LargeRows) -> Iterator[str]:
    opening = "[["
    for block in rows.sorted_blocks():
        if block.isascii() and not block.encode().translate(None, _AS_IN_JSON):
            yield opening + '"' + block.replace("\n\n", '"],["').replace("\n", '","') + '"'
        else:
            yield opening + json.dumps(list(map(literals_in, _lines_in(block))), separators=(",", ":"))[2:-2]
        opening = "],["
    yield "]]"


def unequal_rows(ref: TableRows, port: TableRows) -> tuple[list[Literals], list[Literals]]:
    """The rows that only the reference has, and those that only the port has."""
    if ref == port:
        return [], []
    missing, added, theirs = [], [], sorted_lines(port)
    other = next(theirs, None)
    for line in sorted_lines(ref):
        while other is not None and other < line:
            added.append(other)
            other = next(theirs, None)
        if other == line:
            other = next(theirs, None)
        else:
            missing.append(line)
    if other is not None:
        added += [other, *theirs]
    return list(map(literals_in, missing)), list(map(literals_in, added))


def _sorted_on_disk(batches: Iterable[list[str]], folder: str) -> str:
    """Sort lines in bounded memory, and give the file that holds them."""
    runs = [_written(blocks, folder) for blocks in _sorted_runs(batches)]
    if len(runs) == 1:
        return runs[0]
    path = _written(_merged(map(_lines_in, _blocks_in(run)) for run in runs), folder)
    for run in runs:
        os.unlink(run)
    return path


def _sorted_runs(batches: Iterable[list[str]]) -> Iterator[Iterator[list[str]]]:
    """Runs of as many lines as are sorted at once, each in blocks."""

    def blocks() -> Iterator[list[str]]:
        lines.sort()
        step = 1 + len(lines) * _BLOCK // size
        return (lines[at : at + step] for at in range(0, len(lines), step))

    lines, size = list[str](), 0
    for batch in batches:
        if size > _SORTED_AT_ONCE:
            yield blocks()
            lines, size = [], 0
        lines += batch
        size += sum(map(len, batch)) + _BYTES_A_STRING * len(batch)
    yield blocks()


def _merged(runs: Iterable[Iterator[list[str]]]) -> Iterator[list[str]]:
    """Merge a block at a time, which is several times quicker than a line at a time."""
    heads = {run: next(run) for run in runs}
    while heads:
        last, block = min(head[-1] for head in heads.values()), []
        for run, head in heads.items():
            cut = bisect_right(head, last)
            block += head[:cut]
            heads[run] = head[cut:] or next(run, [])
        heads = {run: head for run, head in heads.items() if head}
        yield sorted(block)


def _written(blocks: Iterable[list[str]], folder: str) -> str:
    with open(f"{folder}/{os.urandom(32).hex()}", "xb") as file:  # only what is named like a blob is kept there
        for block in blocks:
            marshal.dump("\n\n".join(block), file)
    return file.name


def _blocks_in(path: str) -> Iterator[str]:
    with open(path, "rb") as file:
        while file.peek(1):
            yield marshal.load(file)


def _lines_in(block: str) -> list[str]:
    return block.split("\n\n")
