"""Handing tasks to worker processes. A task is `function(workspace, item)`."""

import contextlib
import json
import os
import select
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from likewise.core.errors import LikewiseError
from likewise.core.log import Event, log
from likewise.observe.sandbox.containment import KINDS, Containment, Kind, refusal
from likewise.observe.sandbox.workspace import Workspace, private_path
from likewise.workers.worker import BATCH_SECONDS, ERRNO_BASE, Inbox, Later, Lost, Pipes, keep, send

Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGEST_BATCH = 32
_KEEPER = """import json, sys
sys.path, arguments = json.loads(sys.argv[1])
from likewise.workers.worker import keep
keep(*arguments)"""
_may_fork = False


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def allow_forking() -> None:
    """Start keepers by forking, which is quick. In another's process it would copy threads' locks and much memory."""
    global _may_fork
    _may_fork = True


def _start_keeper(path: str, pipes: Pipes, contain: Kind | None) -> int:
    if _may_fork:
        return os.fork() or keep(path, pipes, contain)
    free = max(pipes) + 1
    actions = [(os.POSIX_SPAWN_DUP2, descriptor, free + at) for at, descriptor in enumerate(pipes)]
    arguments = json.dumps([list(map(str, sys.path)), [path, [moved for *_, moved in actions], contain]])
    command = [sys.executable, "-P", "-c", _KEEPER, arguments]
    return os.posix_spawn(sys.executable, command, os.environ, file_actions=actions)


def _containment_of(workspace: Workspace, _: None) -> Containment:
    return workspace.containment


class _Worker:
    """This end of a worker: its keeper, its pipes, and the items whose results are still to come from it."""

    def __init__(self, project: Path, contain: Kind | None) -> None:
        self.path = private_path(project)
        (their_lifeline, lifeline), (their_tasks, tasks) = os.pipe(), os.pipe()
        (replies, their_replies), (tally, their_tally) = os.pipe(), os.pipe()
        self.pipes = Pipes(lifeline=lifeline, tasks=tasks, replies=replies, tally=tally)
        theirs = Pipes(lifeline=their_lifeline, tasks=their_tasks, replies=their_replies, tally=their_tally)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            self.keeper = _start_keeper(self.path, theirs, contain)
        finally:
            for descriptor in theirs:
                os.close(descriptor)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.inbox = Inbox(replies)
        self.batch: deque[int] = deque()
        self._size, self._started, self._fitting = 1, 0.0, 1

    def start_batch(self, waiting: deque[int], most: int) -> None:
        self._size, self._started = max(1, min(self._fitting, most)), time.monotonic()
        self.batch = deque(waiting.popleft() for _ in range(self._size))

    def end_batch(self) -> None:
        """Work out how many items would fill half of the time that a batch may take."""
        done, seconds = self._count_started(), time.monotonic() - self._started
        self._fitting = min(int(BATCH_SECONDS / 2 * done / (seconds or 1)), done * 2, _LARGEST_BATCH)

    def last_words(self) -> list[Lost]:
        """The result of the item at which it died, which is put first. Results that it held back died with it."""
        reported = self._size - len(self.batch)
        if (held := self._count_started() - reported - 1) > 0:
            self.batch.appendleft(self.batch[held])
            del self.batch[held + 1]
        return [Lost("its worker died")]

    def _count_started(self) -> int:
        return len(os.read(self.pipes.tally, _LARGEST_BATCH))


class Pool:
    """Workers, which start when they are needed. After the `with`, every process and workspace is gone.

    With `contain`, tasks and their programs can write only in the workspace.
    Where that cannot be had, the first task raises a LikewiseError instead of running.
    """

    def __init__(self, project: Path, contain: bool = False) -> None:
        self.project, self._contain = project, contain
        self._workers: list[_Worker] = []
        self._kind: Kind | None = None
        self._containment = Containment()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop(self._workers)

    def interrupt(self) -> None:
        """End every worker and its programs from another thread, so that a waiting `map` wakes with a Lost."""
        for worker in self._workers:
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker.keeper, signal.SIGTERM)

    def containment(self) -> Containment:
        """What contains the tasks. A kind may fail halfway, so the first call tries a worker of each in turn."""
        if not self._contain or self._containment.kind:
            return self._containment
        causes: list[str] = []
        for self._kind in KINDS:
            try:
                ((_, found),) = self._map(_containment_of, [None], jobs=1)
            except LikewiseError as error:
                causes += error.problems
                continue
            if isinstance(found, Containment):
                self._containment = found
                return found
            causes.append(f"a worker died as it set up {self._kind}")
        raise refusal(causes)

    def call(self, function: Callable[[Workspace, Item], Result], item: Item) -> Result:
        ((_, result),) = self.map(function, [item], jobs=1)
        if isinstance(result, Lost):
            raise LikewiseError(f"a command could not be run: {result.reason}")
        return result

    def map(
        self, function: Callable[[Workspace, Item], Result | Later[Result]], items: Sequence[Item], jobs: int
    ) -> Iterator[tuple[int, Result | Lost]]:
        """Each item's index and result, as they finish. A LikewiseError in a task is raised here."""
        if items:
            self.containment()
        return self._map(function, items, jobs)

    def _map(
        self, function: Callable[[Workspace, Item], Result | Later[Result]], items: Sequence[Item], jobs: int
    ) -> Iterator[tuple[int, Result | Lost]]:
        waiting = deque(range(len(items)))
        busy: dict[int, _Worker] = {}
        poll = select.poll()
        try:
            while waiting or busy:
                while waiting and len(busy) < jobs:
                    worker = self._idle_worker(busy)
                    worker.start_batch(waiting, most=len(waiting) // jobs)
                    busy[worker.inbox.descriptor] = worker
                    poll.register(worker.inbox.descriptor, select.POLLIN)
                    with contextlib.suppress(BrokenPipeError):  # its inbox will tell that it died
                        send(worker.pipes.tasks, (function, [items[index] for index in worker.batch]))
                for descriptor, _ in poll.poll():
                    worker = busy[descriptor]
                    if (yield from self._collect(worker)):
                        waiting.extendleft(reversed(worker.batch))
                        del busy[descriptor]
                        poll.unregister(descriptor)
        finally:
            self._stop([worker for worker in busy.values() if worker in self._workers])

    def _collect(self, worker: _Worker) -> Generator[tuple[int, Any], None, bool]:
        """Yield a worker's new results, and return whether it is through with its batch."""
        try:
            messages = worker.inbox.receive()
        except EOFError:
            messages = [worker.last_words()]
        for message in messages:
            if isinstance(message, Event):
                log(message.message, *message.words)
                continue
            if not message:
                worker.end_batch()
                return True
            for result in message:
                if isinstance(result, LikewiseError):
                    raise result
                if isinstance(result, Lost):
                    self._stop([worker])
                if worker.batch:
                    yield worker.batch.popleft(), result
                if isinstance(result, Lost):
                    return True
        return False

    def _idle_worker(self, busy: dict[int, _Worker]) -> _Worker:
        for worker in self._workers:
            if worker.inbox.descriptor not in busy:
                return worker
        try:
            self._workers.append(_Worker(self.project, self._kind))
        except OSError as error:
            raise LikewiseError(f"cannot start worker {len(busy) + 1}: {error.strerror}; try a lower -j") from None
        return self._workers[-1]

    def _stop(self, workers: list[_Worker]) -> None:
        self._workers = [worker for worker in self._workers if worker not in workers]
        for worker in workers:
            for descriptor in worker.pipes:
                os.close(descriptor)
        for worker in workers:
            with contextlib.suppress(ChildProcessError):  # the caller may be ignoring SIGCHLD
                if (code := os.waitstatus_to_exitcode(os.waitpid(worker.keeper, 0)[1]) - ERRNO_BASE) >= 0:
                    print(f"likewise: could not clean up {worker.path}: {os.strerror(code)}", file=sys.stderr)
