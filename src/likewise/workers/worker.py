"""A worker process, and the keeper that cleans up after it.

The keeper is the worker's parent and does nothing but wait. When likewise closes its end of the lifeline, by choice or
by dying, or when the worker dies, the keeper kills all that is left and removes the workspace.
"""

import contextlib
import fcntl
import gc
import os
import pickle
import select
import signal
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

from likewise.core.errors import LikewiseError
from likewise.core.log import log
from likewise.observe.linux import open_descriptors
from likewise.observe.processes.reaper import Reaper
from likewise.observe.sandbox.containment import Kind, prepare_keeper
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.sandbox.workspace import Workspace

Result = TypeVar("Result")

# After this long a worker hands back the rest of its batch, so that slow tasks never queue behind each other.
BATCH_SECONDS = 0.2
# NumPy and Arrow would start threads when imported, and a process with threads cannot change its mount namespace.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "JE_ARROW_MALLOC_CONF": "background_thread:false"}
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
_LENGTH_BYTES = 8
_WORTH_HOLDING = 8  # tasks in a batch. A held result waits for the next task, which may be slow
ERRNO_BASE = 100  # a keeper that cannot clean up exits with this plus errno; Python's own failures exit with less


class Lost(NamedTuple):
    """Stands in for the result of a task that gave none."""

    reason: str


class Later(NamedTuple, Generic[Result]):
    """The last part of a task, which uses no workspace. A batch's are done together, and so several times as fast.

    The task is run again if its worker dies in between, so only one that has passed may end in this.
    """

    finish: Callable[[], Result]


class Pipes(NamedTuple):
    """One end of each pipe between likewise and a worker. `tally` gets a byte whenever a task starts."""

    lifeline: int
    tasks: int
    replies: int
    tally: int


def send(descriptor: int, message: object) -> None:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    pending = memoryview(len(data).to_bytes(_LENGTH_BYTES) + data)
    while pending:
        pending = pending[os.write(descriptor, pending) :]


class Inbox:
    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._buffer = bytearray()

    def receive(self) -> list[Any]:
        """The messages that one read completes. Raises EOFError once the sender is gone."""
        if not (data := os.read(self.descriptor, 65536)):
            raise EOFError
        buffer, messages = self._buffer, []
        buffer += data
        while len(buffer) >= (end := _LENGTH_BYTES + int.from_bytes(buffer[:_LENGTH_BYTES])):
            messages.append(pickle.loads(buffer[_LENGTH_BYTES:end]))
            del buffer[:end]
        return messages


def keep(path: str, descriptors: Sequence[int], contain: Kind | None) -> NoReturn:
    """The whole life of a keeper, which starts with all signals blocked. If it cannot clean up, its status says why."""
    pipes = Pipes(*descriptors)
    try:
        gc.freeze()  # what was inherited is never garbage, and visiting it would copy its pages
        os.setsid()
        pipes = Pipes(*_keep_only(*pipes))
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        if contain:
            prepare_keeper(contain)
            signal.sigtimedwait([signal.SIGCHLD], 0)  # the end of a child of that must not pass for the worker's
        reaper = Reaper()
        worker = os.fork()
        if not worker:
            _work(path, pipes, contain)
    except Exception as error:
        _give_up(pipes.replies, error)
    try:
        for descriptor in (pipes.tasks, pipes.replies, pipes.tally):
            os.close(descriptor)
        _handle_stop_signals(lambda *_: None)
        select.select([pipes.lifeline, reaper.wakeup], [], [])
        if not reaper.adopts:  # then only the worker knows what it has started
            os.kill(worker, signal.SIGTERM)
            os.kill(worker, signal.SIGCONT)
            os.waitpid(worker, 0)
        reaper.sweep()
        remove_tree(path)
    except OSError as error:
        os._exit(ERRNO_BASE + (error.errno or 0))
    finally:
        os._exit(0)


def _give_up(replies: int, error: Exception) -> NoReturn:
    """Tell the pool why this process cannot serve, and end."""
    try:
        cause = f"cannot start a worker: {type(error).__name__}: {error}"
        send(replies, [error if isinstance(error, LikewiseError) else LikewiseError(cause)])
    finally:
        os._exit(0)


def _keep_only(*descriptors: int) -> list[int]:
    """Close all other descriptors: programs must inherit none, and no worker may hold another's lifeline open."""
    kept = [fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 3) for descriptor in descriptors]
    null = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(null, stream)
    for descriptor in set(open_descriptors()) - {0, 1, 2, *kept}:  # not a range: the limit may be a billion
        with contextlib.suppress(OSError):
            os.close(descriptor)
    return kept


def _handle_stop_signals(handler: Callable[..., None]) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, handler)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _exit(*_: object) -> NoReturn:
    raise SystemExit


def _work(path: str, pipes: Pipes, contain: Kind | None) -> NoReturn:
    """The whole life of a worker."""
    workspace = None
    try:
        for name, value in _ONE_THREAD.items():
            os.putenv(name, value)  # which leaves os.environ, and so what builds inherit, as it is
        workspace = Workspace(path, contain)
        _handle_stop_signals(_exit)
        gc.enable()
        log.sink = log.sink and partial(send, pipes.replies)
        inbox = Inbox(pipes.tasks)
        while True:
            for function, items in inbox.receive():
                _do_batch([partial(function, workspace, item) for item in items], workspace, pipes)
    except Exception as error:
        if not workspace:
            _give_up(pipes.replies, error)
    finally:
        with contextlib.suppress(BaseException):  # in case it is the keeper that died
            if workspace:
                workspace.reaper.spared.clear()
                workspace.reaper.sweep()
                workspace.uncontained(partial(remove_tree, path))
        os._exit(0)


def _do_batch(tasks: list[Callable[[], object]], workspace: Workspace, pipes: Pipes) -> None:
    """Send the results of as many tasks as there is time for, in lists, and then an empty list."""
    hand_back_at = time.monotonic() + BATCH_SECONDS
    held: list[object] = []
    for task in tasks:
        os.write(pipes.tally, b".")
        held.append(_attempt(task, workspace))
        is_last = task is tasks[-1] or time.monotonic() > hand_back_at
        if is_last or len(tasks) < _WORTH_HOLDING or not isinstance(held[-1], Later):
            results = [_attempt(each.finish, workspace) if isinstance(each, Later) else each for each in held]
            held.clear()
            send(pipes.replies, results)
            if any(isinstance(result, Lost) for result in results):
                _exit()  # the sandbox is in an unknown state
        if is_last:
            break
    send(pipes.replies, [])


def _attempt(task: Callable[[], object], workspace: Workspace) -> object:
    try:
        return task()
    except LikewiseError as refusal:
        return refusal
    except Exception as error:
        cause = str(error).replace(workspace.path, "<workspace>")
        return Lost(f"its worker failed: {type(error).__name__}: {cause}")
