"""What a file has beside its kind, mode and content: its time, owner, extended attributes and holes."""

import contextlib
import os
import stat
import time

from likewise.core.observation import Effect
from likewise.core.text import to_text
from likewise.observe.linux import IS_LINUX
from likewise.observe.sandbox.walk import Visit, readable
from likewise.observe.sandbox.watch import FIXED_TIMES
from likewise.observe.side import SideRun

_SECOND = 10**9
_CLOCK_LAG = _SECOND // 20  # the file system's clock is a tick behind
_ROUNDING = 2 * _SECOND  # zip keeps even seconds, and tar whole ones
_LEAST_HOLES = 64 * 1024
_SET_BY_THE_SYSTEM = {"security.selinux", "security.SMACK64", "security.ima", "security.evm"}


def time_text(nanoseconds: int) -> str:
    seconds, rest = divmod(nanoseconds, _SECOND)
    fraction = f".{rest:09}" if rest else ""
    try:
        return time.strftime(f"%Y-%m-%d %H:%M:%S{fraction} UTC", time.gmtime(seconds))
    except (OverflowError, OSError, ValueError):
        return f"@{seconds}{fraction}"


FIXTURE_TIME = time_text(FIXED_TIMES[1] * _SECOND)


class FileEffects:
    """Finds the effects on each file that a side has left. Only an unusual one is listed."""

    def __init__(self, run: SideRun) -> None:
        self._started, self._ended = run.started_ns, time.time_ns()
        self._user = os.geteuid()
        self._groups = {os.getegid(), os.fstat(run.workspace.watch.descriptor).st_gid}  # a folder may pass its own on

    def of(self, visit: Visit) -> list[Effect]:
        texts = {
            "times": self._time(visit),
            "owners": self._owner(visit.info),
            "xattrs": _attributes(visit),
            "holes": "sparse" if _is_sparse(visit) else "",
        }
        return [Effect(name, text, path=visit.path) for name, text in texts.items() if text]

    def _time(self, visit: Visit) -> str:
        changed = visit.info.st_mtime_ns
        slack = _CLOCK_LAG if changed % _SECOND else _CLOCK_LAG + _ROUNDING
        if self._started - slack <= changed <= self._ended + slack:
            return ""
        if changed == FIXED_TIMES[1] * _SECOND:
            return FIXTURE_TIME if visit.parents else ""  # any passing file moves cwd's and home's
        return time_text(changed)

    def _owner(self, info: os.stat_result) -> str:
        user = [f"uid {info.st_uid}"] if info.st_uid != self._user else []
        group = [f"gid {info.st_gid}"] if info.st_gid not in self._groups else []
        return ", ".join(user + group)


def _attributes(visit: Visit) -> str:
    if not IS_LINUX:
        return ""
    path = f"/proc/self/fd/{visit.folder}/{visit.name}"
    try:
        names = os.listxattr(path, follow_symlinks=False)
    except OSError:  # not every file system has them
        return ""
    if not (names := names and sorted(set(names) - _SET_BY_THE_SYSTEM)):
        return ""
    with readable(visit.folder, visit.name):
        return "\n".join(_attribute(path, name) for name in names)


def _attribute(path: str, name: str) -> str:
    try:
        return f"{name}={to_text(os.getxattr(path, name, follow_symlinks=False))}"
    except OSError:
        return f"{name} (unreadable)"


def _is_sparse(visit: Visit) -> bool:
    """Whether it takes less room than its size, and has a hole: a file system that compresses gives only the first."""
    info = visit.info
    if not stat.S_ISREG(info.st_mode) or info.st_size - info.st_blocks * 512 < _LEAST_HOLES:
        return False
    with contextlib.suppress(OSError):
        descriptor = visit.open()
        try:
            return os.lseek(descriptor, 0, os.SEEK_HOLE) < info.st_size
        finally:
            os.close(descriptor)
    return False
