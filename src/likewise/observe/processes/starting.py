"""Starting one program with default signals: on pipes in a new group, or on a terminal in a new session."""

import contextlib
import os
import pickle
import signal
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NoReturn

from likewise.observe.linux import IS_LINUX

_RESET_SIGNALS = [int(number) for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}]
_spawn = partial(os.posix_spawn, setsigdef=_RESET_SIGNALS, setsigmask=())


def start_on_streams(streams: Sequence[int], executable: str, argv: list[str], env: Mapping[str, str]) -> int:
    actions = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
    return _spawn(executable, argv, env, file_actions=actions, setpgroup=0)


def start_on_terminal(path: str, executable: str, argv: list[str], env: Mapping[str, str]) -> int:
    """Spawn it where that gives it the terminal, and else fork, which is twice as slow.

    On Linux, the first terminal that a new session opens controls it. macOS opens files before it makes the session.
    """
    if IS_LINUX:
        opening = (os.POSIX_SPAWN_OPEN, 0, path, os.O_RDWR, 0)
        actions = [opening, (os.POSIX_SPAWN_DUP2, 0, 1), (os.POSIX_SPAWN_DUP2, 0, 2)]
        with contextlib.suppress(NotImplementedError):  # a Python built for an old C library, as conda-forge's is
            return _spawn(executable, argv, env, file_actions=actions, setsid=True)
    failure, their_failure = os.pipe()
    with open(failure, "rb") as failures:
        try:
            if not (pid := os.fork()):
                _become_program(path, executable, argv, env, their_failure)
        finally:
            os.close(their_failure)
        if error := failures.read():  # an exec closes the pipe with nothing in it
            raise pickle.loads(error)
    return pid


def _become_program(path: str, executable: str, argv: list[str], env: Mapping[str, str], failure: int) -> NoReturn:
    try:
        os.login_tty(os.open(path, os.O_RDWR | os.O_NOCTTY))
        for number in _RESET_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        os.execve(executable, argv, env)
    except Exception as error:
        os.write(failure, pickle.dumps(error))
    finally:
        os._exit(127)
