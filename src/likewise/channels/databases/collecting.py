"""Reading the databases that a side left, and answering its SQL checks, so that judging needs no database."""

import os
import sqlite3
import time

from likewise.channels.databases.channel import POSTGRES, SQLITE_HEADER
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
    candidates = [*found, POSTGRES] if run.case.postgres_setup else list(found)
    chosen = {check: _chosen(check, candidates) for check in run.case.checks if check.kind == "sql"}
    answers = {
        check.query: path if isinstance(path, Answer) else _answer(check, found[path], run.workspace)
        for check, path in chosen.items()
        if path != POSTGRES
    }
    if run.case.postgres_setup:
        from likewise.channels.databases.postgres.clone import Clone

        clone = run.provisions["databases"]
        assert isinstance(clone, Clone)
        databases[POSTGRES], more = clone.read([check for check, path in chosen.items() if path == POSTGRES])
        answers |= more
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


def _chosen(check: Check, databases: list[str]) -> str | Answer:
    """The path of the database that a check asks, or else its failure."""
    paths = [path for path in databases if glob_matches(check.database or "**", path.partition("/")[2] or path)]
    if not paths:
        return Answer(fault=f"no database matches {check.database}" if check.database else "there is no database")
    if paths[1:]:
        return Answer(fault=f"there are several databases ({', '.join(paths[:3])}); pick one with `database`")
    return paths[0]


def _answer(check: Check, parts: Parts, workspace: Workspace) -> Answer:
    deadline = time.monotonic() + _SECONDS_ALLOWED
    try:
        with copy_of(parts, workspace.path) as copy, connected(copy) as db:
            db.execute("PRAGMA query_only = ON")
            db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would make files
            db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            row = db.execute(check.sql).fetchone()
    except (sqlite3.Error, OSError) as error:
        return Answer(fault=f"it took more than {_SECONDS_ALLOWED} s" if time.monotonic() > deadline else str(error))
    return Answer(cell_of(row[0])) if row else Answer(fault="it gave no row")
