"""Linux namespaces that keep a worker's programs from the files, the network and the processes outside.

The worker is pid 1 and keeps its capabilities. Its programs do not, so they can neither undo the mounts nor reach the
worker's descriptors through /proc.
"""

import contextlib
import fcntl
import os
import socket
import stat
import struct
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from likewise.core.errors import LikewiseError
from likewise.observe.linux import call
from likewise.observe.sandbox import landlock

T = TypeVar("T")

_NEW_MOUNTS, _NEW_IPC, _NEW_USERS, _NEW_PIDS, _NEW_NETWORK = 0x20000, 1 << 27, 1 << 28, 1 << 29, 1 << 30
_OWN_FOLDERS = 0x200  # a thread's root and working folder; `setns` is refused while threads share those
_READ_ONLY, _NO_SETUID, _NO_DEVICES, _NO_EXEC = 1, 2, 4, 8  # the same for mount and mount_setattr
_BIND, _PRIVATE, _AT_FDCWD, _AT_RECURSIVE = 0x1000, 0x40000, -100, 0x8000
_MOUNT_SETATTR, _PR_CAPBSET_DROP = 442, 24
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_LINKS = {"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}


def isolate_children() -> None:
    """Enter a user namespace. The caller's next child, which must be its last, is pid 1 of a new pid namespace."""
    with _needing("user namespaces"):
        uid, gid = os.geteuid(), os.getegid()
        with _every_id_mapped() if uid == 0 else contextlib.nullcontext():
            call("unshare", _NEW_USERS | _NEW_PIDS)
        if not Path("/proc/self/gid_map").read_text():
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
        if not Path("/proc/self/uid_map").read_text():
            Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")


class Namespaces:
    """Lets its maker, the child that follows `isolate_children`, write only in the folder `writable`."""

    def __init__(self, writable: str) -> None:
        self._views: dict[tuple[str, ...], int] = {}  # mount namespaces, by what they hide
        with _needing("mount and network namespaces"):
            sockets = _bound_sockets()
            call("unshare", _NEW_MOUNTS | _NEW_NETWORK | _NEW_IPC)
            self._outside = os.open("/proc/self/ns/mnt", os.O_RDONLY)
            call("unshare", _NEW_MOUNTS)
            self._inside = os.open("/proc/self/ns/mnt", os.O_RDONLY)
        with _needing("read-only mounts (Linux 5.12)"):
            _set_flags("/", add=_READ_ONLY | _NO_SETUID | _NO_DEVICES)
        with _needing("a private /dev"):
            folder = os.open(writable, os.O_PATH)
            _replace_devices()
            os.makedirs(writable, exist_ok=True)  # it may have been in /dev/shm
            _bind(folder, writable, lifting=_READ_ONLY)
        with _needing("a private /proc"):
            _mount("proc", "/proc", _READ_ONLY | _NO_SETUID | _NO_DEVICES | _NO_EXEC)
        with _needing("a private network"):
            with socket.socket() as any_socket:
                fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
            _cover(sockets)
        with _needing("a second thread"):  # which Landlock does not bind below, so that it can still mount
            self._mounter = ThreadPoolExecutor(1)
            self._mounter.submit(call, "unshare", _OWN_FOLDERS).result()
        with _needing("dropping privileges"):
            call("prctl", landlock.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
            last = int(Path("/proc/sys/kernel/cap_last_cap").read_text())
            for capability in set(range(last + 1)) - landlock.FILE_CAPABILITIES:
                call("prctl", _PR_CAPBSET_DROP, capability, 0, 0, 0)
            landlock.refuse_outside_sockets(writable)  # those too that `_cover` could not know of

    def outside(self, work: Callable[[], T]) -> T:
        """Do `work` with the mounts as they are outside."""
        call("setns", self._outside, _NEW_MOUNTS)
        try:
            return work()
        finally:
            call("setns", self._inside, _NEW_MOUNTS)

    def hiding(self, paths: tuple[str, ...], start: Callable[[], int]) -> int:
        """Start a program among mounts that cover these paths."""
        if paths not in self._views:
            self._views[paths] = self._mounter.submit(self._view_without, paths).result()
        folder = os.getcwd()
        call("setns", self._views[paths], _NEW_MOUNTS)
        try:
            os.chdir(folder)
            return start()
        finally:
            call("setns", self._inside, _NEW_MOUNTS)

    def _view_without(self, paths: tuple[str, ...]) -> int:
        call("setns", self._inside, _NEW_MOUNTS)
        call("unshare", _NEW_MOUNTS)
        _hide(paths)
        return os.open("/proc/thread-self/ns/mnt", os.O_RDONLY)


@contextlib.contextmanager
def _needing(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LikewiseError(f"this system does not allow {what}: {error.strerror}") from None


@contextlib.contextmanager
def _every_id_mapped() -> Iterator[None]:
    """Map every id, so that root still reaches other users' files. Only a process that stays outside can."""
    (wait, done), pid = os.pipe(), os.getpid()
    if not (mapper := os.fork()):
        try:
            os.close(done)
            os.read(wait, 1)
            for name in ("uid_map", "gid_map"):
                ranges = map(str.split, Path("/proc/self", name).read_text().splitlines())
                Path(f"/proc/{pid}", name).write_text("".join(f"{id} {id} {count}\n" for id, _, count in ranges))
        finally:
            os._exit(0)
    try:
        yield
    finally:
        os.close(wait)
        os.close(done)
        with contextlib.suppress(ChildProcessError):
            os.waitpid(mapper, 0)


def _replace_devices() -> None:
    devices = {path: os.open(path, os.O_PATH) for name in landlock.DEVICES if os.path.exists(path := f"/dev/{name}")}
    _mount("tmpfs", "/dev", _NO_SETUID, "mode=755")
    for name, target in _LINKS.items():
        os.symlink(target, f"/dev/{name}")
    for path in devices:
        Path(path).touch()
    os.mkdir("/dev/pts")
    os.mkdir("/dev/shm")
    _set_flags("/dev", add=_READ_ONLY)
    for path, device in devices.items():
        _bind(device, path, lifting=_NO_DEVICES)
    _mount("devpts", "/dev/pts", _NO_SETUID | _NO_EXEC, "newinstance,ptmxmode=666,mode=600")
    _mount("tmpfs", "/dev/shm", _NO_SETUID | _NO_DEVICES, "mode=1777")


def _bound_sockets() -> set[bytes]:
    with contextlib.suppress(FileNotFoundError):
        rows = (line.split(None, 7) for line in Path("/proc/net/unix").read_bytes().splitlines())
        return {row[7] for row in rows if row[7:] and row[7].startswith(b"/")}
    return set()


def _cover(sockets: set[bytes]) -> None:
    """Hide these sockets, since a read-only mount does not stop a connection to a socket on it."""
    for path in sockets:
        with contextlib.suppress(OSError):  # it is gone, or out of this user's reach anyway
            if stat.S_ISSOCK(os.stat(path).st_mode):
                call("mount", b"/dev/null", path, None, _BIND, None)


def _hide(paths: tuple[str, ...]) -> None:
    """Make each folder empty, and each file one that cannot be opened."""
    for path in sorted(paths):
        if os.path.isdir(path):
            _mount("tmpfs", path, _READ_ONLY, "mode=555")
        elif os.path.exists(path):
            call("mount", b"/dev/null", os.fsencode(path), None, _BIND, None)
            _set_flags(path, add=_READ_ONLY | _NO_DEVICES)


def _mount(kind: str, path: str, flags: int, options: str = "") -> None:
    call("mount", kind.encode(), os.fsencode(path), kind.encode(), flags, options.encode())


def _bind(source: int, path: str, lifting: int) -> None:
    call("mount", b"/proc/self/fd/%d" % source, os.fsencode(path), None, _BIND, None)
    os.close(source)
    _set_flags(path, remove=lifting)


def _set_flags(path: str, add: int = 0, remove: int = 0) -> None:
    """Change the mounts at and under `path`, and make them private, so that none made outside later appears here."""
    change = struct.pack("4Q", add, remove, _PRIVATE, 0)
    call("syscall", _MOUNT_SETATTR, _AT_FDCWD, os.fsencode(path), _AT_RECURSIVE, change, len(change))
