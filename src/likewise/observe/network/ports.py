"""The TCP ports of a worker's servers and stand-ins."""

import errno
import os
from collections import deque
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import socket

LOOPBACK = "127.0.0.1"
HOST_NAME = "localhost"  # every request's Host, so that no port gets into a link
_FIRST, _LAST = 10_100, 32_767  # below those that the system hands to outgoing connections
_CLAIMED, _TRIES = 32, 1000


class Ports:
    """Ports that no other worker will take, even in the seconds before a server binds one.

    The claim on each is a UDP socket of the same number, which receives nothing and ends with its process.
    """

    def __init__(self) -> None:
        self._claims: deque[socket.socket] = deque()
        self.in_use: dict[int, str] = {}  # by the side that is running, each with the name of its address

    def claim(self) -> list[int]:
        """All its ports, which are claimed when first asked for."""
        import socket

        for _ in range(_TRIES):
            if len(self._claims) == _CLAIMED:
                break
            claim = socket.socket(type=socket.SOCK_DGRAM)
            try:
                claim.bind((LOOPBACK, _FIRST + int.from_bytes(os.urandom(4)) % (_LAST - _FIRST)))
                self._claims.append(claim)
            except OSError:
                claim.close()
        return [claim.getsockname()[1] for claim in self._claims]

    def take(self, name: str) -> int:
        """The next free port. They go round, so that two runs have different ones."""
        for port in self.claim():
            self._claims.rotate(-1)
            if port not in self.in_use and _is_free(port):
                self.in_use[port] = name
                return port
        raise OSError(errno.EADDRINUSE, f"no TCP port is free on {LOOPBACK}")


def _is_free(port: int) -> bool:
    import socket

    with socket.socket() as trial:
        try:
            trial.bind((LOOPBACK, port))
        except OSError:
            return False
    return True
