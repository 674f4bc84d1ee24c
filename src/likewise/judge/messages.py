"""Judging HTTP: ignored headers, the comparator that a body implies, and a server's log beside a failure."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial

from likewise.core.case import Comparator
from likewise.core.content import read_content
from likewise.core.observation import Observation
from likewise.core.text import to_text, visible
from likewise.core.verdict import Status, Verdict
from likewise.judge.comparators.table import Comparison

_LINES_SHOWN, _LONGEST_LINE = 6, 500
_BY_SUBTYPE = {
    "json": "json",
    "x-ndjson": "jsonl",
    "ndjson": "jsonl",
    "jsonl": "jsonl",
    "xml": "xml",
    "yaml": "yaml",
    "x-yaml": "yaml",
    "csv": "csv",
}


def implied_comparator(*sides: tuple[str, ...]) -> Comparator:
    """The comparator that the content type among each side's headers implies; bytes unless they agree on it."""
    names = {_BY_SUBTYPE.get(_subtype(headers), "bytes") for headers in sides}
    return Comparator(names.pop()) if len(names) == 1 else Comparator()


def _subtype(headers: tuple[str, ...]) -> str:
    line = next((line for line in headers if line.startswith("content-type: ")), "")
    return line.partition(";")[0].partition("/")[2].rpartition("+")[2]


def without_ignored(comparison: Comparison, headers: tuple[str, ...]) -> tuple[str, ...]:
    if not comparison.compare.ignore:
        return headers
    return tuple(line for line in headers if not comparison.ignores("header", partial(_names, line)))


def _names(line: str, target: str) -> bool:
    return fnmatchcase(line.partition(":")[0], target.lower())


def with_logs(verdict: Verdict, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]) -> Verdict:
    """A failure with the end of a server's log: the port's, or the reference's if that is at fault."""
    is_ports = bool(port_runs) and verdict.status is not Status.UNSTABLE
    side, runs = ("port", port_runs) if is_ports else ("reference", ref_runs)
    if not (runs and runs[0].log):
        return verdict
    lines = [line.rstrip() for line in to_text(read_content(runs[0].log)).split("\n")]
    shown = [line for line in lines if 0 < len(line) <= _LONGEST_LINE][-_LINES_SHOWN:]
    return verdict._replace(notes=(*verdict.notes, *(f"the {side}'s log: {visible(line)}" for line in shown)))
