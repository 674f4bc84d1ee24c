"""The one process runner: a poll loop over the input, output and exit of all that a side has started."""

import errno
import os
import select
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from likewise.core.content import MB, MEMORY_LIMIT, Content, chunks_of
from likewise.core.log import log
from likewise.core.observation import Cutoff, Response, StepOutput
from likewise.observe.processes.reaper import Reaper
from likewise.observe.processes.spool import Spool
from likewise.observe.processes.starting import start_on_streams, start_on_terminal

if TYPE_CHECKING:
    from socket import socket

# A helper such as the `sort` of `exec > >(sort)` prints after its parent has gone; a daemon never closes the pipe.
LATE_OUTPUT_SECONDS = 0.5
_UNSERVED_SECONDS = 0.005
_READ_SIZE = 65536
_MEMORY_FOR_OUTPUT = 16 * MB
# Starts a child on three streams, given its executable, its arguments and its variables, and gives its pid.
Start = Callable[[Sequence[int], str, list[str], Mapping[str, str]], int]


class Launch(NamedTuple):
    executable: str
    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: str


class EarlyEnd(Exception):
    """Ends a side's run early."""

    def __init__(self, cutoff: Cutoff) -> None:
        self.cutoff = cutoff


class Output:
    """One step's streams. A process that the step left behind may still add to them."""

    def __init__(self, step: int, stdout: Spool, stderr: Spool) -> None:
        self.step, self.stdout, self.stderr = step, stdout, stderr
        self.exit: int | None = None
        self.result: Content = b""
        self.response: Response | None = None


class Supervisor:
    """Runs one side's steps. `finish` must be called: it kills what is left and returns what each step printed."""

    def __init__(self, reaper: Reaper, blobs: str, max_output_mb: float) -> None:
        self.reaper = reaper
        self._blobs, self._max_output_mb, self._max_output = blobs, max_output_mb, max_output_mb * MB
        self._outputs: list[Output] = []
        self._received = 0
        self.last_started = 0  # a process id
        self._readers: dict[int, Callable[[bytes], None]] = {}
        self._awaited_in_vain: list[tuple[int, Callable[[bytes], None]]] = []
        self._writers: dict[int, tuple[memoryview, Iterator[bytes], bool]] = {}
        self._sockets: dict[int, tuple[socket, Callable[[], None]]] = {}
        self._poll = select.poll()
        self._poll.register(reaper.wakeup, select.POLLIN)

    def run(self, launch: Launch, stdin: Content, timeout: float) -> None:
        """Run a step on pipes. Raises OSError if it cannot be launched, and EarlyEnd."""
        deadline = time.monotonic() + timeout
        output = self.next_output()
        pid, streams = self.spawn_on_pipes(launch, self._pipe_with(stdin), partial(self.add, output))
        exits = self.reaper.exits
        if not (self._writers or self._sockets):  # a quick program is then served at once, and not for each write
            self.reaper.await_an_exit(min(timeout, _UNSERVED_SECONDS))
        if not self.serve_until(lambda: exits[pid] is not None, deadline):
            raise EarlyEnd(Cutoff(output.step, f"timed out after {timeout:g} s"))
        output.exit = exits[pid]
        self.await_late_output(streams)

    def next_output(self) -> Output:
        limit = MEMORY_LIMIT if self._received < _MEMORY_FOR_OUTPUT else _READ_SIZE
        self._outputs.append(Output(len(self._outputs), Spool(self._blobs, limit), Spool(self._blobs, limit)))
        return self._outputs[-1]

    def spawn_on_pipes(
        self, launch: Launch, stdin: int, receive: Callable[[str, bytes], None], start: Start = start_on_streams
    ) -> tuple[int, tuple[int, ...]]:
        """Start a process whose stdout and stderr go, by those names, to `receive`. Gives its pid and the two pipes."""
        (stdout, their_stdout), (stderr, their_stderr) = os.pipe(), os.pipe()
        self.listen(stdout, partial(receive, "stdout"))
        self.listen(stderr, partial(receive, "stderr"))
        theirs = (stdin, their_stdout, their_stderr)
        try:
            return self._start(launch, partial(start, theirs)), (stdout, stderr)
        finally:
            for stream in theirs:
                os.close(stream)

    def spawn_on_terminal(self, launch: Launch, path: str) -> int:
        """Start a process in a new session, which the terminal at `path` controls."""
        return self._start(launch, partial(start_on_terminal, path))

    def listen(self, descriptor: int, receive: Callable[[bytes], None]) -> None:
        """Pass on all that arrives on `descriptor`, and close it at its end."""
        self._readers[descriptor] = receive
        self._poll.register(descriptor, select.POLLIN)

    def release(self, descriptor: int) -> bool:
        """Stop listening to a descriptor, and leave it open. False if it has ended."""
        if is_open := self._readers.pop(descriptor, None) is not None:
            self._poll.unregister(descriptor)
        return is_open

    def watch(self, connection: "socket", events: int, serve: Callable[[], None]) -> None:
        """Call `serve` whenever the socket may be ready for these poll events. `drop` or `finish` closes it."""
        self._sockets[connection.fileno()] = connection, serve
        self._poll.register(connection, events)

    def drop(self, connection: "socket") -> None:
        if self._sockets.pop(connection.fileno(), None):
            self._poll.unregister(connection)
        connection.close()

    def add(self, output: Output, stream: str, data: bytes) -> None:
        spool: Spool = getattr(output, stream)
        spool.write(data)
        self._received += len(data)
        if spool.size > self._max_output:
            spool.finish()
            setattr(output, stream, Spool(self._blobs))  # its head proves nothing, and is not worth storing
            reason = f"printed more than {self._max_output_mb:g} MB on {stream} (max_output_mb)"
            raise EarlyEnd(Cutoff(output.step, reason, kind="overflow", said=stream))

    def send(self, descriptor: int, content: Content, then_close: bool = False) -> None:
        """Write `content` to a non-blocking descriptor as fast as it is read. One content at a time."""
        first, rest = (content, iter(())) if isinstance(content, bytes) else (b"", chunks_of(content))
        self._write(descriptor, memoryview(first), rest, then_close)

    def stop_sending(self, descriptor: int) -> None:
        """Drop what `send` has not yet written."""
        if self._writers.pop(descriptor, None):
            self._poll.unregister(descriptor)

    def is_served(self, descriptor: int) -> bool:
        """Whether input may still come on it, or something is still to be sent on it."""
        return descriptor in self._readers or descriptor in self._writers

    def serve_ready(self) -> bool:
        """Serve what is ready, without waiting. False if nothing was."""
        return self._serve(0)

    def serve_until(self, done: Callable[[], object], deadline: float) -> bool:
        """Serve until `done` holds. False if the deadline came first."""
        while not done():
            remaining = deadline - time.monotonic()
            self._serve(max(remaining, 0))
            if remaining <= 0:
                return bool(done())
        return True

    def await_late_output(self, streams: Sequence[int]) -> None:
        """Give the streams of a process that has ended a moment to end too."""
        self.serve_until(lambda: self._readers.keys().isdisjoint(streams), time.monotonic() + LATE_OUTPUT_SECONDS)
        if self._readers:
            self._awaited_in_vain += [(stream, self._readers[stream]) for stream in streams if stream in self._readers]

    def is_output_held(self) -> bool:
        """Whether something that a step left behind still has its stdout or stderr open."""
        for stream, receive in self._awaited_in_vain:
            if self._readers.get(stream) is receive:  # and not a later pipe with the same number
                poll = select.poll()
                poll.register(stream, select.POLLHUP)
                if not poll.poll(0):
                    return True
        return False

    def finish(self) -> tuple[tuple[StepOutput, ...], Cutoff | None]:
        """Kill what is left, and give each step's output and the cutoff of a stream that overflowed only now."""
        self.reaper.sweep()
        for connection, _ in list(self._sockets.values()):
            self.drop(connection)
        cutoff = None
        try:
            while self._readers and self._serve(0):
                pass
        except EarlyEnd as late:
            cutoff = late.cutoff
        for descriptor in (*self._readers, *(pipe for pipe, (*_, then_close) in self._writers.items() if then_close)):
            os.close(descriptor)
        self._readers, self._writers = {}, {}
        steps = [
            StepOutput(
                stdout=out.stdout.finish(),
                stderr=out.stderr.finish(),
                exit=out.exit,
                result=out.result,
                response=out.response,
            )
            for out in self._outputs
        ]
        return tuple(steps), cutoff

    def _pipe_with(self, content: Content) -> int:
        """The end of a pipe from which the content can be read."""
        theirs, ours = os.pipe()
        if isinstance(content, bytes) and len(content) <= select.PIPE_BUF:  # it fits, so needs no serving
            os.write(ours, content)
            os.close(ours)
        else:
            os.set_blocking(ours, False)
            self.send(ours, content, then_close=True)
        return theirs

    def _start(self, launch: Launch, start: Callable[[str, list[str], Mapping[str, str]], int]) -> int:
        if log.sink:
            changed = [f"{name}={value}" for name, value in launch.env.items() if os.environ.get(name) != value]
            argv = [launch.executable, *launch.argv[1:]]
            log("launch %s in %s; changed variables: %s", argv, [launch.cwd], changed)
        os.chdir(launch.cwd)
        pid = self.last_started = self.reaper.start(partial(start, launch.executable, list(launch.argv), launch.env))
        self.reaper.exits[pid] = None
        return pid

    def _serve(self, seconds: float) -> bool:
        events = self._poll.poll(seconds * 1000)
        for descriptor, _ in events:
            if descriptor in self._readers:
                self._read(descriptor)
            elif descriptor in self._writers:
                self._write(descriptor, *self._writers[descriptor])
            elif descriptor in self._sockets:
                self._sockets[descriptor][1]()
            elif descriptor == self.reaper.wakeup:
                os.read(descriptor, 256)
                self.reaper.reap()
        return bool(events)

    def _read(self, descriptor: int) -> None:
        try:  # even after a hang-up, which a terminal may report ahead of its last output
            data = os.read(descriptor, _READ_SIZE)
        except BlockingIOError:
            return
        except OSError as error:
            if error.errno != errno.EIO:  # a terminal's end of file
                raise
            data = b""
        if data:
            self._readers[descriptor](data)
        else:
            self._poll.unregister(descriptor)
            del self._readers[descriptor]
            os.close(descriptor)

    def _write(self, descriptor: int, pending: memoryview, rest: Iterator[bytes], then_close: bool) -> None:
        try:
            while pending := pending or memoryview(next(rest, b"")):
                pending = pending[os.write(descriptor, pending) :]
        except BlockingIOError:
            self._writers[descriptor] = (pending, rest, then_close)
            self._poll.register(descriptor, select.POLLOUT)
            return
        except BrokenPipeError:  # a program need not read its input
            pass
        self.stop_sending(descriptor)
        if then_close:
            os.close(descriptor)
