"""The way from a contained worker to the private server, which is outside its network and its folder.

The worker may connect to nothing out there, but it can be connected to. So it writes the path of a socket of its own to
a FIFO, and the keeper calls it. Over that line it hands out sockets, whose traffic the keeper carries to the server.
"""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from threading import Thread

from likewise.channels.databases.postgres.address import DEFAULT_PORT, Address, Server
from likewise.channels.databases.postgres.client import socket_to
from likewise.observe.network.ports import LOOPBACK
from likewise.observe.sandbox.workspace import Workspace

_LISTENING, _CONNECTED = b"L", b"C"
_SECONDS_TO_CALL = 60


class Line:
    """A worker's end of the relay."""

    def __init__(self, server: Server, workspace: Workspace) -> None:
        self._server, self._workspace, self._door = server, workspace, socket.socket()
        path = f"{workspace.path}/relay"

        def ring() -> None:
            with open(os.open(_bell_of(server), os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0) as bell:
                bell.write(os.fsencode(path) + b"\n")

        with socket.create_server(path, family=socket.AF_UNIX) as listener:
            try:
                workspace.uncontained(ring)
                listener.settimeout(_SECONDS_TO_CALL)
                self._line = listener.accept()[0]
            finally:
                os.unlink(path)

    def connection(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._line, [_CONNECTED], [theirs.fileno()])
        return ours

    def address_for_a_side(self) -> Address:
        """A port in the worker's own network. Landlock allows no TCP, so there it is a socket beside the sandbox."""
        if self._workspace.containment.kind == "namespaces":
            return self._server.side._replace(port=self._port)
        with suppress(OSError):
            self._door.shutdown(socket.SHUT_RDWR)  # the last one's file went with the last side
        self._door.close()
        self._door = socket.create_server(f"{self._workspace.path}/.s.PGSQL.{DEFAULT_PORT}", family=socket.AF_UNIX)
        socket.send_fds(self._line, [_LISTENING], [self._door.fileno()])
        return self._server.side._replace(host=self._workspace.path, port=DEFAULT_PORT)

    @cached_property
    def _port(self) -> int:
        with socket.create_server((LOOPBACK, 0)) as door:
            door.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            socket.send_fds(self._line, [_LISTENING], [door.fileno()])
            return int(door.getsockname()[1])


def start_relay(server: Server) -> None:
    """Serve workers' lines for as long as this process lives."""
    os.mkfifo(_bell_of(server), 0o600)
    _in_background(_answer_bell, os.open(_bell_of(server), os.O_RDWR), server.side)


def _bell_of(server: Server) -> str:
    return f"{server.folder}/bell"


def _in_background(work: Callable[..., None], *arguments: object) -> None:
    def quietly() -> None:
        with suppress(OSError):  # the other end has gone
            work(*arguments)

    Thread(target=quietly, daemon=True).start()


def _answer_bell(bell: int, server: Address) -> None:
    with open(bell, "rb") as paths:
        for path in paths:
            _in_background(_serve_line, path[:-1], server)


def _serve_line(path: bytes, server: Address) -> None:
    doors = []
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(path)
        while (message := socket.recv_fds(line, 1, 1))[1]:
            handed = socket.socket(fileno=message[1][0])
            if message[0] == _LISTENING:
                doors = [handed]
            _in_background(_accept if message[0] == _LISTENING else _carry, handed, server)
    for door in doors:
        door.shutdown(socket.SHUT_RDWR)


def _accept(door: socket.socket, server: Address) -> None:
    with door:
        while True:
            _in_background(_carry, door.accept()[0], server)


def _carry(client: socket.socket, server: Address) -> None:
    with client, socket_to(server) as upstream:
        upstream.settimeout(None)
        forward = Thread(target=_copy, args=(client, upstream), daemon=True)
        forward.start()
        _copy(upstream, client)
        forward.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
