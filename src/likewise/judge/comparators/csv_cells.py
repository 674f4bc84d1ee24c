"""The `csv` comparator. It is installed through the entry point, as another package's would be."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from itertools import zip_longest
from typing import Any, NamedTuple

from likewise.core.case import Tolerance
from likewise.core.text import to_bytes, to_text
from likewise.judge.comparators.compared import ComparatorPlugin, Compared
from likewise.judge.comparators.tolerance import within

Row = list[str]

_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_NEEDS_QUOTES = re.compile('[",\r\n\ufeff]')


class _Pair(NamedTuple):
    """Rows that should agree. No tolerance applies to `exact` ones."""

    name: str
    ref: Row | None
    port: Row | None
    exact: bool = False


def _compare(ref: bytes, port: bytes, options: dict[str, Any]) -> Compared:
    key, bounds = options.get("key"), options.get("tolerance")
    if not isinstance(key, str | None):
        raise ValueError(f"key should be the name of a column, not {key!r}; put it in quotes")
    tolerance = Tolerance(Decimal(repr(bounds["abs"])), Decimal(repr(bounds["rel"]))) if bounds else None
    sides = []
    for side, data in (("both sides" if ref == port else "the reference", ref), ("the port", port)):
        try:
            sides.append(_parse(data))
        except csv.Error as error:
            return Compared(ref, port, note=f"did not parse ({side}: {error}) and was compared as bytes")
    old, new = sides
    keyed = key is not None and all(rows and key in rows[0] for rows in sides)
    note = "" if keyed or key is None or not (old or new) else f"lacks the column {key}, and was compared in order"
    pairs = list(_by_key(old, new, key) if keyed and key is not None else _in_order(old, new))
    faults = [_reconcile(pair, old[0] if at and old else [], tolerance) for at, pair in enumerate(pairs)]
    marks = [codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b"" for data in (ref, port)]
    return Compared(
        ref=marks[0] + _render([pair.ref for pair in pairs if pair.ref]),
        port=marks[1] + _render([pair.port for pair in pairs if pair.port]),
        summary=next(filter(None, faults), "" if marks[0] == marks[1] else "only one side has a byte order mark"),
        note=note,
    )


def _parse(data: bytes) -> list[Row]:
    if b"\0" in data:
        raise csv.Error("it holds a NUL byte")
    reader = csv.reader(io.StringIO(to_text(data.removeprefix(codecs.BOM_UTF8)), newline=""), strict=True)
    limit = csv.field_size_limit(max(len(data), csv.field_size_limit()))
    try:
        return [row or [""] for row in reader]
    except csv.Error as error:
        raise csv.Error(f"line {reader.line_num}: {error}") from None
    finally:
        csv.field_size_limit(limit)


def _in_order(ref: list[Row], port: list[Row]) -> Iterator[_Pair]:
    return (_Pair(f"row {number}", *rows) for number, rows in enumerate(zip_longest(ref, port), 1))


def _by_key(ref: list[Row], port: list[Row], key: str) -> Iterator[_Pair]:
    """Pair the rows by key. Every row is in one pair, also if its key is repeated or it is too short to have one."""
    yield _Pair("the header", ref[0], port[0], exact=True)
    groups: dict[tuple[str, ...], tuple[list[Row], list[Row]]] = {}
    for side, rows in enumerate((ref, port)):
        column = rows[0].index(key)
        for row in rows[1:]:
            groups.setdefault(tuple(row[column : column + 1]), ([], []))[side].append(row)
    for value, group in sorted(groups.items()):
        name = f"the row with {key} {value[0]!r}" if value else f"a row without {key}"
        for old, new in zip_longest(*(sorted(rows, key=_likeness) if rows[1:] else rows for rows in group)):
            yield _Pair(name, old, new)


def _likeness(row: Row) -> tuple[list[str], list[Decimal], Row]:
    """A sort key, with text first and numbers by value, so that rows within a tolerance get the same position."""
    numbers = list(map(_number, row))
    texts = [cell if number is None else "" for cell, number in zip(row, numbers, strict=True)]
    return texts, [number for number in numbers if number is not None], row


def _reconcile(pair: _Pair, header: Row, tolerance: Tolerance | None) -> str:
    """Give the port the reference's numbers where they are close, and name the first cell that still differs."""
    if pair.ref is None or pair.port is None:
        return f"{pair.name} is only in the {'port' if pair.ref is None else 'reference'}"
    fault = ""
    for at, (old, new) in enumerate(zip_longest(pair.ref, pair.port)):
        if old == new:
            continue
        a, b = _number(old or ""), _number(new or "")
        if tolerance and not pair.exact and a is not None and b is not None and within(tolerance, a, b):
            pair.port[at] = old
        elif not fault:
            title = f" ({header[at]})" if at < len(header) and header[at] else ""
            fault = f"first differs in {pair.name}, column {at + 1}{title}"
    return fault


def _number(cell: str) -> Decimal | None:
    try:
        return Decimal(cell) if _NUMBER.fullmatch(cell) else None
    except InvalidOperation:
        return None


def _render(rows: list[Row]) -> bytes:
    return to_bytes("".join(",".join(map(_quoted, row)) + "\n" for row in rows))


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell


comparator = ComparatorPlugin(_compare, ("tolerance", "key"))
