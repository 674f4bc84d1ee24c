"""Telling when a program is ready for the next key, from what its threads are blocked on."""

import os
import select
import time
from collections.abc import Sequence
from typing import NamedTuple

from likewise.observe import linux

PATIENCE_SECONDS = 1.0


class Activity(NamedTuple):
    """What a program is doing."""

    settled: bool  # nothing runs and all output is in, or it has computed for so long that it may never stop
    reading: bool | None  # a thread waits for input; None if that cannot be told


class Watch:
    """Watches the processes that start after it is made, so not those that earlier steps left running."""

    def __init__(self, source: int) -> None:
        self._source = os.fstat(source)
        self._earlier = set(linux.children_of(os.getpid()))
        self.restart()

    def restart(self) -> None:
        self._started = time.monotonic()
        self._cpu_at_start: float | None = None

    @property
    def has_waited(self) -> bool:
        return time.monotonic() - self._started >= PATIENCE_SECONDS

    def look(self, outputs: Sequence[int]) -> Activity:
        threads = self._threads()
        if not threads:
            return Activity(self.has_waited, None)
        # Processor time, unlike the clock, does not run out sooner on a loaded machine.
        cpu = sum(thread.cpu_seconds for thread in threads)
        self._cpu_at_start = cpu if self._cpu_at_start is None else min(cpu, self._cpu_at_start)
        busy = cpu - self._cpu_at_start >= PATIENCE_SECONDS
        if not busy and any(thread.state in "RD" for thread in threads):
            return Activity(False, False)
        answers = {linux.waits_to_read(thread, self._source) for thread in threads}
        reading = True if True in answers else None if None in answers else False
        # Threads are read one by one, so only a second, equal reading shows that all were asleep at once.
        return Activity(busy or (not any(map(has_input, outputs)) and self._threads() == threads), reading)

    def _threads(self) -> list[linux.Thread]:
        return linux.threads_under(pid for pid in linux.children_of(os.getpid()) if pid not in self._earlier)


def has_input(descriptor: int) -> bool:
    """Whether it can be read now. Asking also makes a terminal finish with the bytes that it was still passing on."""
    poll = select.poll()
    poll.register(descriptor, select.POLLIN)
    return any(event & select.POLLIN for _, event in poll.poll(0))
