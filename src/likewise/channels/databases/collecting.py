"""Reading the databases that a side left, and answering its SQL checks, so that judging needs no database."""

import contextlib
import sqlite3
import time

from likewise.channels.databases.channel import SQLITE_HEADER
from likewise.channels.databases.sqlite import cell_of, open_copy, read_database
from likewise.channels.files.tree import Extent, extent_of
from likewise.core.case import Check
from likewise.core.globs import glob_matches
from likewise.core.observation import Answer, Database, Observation
from likewise.observe.sandbox.walk import Visit, readable, walk
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import SideRun

_SECONDS_ALLOWED = 10


def with_databases(run: SideRun, seen: Observation, paths: list[str]) -> Observation:
    """The observation with the databases at `paths`, and without their bytes unless the case compares those."""
    files, databases = dict(seen.files), dict.fromkeys(paths, Database(fault="it vanished"))
    for root in {path.partition("/")[0] for path in paths}:
        for visit in walk(f"{run.workspace.sandbox}/{root}"):  # it opens locked folders on the way
            if visit.path in databases:
                databases[visit.path] = _read(visit, run.workspace)
    for database in paths if extent_of(run.case) < Extent.DATABASE_BYTES else ():
        for ending in ("", "-wal", "-shm", "-journal"):
            if (entry := files.get(database + ending)) and entry.kind == "file":
                files[database + ending] = entry._replace(content=b"" if ending else SQLITE_HEADER)
    answers = {check.query: _answer(check, paths, run.workspace) for check in run.case.checks if check.kind == "sql"}
    return seen._replace(files=files, databases=databases, answers=answers)


def _read(visit: Visit, workspace: Workspace) -> Database:
    with contextlib.ExitStack() as stack:
        for ending in ("", "-wal", "-journal"):
            with contextlib.suppress(OSError):
                stack.enter_context(readable(visit.folder, visit.name + ending))
        return read_database(f"{workspace.sandbox}/{visit.path}", workspace.path)


def _answer(check: Check, databases: list[str], workspace: Workspace) -> Answer:
    paths = [path for path in databases if glob_matches(check.database or "**", path.partition("/")[2])]
    if not paths:
        return Answer(fault=f"no database matches {check.database}" if check.database else "there is no database")
    if paths[1:]:
        return Answer(fault=f"there are several databases ({', '.join(paths[:3])}); pick one with `database`")
    deadline = time.monotonic() + _SECONDS_ALLOWED
    try:
        with open_copy(f"{workspace.sandbox}/{paths[0]}", workspace.path) as db:
            db.execute("PRAGMA query_only = ON")
            db.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # ATTACH and VACUUM INTO would make files
            db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            row = db.execute(check.sql).fetchone()
    except (sqlite3.Error, OSError) as error:
        return Answer(fault=f"it took more than {_SECONDS_ALLOWED} s" if time.monotonic() > deadline else str(error))
    return Answer(cell_of(row[0])) if row else Answer(fault="it gave no row")
