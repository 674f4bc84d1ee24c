"""Handing cases to workers, until the time or the number of comparisons is used up."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from likewise.core.case import Case
from likewise.explore.comparing.reader import Reader
from likewise.explore.comparing.reading import Reading
from likewise.observe.sandbox.workspace import Workspace
from likewise.workers.pool import Pool
from likewise.workers.worker import Lost

Item = TypeVar("Item")
Result = TypeVar("Result")


class Bench:
    """The workers and the search's budget. Results come in the order of the work, so `jobs` changes none of them."""

    def __init__(self, pool: Pool, reader: Reader, jobs: int, *, runs: float, deadline: float) -> None:
        self.pool, self.reader, self.jobs, self.deadline = pool, reader, jobs, deadline
        self.runs_left = runs
        self.spent = self.compared = self.withheld = 0
        self.has_evidence = self.ref_succeeded = False
        self.faults = Counter[str]()

    @property
    def is_used_up(self) -> bool:
        return self.runs_left <= 0 or time.monotonic() >= self.deadline

    def read(self, batches: Sequence[Sequence[Case]]) -> list[list[Reading]]:
        """The readings of each batch. A batch may end early, by the budget or at a hang."""
        affordable, left = [], self.runs_left
        for batch in batches:
            affordable.append(batch[: int(min(max(left, 0), len(batch)))])
            left -= len(batch)
        results = self.map(partial(self.reader.read_all, self.deadline), affordable)
        readings = [[Reading(cut_off=True, fault=each.reason)] if isinstance(each, Lost) else each for each in results]
        for reading in (reading for batch in readings for reading in batch):
            self._count(reading)
        return readings

    def map(self, function: Callable[[Workspace, Item], Result], items: Sequence[Item]) -> list[Result | Lost]:
        results = dict(self.pool.map(function, items, self.jobs))
        return [results[at] for at in range(len(items))]

    def _count(self, reading: Reading) -> None:
        self.spent += 1
        self.runs_left -= 1
        self.withheld += reading.withheld
        if reading.fault or reading.unstable:
            self.faults[reading.fault or "the reference disagrees with itself"] += 1
        else:
            self.compared += 1
        self.ref_succeeded |= reading.ref_ok
        self.has_evidence |= reading.ref_ok or bool(reading.traits)
