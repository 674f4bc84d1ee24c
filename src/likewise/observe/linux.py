"""Every call that only Linux has, each with what plain POSIX can do instead."""

import contextlib
import os
import sys

IS_LINUX = sys.platform == "linux"
KEEP_ACCESS_TIME = getattr(os, "O_NOATIME", 0)
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> bool:
    """Become the parent of every descendant whose own parent dies. False where that cannot be had."""
    if not IS_LINUX:
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0)


def children_of(pid: int) -> list[int]:
    try:
        children: list[int] = []
        for thread in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{thread}/children", "rb") as file:
                children += map(int, file.read().split())
        return children
    except OSError:  # a kernel may be built without that file
        return _children_by_search(pid)


def _children_by_search(pid: int) -> list[int]:
    children = []
    for name in filter(str.isdigit, os.listdir("/proc") if IS_LINUX else ()):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == pid:
                children.append(int(name))
    return children


def extended_attributes(descriptor: int) -> list[str]:
    try:
        return os.listxattr(descriptor) if IS_LINUX else []
    except OSError:  # not every file system has them
        return []
