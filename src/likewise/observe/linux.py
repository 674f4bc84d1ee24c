"""Every call that only Linux has, each with what plain POSIX can do instead."""

import contextlib
import fcntl
import os
import re
import select
import struct
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

IS_LINUX = sys.platform == "linux"
KEEP_ACCESS_TIME = getattr(os, "O_NOATIME", 0)
IUTF8 = 0x4000
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
_PR_SET_CHILD_SUBREAPER = 36
_LONG = struct.calcsize("l")
_FS_IOC_GETFLAGS = 0x80006601 | _LONG << 16
_DEV_TTY = os.makedev(5, 0)
_MOST_WATCHED = 65536

# The system calls in which a thread may wait for input. An `opaque` one does not show what it waits for.
_WAITING_CALLS: dict[str, dict[str, tuple[int, ...]]] = {
    "read": {"x86_64": (0, 19, 275, 327), "aarch64": (63, 65, 76, 286)},
    "sendfile": {"x86_64": (40,), "aarch64": (71,)},
    "select": {"x86_64": (23, 270), "aarch64": (72,)},
    "poll": {"x86_64": (7, 271), "aarch64": (73,)},
    "epoll": {"x86_64": (232, 281, 441), "aarch64": (22, 441)},
    "opaque": {"x86_64": (219, 426), "aarch64": (128, 426)},
}


class Thread(NamedTuple):
    """A thread at one moment, as its `folder` in /proc shows it."""

    folder: str
    state: str
    switches: tuple[bytes, ...] = ()  # changes whenever it has run
    terminal: int = 0
    cpu_seconds: float = 0  # its whole process's, on the main thread alone


def call(name: str, *arguments: object) -> int:
    """Call a function of the C library. Raises OSError."""
    import ctypes

    words = (ctypes.c_long(word) if isinstance(word, int) else word for word in arguments)
    result: int = getattr(ctypes.CDLL(None, use_errno=True), name)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def adopt_orphans() -> bool:
    """Become the parent of every descendant whose own parent dies. False where that cannot be had."""
    try:
        return IS_LINUX and call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    except OSError:
        return False


def open_descriptors() -> list[int]:
    """This process's descriptors, and one that was open only for the listing."""
    return [int(name) for name in os.listdir("/proc/self/fd" if IS_LINUX else "/dev/fd")]


def children_of(pid: int) -> list[int]:
    tasks = f"/proc/{pid}/task"
    with contextlib.suppress(OSError):  # a kernel may be built without that file
        return [int(child) for thread in os.listdir(tasks) for child in _read(f"{tasks}/{thread}/children").split()]
    children = []
    for other in map(int, filter(str.isdigit, os.listdir("/proc") if IS_LINUX else ())):
        with contextlib.suppress(OSError, IndexError):
            if int(_stat_fields(other)[1]) == pid:
                children.append(other)
    return children


def extended_attributes(descriptor: int) -> dict[str, bytes]:
    try:
        names = os.listxattr(descriptor) if IS_LINUX else []
    except OSError:  # not every file system has them
        return {}
    attributes = dict.fromkeys(names, b"")
    for name in names:
        with contextlib.suppress(OSError):  # the file's mode may forbid it
            attributes[name] = os.getxattr(descriptor, name)
    return attributes


def inode_flags(descriptor: int) -> bytes | None:
    """What `chattr` sets on a file. None where that cannot be read."""
    try:
        return fcntl.ioctl(descriptor, _FS_IOC_GETFLAGS, bytes(_LONG)) if IS_LINUX else None
    except OSError:
        return None


def is_own_listener(port: int) -> bool:
    """Whether all that listens on a TCP port are this process's descendants. True where that cannot be seen."""
    sockets, pending = set(), children_of(os.getpid())
    for table in ("tcp", "tcp6") if IS_LINUX else ():
        with contextlib.suppress(OSError), open(f"/proc/net/{table}") as file:
            rows = (line.split() for line in file if f":{port:04X} " in line)
            sockets |= {f"socket:[{row[9]}]" for row in rows if row[3] == "0A" and row[1].endswith(f":{port:04X}")}
    while pending and sockets:
        pid = pending.pop()
        try:
            for name in os.listdir(f"/proc/{pid}/fd"):
                with contextlib.suppress(FileNotFoundError):
                    sockets.discard(os.readlink(f"/proc/{pid}/fd/{name}"))
        except PermissionError:  # it has become another user
            return True
        except OSError:
            continue
        pending += children_of(pid)
    return not sockets


def threads_under(pids: Iterable[int]) -> list[Thread]:
    """The threads of these processes and of all their descendants. One that ends meanwhile counts as running."""
    threads, pending = [], list(pids) if IS_LINUX else []
    while pending:
        pid = pending.pop()
        try:
            fields = _stat_fields(pid)
            seconds = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
            for name in os.listdir(f"/proc/{pid}/task"):
                folder = f"/proc/{pid}/task/{name}"
                state, *switches = re.findall(rb"(?m)^(?:State|\w+_switches):\s+(\w+)", _read(f"{folder}/status"))
                thread = Thread(folder, state.decode(), switches=tuple(switches), terminal=int(fields[4]))
                threads.append(thread._replace(cpu_seconds=seconds) if name == str(pid) else thread)
            pending += children_of(pid)
        except (FileNotFoundError, ProcessLookupError):
            threads.append(Thread(f"/proc/{pid}", "R"))
        except PermissionError:
            threads.append(Thread(f"/proc/{pid}", "S"))
    return threads


def waits_to_read(thread: Thread, source: os.stat_result) -> bool | None:
    """Whether it is blocked until this terminal or pipe has input. None if that cannot be told."""
    if thread.state != "S":
        return False
    try:
        for descriptor in _awaited_descriptors(thread.folder):
            with contextlib.suppress(FileNotFoundError):
                file = os.stat(f"{thread.folder}/fd/{descriptor}")
                if os.path.samestat(file, source) or (file.st_rdev == _DEV_TTY and thread.terminal == source.st_rdev):
                    return True
    except (OSError, LookupError, ValueError, OverflowError, struct.error):
        return None
    return False


def _awaited_descriptors(folder: str) -> Iterable[int]:
    """The descriptors that a blocked thread waits to read. Raises LookupError for a call that cannot be understood."""
    number, *words = _read(f"{folder}/syscall").split()
    if number in (b"running", b"-1"):
        return ()
    first, second, *_, stack, _ = (int(word, 16) for word in words)
    kind = next((kind for kind, calls in _WAITING_CALLS.items() if int(number) in calls[os.uname().machine]), None)
    if kind == "opaque" or stack < 2**32:  # a 32-bit program numbers its calls otherwise
        raise LookupError(number)
    first &= 0xFFFFFFFF if kind != "poll" else -1  # the upper half of an int's register is arbitrary
    if kind == "select" and second:
        count = min(first, _MOST_WATCHED)
        bits = int.from_bytes(_memory(folder, second, (count + 7) // 8), "little")
        return [descriptor for descriptor in range(count) if bits >> descriptor & 1]
    if kind == "poll":
        entries = struct.iter_unpack("ihh", _memory(folder, first, 8 * min(second & 0xFFFFFFFF, _MOST_WATCHED)))
        return [descriptor for descriptor, events, _ in entries if events & (select.POLLIN | select.POLLRDNORM)]
    if kind == "epoll":
        return _epoll_descriptors(folder, first)
    return [first] if kind == "read" else [second] if kind == "sendfile" else []


def _epoll_descriptors(folder: str, epoll: int, depth: int = 4) -> Iterator[int]:
    with contextlib.suppress(FileNotFoundError):
        for descriptor, events in re.findall(rb"tfd:\s*(\d+) events:\s*(\w+)", _read(f"{folder}/fdinfo/{epoll}")):
            if int(events, 16) & select.POLLIN:
                yield int(descriptor)
                if depth:  # one event loop may watch another
                    yield from _epoll_descriptors(folder, int(descriptor), depth - 1)


def _stat_fields(pid: int) -> list[bytes]:
    return _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()


def _memory(folder: str, address: int, size: int) -> bytes:
    with open(f"{folder}/mem", "rb", buffering=0) as file:
        return os.pread(file.fileno(), size, address)


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()
