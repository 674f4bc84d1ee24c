"""One request and its reply, on a connection of their own. The supervisor serves all else meanwhile."""

import socket
import time
from collections.abc import Iterator

import h11

from likewise.core.content import Content, chunks_of
from likewise.core.observation import CutoffKind
from likewise.core.text import to_bytes, visible
from likewise.observe.network.messages import Headers, Message, TooLarge, Wire
from likewise.observe.processes.leftovers import is_any_left
from likewise.observe.side import SideRun

_SECONDS_TO_HANG_UP, _SECONDS_TO_REST = 0.005, 2


class NoReply(Exception):
    """Why a request got no whole reply, in words that follow the side's name."""

    def __init__(self, reason: str, kind: CutoffKind) -> None:
        self.reason, self.kind = reason, kind


def request_bytes(http: h11.Connection, method: str, target: str, headers: Headers, body: Content) -> Iterator[bytes]:
    """The request as it is sent. Raises NoReply at once if HTTP does not allow its head."""
    framing = {name.lower(): value.lower() for name, value in headers}
    if framing.get("transfer-encoding", "chunked") != "chunked":
        raise NoReply("cannot be sent this request: its Transfer-Encoding can only be chunked", "unanswered")
    if framing.get("content-length", str(len(body))) != str(len(body)):
        cause = f"its body has {len(body):,} bytes, and its Content-Length says otherwise; leave that header out"
        raise NoReply(f"cannot be sent this request: {cause}", "unanswered")
    try:
        fields = [(name.encode(), to_bytes(value)) for name, value in headers]
        head = http.send(h11.Request(method=method, target=to_bytes(target), headers=fields))
    except h11.LocalProtocolError:  # its text would quote a value, perhaps a secret
        cause = "a value that was filled in does not fit a header or a target"
        raise NoReply(f"cannot be sent this request: {cause}", "unanswered") from None

    def pieces() -> Iterator[bytes]:
        pending = head or b""
        for chunk in chunks_of(body):
            yield pending + (http.send(h11.Data(data=chunk)) or b"")
            pending = b""
        yield pending + (http.send(h11.EndOfMessage()) or b"")

    return pieces()


def exchange(
    run: SideRun, connection: socket.socket, request: tuple[str, str, Headers, Content], deadline: float
) -> Message | None:
    """The reply to a method, target, headers and body; None if the deadline came first. Raises NoReply."""
    wire = Wire(run, connection, h11.CLIENT)
    try:
        wire.send(request_bytes(wire.http, *request))
        run.supervisor.serve_until(lambda: wire.message or wire.error, deadline)
        if wire.message:
            wire.read_on()
            if not run.supervisor.serve_until(lambda: wire.has_ended, time.monotonic() + _SECONDS_TO_HANG_UP):
                await_rest(run)  # it keeps the connection open, or is still writing
    finally:
        wire.close()
    if not wire.error:
        return wire.message
    if isinstance(wire.error, TooLarge):
        raise NoReply(f"replied with more than {run.setup.limits.max_output_mb:g} MB (max_output_mb)", "overflow")
    if not wire.has_received:
        raise NoReply("closed the connection without a reply", "unanswered")
    raise NoReply(f"sent a reply that breaks HTTP: {visible(wire.complaint)}", "garbled")


def await_rest(run: SideRun) -> None:
    """Let a server finish what it does after a reply, such as a request to a stand-in, or a crash."""
    deadline, supervisor = time.monotonic() + _SECONDS_TO_REST, run.supervisor
    while is_any_left(supervisor.reaper) and supervisor.serve_ready() and time.monotonic() < deadline:
        pass
