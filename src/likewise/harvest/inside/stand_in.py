"""The stand-in for a command: it runs the real program as its caller would have, and records that use."""

from __future__ import annotations

import marshal
import os
import signal
import sys

from . import snapshot
from .hook import running_test
from .streams import LIBC, Stream, watched_input, watched_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_PR_SET_PDEATHSIG = 1
_NAMES = ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM", "PIPE", "ABRT", "WINCH", "CONT")
_PASSED_ON = {getattr(signal, f"SIG{name}") for name in _NAMES}


def main(settings: dict[str, Any]) -> NoReturn:
    """Stand in for one call. `harvest/commands.py` writes the settings."""
    given = original_environment()
    env, fixed = _programs_environment(given, settings), settings["fixed"]
    argv = [_filled(word, given) for word in settings["argv"]] + sys.argv[1:]
    words, is_the_subject = sys.argv[1 + len(fixed) :], sys.argv[1 : 1 + len(fixed)] == fixed
    if not is_the_subject:
        _become(settings["executable"], argv, given)
    store, project = settings["store"], settings["project"]
    variables = {name: given[name] for name in settings["variables"] if name in given}
    spellings = [spelling for word in (*words, *variables.values()) for spelling in snapshot.spellings_in(word)]
    record: dict[str, Any] = {"words": words, "env": variables}
    record["secrets"] = {name: given[name] for name in settings["secrets"] if name in given}
    record["test"] = running_test()
    try:
        for descriptor in range(3):
            os.fstat(descriptor)
        record |= {"cwd": os.getcwd(), "before": snapshot.named(spellings, store, project)}
        record["folder"] = snapshot.working_folder(store)
        streams = [watched_input(), watched_output(1)]
        streams.append(streams[1] if os.path.sameopenfile(1, 2) else watched_output(2))
    except OSError:  # a closed stream, say, or a working folder that is gone
        _save(record, settings["records"])
        _become(settings["executable"], argv, env)
    status = _run(settings["executable"], argv, env, streams)
    try:
        record |= {"after": snapshot.named(spellings, store, project), "merged": streams[1] is streams[2]}
        record |= {"streams": [stream.data for stream in streams], "unread": getattr(streams[0], "rest", b"")}
        record["exit"] = status
    finally:
        _save(record, settings["records"])
        _end_as(status)


def original_environment() -> dict[str, str]:
    """The variables that this process was given. Python adds LC_CTYPE to its own where the locale is C."""
    env = dict(os.environ)
    try:
        with open("/proc/self/environ", "rb") as file:
            given = [entry for entry in file.read().split(b"\0") if entry.startswith(b"LC_CTYPE=")]
    except OSError:
        return env
    env.pop("LC_CTYPE", None)
    return env | ({"LC_CTYPE": os.fsdecode(given[0].partition(b"=")[2])} if given else {})


def _programs_environment(given: dict[str, str], settings: dict[str, Any]) -> dict[str, str]:
    """The caller's variables and the side's, less the ways to a recorder: only the outermost use counts."""
    env = {name: value for name, value in given.items() if name != "LIKEWISE_HARVEST"}
    if "PATH" in env:
        env["PATH"] = os.pathsep.join(each for each in env["PATH"].split(os.pathsep) if each != settings["bin"])
    own = {name: value and _filled(value, env) for name, value in settings["env"].items()}
    return {name: value for name, value in (env | own).items() if value is not None}


def _filled(text: str, env: dict[str, str]) -> str:
    for name, value in (("home", env.get("HOME")), ("tmp", env.get("TMPDIR", "/tmp")), ("path", env.get("PATH"))):
        text = text.replace(f"{{{name}}}", value or "")
    return text.replace("{cwd}", os.getcwd()) if "{cwd}" in text else text


def _become(executable: str, argv: list[str], env: dict[str, str]) -> NoReturn:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execve(executable, argv, env)
    except OSError as error:
        os.write(2, os.fsencode(f"{executable}: {error.strerror}\n"))
        os._exit(126)


def _run(executable: str, argv: list[str], env: dict[str, str], streams: list[Stream]) -> int:
    """Run the program, passing on the signals that are sent to this process, and return its status."""
    awaited = _PASSED_ON | {signal.SIGCHLD}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (child := os.fork()):
        if sys.platform == "linux":
            LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)  # the one signal that cannot be passed on
        for descriptor, stream in enumerate(streams):
            if stream.programs_end != stream.descriptor:
                os.dup2(stream.programs_end, descriptor)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        _become(executable, argv, env)
    for stream in set(streams):
        stream.start()
    written = -_bytes_written()
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        number, sender = _next_signal(awaited)
        if number != signal.SIGCHLD and sender not in (0, child):  # a terminal's signal reaches the program by itself
            os.kill(child, number)
    written += _bytes_written()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    for stream in set(streams):
        stream.finish(written)
    return os.waitstatus_to_exitcode(ended[1])


def _next_signal(awaited: set[int]) -> tuple[int, int | None]:
    """A signal, and the process that sent it where the system tells."""
    if sys.platform != "linux":
        return signal.sigwait(awaited), None
    sent = signal.sigwaitinfo(awaited)
    return sent.si_signo, sent.si_pid


def _bytes_written() -> int:
    """By this process and the children that it has waited for; 0 where the system does not tell."""
    try:
        with open("/proc/self/io", "rb") as file:
            return int(file.read().split()[3])
    except OSError:
        return 0


def _save(record: dict[str, Any], folder: str) -> None:
    try:
        snapshot.append(f"{folder}/{os.urandom(8).hex()}", marshal.dumps(record))
    except OSError:  # a full disk must not change what the tests see
        return


def _end_as(status: int) -> NoReturn:
    if status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core would replace the program's own
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status & 0xFF)
