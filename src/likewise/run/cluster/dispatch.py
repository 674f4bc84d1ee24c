"""Cutting a run into batches for a cluster, and taking in what comes back."""

import contextlib
import os
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from likewise.core.case import Case, rounds_of
from likewise.core.content import MB, Blob
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.core.verdict import Status, Verdict
from likewise.programs.secrets import secrets_hidden
from likewise.run.cluster import worker
from likewise.run.cluster.connection import Connection, connected
from likewise.run.cluster.messages import Batch, Delivery, RunCase, packed, packed_order
from likewise.run.outcome import Outcome, outcome_without_running
from likewise.run.plan import Plan
from likewise.workers.worker import Lost

# Long enough that a batch's own cost is small, and short enough that little is lost with a worker.
BATCH_SECONDS = 2.0
LARGEST_BATCH = 500
_HEAVIEST_BATCH = 16 * MB
_CHECK_SECONDS = 300
_FINISH_SECONDS = 5


class _Run(NamedTuple):
    connection: Connection
    id: str
    order: bytes
    plan: Plan
    suite: Suite


def outcomes_on_cluster(
    address: str, run_case: RunCase, plan: Plan, suite: Suite, cases: Sequence[Case], jobs: int | None
) -> Iterator[tuple[Case, Outcome]]:
    with secrets_hidden(suite), connected(address) as connection:
        run = _Run(connection, os.urandom(16).hex(), packed_order(run_case, plan, suite), plan=plan, suite=suite)
        try:
            if problems := connection.ask_all(worker.check, worker.VERSION, run.id, run.order, seconds=_CHECK_SECONDS):
                raise LikewiseError(*problems)
            for due, width in rounds_of(cases, jobs):
                yield from _outcomes(run, deque(due), width)
        finally:
            with contextlib.suppress(LikewiseError):  # workers also clean up unasked, a little later
                connection.cancel()
                connection.ask_all(worker.finish, run.id, seconds=_FINISH_SECONDS)


def _outcomes(run: _Run, waiting: deque[Case], jobs: int | None) -> Iterator[tuple[Case, Outcome]]:
    connection, size = run.connection, 1
    while waiting or connection.in_flight:
        slots = jobs or 2 * connection.threads  # a second batch keeps a thread busy while results travel
        while waiting and connection.in_flight < slots:
            _send(run, _take(waiting, min(size, len(waiting) // slots)))
        cases, delivery = connection.receive()
        if isinstance(delivery, LikewiseError):
            raise delivery
        if delivery is None:
            waiting.extendleft(reversed(cases))
        elif isinstance(delivery, Lost):
            yield from _kept(run.plan, cases, Delivery(outcomes=[delivery] * len(cases), blobs=[], seconds=0))
        else:
            size = min(int(BATCH_SECONDS * len(cases) / delivery.seconds), max(size, 4 * len(cases)), LARGEST_BATCH)
            yield from _kept(run.plan, cases, delivery)


def _take(waiting: deque[Case], most: int) -> list[Case]:
    """The next batch, of at least one case. Content that cases share weighs once."""
    cases, seen, weight = list[Case](), set[int](), 0
    while waiting and (not cases or (len(cases) < most and weight < _HEAVIEST_BATCH)):
        cases.append(waiting.popleft())
        for step in cases[-1].steps:
            for content in (step.stdin, *(fixture.content for fixture in step.fixtures)):
                weight += 0 if id(content) in seen else len(content)
                seen.add(id(content))
    return cases


def _send(run: _Run, cases: list[Case]) -> None:
    blobs: dict[str, tuple[int, Blob]] = {}

    def stand_in(blob: Blob) -> tuple[int, str]:
        return blobs.setdefault(blob.sha256, (len(blobs), blob))[0], blob.sha256

    tasks = [(case, run.suite.pins.get(case.id)) for case in cases]
    batch = packed(Batch(tasks, run.plan.reference.luggage(cases)), stand_in)
    arguments = (worker.VERSION, run.id, run.order, batch)
    run.connection.send(cases, worker.run_batch, *arguments, blobs=[blob for _, blob in blobs.values()])


def _kept(plan: Plan, cases: list[Case], delivery: Delivery) -> Iterator[tuple[Case, Outcome]]:
    for data in delivery.blobs:
        assert plan.store
        plan.store.blobs.put(data)
    for case, outcome in zip(cases, delivery.outcomes, strict=True):
        if isinstance(outcome, Lost):
            outcome = outcome_without_running(plan, case, Verdict(Status.ERROR, reason=outcome.reason))
        yield case, outcome
