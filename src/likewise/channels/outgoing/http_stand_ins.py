"""Stand-ins for other services. Each listens on a loopback port, in the worker, and answers one request at a time."""

import contextlib
import re
import select
import socket
from collections.abc import Iterator
from functools import partial
from http import HTTPStatus

import h11

from likewise.channels.outgoing.replies import ReplyChooser
from likewise.core.case import HttpReply
from likewise.core.channel import Provision
from likewise.core.content import MB, chunks_of, read_content
from likewise.core.observation import Cutoff, Sent
from likewise.core.text import to_bytes
from likewise.observe.network.headers import header_lines
from likewise.observe.network.messages import Message, TooLarge, Wire
from likewise.observe.network.ports import LOOPBACK
from likewise.observe.processes.spool import spooled
from likewise.observe.processes.supervisor import EarlyEnd
from likewise.observe.side import SideRun

# What a client library adds of itself. Some headers are left out only with the value that says nothing.
LEFT_OUT = frozenset(
    {"host", "date", "user-agent", "accept-encoding", "expect", "te", "trailer"}
    | {"connection", "keep-alive", "transfer-encoding", "content-length"}
)
_IDLE = frozenset({("accept", "*/*"), ("accept-language", "*"), ("sec-fetch-mode", "cors")})
_UNEXPECTED = HttpReply(status=501, body=b"no reply of this stand-in fits the request\n")
_BOUNDARY = re.compile(r'(multipart/.*?\bboundary=)(?:"([^"]+)"|([^;\s]+))', re.IGNORECASE)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_LEAST_SIZE = 1024  # that a request counts for, so that endless small ones reach the limit too


class HttpStandIns(Provision):
    """The HTTP stand-ins of one side's run, and the requests that they have had."""

    def __init__(self, run: SideRun) -> None:
        self._run, self._step, self._size = run, 0, 0
        self._chooser = ReplyChooser("request")
        self._requests: list[Sent] = []
        addresses = self.placeholders = dict[str, str]()
        for name in sorted({name for step in run.case.steps for name in step.http_stubs}):
            port = run.workspace.ports.take(f"stub.{name}")
            listener = socket.create_server((LOOPBACK, port))
            listener.setblocking(False)
            run.supervisor.watch(listener, select.POLLIN, partial(self._accept, name, listener))
            addresses[f"stub.{name}"] = f"http://{LOOPBACK}:{port}"

    def begin(self, step: int) -> None:
        steps = self._run.case.steps
        self._chooser.restart_changed(steps[self._step].http_stubs, steps[step].http_stubs)
        self._step = step

    def calls(self) -> tuple[Sent, ...]:
        return tuple(self._requests)

    def fault(self) -> str | None:
        return self._chooser.fault

    def _accept(self, name: str, listener: socket.socket) -> None:
        with contextlib.suppress(BlockingIOError, ConnectionError):
            Wire(self._run, listener.accept()[0], h11.SERVER, partial(self._answer, name))

    def _answer(self, name: str, wire: Wire) -> None:
        request = wire.message
        self._size += max(len(request.body) if request else 0, _LEAST_SIZE)
        most = self._run.setup.limits.max_output_mb
        if self._size > most * MB or isinstance(wire.error, TooLarge):
            wire.close()
            reason = f"sent more than {most:g} MB to its stubs (max_output_mb)"
            raise EarlyEnd(Cutoff(self._step, reason, channel="outgoing", kind="overflow"))
        if request is None:
            wire.close()
            if wire.has_received:
                self._chooser.note_fault(f"sent the stub {name} something that is no whole request in plain HTTP/1")
            return
        request = self._without_boundary(request)
        headers = header_lines((each for each in request.headers if each not in _IDLE), LEFT_OUT)
        reply = self._reply_to(name, request)
        sent = Sent(kind="http", step=self._step, target=name, arguments=tuple(request.line.split(" ")))
        self._requests.append(sent._replace(headers=headers, input=request.body, unexpected=reply is _UNEXPECTED))
        wire.send(_reply_bytes(reply, is_head=request.line.startswith("HEAD ")), then_close=True)

    def _without_boundary(self, request: Message) -> Message:
        """The request with one name in place of a multipart boundary, which client libraries choose at random."""
        found = _BOUNDARY.match(dict(request.headers).get("content-type", ""))
        if not found:
            return request
        old, new = b"--" + to_bytes(found[2] or found[3]), b"--<boundary>"
        body = spooled([read_content(request.body).replace(old, new)], self._run.workspace.blobs)
        named = found[1] + "<boundary>" + found.string[found.end() :]
        headers = [(name, named if name == "content-type" else value) for name, value in request.headers]
        return request._replace(headers=headers, body=body)

    def _reply_to(self, name: str, request: Message) -> HttpReply:
        replies = self._run.case.steps[self._step].http_stubs.get(name, ())
        return self._chooser.choose(name, replies, request.line) or (_UNEXPECTED if replies else HttpReply())


def _reply_bytes(reply: HttpReply, *, is_head: bool) -> Iterator[bytes]:
    body = reply.body if reply.json is None else reply.json.encode()
    added = {"Content-Length": str(len(body)), "Connection": "close"}
    added |= {} if reply.json is None else {"Content-Type": "application/json"}
    own = {name.lower() for name in reply.headers}
    headers = {name: value for name, value in added.items() if name.lower() not in own} | reply.headers
    lines = (f"{name}: {value}\r\n" for name, value in headers.items())
    yield to_bytes(f"HTTP/1.1 {reply.status} {_PHRASES.get(reply.status, '')}\r\n{''.join(lines)}\r\n")
    if not is_head:
        yield from chunks_of(body)
