"""A side's server: starting it, telling when it is ready, and stopping it."""

import contextlib
import os
import signal
import socket
import time
from collections.abc import Callable

from likewise.core.case import Request, Step
from likewise.core.suite import Command
from likewise.core.text import ended
from likewise.observe import linux
from likewise.observe.network.messages import Message
from likewise.observe.network.ports import LOOPBACK
from likewise.observe.processes.supervisor import Launch
from likewise.observe.side import SideRun
from likewise.steps.http.client import NoReply, await_rest, exchange
from likewise.steps.http.encoding import encoded
from likewise.steps.http.reuse import IdleServer, set_aside

_PAUSE, _LONGEST_PAUSE = 0.002, 0.05
_SECONDS_TO_DIE = 0.5  # a connection closes a moment before its process can be seen to have ended
_SECONDS_TO_STOP = 10


def _launch(run: SideRun, step: Step, command: Command | None, port: int) -> Launch:
    launch = run.launch(step, command, {"tcp_port": str(port)})
    return launch._replace(env={"PYTHONUNBUFFERED": "1", **launch.env, "PORT": str(port)})


class Server:
    """The server of one side's run. Its methods raise NoReply."""

    def __init__(self, run: SideRun, step: Step, port: int) -> None:
        serve = run.doer(step).side.serve
        assert serve
        self.run, self.port, self._serve, self._seconds = run, port, serve, serve.timeout or step.timeout
        self.pid, self._streams = 0, tuple[int, ...]()
        self._is_stopping = False

    def start(self, step: Step) -> None:
        self.pid, self._streams = self._spawn(_launch(self.run, step, self.run.doer(step).server, self.port))
        self._await_ready()

    def take_over(self, idle: IdleServer) -> None:
        in_use = self.run.workspace.ports.in_use
        in_use[idle.port] = in_use.pop(self.port)
        self.pid, self.port, self._streams = idle.pid, idle.port, idle.streams
        for stream in idle.streams:
            self.run.supervisor.listen(stream, self.run.log.add)

    def set_aside(self) -> None:
        self._require_alive()
        set_aside(self.run, self.pid, self.port, self._streams)

    def reset(self, step: Step) -> None:
        """Put it back as it started. That is done on a fresh one too, so that all cases begin alike."""
        failure = ""
        if isinstance(self._serve.reset, Request):
            status = self.ask(self._serve.reset, self._seconds).status
            failure = f"answered {status}" if status >= 400 else ""
        elif self._serve.reset:
            exits = self.run.supervisor.reaper.exits
            pid, streams = self._spawn(_launch(self.run, step, self.run.doer(step).reset, self.port))
            if not self._wait(lambda: exits[pid] is not None, self._seconds):
                raise NoReply(f"timed out after {self._seconds:g} s in serve.reset", "timeout")
            self.run.supervisor.await_late_output(streams)
            failure = ended(exits[pid] or 0) if exits[pid] else ""
        if failure:
            raise NoReply(f"could not be reset: serve.reset {failure}", "unanswered")

    def _await_ready(self) -> None:
        seconds = self._seconds
        deadline, pause = time.monotonic() + seconds, _PAUSE
        while lack := self._why_not_ready(deadline):
            if self._wait(self._has_ended, pause):
                raise self._death("before it was ready")
            if time.monotonic() > deadline:
                raise NoReply(f"timed out after {seconds:g} s, before its server was ready: {lack}", "timeout")
            pause = min(pause * 1.2, _LONGEST_PAUSE)

    def ask(self, request: Request, timeout: float, cookies: str = "") -> Message:
        try:
            if self._has_ended():  # its port may be another's by now
                raise self._death("before this request")
            reply = self._exchange(request, cookies, time.monotonic() + timeout)
        except NoReply as failure:
            if failure.kind in ("unanswered", "garbled") and self._wait(self._has_ended, _SECONDS_TO_DIE):
                raise self._death("before it replied") from None
            raise
        if reply is None:
            raise NoReply(f"timed out after {timeout:g} s", "timeout")
        return reply

    def stop(self) -> None:
        """Send SIGTERM to its whole group, and wait for it to end, so that it flushes its files."""
        self._require_alive()
        self._is_stopping = True
        self._signal(signal.SIGTERM)
        seconds = min(self._seconds, _SECONDS_TO_STOP)
        deadline = time.monotonic() + seconds
        while not self._wait(lambda: self._has_ended() and not self._signal(0), _LONGEST_PAUSE):
            if time.monotonic() > deadline:
                raise NoReply(f"timed out after {seconds:g} s: its server did not exit on SIGTERM", "timeout")
        self.run.supervisor.await_late_output(self._streams)

    def _require_alive(self) -> None:
        await_rest(self.run)
        if self._has_ended():
            raise self._death("after its last reply")

    def _has_ended(self) -> bool:
        return self.status is not None

    @property
    def status(self) -> int | None:
        """Its exit status, once it has ended."""
        return self.run.supervisor.reaper.exits[self.pid]

    def _why_not_ready(self, deadline: float) -> str:
        try:
            self._connect(deadline).close()
        except NoReply:
            return "nothing listens on 127.0.0.1 at the port that it was given in {tcp_port} and PORT"
        if not linux.is_own_listener(self.port):
            raise OSError(0, "a program that likewise did not start listens on the server's port")
        if not self._serve.ready:
            return ""
        try:
            reply = self._exchange(Request("GET", self._serve.ready), "", max(deadline, time.monotonic() + 1))
        except NoReply:
            reply = None
        if reply is None:
            return f"{self._serve.ready} got no reply"
        return f"{self._serve.ready} answers {reply.status}" if reply.status >= 400 else ""

    def _exchange(self, request: Request, cookies: str, deadline: float) -> Message | None:
        headers, body = encoded(request, cookies)
        return exchange(self.run, self._connect(deadline), (request.method, request.target, headers, body), deadline)

    def _connect(self, deadline: float) -> socket.socket:
        connection = socket.socket()
        try:
            connection.settimeout(max(deadline - time.monotonic(), _LONGEST_PAUSE))
            connection.connect((LOOPBACK, self.port))
        except OSError:
            connection.close()
            raise NoReply("did not accept a connection", "unanswered") from None
        return connection

    def _spawn(self, launch: Launch) -> tuple[int, tuple[int, ...]]:
        nothing = os.open(os.devnull, os.O_RDONLY)
        return self.run.supervisor.spawn_on_pipes(launch, nothing, self._printed)

    def _printed(self, _: str, data: bytes) -> None:
        if not self._is_stopping:  # or its farewells would be all of its log that is shown
            self.run.log.add(data)

    def _signal(self, number: int) -> bool:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)
            return True
        return False

    def _wait(self, done: Callable[[], object], seconds: float) -> bool:
        return self.run.supervisor.serve_until(done, time.monotonic() + seconds)

    def _death(self, when: str) -> NoReply:
        self.run.supervisor.await_late_output(self._streams)
        return NoReply(f"lost its server, which {ended(self.status or 0)} {when}", "died")
