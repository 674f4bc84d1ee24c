"""Running the tests as the caller would, under a keeper that leaves nothing behind however likewise ends.

The tests stay in the caller's process group, so that they have its terminal. The keeper leaves that group, and so
outlives a signal to all of it.
"""

import contextlib
import os
import select
import signal
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from likewise.core.errors import LikewiseError
from likewise.harvest.inside.stand_in import original_environment
from likewise.harvest.layout import Store
from likewise.harvest.uses import Source
from likewise.observe.launch import find_on_path
from likewise.observe.processes.reaper import Reaper
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.sandbox.workspace import private_path
from likewise.workers.worker import Inbox, send

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_SECONDS_TO_TIDY_UP = 2.0


@contextlib.contextmanager
def recorded(
    tests: Sequence[str], sources: Sequence[Source], root: Path, *, to_stderr: bool
) -> Iterator[tuple[Path, int]]:
    """Run the tests. Gives the folder of what was recorded, which lasts as long as the `with`, and their status."""
    scratch = Path(private_path(root))
    (their_lifeline, lifeline), (replies, their_replies) = os.pipe(), os.pipe()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    if not (keeper := os.fork()):
        os.close(lifeline)
        if to_stderr:
            os.dup2(2, 1)
        _keep(tests, sources, scratch, their_lifeline, their_replies)
    try:
        os.close(their_lifeline)
        os.close(their_replies)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield scratch, _status_from(Inbox(replies))
    finally:
        os.close(lifeline)
        os.close(replies)
        with contextlib.suppress(ChildProcessError):
            os.waitpid(keeper, 0)


def _status_from(inbox: Inbox) -> int:
    try:
        while not (messages := inbox.receive()):
            pass
    except EOFError:
        raise LikewiseError("the process that ran the tests was killed") from None
    if isinstance(messages[0], LikewiseError):
        raise messages[0]
    return int(messages[0])


def _keep(tests: Sequence[str], sources: Sequence[Source], scratch: Path, lifeline: int, replies: int) -> NoReturn:
    """The keeper's whole life. The signals that would stop it stay blocked: only the lifeline ends it."""
    try:
        reaper = Reaper()
        try:
            send(replies, _run(tests, sources, scratch, reaper, lifeline))
            select.select([lifeline], [], [])
        finally:
            reaper.sweep()
            remove_tree(str(scratch))
    finally:
        os._exit(0)


def _run(
    tests: Sequence[str], sources: Sequence[Source], scratch: Path, reaper: Reaper, lifeline: int
) -> int | LikewiseError:
    env = original_environment()
    try:
        scratch.mkdir(0o700)
        Store(scratch).folder.mkdir()
        for source in sources:
            source.install(scratch, env)
        executable = tests[0] if "/" in tests[0] else find_on_path(tests[0], env.get("PATH", os.defpath))
        if executable is None:
            return LikewiseError(f"the tests cannot start: {tests[0]} is not on PATH")
        child = os.posix_spawn(executable, list(tests), env, setsigmask=(), setsigdef=(signal.SIGPIPE, signal.SIGXFSZ))
    except OSError as error:
        return LikewiseError(f"the tests cannot start: {error.filename or tests[0]}: {error.strerror}")
    os.setpgid(0, 0)
    reaper.exits[child] = None
    while reaper.reap() and reaper.exits[child] is None:
        if lifeline in select.select([lifeline, reaper.wakeup], [], [])[0]:
            break
        os.read(reaper.wakeup, 4096)
    # Interrupted tests get a moment to clean up, and so does a job that they left in the background.
    deadline = time.monotonic() + _SECONDS_TO_TIDY_UP
    while reaper.reap() and select.select([reaper.wakeup], [], [], max(0, deadline - time.monotonic()))[0]:
        os.read(reaper.wakeup, 4096)
    status = reaper.exits[child]
    reaper.sweep()
    return -signal.SIGKILL if status is None else status
