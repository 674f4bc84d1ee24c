"""Reading the databases that a side left, and answering its SQL checks, so that judging needs no database."""

import os
import sqlite3
import time

from likewise.channels.databases.channel import SQLITE_HEADER
from likewise.channels.databases.connection import Parts, connected, copy_of
from likewise.channels.databases.rows import cell_of
from likewise.channels.databases.sqlite import read_database
from likewise.channels.files.tree import Extent, extent_of
from likewise.core.case import Check
from likewise.core.content import MEMORY_LIMIT
from likewise.core.digest import digest_of
from likewise.core.globs import glob_matches
from likewise.core.observation import Answer, Database, Entry, Observation
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import SideRun

_SECONDS_ALLOWED = 10
_large: dict[str, Database] = {}  # by the path of its copy, which is named by its bytes and goes with the case's blobs


def with_databases(run: SideRun, seen: Observation, paths: list[str]) -> Observation:
    """The observation with the databases at `paths`, and without their bytes unless the case compares those."""
    files, found = dict(seen.files), {path: _parts_of(path, seen.files) for path in paths}
    for database in paths if extent_of(run.case) < Extent.DATABASE_BYTES else ():
        for ending in ("", "-wal", "-shm", "-journal"):
            if (entry := files.get(database + ending)) and entry.kind == "file":
                files[database + ending] = entry._replace(content=b"" if ending else SQLITE_HEADER)
    databases = {path: _read(parts, run.workspace) for path, parts in found.items()}
    answers = {check.query: _answer(check, found, run.workspace) for check in run.case.checks if check.kind == "sql"}
    return seen._replace(files=files, databases=databases, answers=answers)


def _parts_of(path: str, files: dict[str, Entry]) -> Parts:
    entries = ((ending, files.get(path + ending)) for ending in ("", "-wal", "-journal"))
    return {ending: entry.content for ending, entry in entries if entry and entry.kind == "file"}


def _read(parts: Parts, workspace: Workspace) -> Database:
    """The database. A large one is read once for all the runs of a case that leave the same bytes."""
    if sum(map(len, parts.values())) <= MEMORY_LIMIT:
        return read_database(parts, workspace.path)
    for gone in [path for path in _large if not os.path.exists(path)]:
        del _large[gone]
    path = f"{workspace.blobs}/{digest_of(parts).removeprefix('sha256:')}"
    if path not in _large:
        os.makedirs(workspace.blobs, exist_ok=True)
        _large[path] = read_database(parts, workspace.path, keep_at=path)
    return _large[path]


def _answer(check: Check, databases: dict[str, Parts], workspace: Workspace) -> Answer:
    paths = [path for path in databases if glob_matches(check.database or "**", path.partition("/")[2])]
    if not paths:
        return Answer(fault=f"no database matches {check.database}" if check.database else "there is no database")
    if paths[1:]:
        return Answer(fault=f"there are several databases ({', '.join(paths[:3])}); pick one with `database`")
    deadline = time.monotonic() + _SECONDS_ALLOWED
    try:
        with copy_of(databases[paths[0]], workspace.path) as copy, connected(copy) as db:
            db.execute("PRAGMA query_only = ON")
            db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would make files
            db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            row = db.execute(check.sql).fetchone()
    except (sqlite3.Error, OSError) as error:
        return Answer(fault=f"it took more than {_SECONDS_ALLOWED} s" if time.monotonic() > deadline else str(error))
    return Answer(cell_of(row[0])) if row else Answer(fault="it gave no row")
