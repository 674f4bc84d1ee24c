"""`python.preload`: a worker's templates, which are probes that have imported packages and wait to be forked.

A template is started exactly as its probes would be, in an empty sandbox, and never sees a case.
"""

import contextlib
import os
import signal
import socket
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from likewise.core.case import Step
from likewise.core.digest import digest_of
from likewise.core.text import to_text
from likewise.observe.linux import children_of
from likewise.observe.processes.reaper import Reaper
from likewise.observe.processes.supervisor import Launch, Start
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import SideRun

_MOST_KEPT = 4
_SECONDS_TO_FORK = 30
_LONGEST_MESSAGE = 1000


class _Template(NamedTuple):
    pid: int
    control: socket.socket
    reaper: Reaper

    def fork(self, streams: Sequence[int], *_: object) -> int:
        """Start a probe on these streams, as a child of the worker's. Raises OSError."""
        with contextlib.suppress(OSError, ValueError):
            socket.send_fds(self.control, [b"."], streams)
            return int(self.control.recv(_LONGEST_MESSAGE))
        self.end()
        raise OSError(0, "the process that holds its preloaded packages did not answer")

    @property
    def is_alive(self) -> bool:
        return self.pid in self.reaper.spared and self.reaper.exits[self.pid] is None

    def end(self) -> None:
        if self.is_alive:
            os.kill(self.pid, signal.SIGKILL)
            self.reaper.exits[self.pid] = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        self.reaper.spared.discard(self.pid)
        self.control.close()


_templates: dict[str, _Template] = {}  # by all that each was started with, the least recently used first
_refusals: dict[str, str] = {}


def forking_start(run: SideRun, step: Step, launch: Launch) -> Start | None:
    """What forks this probe from a template. None if it must start in the ordinary way. Raises OSError."""
    program, workspace = run.doer(step), run.workspace
    if not _may_be_forked(run, step):
        return None
    key = digest_of([program.side.name, program.side.python, program.fingerprint, program.runtime, launch])
    is_busy = workspace.reaper.reap()
    template = _templates.pop(key, None)
    if template and not template.is_alive:
        template.end()
        template = None
    if not template and is_busy:  # an earlier step's process would lose its sandbox meanwhile
        return None
    _templates[key] = template = template or _started(run, step, launch, key)
    if len(_templates) > _MOST_KEPT:
        _templates.pop(next(iter(_templates))).end()
    return template.fork


def _may_be_forked(run: SideRun, step: Step) -> bool:
    """Whether a fork would do what a new probe does.

    It would not if the import might find the case's settings in the home folder, or run its stubs.
    Attempts at a sampled case must not share the seed of Python's hashes, which no fork can renew. And through /proc,
    a template that can read the reference would lend its eyes to an independent port.
    """
    if run.case.sampled or (run.setup.programs["port"].hidden and not run.doer(step).hidden):
        return False
    has_stubs = any(provision.path for provision in run.provisions.values())
    try:
        return run.workspace.reaper.adopts and not (has_stubs or os.listdir(run.workspace.home))
    except OSError:
        return False


def _started(run: SideRun, step: Step, launch: Launch, key: str) -> _Template:
    """A new template. Raises OSError if its imports did something that probes would share or miss."""
    if key in _refusals:
        raise OSError(0, _refusals[key])
    supervisor, workspace, packages = run.supervisor, run.workspace, run.doer(step).side.preload
    launch = launch._replace(env={**launch.env, "LIKEWISE_PRELOAD": ",".join(packages)})
    printed = bytearray()
    with _empty_sandbox(workspace) as folders:
        control, theirs = socket.socketpair()
        pid, streams = supervisor.spawn_on_pipes(
            launch, theirs.detach(), lambda _, data: printed.extend(data[: _LONGEST_MESSAGE - len(printed)])
        )
        template, exits = _Template(pid, control, workspace.reaper), workspace.reaper.exits
        workspace.reaper.spared.add(pid)
        timeout = max(step.timeout, run.setup.limits.default_timeout)
        in_time = supervisor.serve_until(
            lambda: exits[pid] is not None or not any(map(supervisor.is_served, streams)), time.monotonic() + timeout
        )
        deeds = {
            f"takes more than {timeout:g} s": not in_time,
            f"prints {to_text(bytes(printed)).strip()[:200]!r}": bool(printed),
            "writes files": any(map(os.listdir, folders)),
            "starts a process": workspace.reaper.reap() or _has_left_orphans(pid),
        }
    if objection := _message_on(control) or next((what for what, is_done in deeds.items() if is_done), ""):
        template.end()
        _refusals[key] = f"python.preload cannot be used, since importing {', '.join(packages)} {objection}"
        raise OSError(0, _refusals[key])
    control.settimeout(_SECONDS_TO_FORK)
    return template


def _has_left_orphans(pid: int) -> bool:
    return any(child != pid and os.getpgid(child) == pid for child in children_of(os.getpid()))


def _message_on(control: socket.socket) -> str:
    """The template's own objection to its imports, if it has one."""
    try:
        return to_text(control.recv(_LONGEST_MESSAGE, socket.MSG_DONTWAIT)) or "ends the process"
    except BlockingIOError:
        return ""


@contextlib.contextmanager
def _empty_sandbox(workspace: Workspace) -> Iterator[tuple[str, ...]]:
    """Set the case's sandbox aside, so that nothing of it gets into the template. Gives the folders in its place."""
    aside, folders = f"{workspace.path}/aside", (workspace.cwd, workspace.home, workspace.tmp)
    os.rename(workspace.sandbox, aside)
    try:
        for folder in folders:
            os.makedirs(folder)
        yield folders
    finally:
        remove_tree(workspace.sandbox)
        os.rename(aside, workspace.sandbox)
