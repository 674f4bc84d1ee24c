"""Reading what a side left in its cwd and home."""

import os
import stat
from collections import defaultdict
from enum import IntEnum
from itertools import chain

from likewise.channels.effects.names import OF_FILES, judged
from likewise.channels.effects.of_files import FileEffects
from likewise.core.case import Case
from likewise.core.content import MB, MEMORY_LIMIT
from likewise.core.observation import Cutoff, Effect, Entry, EntryKind
from likewise.observe.processes.spool import spooled
from likewise.observe.processes.supervisor import EarlyEnd
from likewise.observe.sandbox.walk import Visit, walk
from likewise.observe.sandbox.workspace import FOLDER_MODE
from likewise.observe.side import SideRun

_KINDS: dict[int, EntryKind] = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "dir",
    stat.S_IFLNK: "link",
    stat.S_IFIFO: "fifo",
    stat.S_IFSOCK: "socket",
}
UNTOUCHED = dict.fromkeys(("cwd", "home"), Entry("dir", FOLDER_MODE))
_MEMORY_FOR_FILES = 16 * MB
_ALWAYS_IN_MEMORY = 256
_FEW_FILES = 32
_READ_SIZE = 65536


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
    return Extent.FILES if needed or not set(judged(compare)).isdisjoint(OF_FILES) else Extent.NOTHING


def read_tree(run: SideRun) -> dict[str, Entry]:
    """Everything in cwd and home, by path. The effects on these files go to the run.

    Raises EarlyEnd past a limit, and OSError where something is unreadable.
    """
    workspace = run.workspace
    if not run.touched:
        return dict(UNTOUCHED)
    if workspace.sandbox in run.touched:
        workspace.regain_access()
    roots = {"cwd": workspace.cwd, "home": workspace.home}
    files = {name: UNTOUCHED[name] for name, path in roots.items() if path not in run.touched}
    touched = [path for path in roots.values() if path in run.touched]
    names_by_inode, size = defaultdict(list), 0
    limits, is_within_limits = run.setup.limits, False
    few, little = min(limits.max_files, _FEW_FILES), MB * min(limits.max_file_mb, limits.max_total_mb, 1)
    file_effects = FileEffects(run)
    effects: list[Effect] = []
    for visit in chain.from_iterable(map(walk, touched)):
        path, info = visit.path, visit.info
        kind = _KINDS.get(stat.S_IFMT(info.st_mode), "device")
        size += info.st_size if kind == "file" else 0
        if not is_within_limits and (len(files) >= few or size > little):  # a small tree is walked only once
            _require_within_limits(run, touched)
            is_within_limits = True
        memory_limit = MEMORY_LIMIT if size < _MEMORY_FOR_FILES else _ALWAYS_IN_MEMORY
        files[path] = _entry(visit, kind, workspace.blobs, memory_limit)
        effects += file_effects.of(visit)
        if kind != "dir" and info.st_nlink > 1:
            names_by_inode[info.st_ino].append(path)
    for group, paths in enumerate(sorted((paths for paths in names_by_inode.values() if paths[1:]), key=min), 1):
        files |= {path: files[path]._replace(link_group=group) for path in paths}
    run.effects += sorted(effects, key=lambda effect: effect.path)
    return dict(sorted(files.items()))


def _entry(visit: Visit, kind: EntryKind, blobs: str, memory_limit: int) -> Entry:
    mode = stat.S_IMODE(visit.info.st_mode)
    if kind == "link":
        return Entry(kind, 0o777, os.fsencode(os.readlink(visit.name, dir_fd=visit.folder)))
    if kind == "device":
        sort, number = "block" if stat.S_ISBLK(visit.info.st_mode) else "character", visit.info.st_rdev
        return Entry(kind, mode, f"{sort} device {os.major(number)}:{os.minor(number)}".encode())
    if kind != "file":
        return Entry(kind, mode)
    descriptor = visit.open()
    try:
        chunk = os.read(descriptor, _READ_SIZE)
        if len(chunk) == visit.info.st_size <= memory_limit:
            return Entry(kind, mode, chunk)
        chunks = chain([chunk], iter(lambda: os.read(descriptor, _READ_SIZE), b""))
        return Entry(kind, mode, spooled(chunks, blobs, memory_limit))
    finally:
        os.close(descriptor)


def _require_within_limits(run: SideRun, roots: list[str]) -> None:
    """Raise EarlyEnd past a limit, without reading any file."""
    limits, count, total = run.setup.limits, 0, 0

    def overflow(reason: str, limit: str) -> EarlyEnd:
        return EarlyEnd(Cutoff(len(run.case.steps) - 1, f"left {reason} ({limit})", kind="overflow", said=limit))

    for visit in chain.from_iterable(map(walk, roots)):
        size = visit.info.st_size if stat.S_ISREG(visit.info.st_mode) else 0
        count += 1 if visit.parents else 0
        total += size
        if count > limits.max_files:
            raise overflow(f"more than {limits.max_files:,} files", "max_files")
        if size > limits.max_file_mb * MB:
            raise overflow(f"{visit.path} larger than {limits.max_file_mb:g} MB", "max_file_mb")
    if total > limits.max_total_mb * MB:
        raise overflow(f"files of more than {limits.max_total_mb:g} MB in all", "max_total_mb")
