"""Stand-ins for commands. Each is a small script that reports its call to the worker, and is told what to answer.

The worker takes one call at a time, so calls that are made at once have an order, and `times` counts exactly.
A script holds every path that it needs, so that it works in any environment.
"""

import contextlib
import errno
import os
import select
import shlex
import stat

from likewise.channels.outgoing.replies import ReplyChooser
from likewise.core.case import Fixture, Step, StubReply
from likewise.core.channel import Provision
from likewise.core.content import MB, MEMORY_LIMIT, Content
from likewise.core.observation import Cutoff, Sent
from likewise.core.text import to_bytes, to_text
from likewise.observe.launch import find_on_path
from likewise.observe.processes.spool import spooled
from likewise.observe.processes.supervisor import EarlyEnd
from likewise.observe.sandbox.fixtures import write_fixtures
from likewise.observe.side import SideRun

_SCRIPTS, _EXCHANGE = "bin/.stubs", "bin/.calls"
_NOTHING = "-"
_BLOCK = 512  # the unit of `ulimit -f`
_MEMORY_FOR_INPUT, _SMALL_INPUT = 16 * MB, 4096
# A line as short as a process id is written to a pipe in one piece. A call itself may be long, so it goes in a file.
_SCRIPT = """#!/bin/sh
set +aevxC
umask 077
at={exchange}
lost() {{ echo lost >>"$at/requests"; exit 125; }}
{{ printf '%s\\0' {name} "$@" && {{ pwd -P || echo; }}; }} 2>/dev/null >"$at/$$.call" || lost
{{ command exec 4<&0; }} 2>/dev/null
{mkfifo} "$at/$$.answer" || lost
{{ echo $$ >>"$at/requests" && IFS=' ' read -r input stdout stderr status <&3; }} 3<>"$at/$$.answer" || lost
[ "$input" = - ] || (ulimit -c 0; ulimit -f {blocks}; exec {cat}) 2>/dev/null >"$at/$input"
[ "$stdout" = - ] || {cat} "$at/$stdout"
[ "$stderr" = - ] || {cat} "$at/$stderr" >&2
exit "$status"
"""


class StandIns(Provision):
    """The stand-ins of one side's run, and the calls that they have had."""

    def __init__(self, run: SideRun) -> None:
        self._run, sandbox = run, run.workspace.sandbox
        self.path, self.placeholders = (f"{sandbox}/{_SCRIPTS}",), {"stubs": f"{sandbox}/{_SCRIPTS}"}
        self._exchange = f"{sandbox}/{_EXCHANGE}"
        self._most_bytes = int(run.setup.limits.max_output_mb * MB)
        self._step, self._size, self._unread = 0, 0, b""
        self._calls: list[tuple[Sent, str]] = []  # each with the file that takes its input
        self._chooser = ReplyChooser("call")
        self._files: dict[int, str] = {}  # by the id of the content that each holds
        names = sorted({name for step in run.case.steps for name in step.stubs})
        self._scripts = [Fixture(f"{_SCRIPTS}/{name}", content=self._script(name), mode=0o755) for name in names]
        write_fixtures(sandbox, [*self._scripts, Fixture(_EXCHANGE, "dir", mode=0o700)], first_step=False)
        os.mkfifo(f"{self._exchange}/requests", 0o600)
        # Open at both ends, it neither blocks a script that opens it nor ends when one closes it.
        run.supervisor.listen(os.open(f"{self._exchange}/requests", os.O_RDWR | os.O_NONBLOCK), self._receive)
        self._as_written = self._stamps()

    def begin(self, step: int) -> None:
        steps = self._run.case.steps
        self._chooser.restart_changed(steps[self._step].stubs, steps[step].stubs)
        self._step = step

    def calls(self) -> tuple[Sent, ...]:
        """Every call with the input that it read, once no process is left. Raises EarlyEnd and OSError."""
        return tuple(
            call if name == _NOTHING else call._replace(input=self._input(call, name)) for call, name in self._calls
        )

    def fault(self) -> str | None:
        """Why calls may have gone unseen."""
        with contextlib.suppress(OSError):
            if self._stamps() == self._as_written:
                return self._chooser.fault
        return "removed or changed the stand-ins of its stubs, so calls may have gone unseen"

    def _stamps(self) -> list[tuple[int, int]]:
        scripts = (os.lstat(f"{self._run.workspace.sandbox}/{script.path}") for script in self._scripts)
        requests = os.lstat(f"{self._exchange}/requests")
        return [(requests.st_ino, requests.st_mode), *((info.st_mode, info.st_mtime_ns) for info in scripts)]

    def _script(self, name: str) -> bytes:
        words = {"exchange": self._exchange, "name": name}
        for tool in ("cat", "mkfifo"):  # by their paths, since they may have stubs too
            if (found := find_on_path(tool, os.defpath + os.pathsep + self._run.setup.path)) is None:
                raise OSError(errno.ENOENT, f"stubs need {tool}, which is not on PATH")
            words[tool] = found
        quoted = {key: shlex.quote(word) for key, word in words.items()}
        return to_bytes(_SCRIPT.format(blocks=self._most_bytes // _BLOCK + 1, **quoted))

    def _receive(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            try:
                self._serve(int(line))
            except (OSError, ValueError):
                self._chooser.note_fault("made a call that its stand-in could not report")

    def _serve(self, pid: int) -> None:
        stem = f"{self._exchange}/{pid}"
        with open(f"{stem}.call", "rb") as file:
            report = file.read()
        name, *arguments, folder = to_text(report).split("\0")
        folder = folder.removesuffix("\n") or "(removed)"
        cwd = self._run.workspace.cwd
        folder = "" if folder == cwd else folder.removeprefix(f"{cwd}/")
        call = Sent(kind="command", step=self._step, target=name, arguments=tuple(arguments), folder=folder)
        self._count(call, len(report))
        reply = self._reply_to(call)
        if not reply.stdin and _is_fed(pid, self._run.case.steps[self._step]):
            call = call._replace(input_unread=True)
        input_file = f"{len(self._calls)}.input" if reply.stdin else _NOTHING
        self._calls.append((call, input_file))
        answer = f"{input_file} {self._file_of(reply.stdout)} {self._file_of(reply.stderr)} {reply.exit}\n"
        pipe = os.open(f"{stem}.answer", os.O_RDWR | os.O_NONBLOCK)  # which works even if the caller has been killed
        try:
            os.unlink(f"{stem}.answer")  # its process id may come again
            os.unlink(f"{stem}.call")
            os.write(pipe, answer.encode())
        finally:
            os.close(pipe)

    def _reply_to(self, call: Sent) -> StubReply:
        replies = self._run.case.steps[call.step].stubs.get(call.target, ())
        return self._chooser.choose(call.target, replies, " ".join(call.arguments)) or StubReply()

    def _file_of(self, content: Content) -> str:
        """The name of a file that holds a reply's output, written when it is first needed."""
        if not content:
            return _NOTHING
        if id(content) not in self._files:
            name = self._files[id(content)] = f"{len(self._files)}.output"
            fixture = Fixture(f"{_EXCHANGE}/{name}", content=content)
            write_fixtures(self._run.workspace.sandbox, [fixture], first_step=False)
        return self._files[id(content)]

    def _input(self, call: Sent, name: str) -> Content:
        try:
            with open(f"{self._exchange}/{name}", "rb") as file:
                self._count(call, os.fstat(file.fileno()).st_size)
                in_memory = MEMORY_LIMIT if self._size < _MEMORY_FOR_INPUT else _SMALL_INPUT
                return spooled(iter(lambda: file.read(MB), b""), self._run.workspace.blobs, in_memory)
        except FileNotFoundError:  # it was killed before it read any
            return b""

    def _count(self, call: Sent, size: int) -> None:
        self._size += size
        if self._size > self._most_bytes:
            reason = f"sent more than {self._run.setup.limits.max_output_mb:g} MB to its stubs (max_output_mb)"
            raise EarlyEnd(Cutoff(call.step, reason, channel="outgoing", kind="overflow"))


def _is_fed(pid: int, step: Step) -> bool:
    """Whether a stand-in's stdin holds input that is not the step's own, as far as the system tells. None is read."""
    path = f"/proc/{pid}/fd/4"  # a copy of its stdin, which `read` borrows meanwhile
    with contextlib.suppress(OSError):
        info = os.stat(path)
        if stat.S_ISREG(info.st_mode):
            return info.st_size > 0
        if stat.S_ISFIFO(info.st_mode) and not (step.stdin or step.call or step.keys is not None):
            with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
                poll = select.poll()
                poll.register(pipe, select.POLLIN)
                return poll.poll(0) != [(pipe.fileno(), select.POLLHUP)]  # the step's own is empty and closed
    return False
