"""A step that is typed at: on a terminal, or on pipes with `keys`."""

import os
import signal
import time
from collections.abc import Callable
from functools import partial

from likewise.core.case import KEY_BYTES, Key, Step
from likewise.core.content import Content, open_content
from likewise.core.observation import Cutoff
from likewise.core.text import to_bytes, visible
from likewise.observe.processes.supervisor import EarlyEnd, Launch, Supervisor
from likewise.steps.command.readiness import PATIENCE_SECONDS, Watch, has_input
from likewise.steps.command.terminal import Terminal
from likewise.steps.command.transcript import Transcript

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.001, 0.02
_TYPED_AT_ONCE = 1024
_UNREAD = " with input left unread"


def run_dialogue(supervisor: Supervisor, launch: Launch, step: Step) -> str | None:
    """Run the step and type at it, and say how it left its terminal, if it had one. Raises OSError and EarlyEnd."""
    dialogue = _Dialogue(supervisor, step)
    try:
        (dialogue.on_terminal if step.mode == "pty" else dialogue.on_pipes)(launch)
        return dialogue.finish()
    finally:
        dialogue.close_input()


class _Dialogue:
    def __init__(self, supervisor: Supervisor, step: Step) -> None:
        self._supervisor, self._step = supervisor, step
        self._deadline = time.monotonic() + step.timeout
        self._output = supervisor.next_output()
        self._transcript = Transcript(sum(key.action == "wait" for key in step.keys or ()))
        self._terminal: Terminal | None = None
        self._input: int | None = None  # the descriptor held for typing
        self._streams: tuple[int, ...] = ()
        self._last_output = 0.0

    def on_terminal(self, launch: Launch) -> None:
        terminal = self._terminal = Terminal(launch.env)
        self._input, self._streams = terminal.slave, (terminal.master,)
        self._supervisor.listen(terminal.master, partial(self._receive, "stdout"))
        self._watch = Watch(terminal.slave)
        self._pid = self._supervisor.spawn_on_terminal(launch, terminal.path)
        self._type(terminal, self._step.stdin)
        self._follow_keys()
        if self._step.keys is None:
            self._type(terminal, terminal.end_of_file(), awaiting="")

    def on_pipes(self, launch: Launch) -> None:
        their_stdin, self._input = os.pipe()
        os.set_blocking(self._input, False)
        self._watch = Watch(their_stdin)
        self._pid, self._streams = self._supervisor.spawn_on_pipes(launch, their_stdin, self._receive)
        self._pipe(self._step.stdin)
        self._follow_keys()
        self.close_input()

    def finish(self) -> str | None:
        if not self._supervisor.serve_until(self._has_ended, self._deadline):
            raise self._timed_out("")
        self._output.exit = self._supervisor.reaper.exits[self._pid]
        self._drain()
        return self._terminal.changes() if self._terminal else None

    def close_input(self) -> None:
        if self._input is not None:
            self._supervisor.stop_sending(self._input)
            os.close(self._input)
            self._input = None

    def _receive(self, stream: str, data: bytes) -> None:
        self._supervisor.add(self._output, stream, data)
        if stream == "stdout":
            self._transcript.add(data)
            self._last_output = time.monotonic()
        if self._terminal:
            self._terminal.note_output(data)

    def _follow_keys(self) -> None:
        for key in self._step.keys or ():
            if key.action == "wait":
                self._wait_for(key.text)
            elif self._has_ended():
                continue
            elif key.action == "signal":
                os.kill(self._pid, signal.Signals[key.text])
            elif self._terminal:
                self._type(self._terminal, _bytes_of(key), is_key=key.action == "key")
                if key.action == "line":  # on its own, or a line editor would take the whole for a paste
                    self._type(self._terminal, KEY_BYTES["enter"])
            elif self._until_ready(lambda: self._is_ready(unseen=True)):
                self._pipe(_bytes_of(key) + (b"\n" if key.action == "line" else b""))

    def _pipe(self, content: Content) -> None:
        descriptor = self._input
        assert descriptor is not None
        self._supervisor.send(descriptor, content)
        self._until(lambda: not self._supervisor.is_served(descriptor), _UNREAD)

    def _type(self, terminal: Terminal, content: Content, is_key: bool = False, awaiting: str = _UNREAD) -> None:
        with open_content(content) as file:
            while data := file.readline(_TYPED_AT_ONCE):
                while data:
                    if not self._until_ready(partial(self._can_type, terminal, data[:1]), awaiting):
                        return
                    data = terminal.as_sent(data) if is_key else data
                    data = data[terminal.type(data) :]
                    if time.monotonic() > self._deadline:
                        raise self._timed_out(awaiting)

    def _can_type(self, terminal: Terminal, key: bytes) -> bool:
        if terminal.signal_of(key):  # it needs no reader, unless the program has just claimed the key for itself
            return self._watch.look(self._streams).settled and terminal.signal_of(key) is not None
        return not has_input(terminal.slave) and self._is_ready(unseen=terminal.is_raw)

    def _is_ready(self, unseen: bool) -> bool:
        """Whether to type now. `unseen` typing goes ahead in the end: some programs poll for input, and never block."""
        settled, reading = self._watch.look(self._streams)
        quiet = reading is None and time.monotonic() - self._last_output >= PATIENCE_SECONDS
        return settled and bool(reading or ((unseen or quiet) and self._watch.has_waited))

    def _until_ready(self, is_ready: Callable[[], bool], awaiting: str = _UNREAD) -> bool:
        self._watch.restart()
        self._until(is_ready, awaiting)
        self._supervisor.reaper.reap()  # a program that has just ended looks idle too
        return not self._has_ended()

    def _wait_for(self, pattern: str) -> None:
        transcript, awaiting = self._transcript, f" waiting for `{visible(pattern)}`"
        is_due = transcript.is_due
        try:
            if not self._until(lambda: is_due() and transcript.advance_past(pattern), awaiting, wake=is_due):
                self._drain()
                if not transcript.advance_past(pattern):
                    reason = f"timed out{awaiting}: it ended without printing that"
                    raise EarlyEnd(Cutoff(self._output.step, reason, kind="unprompted", said=pattern))
        except TimeoutError:
            raise EarlyEnd(Cutoff(self._output.step, f"timed out{awaiting}: the pattern is too slow")) from None

    def _until(self, done: Callable[[], bool], awaiting: str, wake: Callable[[], bool] = bool) -> bool:
        """Wait for `done`; false if the program ended first. No event tells of a thread that blocks, so this polls."""
        pause = _SHORTEST_PAUSE
        while not self._has_ended():
            if done():
                return True
            if (now := time.monotonic()) >= self._deadline:
                raise self._timed_out(awaiting)
            self._supervisor.serve_until(lambda: self._has_ended() or wake(), min(now + pause, self._deadline))
            pause = min(pause * 1.3, _LONGEST_PAUSE)
        return False

    def _has_ended(self) -> bool:
        return self._supervisor.reaper.exits[self._pid] is not None

    def _drain(self) -> None:
        if self._terminal and self._input is not None:
            self._terminal.note_settings()
        self.close_input()
        self._supervisor.await_late_output(self._streams)
        self._streams = ()  # so that they are awaited only once

    def _timed_out(self, awaiting: str) -> EarlyEnd:
        return EarlyEnd(Cutoff(self._output.step, f"timed out after {self._step.timeout:g} s{awaiting}"))


def _bytes_of(key: Key) -> bytes:
    return KEY_BYTES[key.text] if key.action == "key" else to_bytes(key.text)
