"""Telling a process that a side has left running from one that is just ending."""

import os
import time

from likewise.observe import linux
from likewise.observe.processes.reaper import Reaper

_CPU_SECONDS, _SECONDS, _PAUSE = 0.05, 2.0, 0.001


def is_any_left(reaper: Reaper) -> bool:
    """Whether a process stays once all have come to rest. One that sleeps gets no more time, and a busy one little."""
    if not reaper.reap():
        return False
    deadline, before = time.monotonic() + _SECONDS, linux.threads_under(linux.children_of(os.getpid()))
    cpu_allowed = _cpu_seconds(before) + _CPU_SECONDS
    while reaper.reap():
        time.sleep(_PAUSE)
        threads = linux.threads_under(linux.children_of(os.getpid()))
        at_rest = threads == before and not any(thread.state in "RD" for thread in threads)
        if at_rest or _cpu_seconds(threads) > cpu_allowed or time.monotonic() > deadline:
            return reaper.reap()
        before = threads
    return False


def _cpu_seconds(threads: list[linux.Thread]) -> float:
    return sum(thread.cpu_seconds for thread in threads)
