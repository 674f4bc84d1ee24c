"""What an SQLite file holds. Opening one can change it, so only a copy is ever opened."""

import itertools
import os
import re
import shutil
import sqlite3
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from likewise.core.observation import Cell, Database, Real, Row, SchemaItem, Table
from likewise.core.text import counted, to_text

_FAILURES = (sqlite3.Error, OSError, ValueError, MemoryError)
_PRAGMAS = ("application_id", "encoding", "user_version")
_FULL_TEXT = ("fts3", "fts4", "fts5")
_SPATIAL = ("rtree", "rtree_i32", "geopoly")
_SCRATCH_NAME = "likewise_scratch_3f9c1b7e"

_GAP = r"(?:\s|/\*.*?\*/|--[^\n]*\n)*+"
_NAME = r"""(?:"[^"]*")++|(?:'[^']*')++|(?:`[^`]*`)++|\[[^]]*]|[\w$\x80-\U0010ffff]++"""
_VIRTUAL = re.compile(rf"CREATE VIRTUAL TABLE {_GAP}(?:{_NAME}){_GAP}USING{_GAP}(({_NAME}).*)", re.I | re.S)
_COLLATION = re.compile(rf"(?=\bCOLLATE\b{_GAP}({_NAME}))", re.I | re.S)
_CONTENTLESS = re.compile(rf"""[(,]{_GAP}content\s*=\s*(?:''|""|``|\[])?{_GAP}[,)]""", re.I | re.S)


def read_database(path: str, scratch: str) -> Database:
    """The schema and rows of an SQLite file. What cannot be read becomes the `fault` of it or of one table."""
    try:
        with open_copy(path, scratch) as db:
            return _read(db)
    except _FAILURES as error:
        return Database(fault=_reason(error))


@contextmanager
def open_copy(path: str, scratch: str) -> Iterator[sqlite3.Connection]:
    """The database as its next user would find it, in a copy under `scratch` that lasts as long as the block."""
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise OSError("not a regular file")
    with tempfile.TemporaryDirectory(dir=os.path.abspath(scratch)) as folder:
        copy = os.path.join(folder, "copy")
        for suffix in ("", "-wal", "-journal"):
            if os.path.isfile(path + suffix) and not os.path.islink(path + suffix):
                shutil.copyfile(path + suffix, copy + suffix)
        with closing(sqlite3.connect(copy, isolation_level=None)) as db:
            db.text_factory = to_text
            db.execute("PRAGMA synchronous = OFF")
            db.execute("PRAGMA temp_store = MEMORY")
            yield db


def _read(db: sqlite3.Connection) -> Database:
    stored = db.execute("SELECT type, name, tbl_name, CAST(sql AS TEXT) FROM sqlite_master WHERE sql NOT NULL")
    schema = [item for item in map(SchemaItem._make, stored) if not item.name.startswith("sqlite_stat")]
    schema += [_setting(name, "", _value(db, f"PRAGMA {name}")) for name in _PRAGMAS]
    db.execute("PRAGMA ignore_check_constraints = ON")  # they may call the application's own functions
    _stand_in_for_collations(db, schema)

    tables: dict[str, Table] = {}
    shadows: set[str] = set()
    for item in sorted(item for item in schema if item.kind == "table"):
        try:
            if virtual := _VIRTUAL.match(item.sql):
                using, module = virtual[1], _unquoted(virtual[2]).lower()
                tables[item.name], accounted_for = _read_virtual(db, item.name, module, using)
                if module == "fts5":  # the one stored setting that changes what a query returns
                    ranks = db.execute(f"SELECT v FROM main.{_quoted(item.name + '_config')} WHERE k = 'rank'")
                    schema += [_setting(f"{item.name}.rank", item.name, rank) for (rank,) in ranks]
                shadows |= accounted_for
            else:
                with _bounded_trial(db):
                    tables[item.name] = _read_table(db, item.name)
                    _check_pages(db, item.name)
        except _FAILURES as error:
            tables[item.name] = Table(fault=_reason(error))
    return Database(
        tuple(sorted(item for item in schema if item.kind != "table" or item.name not in shadows)),
        {name: table for name, table in tables.items() if name not in shadows},
    )


def _stand_in_for_collations(db: sqlite3.Connection, schema: list[SchemaItem]) -> None:
    """Define the application's collations: SQLite opens no table keyed by one that it lacks, even to scan it."""
    for name in {_unquoted(found) for item in schema for found in _COLLATION.findall(item.sql)}:
        if name.isprintable() and name.upper() not in ("BINARY", "NOCASE", "RTRIM"):
            db.create_collation(name, lambda left, right: (left > right) - (left < right))


@contextmanager
def _bounded_trial(db: sqlite3.Connection) -> Iterator[None]:
    """Undo the block's changes, and allow it work in proportion to the file: a table can draw on an endless view."""
    size = _value(db, "PRAGMA page_count") * _value(db, "PRAGMA page_size")
    most_ticks, ticks = 500 + size // 50, itertools.count()
    db.execute("BEGIN")
    db.set_progress_handler(lambda: next(ticks) > most_ticks, 10_000)
    try:
        yield
    finally:
        db.set_progress_handler(None, 0)
        db.rollback()


def _read_table(db: sqlite3.Connection, name: str, order: str = "NOT INDEXED") -> Table:
    described = [(place, column) for column, place, hidden in _columns(db, name) if hidden != 1]
    columns = tuple(column for _, column in described)
    key = tuple(column for place, column in sorted(described) if place)
    return Table(columns, _stored_rows(db, name, columns, order), key)


def _stored_rows(db: sqlite3.Connection, name: str, columns: Sequence[str], order: str) -> tuple[Row, ...]:
    encoding, source = _value(db, "PRAGMA encoding"), f"main.{_quoted(name)} {order}"
    if encoding == "UTF-8":
        return _rows(db, f"SELECT {', '.join(map(_quoted, columns))} FROM {source}")
    # SQLite's own conversion makes different ill-formed UTF-16 texts equal, so fetch their bytes.
    selected = (f"iif(typeof({column}) = 'text', hex({column}), {column})" for column in map(_quoted, columns))

    def decoded(digits: str) -> str:
        return to_text(bytes.fromhex(digits).decode(encoding, "surrogatepass").encode("utf-8", "surrogatepass"))

    rows = _rows(db, f"SELECT {', '.join(selected)} FROM {source}")
    return tuple(tuple(decoded(cell) if isinstance(cell, str) else cell for cell in row) for row in rows)


def _columns(db: sqlite3.Connection, name: str) -> list[tuple[str, int, int]]:
    """Each column's name, its place in the primary key, and 1 if it is hidden."""
    return [(row[1], row[5], row[6]) for row in db.execute(f"PRAGMA main.table_xinfo({_quoted(name)})")]


def _check_pages(db: sqlite3.Connection, name: str) -> None:
    """Raise if the table's indexes are damaged, which reading its rows would not show."""
    for (finding,) in db.execute(f"PRAGMA main.quick_check({_quoted(name)})").fetchall():
        if finding.startswith("***"):
            raise sqlite3.DatabaseError(f"database disk image is malformed: {finding.splitlines()[-1]}")


def _read_virtual(db: sqlite3.Connection, name: str, module: str, using: str) -> tuple[Table, set[str]]:
    """The table, and those of its shadow tables that it fully stands for."""
    shadows = _shadow_tables(db, name, using) if module in _FULL_TEXT + _SPATIAL else set()
    with _bounded_trial(db):
        if module not in _FULL_TEXT:
            return _read_table(db, name, "ORDER BY 1" if module in _SPATIAL else ""), shadows
        contentless = f"{name}_content" not in shadows and bool(_CONTENTLESS.search(using))
        table = _read_full_text(db, name, module, contentless, shadows)
    # Only the shadow tables of a contentless FTS4 table say which row holds a term.
    return table, set() if contentless and module != "fts5" else shadows


def _shadow_tables(db: sqlite3.Connection, name: str, using: str) -> set[str]:
    """A virtual table's own tables, found by making a twin: `table_list` also claims a user's `NAME_content`."""
    with _bounded_trial(db):
        db.execute(f"CREATE VIRTUAL TABLE main.{_SCRATCH_NAME} USING {using}")
        made = db.execute(f"SELECT name FROM sqlite_master WHERE name GLOB '{_SCRATCH_NAME}_*'").fetchall()
    return {name + twin.removeprefix(_SCRATCH_NAME) for (twin,) in made}


def _read_full_text(db: sqlite3.Connection, name: str, module: str, contentless: bool, shadows: set[str]) -> Table:
    described = _columns(db, name)
    columns = [column for column, _, hidden in described if not hidden]
    if module == "fts4" and described[-1][0] != "__langid":
        columns.append(described[-1][0])  # the hidden column that `languageid=` names
    scannable = not contentless or (module == "fts5" and f"{name}_docsize" in shadows)  # or its index is all there is
    rowid = "rowid" if module == "fts5" else "docid"
    rows = _stored_rows(db, name, [rowid, *columns], "ORDER BY 1") if scannable else ()
    gaps = _index_gaps(db, name, module, contentless)
    return Table(columns=("rowid", *columns), rows=rows, key=("rowid",), index_gaps=gaps)


def _index_gaps(db: sqlite3.Connection, name: str, module: str, contentless: bool) -> tuple[Row, ...]:
    if module == "fts5":
        reader, entries = f"fts5vocab(main, {_quoted(name)}, instance)", "SELECT term, doc, col, offset FROM temp.terms"
    else:  # fts4aux has no rowids or offsets, only totals, which take the offset's place
        columns = [column for column, _, _ in _columns(db, name)]
        db.create_function("column_name", 1, columns.__getitem__)
        db.create_function("counted", 2, counted)
        totals = "counted(occurrences, 'time') || ' in ' || counted(documents, 'row')"
        reader = f"fts4aux(main, {_quoted(name)})"
        entries = f"SELECT term, NULL, column_name(col), {totals} FROM temp.terms WHERE col != '*'"
    db.execute(f"CREATE VIRTUAL TABLE temp.terms USING {reader}")
    db.execute(f"CREATE TABLE temp.found AS {entries}")
    if contentless:
        return _rows(db, "SELECT 'extra', * FROM temp.found ORDER BY 2, 3, 4, 5")
    db.execute(f"INSERT INTO main.{_quoted(name)}({_quoted(name)}) VALUES ('rebuild')")
    db.execute("SAVEPOINT rebuilt")  # makes the module write out the terms that it still holds in memory
    missing, extra = f"{entries} EXCEPT SELECT * FROM temp.found", f"SELECT * FROM temp.found EXCEPT {entries}"
    gaps = f"SELECT 'missing', * FROM ({missing}) UNION ALL SELECT 'extra', * FROM ({extra})"
    return _rows(db, f"{gaps} ORDER BY 2, 3, 4, 5, 1")


def _setting(name: str, table: str, value: object) -> SchemaItem:
    return SchemaItem(kind="pragma", name=name, table=table, sql=str(value))


def cell_of(value: Any) -> Cell:
    return Real(repr(value)) if type(value) is float else value


def _rows(db: sqlite3.Connection, query: str) -> tuple[Row, ...]:
    return tuple(tuple(map(cell_of, row)) for row in db.execute(query))


def _value(db: sqlite3.Connection, query: str) -> Any:
    return db.execute(query).fetchall()[0][0]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _unquoted(name: str) -> str:
    return name[1:-1].replace(name[-1] * 2, name[-1]) if name[0] in "\"'`[" else name


def _reason(error: BaseException) -> str:
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
        return "takes far more work to read than the file's size explains (an endless view?)"
    if isinstance(error, UnicodeError):
        return "holds a name or a text that cannot be decoded"
    return getattr(error, "strerror", None) or str(error) or "too large to hold in memory"
