"""Opening an SQLite file that an unknown program wrote. Opening one can change it, so only a copy is ever opened."""

import itertools
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from likewise.core.content import Content, chunks_of
from likewise.core.text import to_text

FAILURES = (sqlite3.Error, OSError, ValueError, MemoryError)
GAP = r"(?:\s|/\*.*?\*/|--[^\n]*\n)*+"
NAME = r"""(?:"[^"]*")++|(?:'[^']*')++|(?:`[^`]*`)++|\[[^]]*]|[\w$\x80-\U0010ffff]++"""
_COLLATION = re.compile(rf"(?=\bCOLLATE\b{GAP}({NAME}))", re.I | re.S)

Parts = Mapping[str, Content]  # a database's files by their endings: "", and any "-wal" and "-journal"


@contextmanager
def copy_of(parts: Parts, scratch: str) -> Iterator[str]:
    """The path of a copy under `scratch`, which lasts as long as the block."""
    with tempfile.TemporaryDirectory(dir=os.path.abspath(scratch)) as folder:
        for ending, content in parts.items():
            with open(f"{folder}/copy{ending}", "wb") as file:
                file.writelines(chunks_of(content))
        yield f"{folder}/copy"


@contextmanager
def connected(copy: str) -> Iterator[sqlite3.Connection]:
    """The database as its next user would find it."""
    with closing(sqlite3.connect(copy, isolation_level=None)) as db:
        db.text_factory = to_text
        db.execute("PRAGMA synchronous = OFF")
        db.execute("PRAGMA temp_store = MEMORY")
        yield db


def names_in_schema(db: sqlite3.Connection, pattern: re.Pattern[str]) -> set[str]:
    stored = db.execute("SELECT CAST(sql AS TEXT) FROM sqlite_master WHERE sql NOT NULL")
    return set(filter(str.isprintable, (unquoted(name) for (sql,) in stored for name in pattern.findall(sql))))


def stand_in_for_collations(db: sqlite3.Connection) -> None:
    """Define the application's collations: SQLite opens no table keyed by one that it lacks, even to scan it."""
    for name in names_in_schema(db, _COLLATION):
        if name.upper() not in ("BINARY", "NOCASE", "RTRIM"):
            db.create_collation(name, lambda left, right: (left > right) - (left < right))


@contextmanager
def bounded_trial(db: sqlite3.Connection) -> Iterator[None]:
    """Undo the block's changes, and allow it work in proportion to the file: a table can draw on an endless view."""
    most_ticks, ticks = 500 + size_of(db) // 50, itertools.count()
    db.execute("BEGIN")
    db.set_progress_handler(lambda: next(ticks) > most_ticks, 10_000)
    try:
        yield
    finally:
        db.set_progress_handler(None, 0)
        db.rollback()


def size_of(db: sqlite3.Connection) -> int:
    return int(value_of(db, "PRAGMA page_count") * value_of(db, "PRAGMA page_size"))


def value_of(db: sqlite3.Connection, query: str) -> Any:
    return db.execute(query).fetchall()[0][0]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def unquoted(name: str) -> str:
    return name[1:-1].replace(name[-1] * 2, name[-1]) if name[0] in "\"'`[" else name


def is_refusal(error: BaseException) -> bool:
    """Whether SQLite refused the statement, as it does when it lacks a function or a module. Damage has other codes."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_ERROR


def is_endless(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_INTERRUPT


def reason_of(error: BaseException) -> str:
    if is_endless(error):
        return "takes far more work to read than the file's size explains (an endless view?)"
    if isinstance(error, UnicodeError):
        return "holds a name or a text that cannot be decoded"
    return getattr(error, "strerror", None) or str(error) or "too large to hold in memory"
