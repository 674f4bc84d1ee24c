"""Landlock, which keeps a worker's programs from writing outside where namespaces are refused.

It binds one thread and all that this starts, for good. So the thread that runs tasks is bound, and another, started
before, does the little that must happen outside. Programs can neither trace the worker nor reach its descriptors.
"""

import contextlib
import ctypes
import os
import struct
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from likewise.core.errors import LikewiseError
from likewise.observe.linux import call

T = TypeVar("T")

DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
FILE_CAPABILITIES = {0, 1, 3, 4}  # chown, dac_override, fowner and fsetid: root is still root in its sandbox
PR_SET_NO_NEW_PRIVS, _PR_SET_DUMPABLE = 38, 4
_CAPABILITY_VERSION = 0x20080522
_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446

# Rights, and the first version of Landlock's ABI that knows each.
_WRITE, _MOVE, _TRUNCATE, _CONTROL_DEVICE, _USE_SOCKET = 1 << 1, 1 << 13, 1 << 14, 1 << 15, 1 << 16
_EXECUTE_AND_READ = 1 << 0 | 1 << 2
_MAKE_AND_REMOVE, _MAKE_DEVICES = 0x1FF0, 1 << 6 | 1 << 11
_TCP, _SIGNALS_AND_ABSTRACT_SOCKETS = 0b11, 0b11
_WITH_MOVE, _WITH_TRUNCATE, _WITH_TCP, _WITH_DEVICES, _WITH_SIGNALS, _WITH_SOCKETS = 2, 3, 4, 5, 6, 9
_LATER_RIGHTS = {_TRUNCATE: _WITH_TRUNCATE, _CONTROL_DEVICE: _WITH_DEVICES, _USE_SOCKET: _WITH_SOCKETS}


class Landlock:
    """Lets the thread that makes it write only in the folder `writable`, and use only these TCP `ports`."""

    def __init__(self, writable: str, ports: Iterable[int] = ()) -> None:
        from concurrent.futures import ThreadPoolExecutor

        if (version := abi_version()) < _WITH_MOVE:  # before that, no file could move between two folders
            raise LikewiseError("this system has no Landlock, or one older than that of Linux 5.19")
        self._free_thread = ThreadPoolExecutor(1)
        self._blind_threads: dict[object, ThreadPoolExecutor] = {}  # only the latest is kept
        self.outside(os.getpid)  # which starts it
        files = _WRITE | _MAKE_AND_REMOVE | _MOVE | sum(right for right, at in _LATER_RIGHTS.items() if version >= at)
        grants = {f"/dev/{name}": files & (_WRITE | _TRUNCATE | _CONTROL_DEVICE) for name in (*DEVICES, "ptmx", "pts")}
        grants |= dict.fromkeys((writable, "/dev/shm"), files & ~_MAKE_DEVICES)
        network = _TCP if version >= _WITH_TCP else 0
        scopes = _SIGNALS_AND_ABSTRACT_SOCKETS if version >= _WITH_SIGNALS else 0
        try:
            _drop_privileges()
            _restrict(files, grants, network=network, scopes=scopes, ports=ports)
        except OSError as error:
            raise LikewiseError(f"this system does not allow Landlock: {error.strerror}") from None
        stops = {
            "truncation": _WITH_TRUNCATE,
            "TCP": _WITH_TCP,
            "signals": _WITH_SIGNALS,
            "Unix sockets": _WITH_SOCKETS,
        }
        self.left_open = ["chmod", "writes in /dev/shm", "UDP", *(what for what, at in stops.items() if version < at)]

    def outside(self, work: Callable[[], T]) -> T:
        """Do `work` in the thread that is not bound."""
        return self._free_thread.submit(work).result()

    def hiding(self, paths: tuple[str, ...], start: Callable[[], int]) -> int:
        """Start a program from a thread that is bound as this one is, and cannot read these paths either."""
        from concurrent.futures import ThreadPoolExecutor

        key = (threading.current_thread(), paths)  # another thread may be bound to other ports
        if key not in self._blind_threads:
            while self._blind_threads:
                self._blind_threads.popitem()[1].shutdown()
            thread = ThreadPoolExecutor(1)
            grants = {"/": _MOVE} | dict.fromkeys(_all_but(paths), _EXECUTE_AND_READ)
            thread.submit(_restrict, _EXECUTE_AND_READ | _MOVE, grants).result()
            self._blind_threads[key] = thread
        return self._blind_threads[key].submit(start).result()


def _all_but(paths: tuple[str, ...]) -> Iterator[str]:
    """What lies beside these paths and beside each folder above them. Landlock can only grant, and never deny."""
    hidden = {Path(path) for path in paths}
    above = {folder for path in hidden if hidden.isdisjoint(path.parents) for folder in path.parents}
    # A right belongs to the file, so granting another of its names would show it.
    files = {(info.st_dev, info.st_ino) for info in map(os.stat, filter(os.path.isfile, paths))}
    for folder in above:
        for name in os.listdir(folder) if os.access(folder, os.R_OK) else ():
            with contextlib.suppress(OSError):  # it is gone, or out of this user's reach
                path = folder / name
                info = path.lstat()
                if not (path in hidden or path in above or path.is_symlink() or (info.st_dev, info.st_ino) in files):
                    yield str(path)


def abi_version() -> int:
    """The version of this kernel's Landlock, or 0 if it has none."""
    try:
        return call("syscall", _CREATE, None, 0, 1)
    except OSError:
        return 0


def refuse_outside_sockets(writable: str) -> None:
    """Refuse the Unix sockets outside `writable` and nothing else, where Landlock can."""
    if abi_version() >= _WITH_SOCKETS:
        both = _MOVE | _USE_SOCKET  # any rule set forbids moves between folders, unless it grants them
        _restrict(both, {"/": _MOVE, writable: both, "/dev/shm": both})


def allow_only_ports(ports: Iterable[int]) -> None:
    """Refuse the calling thread all other TCP ports and nothing else, where Landlock can."""
    if abi_version() >= _WITH_TCP:
        _restrict(_MOVE, {"/": _MOVE}, network=_TCP, ports=ports)


def _restrict(
    files: int, grants: Mapping[str, int], network: int = 0, scopes: int = 0, ports: Iterable[int] = ()
) -> None:
    """Take these rights from the calling thread, except where `grants` gives them back."""
    handled = struct.pack("3Q", files, network, scopes)
    rules = call("syscall", _CREATE, handled, len(handled), 0)
    for path, rights in grants.items():
        with contextlib.suppress(FileNotFoundError):  # a container may lack a device
            place = os.open(path, os.O_PATH)
            call("syscall", _ADD_RULE, rules, 1, struct.pack("=Qi", rights, place), 0)
            os.close(place)
    for port in ports if network else ():
        call("syscall", _ADD_RULE, rules, 2, struct.pack("2Q", network, port), 0)
    call("syscall", _RESTRICT, rules, 0)
    os.close(rules)


def _drop_privileges() -> None:
    """Leave this thread and its programs no capability but over files, and no way into the worker's memory."""
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("prctl", _PR_SET_DUMPABLE, 0, 0, 0, 0)
    header, held = struct.pack("Ii", _CAPABILITY_VERSION, 0), ctypes.create_string_buffer(24)
    call("capget", header, held)
    kept = sum(1 << capability for capability in FILE_CAPABILITIES)
    call("capset", header, struct.pack("3I12x", *(each & kept for each in struct.unpack_from("3I", held))))
