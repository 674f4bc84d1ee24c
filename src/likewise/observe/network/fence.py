"""Under Landlock, starting programs so that they can use the TCP ports of their own run and no others.

A thread can only lose rights. So the worker may use all the ports that it has claimed, and a thread that has given up
the rest starts the programs.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from likewise.observe.network.ports import Ports
from likewise.observe.sandbox.landlock import allow_only_ports


class Fence:
    """Starts programs from a thread that may use only the ports in use, and gets a new one when those change."""

    def __init__(self, ports: Ports) -> None:
        self._ports = ports
        self._allowed: tuple[int, ...] = ()
        self._thread: ThreadPoolExecutor | None = None

    def start(self, start: Callable[[], int]) -> int:
        allowed = tuple(self._ports.in_use)
        if self._thread is None or allowed != self._allowed:
            if self._thread:
                self._thread.shutdown()
            self._thread, thread = None, ThreadPoolExecutor(1)
            thread.submit(allow_only_ports, allowed).result()
            self._thread, self._allowed = thread, allowed
        return self._thread.submit(start).result()
