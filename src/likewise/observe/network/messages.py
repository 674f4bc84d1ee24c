"""Sending one HTTP message and receiving one, on a socket that the supervisor serves."""

import contextlib
import re
import select
import socket
import struct
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import h11

from likewise.core.content import MB, MEMORY_LIMIT, Content, chunks_of
from likewise.core.text import to_text
from likewise.observe.processes.spool import Spool
from likewise.observe.side import SideRun

Headers = list[tuple[str, str]]

_READ_SIZE, _LARGEST_HEAD = 65536, MB
_MEMORY_FOR_BODIES = 16 * MB
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)


class Message(NamedTuple):
    """A reply with its `status`, or a request with its `line`. Names are in lower case, and the body is decoded.

    `surplus` is what followed its end.
    """

    status: int
    line: str
    headers: Headers
    body: Content
    surplus: Content = b""


class TooLarge(Exception):
    """A body is over `max_output_mb`."""


class Wire:
    """One end of a connection. Once it has a whole `message` or an `error`, it stops reading, and calls `done`."""

    def __init__(
        self,
        run: SideRun,
        connection: socket.socket,
        role: type[h11.CLIENT] | type[h11.SERVER],
        done: Callable[["Wire"], None] = lambda _: None,
    ) -> None:
        self.http = h11.Connection(role, max_incomplete_event_size=_LARGEST_HEAD)
        self.message: Message | None = None
        self.error: Exception | None = None
        self.has_received = self.has_ended = False
        self._run, self._socket, self._done = run, connection, done
        self._head: h11.Request | h11.Response | h11.InformationalResponse | None = None
        self._body, self._surplus = self._new_spool(), Spool(run.workspace.blobs, _READ_SIZE)
        self._pending, self._rest = memoryview(b""), iter(list[bytes]())
        self._closes_when_sent = False
        connection.setblocking(False)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if role is h11.CLIENT:  # or the server's port would stay taken for a minute
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        self._watch()

    @property
    def complaint(self) -> str:
        """What is wrong with what came. It quotes none of it: a part of a secret would not be recognized."""
        return re.sub(r":? (bytearray\(|b['\"]).*", "", str(self.error))

    def send(self, pieces: Iterator[bytes], then_close: bool = False) -> None:
        self._rest, self._closes_when_sent = pieces, then_close
        self._write()

    def read_on(self) -> None:
        """Collect what follows a whole message, until the connection `has_ended`. `close` adds it to the message."""
        self._surplus.write(self.http.trailing_data[0])
        self._run.supervisor.watch(self._socket, select.POLLIN, self._read_surplus)

    def close(self) -> None:
        self._run.supervisor.drop(self._socket)
        surplus = self._surplus.finish()
        if self.message:
            self.message = self.message._replace(surplus=surplus)
        else:
            self._body.finish()

    def _read_surplus(self) -> None:
        try:
            if data := self._socket.recv(_READ_SIZE):
                self._add(self._surplus, data)
                return
        except BlockingIOError:
            return
        except TooLarge as error:
            self.error = error
        except ConnectionError:
            pass
        self.has_ended = True
        self._run.supervisor.drop(self._socket)

    def _watch(self) -> None:
        reading = 0 if self.message or self.error else select.POLLIN
        self._run.supervisor.watch(self._socket, reading | (select.POLLOUT if self._pending else 0), self._serve)

    def _serve(self) -> None:
        if self._pending:
            self._write()
        if self.message or self.error:
            return
        try:
            self._read()
        except BlockingIOError:
            return
        except (h11.RemoteProtocolError, zlib.error, TooLarge, ConnectionError) as error:
            self.error = error
        if self.message or self.error:
            self._done(self)

    def _write(self) -> None:
        with contextlib.suppress(BlockingIOError):
            try:
                while pending := self._pending or memoryview(next(self._rest, b"")):
                    self._pending = pending
                    self._pending = pending[self._socket.send(pending) :]
            except ConnectionError:  # a server may answer without reading all of a request
                self._pending, self._rest = memoryview(b""), iter(())
        if self._closes_when_sent and not self._pending:
            self.close()
        else:
            self._watch()

    def _read(self) -> None:
        data = self._socket.recv(_READ_SIZE)
        self.has_received = self.has_received or bool(data)
        self.http.receive_data(data)
        while (event := self.http.next_event()) is not h11.NEED_DATA:
            if isinstance(event, h11.Data):
                self._add(self._body, event.data)
            elif isinstance(event, h11.Request | h11.Response | h11.InformationalResponse):
                self._head = event
            elif isinstance(event, h11.ConnectionClosed):
                raise ConnectionResetError
            else:  # its end, or a switch to another protocol
                self.message = self._whole(list(event.headers) if isinstance(event, h11.EndOfMessage) else [])
                return
        if self.http.they_are_waiting_for_100_continue:
            self.send(iter([self.http.send(h11.InformationalResponse(status_code=100, headers=[])) or b""]))

    def _whole(self, trailers: list[tuple[bytes, bytes]]) -> Message:
        head = self._head
        assert head
        headers = [(name.decode(), to_text(value)) for name, value in (*head.headers, *trailers)]
        body = self._body.finish()
        codings = ",".join(value for name, value in headers if name == "content-encoding").lower().split(",")
        while body and codings and codings.pop().strip() in ("gzip", "x-gzip", "deflate"):
            body = self._inflated(body)
        self._run.body_bytes += len(body)
        if isinstance(head, h11.Request):
            return Message(status=0, line=to_text(head.method + b" " + head.target), headers=headers, body=body)
        return Message(status=head.status_code, line="", headers=headers, body=body)

    def _inflated(self, body: Content) -> Content:
        self._body, inflater = self._new_spool(), zlib.decompressobj(_GZIP_OR_ZLIB)
        for data in chunks_of(body):
            while data:
                if inflater.eof:  # gzip may have several members
                    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
                self._add(self._body, inflater.decompress(data, MB))
                data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
        self._add(self._body, inflater.flush())
        if not inflater.eof:
            raise zlib.error("its compressed body is cut short")
        return self._body.finish()

    def _new_spool(self) -> Spool:
        return Spool(
            self._run.workspace.blobs, MEMORY_LIMIT if self._run.body_bytes < _MEMORY_FOR_BODIES else _READ_SIZE
        )

    def _add(self, spool: Spool, data: bytes) -> None:
        spool.write(bytes(data))
        if spool.size > self._run.setup.limits.max_output_mb * MB:
            raise TooLarge
