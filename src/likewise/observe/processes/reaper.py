"""Being the parent of all that programs start, so that none of it outlives its case."""

import contextlib
import os
import resource
import select
import signal
from collections.abc import Callable

from likewise.observe import linux


class Reaper:
    """Takes over a single-threaded process's children and signals: only a process of likewise's own may make one.

    `wakeup` becomes readable when a child ends. Orphans are reaped at once too, or a daemon that a program has
    stopped would still seem to run.
    """

    def __init__(self) -> None:
        self.adopts = linux.adopt_orphans()
        self.wakeup, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.exits: dict[int, int | None] = {}  # by leader of a process group; its starter enters it with None
        self.spared: set[int] = set()  # the groups of idle servers, which count as gone and are not swept
        self.start: Callable[[Callable[[], int]], int] = lambda start: start()  # containment may use another thread
        self._peak = self._own_peak = 0

    def await_an_exit(self, seconds: float) -> None:
        select.select([self.wakeup], [], [], seconds)

    def reap(self) -> bool:
        """Collect the children that have ended. False if no child is left."""
        try:
            while True:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
                if not pid:
                    return not self.spared or bool(self._children())
                self._peak = max(self._peak, usage.ru_maxrss)
                if self.exits.get(pid, 0) is None:
                    self.exits[pid] = os.waitstatus_to_exitcode(status)
        except ChildProcessError:
            return False

    def take_peak_memory(self) -> tuple[float, bool]:
        """The megabytes of the largest child that ended since the last call, and whether that figure is its own.

        A child starts as this process, whose own peak the kernel counts to it.
        """
        peak, self._peak = self._peak, 0
        if peak > self._own_peak:
            self._own_peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return peak * linux.MAXRSS_BYTES / 1e6, peak > self._own_peak

    def sweep(self) -> None:
        """Kill every descendant. Each one that dies hands its children over, so only own children are signalled."""
        if self.adopts:
            while self.reap() and _kill_and_wait(self._children()):
                pass
        else:
            for group in self.exits.keys() - self.spared:
                with contextlib.suppress(OSError):
                    os.killpg(group, signal.SIGKILL)
            _kill_and_wait([pid for pid, status in self.exits.items() if status is None and pid not in self.spared])
        for pid in self.exits.keys() - self.spared:
            del self.exits[pid]

    def _children(self) -> list[int]:
        children = linux.children_of(os.getpid())
        return [child for child in children if os.getpgid(child) not in self.spared] if self.spared else children


def _kill_and_wait(children: list[int]) -> bool:
    killed = []
    for child in children:
        with contextlib.suppress(OSError):  # one that became another user cannot be killed, so is not waited for
            os.kill(child, signal.SIGKILL)
            killed.append(child)
    for child in killed:
        os.waitpid(child, 0)
    return bool(killed)
