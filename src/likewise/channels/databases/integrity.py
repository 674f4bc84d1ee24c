"""Finding damage that reading a database's rows would not show, such as an index that lacks a row."""

import re
import sqlite3
from contextlib import suppress

from likewise.channels.databases.connection import (
    FAILURES,
    NAME,
    bounded_trial,
    connected,
    is_endless,
    is_refusal,
    names_in_schema,
    quoted,
    reason_of,
    stand_in_for_collations,
)

_PAGES = "***"  # SQLite starts its findings about pages with this; the others are about values


def damage_in(copy: str) -> str | None:
    """The first thing that `integrity_check` finds, in as much of the file as it can check without the application."""
    with connected(copy) as db:
        if (findings := _findings(db, "integrity_check")) is None:
            findings = _findings_by_table(db)
            with connected(copy) as other:  # the first has set aside the indexes whose collations it lacks
                findings += _findings_in_pages(other)
    return f"it fails integrity_check: {findings[0].splitlines()[-1]}" if findings else None


def _findings(db: sqlite3.Connection, check: str, start: str = "") -> list[str] | None:
    """Those findings of a check that have this start, or None if it cannot run."""
    try:
        with bounded_trial(db):
            found = db.execute(f"PRAGMA main.{check}")
            return [finding for (finding,) in found if finding != "ok" and finding.startswith(start)]
    except FAILURES as error:
        return None if is_refusal(error) or is_endless(error) else [reason_of(error)]


def _findings_by_table(db: sqlite3.Connection) -> list[str]:
    findings = []
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        for without_checks in (False, True):  # a CHECK may be all that calls the application's functions
            db.execute(f"PRAGMA ignore_check_constraints = {without_checks}")
            if (found := _findings(db, f"integrity_check({quoted(table)})")) is not None:
                findings += found
                break
    return findings


def _findings_in_pages(db: sqlite3.Connection) -> list[str]:
    """Damage to pages, which stand-ins for the application's functions and collations cannot make up."""
    stand_in_for_collations(db)
    known = {name for name, *_ in db.execute("PRAGMA function_list")}
    for name in names_in_schema(db, re.compile(NAME)):  # any of them may be a function's
        if name.lower() not in known:
            with suppress(sqlite3.Error):  # the name is too long to be a function's
                db.create_function(name, -1, lambda *_: None, deterministic=True)
    db.execute("PRAGMA ignore_check_constraints = ON")
    return _findings(db, "quick_check", _PAGES) or []
