"""Judging HTTP: ignored headers, the comparator that a body implies, and a server's log beside a failure."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial

from likewise.core.case import Case, Comparator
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
    return verdict._replace(log=tuple(f"the {side}'s log: {visible(line)}" for line in shown))


def with_requests(verdict: Verdict, case: Case, ref: Observation) -> Verdict:
    """The verdict with the requests that it speaks for.

    A pass speaks for those that the reference served and whose replies were compared, and a failure for those at fault.
    """
    steps = {at: step for at, step in enumerate(case.steps) if step.request and not step.by}
    if verdict.status.exit_status:
        blamed = {difference.step for difference in verdict.differences}
        chosen = [step for at, step in steps.items() if at in blamed or not blamed or not blamed <= steps.keys()]
    else:
        served = {at for at, output in enumerate(ref.steps) if output.response and output.response.status < 400}
        chosen = [step for at, step in steps.items() if at in served and case.compare_of(step).response]
    lines = (step.request.line.partition("?")[0] for step in chosen if step.request)
    return verdict._replace(requests=tuple(dict.fromkeys(lines)))
