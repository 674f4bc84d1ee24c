"""Reading what a side left in its cwd and home."""

import os
import stat
from collections import Counter
from enum import IntEnum

from likewise.core.case import Case
from likewise.core.content import MB, MEMORY_LIMIT, Content
from likewise.core.observation import Cutoff, Entry, EntryKind
from likewise.observe.processes.spool import spooled
from likewise.observe.processes.supervisor import EarlyEnd
from likewise.observe.sandbox.walk import Visit, readable, walk
from likewise.observe.sandbox.workspace import FOLDER_MODE
from likewise.observe.side import SideRun

_KINDS: dict[int, EntryKind] = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "dir",
    stat.S_IFLNK: "link",
    stat.S_IFIFO: "fifo",
    stat.S_IFSOCK: "socket",
}
_NEW_FOLDER = Entry("dir", FOLDER_MODE)
_MEMORY_FOR_FILES = 16 * MB
_ALWAYS_IN_MEMORY = 256


class Extent(IntEnum):
    """How much of the tree a case needs. A database's own bytes vary, and could hold a secret in pieces."""

    NOTHING = 0
    FILES = 1
    DATABASE_BYTES = 2


def extent_of(case: Case) -> Extent:
    compare = case.compare
    if isinstance(compare.files, tuple) and not compare.databases:
        return Extent.DATABASE_BYTES
    needed = compare.files or compare.databases or any(check.kind == "sql" for check in case.checks)
    return Extent.FILES if needed else Extent.NOTHING


def read_tree(run: SideRun) -> dict[str, Entry]:
    """Everything in cwd and home, by path. Raises EarlyEnd past a limit, and OSError where something is unreadable."""
    workspace = run.workspace
    if not run.touched:
        return {"cwd": _NEW_FOLDER, "home": _NEW_FOLDER}
    if workspace.sandbox in run.touched:
        workspace.regain_access()
    reader = _TreeReader(run)
    for name, path in (("cwd", workspace.cwd), ("home", workspace.home)):
        if path not in run.touched:
            reader.files[name] = _NEW_FOLDER
        elif os.path.lexists(path):
            for visit in walk(path):
                reader.add(visit)
    return reader.sorted_files()


class _TreeReader:
    def __init__(self, run: SideRun) -> None:
        self._workspace, self._limits, self._last_step = run.workspace, run.setup.limits, len(run.case.steps) - 1
        self.files: dict[str, Entry] = {}
        self._inodes: dict[str, int] = {}
        self._count = self._bytes = 0

    def add(self, visit: Visit) -> None:
        self._count += bool(visit.parents)
        if self._count > self._limits.max_files:
            raise self._overflow(f"left more than {self._limits.max_files:,} files (max_files)")
        path = visit.path
        kind = _KINDS.get(stat.S_IFMT(visit.info.st_mode), "device")
        mode = stat.S_IMODE(visit.info.st_mode)
        content: Content = b""
        if kind == "link":
            content, mode = os.fsencode(os.readlink(visit.name, dir_fd=visit.folder)), 0o777
        elif kind == "file":
            content = self._read_file(visit, path)
        self.files[path] = Entry(kind, mode, content)
        if kind != "dir" and visit.info.st_nlink > 1:
            self._inodes[path] = visit.info.st_ino

    def sorted_files(self) -> dict[str, Entry]:
        names_by_inode = Counter(self._inodes.values())
        groups: dict[int, int] = {}
        for path, inode in sorted(self._inodes.items()):
            if names_by_inode[inode] > 1:
                self.files[path] = self.files[path]._replace(link_group=groups.setdefault(inode, len(groups) + 1))
        return dict(sorted(self.files.items()))

    def _read_file(self, visit: Visit, path: str) -> Content:
        if visit.info.st_size > self._limits.max_file_mb * MB:
            raise self._overflow(f"left {path} larger than {self._limits.max_file_mb:g} MB (max_file_mb)")
        self._bytes += visit.info.st_size
        memory_limit = MEMORY_LIMIT if self._bytes < _MEMORY_FOR_FILES else _ALWAYS_IN_MEMORY
        with readable(visit.folder, visit.name):
            descriptor = os.open(visit.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=visit.folder)
        try:
            return spooled(iter(lambda: os.read(descriptor, 65536), b""), self._workspace.blobs, memory_limit)
        finally:
            os.close(descriptor)

    def _overflow(self, reason: str) -> EarlyEnd:
        return EarlyEnd(Cutoff(self._last_step, reason, kind="overflow"))
