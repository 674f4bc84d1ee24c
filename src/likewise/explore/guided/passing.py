"""The smallest agreeing cases that prove lines which the suite does not."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from likewise.core.case import Case
from likewise.coverage.meter import Meter
from likewise.explore.comparing.bench import Bench
from likewise.explore.comparing.reader import Reader
from likewise.explore.findings import is_too_late
from likewise.explore.guided.lines import Lines, LineSet, lines_of
from likewise.explore.shrinking.cases import Allowance, shrink
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Plan
from likewise.workers.worker import Lost

IsVacuous = Callable[[Plan, Workspace, Case], bool]  # whether a port that does nothing would pass
_MOST_TRIES = 20
_AGREEMENTS = 3


class Passing(NamedTuple):
    cases: tuple[Case, ...] = ()
    new_lines: int = 0


def proven_by(bench: Bench, meter: Meter, is_vacuous: IsVacuous, cases: Sequence[Case]) -> LineSet:
    """The lines that the suite's own cases prove."""
    results = bench.map(partial(_proven, Reader(bench.reader.plan), meter, is_vacuous, 1), cases)
    return frozenset().union(*(lines for lines in results if not isinstance(lines, Lost)))


def passing_cases(bench: Bench, lines: Lines, is_vacuous: IsVacuous, proven: LineSet, allowance: Allowance) -> Passing:
    wanted, claimed = [], proven
    for case, reached in lines.pioneers:
        if reached - claimed:
            wanted.append((case, reached - claimed))
            claimed |= reached
    share = allowance.share(len(wanted) / bench.jobs)._replace(tries=_MOST_TRIES)
    results = bench.map(partial(_smallest, bench.reader, lines.meter, is_vacuous, share), wanted)
    left = [result for result in results if not isinstance(result, Lost)]
    cases, covered = [], proven
    while left and (best := max(left, key=lambda each: len(each[1] - covered)))[1] - covered:
        cases.append(best[0])
        covered |= best[1]
    return Passing(tuple(cases), len(covered - proven))


def _proven(
    reader: Reader, meter: Meter, is_vacuous: IsVacuous, times: int, workspace: Workspace, case: Case
) -> LineSet:
    if not all(reader.read(workspace, case).agrees for _ in range(times)):
        return frozenset()
    return frozenset() if is_vacuous(reader.plan, workspace, case) else lines_of(reader, meter, workspace, case)


def _smallest(
    reader: Reader,
    meter: Meter,
    is_vacuous: IsVacuous,
    allowance: Allowance,
    workspace: Workspace,
    task: tuple[Case, LineSet],
) -> tuple[Case, LineSet]:
    case, wanted = task
    if is_too_late(allowance.deadline):
        return case, frozenset()

    def still_reaches(candidate: Case) -> bool:
        if reader.objection(workspace.containment, candidate):
            return False
        return wanted <= lines_of(reader, meter, workspace, candidate) and reader.read(workspace, candidate).agrees

    small = shrink(case, still_reaches, allowance, inside=True).case
    lines = _proven(reader, meter, is_vacuous, _AGREEMENTS, workspace, small)
    if small == case or wanted <= lines:
        return small, lines
    return case, _proven(reader, meter, is_vacuous, _AGREEMENTS, workspace, case)
