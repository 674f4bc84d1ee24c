"""The records of a CSV file, as spreadsheets save it."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from likewise.core.errors import LikewiseError, Place
from likewise.core.text import counted

_Line = tuple[int, list[str]]
_SEPARATORS = "\t;,"
_LINES_SAMPLED = 50
_FLAGS = {"true": True, "vrai": True, "wahr": True, "false": False, "faux": False, "falsch": False}
_SPACES = " \u00a0\u202f\u2009'\u2019"


def _number_pattern(mark: str, other: str) -> str:
    whole = rf"0|[1-9]\d*|[1-9]\d{{0,2}}(?:(?:[{_SPACES}]\d{{3}})+|(?:[{other}]\d{{3}})+)"
    return rf"(?a)[-+\u2212]?(?:(?:{whole})(?:[{mark}]\d+)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}  # by decimal mark
_LEADING_ZERO = re.compile("0[0-9]+")
_WHOLE_NUMBER = re.compile("[0-9]+")


class CsvText(str):
    """A cell's own text. Only its reader knows whether `007` or `1.10` is a name, so the type is decided on demand."""

    place: Place
    decimal_mark: str

    def value(self) -> Any:
        """The flag, number, list or object that the cell spells; None if it is empty; otherwise its text."""
        text = self.strip()
        if not text:
            return None
        if text.lower() in _FLAGS:
            return _FLAGS[text.lower()]
        with suppress(ValueError, RecursionError):
            if text[0] in "[{":
                return json.loads(text)
            readings = _readings(text)
            if len(set(readings.values())) == 1:
                return readings.popitem()[1]
            if readings and self.decimal_mark:
                return readings[self.decimal_mark]
            if readings:
                fraction, whole = sorted(readings.values(), key=abs)
                raise LikewiseError(
                    f"{self.place}: {text} may be {whole} or a number with decimals ({fraction}), and the file does "
                    f"not settle which; write {whole} or {text}0"
                )
        return str(self)


def is_csv(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def csv_values(text: str, shown: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record with the values that its cells spell. A column of codes stays text throughout.

    Otherwise the postcode 75001 would be a number beside the text 01234, and a rule about it would never match.
    """
    records = list(csv_records(text, shown))
    codes = {name for _, record in records for name, cell in record.items() if _is_code(name, cell.strip())}
    for line, record in records:
        yield line, {name: (cell.strip() or None) if name in codes else cell.value() for name, cell in record.items()}


def _is_code(column: str, text: str) -> bool:
    return bool(_LEADING_ZERO.fullmatch(text)) or (column == "id" and not _WHOLE_NUMBER.fullmatch(text))


def csv_records(text: str, shown: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record, after the line on which it starts, with a `CsvText` for each cell."""
    lines = _table(text, shown)
    if not lines:
        return
    (header_line, header), *body = lines
    names = [name.strip() for name in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise LikewiseError(f"{shown}:{header_line}: two columns are named {repeated[0]}; rename one")
    width = _width(header)
    marks = _decimal_marks(body)
    longest = max(len(header), min((len(cells) for _, cells in body), default=0))  # each row may end in a separator
    for line, cells in body:
        if not width <= len(cells) <= longest or _width(cells) > width:
            raise LikewiseError(
                f"{shown}:{line}: {counted(len(cells), 'value')} (from {cells[0]!r} to {cells[-1]!r}) for the "
                f"{counted(width, 'column')} of line {header_line}; give each column one, and put a value that holds "
                "the separator in double quotes"
            )
        record = {}
        for column, name in enumerate(names[:width]):
            if name or cells[column].strip():  # the first column of a table often has no name
                if name in record:
                    raise LikewiseError(f"{shown}:{line}: {cells[column]!r} is in a column without a name; name it")
                record[name] = cell = CsvText(cells[column])
                cell.place, cell.decimal_mark = Place(shown, line), marks.get(column, "")
        yield line, record


def _table(text: str, shown: str) -> list[_Line]:
    """The header and the rows below it."""
    if declared := re.match(r'([\r\n]*)"?sep=(.)"?[,;\t]*(?=[\r\n])', text, re.IGNORECASE):
        separator, text = declared[2], f"{declared[1]} {text[declared.end() :]}"  # its line stays, for the count
    else:
        separator = max(_SEPARATORS, key=lambda separator: _fit(text, separator))
    lines = list(_split(text, separator, shown))
    return lines[_header_index(lines) :]


def _split(text: str, separator: str, shown: str) -> Iterator[_Line]:
    import csv

    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if _width(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        fix = "close each double quote, and double those inside a value"
        raise LikewiseError(f"{shown}:{line}: not valid CSV: {error}; {fix}") from None


def _fit(text: str, separator: str) -> int:
    """How many of the first lines this separator cuts into as many cells as the header."""
    lines: list[_Line] = []
    with suppress(LikewiseError):
        lines.extend(islice(_split(text, separator, ""), _LINES_SAMPLED))
    lines = lines[_header_index(lines) :]
    if not lines or _width(lines[0][1]) < 2:
        return 0
    return sum(len(cells) == len(lines[0][1]) for _, cells in lines)


def _header_index(lines: list[_Line]) -> int:
    """Which line is the header: the first that is no title, which fills one cell or under half of a usual row."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in lines[:_LINES_SAMPLED]]
    usual = sorted(filled)[len(filled) // 2] if filled else 0
    for index, count in enumerate(filled):
        if count * 2 >= usual and (count > 1 or _width(lines[index][1]) > 1 or max(filled) == 1):
            return index
    return 0


def _width(cells: list[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1].strip()), 0)


def _readings(text: str) -> dict[str, float]:
    """The number that a text spells, for each decimal mark with which it spells one."""
    readings: dict[str, float] = {}
    for mark, pattern in _NUMBERS.items():
        if re.fullmatch(pattern, text):
            plain = re.sub(rf"[^-\deE{mark}]", "", text.replace("\u2212", "-")).replace(",", ".")
            readings[mark] = int(plain) if plain.lstrip("-").isdigit() else float(plain)
    return readings


def _decimal_marks(body: Iterable[_Line]) -> dict[int, str]:
    """For each column, the one mark that its numbers allow or, if they allow both, that the whole file's do."""
    needed: dict[int, set[str]] = {}
    for _, cells in body:
        for column, cell in enumerate(cells):
            marks = needed.setdefault(column, set())
            if "." in cell or "," in cell:
                allowed = [mark for mark, pattern in _NUMBERS.items() if re.fullmatch(pattern, cell.strip())]
                marks.update(allowed if len(allowed) == 1 else ())
    anywhere = set().union(*needed.values())
    return {column: min(marks or anywhere) for column, marks in needed.items() if len(marks or anywhere) == 1}
