"""Handing cases to workers, until the time or the number of comparisons is used up."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from likewise.core.case import Case
from likewise.explore.comparing.evidence import Evidence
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
        self.runs, self.spent, self.evidence = runs, 0, Evidence()

    @property
    def is_used_up(self) -> bool:
        return self.spent >= self.runs or time.monotonic() >= self.deadline

    def read(self, batches: Sequence[Sequence[Case]]) -> list[list[Reading]]:
        """The readings of each batch. A batch may end early, by the budget or at a hang."""
        affordable, left = [], self.runs - self.spent
        for batch in batches:
            affordable.append(batch[: int(min(max(left, 0), len(batch)))])
            left -= len(batch)
        results = self.map(partial(self.reader.read_all, self.deadline), affordable)
        readings = [[Reading(cut_off=True, fault=each.reason)] if isinstance(each, Lost) else each for each in results]
        for batch, of_batch in zip(affordable, readings, strict=True):
            self.spent += len(of_batch)
            for case, reading in zip(batch, of_batch, strict=False):
                self.evidence.add(case, reading)
        return readings

    def map(self, function: Callable[[Workspace, Item], Result], items: Sequence[Item]) -> list[Result | Lost]:
        results = dict(self.pool.map(function, items, self.jobs))
        return [results[at] for at in range(len(items))]
