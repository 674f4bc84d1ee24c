"""The probe client: calls go to a side's probe on its stdin, and replies come back through a FIFO."""

import contextlib
import os
import time
from collections.abc import Callable
from functools import partial

from likewise.core.case import Step
from likewise.core.content import MB, MEMORY_LIMIT
from likewise.core.observation import Cutoff, CutoffKind
from likewise.core.text import ended, to_text
from likewise.observe.processes.spool import spooled
from likewise.observe.processes.starting import start_on_streams
from likewise.observe.processes.supervisor import EarlyEnd, Launch, Output, Start, Supervisor
from likewise.observe.side import SideRun
from likewise.steps.call.protocol import Unanswered, fault_reply, quoted, read_reply, request_for
from likewise.steps.call.renaming import renamed

_STDERR_KEPT = 4096
_READS_TO_EMPTY_A_PIPE = 17  # a program can enlarge one to 1 MB


class ProbeProcess:
    """One probe: a request line in, a reply line out. What it prints goes to the `output` of the latest request."""

    def __init__(self, supervisor: Supervisor, fifo: str, max_output_mb: float) -> None:
        self._supervisor, self._fifo, self._max_output_mb = supervisor, fifo, max_output_mb
        self._requests: int | None = None
        self._reply = bytearray()
        self._awaited = False
        self._reads = 0
        self._stderr = b""

    def start(self, launch: Launch, start_of: Callable[[Launch], Start | None] = lambda _: None) -> None:
        """Start the probe: as a new program, unless `start_of` gives another way, such as forking a template."""
        launch = launch._replace(env={**launch.env, "LIKEWISE_REPLY": self._fifo})
        start = start_of(launch) or start_on_streams
        os.mkfifo(self._fifo, 0o600)
        # Open at both ends, it neither blocks a probe that opens it nor ends when one closes it.
        self._supervisor.listen(os.open(self._fifo, os.O_RDWR | os.O_NONBLOCK), self._receive)
        their_stdin, self._requests = os.pipe()
        os.set_blocking(self._requests, False)
        self._pid, self._streams = self._supervisor.spawn_on_pipes(launch, their_stdin, self._printed, start)

    def ask(self, request: bytes, output: Output, timeout: float) -> bytes:
        """Send a request and give its reply. Raises EarlyEnd unless exactly one line comes back in time."""
        supervisor, requests = self._supervisor, self._requests
        assert requests is not None
        self._output, self._timeout, self._awaited = output, timeout, True
        supervisor.send(requests, request + b"\n")
        in_time = supervisor.serve_until(
            lambda: not (self._awaited or supervisor.is_served(requests)) or self._status is not None,
            time.monotonic() + timeout,
        )
        if not in_time:
            unended = ", with a reply that lacks its newline" if self._awaited and self._reply else ""
            raise self.failure(f"timed out after {timeout:g} s{unended}", "timeout")
        self._drain()
        if self._awaited or supervisor.is_served(requests):
            raise self._death("before it replied")
        reply = bytes(self._reply).strip()
        self._reply.clear()
        return reply

    def end(self) -> None:
        """Let it exit by itself, so that it flushes its files."""
        supervisor = self._supervisor
        self._close_stdin()
        if not supervisor.serve_until(lambda: self._status is not None, time.monotonic() + self._timeout):
            raise self.failure(
                f"timed out after {self._timeout:g} s: its probe did not exit when stdin ended", "timeout", "at its end"
            )
        supervisor.await_late_output(self._streams)
        self._drain()
        if self._status:
            raise self._death("after its last reply")

    def close(self) -> None:
        """Remove what it left, once the supervisor has finished."""
        self._close_stdin()
        with contextlib.suppress(OSError):
            os.unlink(self._fifo)

    def failure(self, reason: str, kind: CutoffKind, said: str = "") -> EarlyEnd:
        """What ends the side's run at the latest request."""
        channel = "exit" if kind == "timeout" else "result"
        return EarlyEnd(Cutoff(self._output.step, reason, channel=channel, kind=kind, said=said))

    @property
    def _status(self) -> int | None:
        return self._supervisor.reaper.exits[self._pid]

    def _close_stdin(self) -> None:
        if self._requests is not None:
            os.close(self._requests)
            self._requests = None

    def _drain(self) -> None:
        """Read what the probe has already printed, so that it counts for this call and not the next."""
        for _ in range(_READS_TO_EMPTY_A_PIPE):
            reads = self._reads
            if not self._supervisor.serve_ready() or reads == self._reads:
                break

    def _printed(self, stream: str, data: bytes) -> None:
        self._reads += 1
        if stream == "stderr":
            self._stderr = (self._stderr + data)[-_STDERR_KEPT:]
        self._supervisor.add(self._output, stream, data)

    def _receive(self, data: bytes) -> None:
        self._reads += 1
        if self._awaited:
            line, newline, data = (data if self._reply else data.lstrip()).partition(b"\n")
            self._reply += line
            self._awaited = not newline
            if len(self._reply) > self._max_output_mb * MB:
                self._reply.clear()
                raise self.failure(f"replied with more than {self._max_output_mb:g} MB (max_output_mb)", "overflow")
        if data.strip():
            raise self.failure("sent more than one reply to a call", "garbled")

    def _death(self, when: str) -> EarlyEnd:
        whole_lines = self._stderr.partition(b"\n")[2] if len(self._stderr) == _STDERR_KEPT else self._stderr
        return self.failure(
            f"lost its probe, which {ended(self._status or 0)} {when}{quoted(to_text(whole_lines))}",
            "died",
            str(self._status),
        )


class Probes:
    """The driver of calls. It has one probe for the side's own calls, and one for those `by` each side."""

    def __init__(self, run: SideRun) -> None:
        self._run = run
        self._processes: dict[str | None, ProbeProcess] = {}
        self._kept: set[str | None] = set()
        self._unanswered: tuple[Output, EarlyEnd] | None = None

    def run(self, step: Step) -> None:
        assert step.call
        run, output = self._run, self._run.supervisor.next_output()
        doer = run.doer(step)
        if (process := self._processes.get(step.by)) is None:
            fifo = f"{run.workspace.path}/reply-{len(self._processes)}"
            process = self._processes[step.by] = ProbeProcess(run.supervisor, fifo, run.setup.limits.max_output_mb)
            process.start(run.launch(step, doer.probe), partial(self._forking_start, step))
        line = process.ask(request_for(renamed(step.call, doer.side, self._kept)), output, step.timeout)
        self._kept.add(step.call.keep)
        try:
            reply, effects = read_reply(line, step.call)
        except ValueError as error:
            output.exit, output.result = 0, fault_reply(line)
            self._unanswered = self._unanswered or (output, process.failure(str(error), "unanswered", to_text(line)))
            if not (isinstance(error, Unanswered) and self._may_go_on(step)):
                self._report_unanswered()
            return
        output.exit = 0
        output.result = reply if len(reply) <= MEMORY_LIMIT else spooled([reply], run.workspace.blobs)
        if doer.side.python:  # that probe leaves out the effects that it watched and did not see
            effects = _watched_by_python(reply) | effects
        for name, text in effects.items():
            run.report_effect(name, output.step, text)

    def end(self) -> None:
        for process in self._processes.values():
            process.end()
        self._report_unanswered()

    def _forking_start(self, step: Step, launch: Launch) -> Start | None:
        if not (self._run.setup.preloads and self._run.doer(step).side.preload):
            return None
        from likewise.steps.call.templates import forking_start

        return forking_start(self._run, step, launch)

    def _may_go_on(self, step: Step) -> bool:
        """Whether the steps after a fault still mean something. The reference's is an error whatever follows."""
        assert step.call
        is_shared = any(each.by for each in self._run.case.steps)
        return self._run.program.side.name == "port" and not (step.call.keep or is_shared)

    def _report_unanswered(self) -> None:
        """Raise the first fault as the run's cutoff, which is what pins hold. Any other stays its step's result."""
        if self._unanswered:
            output, failure = self._unanswered
            output.exit, output.result = None, b""
            raise failure from None

    def close(self) -> None:
        for process in self._processes.values():
            process.close()


def _watched_by_python(reply: bytes) -> dict[str, str]:
    """The effects that the built-in probe watches in a call with this reply."""
    if reply.startswith(b'{"error"'):
        return {"warnings": "", "exceptions": ""}
    is_compound = reply.startswith((b'{"value": {', b'{"value": ['))
    return {"warnings": "", "order": "", "private": ""} if is_compound else {"warnings": ""}
