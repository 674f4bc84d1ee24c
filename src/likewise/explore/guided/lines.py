"""Guidance by coverage: which cases reach lines of the reference that none before them did."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from likewise.core.case import Case
from likewise.coverage.meter import Meter, lines_reached
from likewise.explore.comparing.bench import Bench
from likewise.explore.comparing.reader import Reader
from likewise.explore.comparing.shared_runs import joined, setting_of
from likewise.explore.mutation.cases import can_share_a_run
from likewise.observe.sandbox.workspace import Workspace
from likewise.workers.worker import Lost

LineSet = frozenset[tuple[str, int]]
_SHARED = 150


def lines_of(reader: Reader, meter: Meter, workspace: Workspace, case: Case) -> LineSet:
    with reader.within_memory():
        reach = lines_reached(meter, workspace, case)
    workspace.drop_blobs()
    return frozenset((file, line) for file, marks in reach.ran.items() for line in marks.lines)


class Lines:
    """The lines that agreeing cases have `reached`, and the `pioneers`: each case that was the first to reach some."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.reached: LineSet = frozenset()
        self.pioneers: list[tuple[Case, LineSet]] = []

    def reaching_new(self, bench: Bench, cases: Sequence[Case]) -> list[int]:
        """Measure the cases, and tell which of them reach new lines."""
        settings: dict[object, list[int]] = defaultdict(list)
        for at, case in enumerate(cases):
            settings[setting_of(case) if can_share_a_run(case) else at].append(at)
        groups = [each[at : at + _SHARED] for each in settings.values() for at in range(0, len(each), _SHARED)]
        measure = partial(_pioneers, bench.reader, self.meter, bench.deadline, self.reached)
        news = []
        for found in bench.map(measure, [[(at, cases[at]) for at in group] for group in groups]):
            for at, lines in () if isinstance(found, Lost) else found:
                if lines - self.reached:
                    self.reached |= lines
                    self.pioneers.append((cases[at], lines))
                    news.append(at)
        return news


def _pioneers(
    reader: Reader, meter: Meter, deadline: float, known: LineSet, workspace: Workspace, cases: list[tuple[int, Case]]
) -> list[tuple[int, LineSet]]:
    """Those that reach other lines than the known. Cases that share a run are halved until the few are found."""
    if time.monotonic() >= deadline:
        return []
    lines = lines_of(reader, meter, workspace, joined([case for _, case in cases]))
    if lines <= known or not cases[1:]:
        return [(cases[0][0], lines)] if lines - known else []
    found: list[tuple[int, LineSet]] = []
    for half in (cases[: len(cases) // 2], cases[len(cases) // 2 :]):
        if lines - (known := known.union(*(each for _, each in found))):
            found += _pioneers(reader, meter, deadline, known, workspace, half)
    return found
