"""Telling the format of outputs that were compared as bytes, and how they compare in that format."""

import os
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from likewise.core.case import Case, Comparator, Compare, Tolerance
from likewise.core.content import MB, Content, read_content
from likewise.core.errors import LikewiseError
from likewise.core.text import to_text
from likewise.core.verdict import Difference
from likewise.judge.comparators.compared import Compared
from likewise.judge.comparators.table import Comparison

_MOST_BYTES = 2 * MB
_START = 4096  # bytes that tell a text's format
_ROUNDING = Tolerance(rel=Decimal("1e-12"))  # what another order of arithmetic does to a double
_FRACTION = re.compile(rb"\d++(?:\.\d++(?:[eEdD][-+]?\d++)?|[eE][-+]\d++)|(?P<whole>\d++)")
_YAML_LINE = re.compile(r"""\s*(- |-$|\#|---|[\w"'./-]+:( |$)|$)""")
_HEADING = re.compile(r'"?[^\W\d][\w ./%()-]{0,39}"?')


class _Format(NamedTuple):
    title: str
    comparator: Comparator
    spelling: str = "the layout"  # what the comparator disregards


_JSON, _LINES = _Format("JSON", Comparator("json")), _Format("JSON", Comparator("jsonl"))
_XML, _YAML = _Format("XML", Comparator("xml")), _Format("YAML", Comparator("yaml"), "the layout or a comment")
_NUMBERS = _Format("numbers", Comparator("numbers"), "the spacing or notation")
_TABLES = {
    ",": _Format("CSV", Comparator("csv"), "the quoting"),
    "\t": _Format("TSV", Comparator("csv", {"separator": "\t"}), "the quoting"),
    ";": _Format("CSV", Comparator("csv", {"separator": ";"}), "the quoting"),
}
_BY_SUFFIX = {".tsv": _TABLES["\t"], ".csv": _TABLES[","], ".yaml": _YAML, ".yml": _YAML}


class Reading(NamedTuple):
    """Two outputs in their format. They agree under `comparator` if there is no `mismatch`, and `cause` says why."""

    title: str
    comparator: Comparator
    mismatch: Compared | None = None
    cause: str = ""


def reading_of(difference: Difference, case: Case) -> Reading | None:
    old, new = difference.ref, difference.port
    if not (old and new) or max(len(old), len(new)) > _MOST_BYTES or old == new:
        return None
    if not all(isinstance(side, bytes) or side.path for side in (old, new)):  # it was not kept
        return None
    for known in _likely_formats(difference):
        comparison = Comparison(case._replace(compare=Compare()))
        try:
            mismatch = comparison.mismatch(known.comparator, old, new, "")
        except LikewiseError:
            continue
        if comparison.notes:  # it did not parse
            continue
        if not mismatch:
            return Reading(known.title, known.comparator, cause=f"{known.spelling} of the {known.title}")
        if known is _NUMBERS and len({read_content(side).count(b"\n") for side in (old, new)}) > 1:
            return None  # the lines do not pair up, and the diff says so better
        for cause, options in _loosenings(known, mismatch):
            looser = known.comparator._replace(options=known.comparator.options | options)
            if not comparison.mismatch(looser, old, new, ""):
                return Reading(known.title, looser, cause=cause)
        return Reading(known.title, known.comparator, mismatch)
    return None


def _likely_formats(difference: Difference) -> Iterator[_Format]:
    suffix = os.path.splitext(difference.path or "")[1].lower()
    lines = _first_lines(difference.ref)
    start = "".join(lines).lstrip("\ufeff \t")[:2]
    if start.startswith(("{", "[")):
        yield from (_JSON, _LINES)
    if start.startswith("<"):
        yield _XML
    if difference.channel == "stderr":  # messages have colons, commas and numbers too
        return
    yield from (table for separator, table in _TABLES.items() if _is_table(lines, separator))
    if suffix in _BY_SUFFIX:
        yield _BY_SUFFIX[suffix]
    if _is_yaml(lines) or _is_yaml(_first_lines(difference.port)):
        yield _YAML
    if _is_numbers(lines):
        yield _NUMBERS


def _first_lines(content: Content) -> list[str]:
    lines = to_text(read_content(content, _START)).splitlines()
    return lines[:-1] if len(content) > _START and lines[1:] else lines


def _is_table(lines: list[str], separator: str) -> bool:
    """Whether a row of headings is followed by rows of as many cells."""
    headings = lines[0].lstrip("\ufeff").split(separator)
    if len(lines) < 2 or len(headings) < 2 or not all(map(_HEADING.fullmatch, headings)):
        return False
    return all(re.sub(r'"[^"]*"', "", line).count(separator) == len(headings) - 1 for line in lines)


def _is_yaml(lines: list[str]) -> bool:
    """Whether every line is a key or an item, and some are nested. Flat `name: value` lines may be anything."""
    is_nested = any(line.startswith((" ", "---")) for line in lines) or (
        any(line.endswith(":") for line in lines) and any(line.startswith("- ") for line in lines)
    )
    return is_nested and all(map(_YAML_LINE.match, lines))


def _is_numbers(lines: list[str]) -> bool:
    """Whether two or more words, and a third of all, are numbers with a fraction."""
    text = " ".join(lines)
    fractions = len(re.findall(r"(?<![\w.:])\d++(?:\.\d++(?![.\-])|[eE][-+]\d)", text))
    return fractions >= 2 and 3 * fractions >= len(text.split())


def _loosenings(known: _Format, mismatch: Compared) -> Iterator[tuple[str, dict[str, object]]]:
    """Options that may explain a mismatch and hide no fault of substance, each with what it disregards."""
    old, new, name = read_content(mismatch.ref), read_content(mismatch.port), known.comparator.name
    if name == "xml":
        yield "the indentation of the XML", {"ignore_indentation": True}
        return
    if name == "csv":
        header, *rows = (
            line.split(known.comparator.options.get("separator", ",")) for line in to_text(old).split("\n")
        )
        if _HEADING.fullmatch(header[0]) and len({row[0] for row in rows}) == len(rows):
            yield "the order of rows", {"key": header[0]}
    wholes = [[match["whole"] for match in _FRACTION.finditer(text)] for text in (old, new)]
    if name == "numbers" or (wholes[0] == wholes[1] and all(len(whole or b"") < 12 for whole in wholes[0])):
        yield "the rounding of numbers", {"tolerance": _ROUNDING}
