"""The `csv` comparator."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from itertools import zip_longest
from typing import NamedTuple

from likewise.core.case import Tolerance
from likewise.core.content import Content, read_content
from likewise.core.declaration import Declaration
from likewise.core.text import to_bytes, to_text, visible
from likewise.judge.comparators.compared import Compared, Ignores, Options, parse_sides, unparsed
from likewise.judge.comparators.tolerance import within

Row = list[str]

_NUMBER = re.compile(r"[-+]?([0-9]++(\.[0-9]*+)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class _Pair(NamedTuple):
    """Rows that should agree. No tolerance applies to `exact` ones."""

    name: str
    ref: Row | None
    port: Row | None
    exact: bool = False


def check(content: Content, options: Options, ignores: Ignores) -> Compared:
    def header(data: bytes) -> list[Row]:
        rows = rows_of(data, options.get("separator", ","))
        first = next(rows, None)
        deque(rows, maxlen=0)  # the rest is read only to see whether it parses
        return [first] if first else []

    sides, causes = parse_sides(content, content, header)
    return unparsed(b"", b"", causes) if causes else compare_rows(sides[0], sides[0], options, ignores)


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    sides, causes = parse_sides(ref, port, lambda data: list(rows_of(data, options.get("separator", ","))))
    if causes:
        return unparsed(ref, port, causes)
    compared = compare_rows(sides[0], sides[-1], options, ignores)
    old, new = (codecs.BOM_UTF8 if read_content(side, 3) == codecs.BOM_UTF8 else b"" for side in (ref, port))
    return compared._replace(
        ref=old + read_content(compared.ref),
        port=new + read_content(compared.port),
        summary=compared.summary or ("" if old == new else "only one side has a byte order mark"),
    )


def rows_of(data: bytes, separator: str) -> Iterator[Row]:
    """Raises ValueError with the cause."""
    if b"\0" in data:
        raise ValueError("it holds a NUL byte")
    text = io.StringIO(to_text(data.removeprefix(codecs.BOM_UTF8)), newline="")
    reader = csv.reader(text, delimiter=separator, strict=True)
    limit = csv.field_size_limit(max(len(data), csv.field_size_limit()))
    try:
        yield from (row or [""] for row in reader)
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None
    finally:
        csv.field_size_limit(limit)


def compare_rows(old: list[Row], new: list[Row], options: Options, ignores: Ignores) -> Compared:
    """Compare two tables, whose first rows name the columns. Both are changed."""
    keys, columns = key_columns(options), column_tolerances(options)
    used = _blank_ignored(old, ignores) | _blank_ignored(new, ignores)
    headers = [rows[0] if rows else [] for rows in (old, new)]
    lacking = [key for key in keys if not all(key in header for header in headers)]
    notes = [f"lacks the column {key}, and was compared in order" for key in lacking[:1]]
    notes += [f"lacks the column {name}, which has a tolerance" for name in columns if name not in headers[0]]
    if keys and not lacking:
        pairs = list(_by_key(old, new, keys))
    else:
        named = bool(used or columns)  # otherwise the first row may be data
        numbered = enumerate(zip_longest(old, new), 1)
        pairs = [_Pair(f"row {at}", a, b, exact=named and at == 1) for at, (a, b) in numbered]
    own = {at: columns[name] for at, name in enumerate(headers[0]) if name in columns}
    faults = [_reconcile(pair, headers[0] if at else [], options["tolerance"], own) for at, pair in enumerate(pairs)]
    separator = options.get("separator", ",")
    return Compared(
        ref=_render([pair.ref for pair in pairs if pair.ref], separator),
        port=_render([pair.port for pair in pairs if pair.port], separator),
        summary=visible(next(filter(None, faults), "")),
        note=visible("; ".join(notes)) if old or new else "",
        used=frozenset(used),
    )


def key_columns(options: Options) -> list[str]:
    given = options.get("key")
    return [given] if isinstance(given, str) else given or []


def column_tolerances(options: Options) -> dict[str, Tolerance]:
    return {column: Tolerance().with_bounds(bounds) for column, bounds in options.get("columns", {}).items()}


def _blank_ignored(rows: list[Row], ignores: Ignores) -> set[Declaration]:
    """Put one text in every cell of the ignored columns, and give the ignores that named one."""
    hits = [ignore for ignore in ignores if ignore.what == "column" and rows and ignore.target in rows[0]]
    if hits:
        names = {ignore.target for ignore in hits}
        places = {at for at, name in enumerate(rows[0]) if name in names}
        for row in rows[1:]:
            row[:] = ["<ignored>" if at in places else cell for at, cell in enumerate(row)]
    return {ignore.declaration for ignore in hits}


def _by_key(ref: list[Row], port: list[Row], keys: list[str]) -> Iterator[_Pair]:
    """Pair the rows by key. Every row is in one pair, also if its key is repeated or it is too short to have one."""
    yield _Pair("the header", ref[0], port[0], exact=True)
    groups: dict[tuple[str, ...], tuple[list[Row], list[Row]]] = {}
    for side, rows in enumerate((ref, port)):
        places = [rows[0].index(key) for key in keys]
        last = max(places)
        for row in rows[1:]:
            groups.setdefault(tuple(row[at] for at in places) if last < len(row) else (), ([], []))[side].append(row)
    for values, group in sorted(groups.items()):
        named = " and ".join(f"{key} {value!r}" for key, value in zip(keys, values, strict=False))
        name = f"the row with {named}" if values else f"a row without {' and '.join(keys)}"
        for old, new in zip_longest(*(sorted(rows, key=_likeness) if rows[1:] else rows for rows in group)):
            yield _Pair(name, old, new)


def _likeness(row: Row) -> tuple[list[str], list[Decimal], Row]:
    """A sort key, with text first and numbers by value, so that rows within a tolerance get the same position."""
    numbers = list(map(_number, row))
    texts = [cell if number is None else "" for cell, number in zip(row, numbers, strict=True)]
    return texts, [number for number in numbers if number is not None], row


def _reconcile(pair: _Pair, header: Row, general: Tolerance | None, by_column: dict[int, Tolerance]) -> str:
    """Give the port the reference's numbers where they are close, and name the first cell that still differs."""
    if pair.ref is None or pair.port is None:
        return f"{pair.name} is only in the {'port' if pair.ref is None else 'reference'}"
    fault = ""
    for at, (old, new) in enumerate(zip_longest(pair.ref, pair.port) if pair.ref != pair.port else ()):
        if old == new:
            continue
        a, b, tolerance = _number(old or ""), _number(new or ""), by_column.get(at, general)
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


def _render(rows: list[Row], separator: str) -> bytes:
    needs_quotes = re.compile(f'["\r\n\ufeff{re.escape(separator)}]').search

    def line(row: Row) -> str:
        if needs_quotes("".join(row)):
            row = ['"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell for cell in row]
        return separator.join(row) + "\n"

    return to_bytes("".join(map(line, rows)))
