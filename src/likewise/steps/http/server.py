"""A side's server: starting it, telling when it is ready, and stopping it."""

import contextlib
import os
import signal
import socket
import time
from collections.abc import Callable

from likewise.core.case import Request, Step
from likewise.core.text import ended
from likewise.observe import linux
from likewise.observe.network.messages import Message
from likewise.observe.network.ports import LOOPBACK
from likewise.observe.processes.supervisor import Launch
from likewise.observe.side import SideRun
from likewise.steps.http.client import NoReply, exchange
from likewise.steps.http.encoding import encoded

_PAUSE, _LONGEST_PAUSE = 0.002, 0.05
_SECONDS_TO_DIE = 0.5  # a connection closes a moment before its process can be seen to have ended
_SECONDS_TO_STOP = 10


def server_launch(run: SideRun, step: Step, port: int) -> Launch:
    launch = run.launch(step, run.doer(step).server, {"tcp_port": str(port)})
    return launch._replace(env={"PYTHONUNBUFFERED": "1", **launch.env, "PORT": str(port)})


class Server:
    """The server of one side's run. Its methods raise NoReply."""

    def __init__(self, run: SideRun, step: Step, port: int) -> None:
        serve = run.doer(step).side.serve
        assert serve
        self.run, self.port, self._serve, self._timeout = run, port, serve, step.timeout
        self.pid = 0

    def start(self, launch: Launch) -> None:
        self.pid, self._streams = self.run.supervisor.spawn_on_pipes(
            launch, os.open(os.devnull, os.O_RDONLY), lambda _, data: self.run.log.add(data)
        )

    def await_ready(self) -> None:
        seconds = self._serve.timeout or self._timeout
        deadline, pause = time.monotonic() + seconds, _PAUSE
        while lack := self._why_not_ready(deadline):
            if self._wait(lambda: self.status is not None, pause):
                raise self._death("before it was ready")
            if time.monotonic() > deadline:
                raise NoReply(f"timed out after {seconds:g} s, before its server was ready: {lack}", "timeout")
            pause = min(pause * 1.2, _LONGEST_PAUSE)

    def ask(self, request: Request, timeout: float, cookies: str = "") -> Message:
        try:
            if self.status is not None:  # its port may be another's by now
                raise self._death("before this request")
            reply = self._exchange(request, cookies, time.monotonic() + timeout)
        except NoReply as failure:
            if failure.kind in ("unanswered", "garbled") and self._wait(lambda: self.status, _SECONDS_TO_DIE):
                raise self._death("before it replied") from None
            raise
        if reply is None:
            raise NoReply(f"timed out after {timeout:g} s", "timeout")
        return reply

    def stop(self) -> None:
        """Send SIGTERM to its whole group, and wait for it to end, so that it flushes its files."""
        self.require_alive()
        self._signal(signal.SIGTERM)
        seconds = min(self._serve.timeout or self._timeout, _SECONDS_TO_STOP)
        deadline = time.monotonic() + seconds
        while not self._wait(lambda: self.status is not None and not self._signal(0), _LONGEST_PAUSE):
            if time.monotonic() > deadline:
                raise NoReply(f"timed out after {seconds:g} s: its server did not exit on SIGTERM", "timeout")
        self.await_last_words()

    def require_alive(self) -> None:
        self.run.supervisor.reaper.reap()
        if self.status:
            raise self._death("after its last reply")

    def await_last_words(self) -> None:
        self.run.supervisor.await_late_output(self._streams)

    @property
    def status(self) -> int | None:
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

    def _signal(self, number: int) -> bool:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)
            return True
        return False

    def _wait(self, done: Callable[[], object], seconds: float) -> bool:
        return self.run.supervisor.serve_until(done, time.monotonic() + seconds)

    def _death(self, when: str) -> NoReply:
        self.await_last_words()
        return NoReply(f"lost its server, which {ended(self.status or 0)} {when}", "died")
