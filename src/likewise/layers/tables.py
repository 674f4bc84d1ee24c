"""A table of results, as it was published or as the user's own tool prints it."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.text import read_user_text
from likewise.datasets.csv_records import is_csv
from likewise.datasets.records import Record, read_records
from likewise.layers.findings import Interval
from likewise.layers.rows import CELL_JOINER, is_number

Entry = dict[str, Any]  # `text`, which may be a number, and any of `gap`, `low` and `high`
Table = dict[tuple[str, str], Entry]  # by cell and column


class _SpeltNumber(float):
    """A number of a JSON file that keeps its digits, since 4.20 claims more than 4.2 does."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def read_table(path: Path, shown: str, cell_fields: Sequence[str]) -> Table:
    if is_csv(path):
        return csv_table(read_records(path, shown, keep_text=True), shown, cell_fields)
    try:
        text = read_user_text(path, shown)
        return table_of(json.loads(text, object_pairs_hook=_without_repeats, parse_float=_SpeltNumber))
    except json.JSONDecodeError as error:
        raise LikewiseError(f"{shown}:{error.lineno}: not valid JSON: {error.msg.lower()}") from None
    except RecursionError:
        raise LikewiseError(f"{shown}: the table is nested too deeply") from None
    except ValueError as error:
        raise LikewiseError(f"{shown}: {error}") from None


def table_of(cells: object) -> Table:
    """The table that a JSON value holds, where null is a blank. Raises ValueError."""
    if not isinstance(cells, dict) or not all(isinstance(columns, dict) for columns in cells.values()):
        raise ValueError('a table must be an object of cells, such as {"cell": {"column": "+12 *"}}')
    return {
        (cell, column): _entry(value, f"{cell}, {column}")
        for cell, columns in cells.items()
        for column, value in columns.items()
        if value is not None
    }


def _entry(value: object, where: str) -> Entry:
    entry = value if isinstance(value, dict) else {"text": value}
    for key, part in entry.items():
        if key not in Interval._fields:
            raise ValueError(f"{where}: unknown key {key}{did_you_mean(key, Interval._fields)}")
        if key != "text" and part is not None and not is_number(part):
            raise ValueError(f"{where}: {key} must be a number")
    if not isinstance(entry.get("text"), str) and not is_number(entry.get("text")):
        raise ValueError(f"{where}: must be a text, a number, or an object with a text")
    return {key: part for key, part in entry.items() if part is not None}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{key} is there twice")
    return dict(pairs)


def csv_table(records: Iterable[tuple[int, Record]], shown: str, cell_fields: Sequence[str]) -> Table:
    """The table in a CSV file. Its cells are in the columns that are headed as in the rows, or else in its first."""
    table: Table = {}
    lines: dict[str, int] = {}
    for line, record in records:
        headings = cell_fields if record.keys() >= set(cell_fields) else list(record)[: len(cell_fields)]
        names = [record.pop(heading).strip() for heading in headings]
        if not all(names):
            raise LikewiseError(f"{shown}:{line}: {headings[names.index('')] or 'the first column'} must name the cell")
        cell = CELL_JOINER.join(names)
        if lines.setdefault(cell, line) != line:
            raise LikewiseError(f"{shown}:{line}: the cell {cell} is already on line {lines[cell]}")
        table |= {(cell, column): {"text": text} for column, text in record.items() if text.strip()}
    return table
