"""What an SQLite file holds."""

import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from functools import partial

from likewise.channels.databases.connection import (
    FAILURES,
    GAP,
    NAME,
    Parts,
    bounded_trial,
    connected,
    copy_of,
    is_refusal,
    quoted,
    reason_of,
    size_of,
    stand_in_for_collations,
    unquoted,
    value_of,
)
from likewise.channels.databases.integrity import damage_in
from likewise.channels.databases.rows import Batch, LargeRows, Reading, cell_of
from likewise.core.content import MB
from likewise.core.observation import Database, Row, SchemaItem, Table
from likewise.core.text import counted, to_text

_PRAGMAS = ("application_id", "encoding", "user_version")
_FULL_TEXT = ("fts3", "fts4", "fts5")
_SPATIAL = ("rtree", "rtree_i32", "geopoly")
_SCRATCH_NAME = "likewise_scratch_3f9c1b7e"
_HIDDEN, _COMPUTED = 1, 2  # what `table_xinfo` says of a module's own column, and of a generated one that is not stored
_FEW_ROWS = 100
_LARGEST_BATCH = 500

_VIRTUAL = re.compile(rf"CREATE VIRTUAL TABLE {GAP}(?:{NAME}){GAP}USING{GAP}(({NAME}).*)", re.I | re.S)
_CONTENTLESS = re.compile(rf"""[(,]{GAP}content\s*=\s*(?:''|""|``|\[])?{GAP}[,)]""", re.I | re.S)
_KEEPS_UNINDEXED = re.compile(rf"""[(,]{GAP}contentless_unindexed\s*=\s*['"`[]?1""", re.I | re.S)


def read_database(parts: Parts, scratch: str, keep_at: str | None = None) -> Database:
    """The schema and rows of an SQLite file. What cannot be read becomes the `fault` of it or of one table.

    With `keep_at`, the rows of large tables stay in a copy at that path.
    """
    try:
        with copy_of(parts, scratch) as copy:
            with connected(copy) as db:
                database = _read(db, keep_at)
            database = database._replace(fault=damage_in(copy))
            for ending in ("", "-wal"):  # closing folds the second into the first, unless the disk is full
                if keep_at and os.path.exists(copy + ending):
                    os.replace(copy + ending, keep_at + ending)
            return database
    except FAILURES as error:
        return Database(fault=reason_of(error))


def _scan(path: str, query: str, batch: int) -> Iterator[Batch]:
    """The rows of a large table."""
    with connected(path) as db:
        stand_in_for_collations(db)
        done = 0
        for decode in (str, to_text):  # the first is far quicker, but fails on ill-formed text
            db.text_factory = decode
            try:
                cursor = db.execute(f"{query} LIMIT -1 OFFSET {done}")
                while rows := cursor.fetchmany(batch):
                    done += len(rows)
                    yield rows
                return
            except sqlite3.OperationalError:
                if decode is to_text:
                    raise


def _read(db: sqlite3.Connection, keep_at: str | None) -> Database:
    stored = db.execute("SELECT type, name, tbl_name, CAST(sql AS TEXT) FROM sqlite_master WHERE sql NOT NULL")
    schema = [item for item in map(SchemaItem._make, stored) if not item.name.startswith("sqlite_stat")]
    schema += [_setting(name, "", value_of(db, f"PRAGMA {name}")) for name in _PRAGMAS]
    stand_in_for_collations(db)

    tables: dict[str, Table] = {}
    shadows: set[str] = set()
    for item in sorted(item for item in schema if item.kind == "table"):
        try:
            if virtual := _VIRTUAL.match(item.sql):
                using, module = virtual[1], unquoted(virtual[2]).lower()
                tables[item.name], accounted_for = _read_virtual(db, item.name, module, using)
                if module == "fts5" and accounted_for:  # the one stored setting that changes what a query returns
                    ranks = db.execute(f"SELECT v FROM main.{quoted(item.name + '_config')} WHERE k = 'rank'")
                    schema += [_setting(f"{item.name}.rank", item.name, rank) for (rank,) in ranks]
                shadows |= accounted_for
            else:
                with bounded_trial(db):
                    tables[item.name] = _read_table(db, item.name, "NOT INDEXED", keep_at)
        except FAILURES as error:
            tables[item.name] = Table(fault=reason_of(error))
    return Database(
        tuple(sorted(item for item in schema if item.kind != "table" or item.name not in shadows)),
        {name: table for name, table in tables.items() if name not in shadows},
    )


def _read_table(db: sqlite3.Connection, name: str, order: str, keep_at: str | None = None) -> Table:
    described, source = _columns(db, name), f"main.{quoted(name)} {order}"
    computed = [column for column, _, sort in described if sort == _COMPUTED]
    unknown = tuple(each for each in computed if _is_refused(db, f"EXPLAIN SELECT {quoted(each)} FROM {source}"))
    columns = tuple(column for column, _, sort in described if sort != _HIDDEN and column not in unknown)
    key = tuple(column for column, place, _ in sorted(described, key=lambda each: each[1]) if place)
    table = Table(columns, key=key, uncomputed=unknown)
    if keep_at and value_of(db, "PRAGMA encoding") == "UTF-8":
        counts = ["count(*)", *(f"count({quoted(column)})" for column in computed if column not in unknown)]
        count = value_of(db, f"SELECT {', '.join(counts)} FROM {source}")  # a cell that cannot be computed fails now
        if count > _FEW_ROWS:
            batch = min(_LARGEST_BATCH, 1 + count * MB // size_of(db))
            scan = partial(_scan, keep_at, f"SELECT {', '.join(map(quoted, columns))} FROM {source}", batch)
            rows = LargeRows(Reading(scan, tuple(range(len(columns)))), count, os.path.dirname(keep_at))
            return table._replace(rows=rows)
    return table._replace(rows=_stored_rows(db, name, columns, order))


def _is_refused(db: sqlite3.Connection, statement: str) -> bool:
    try:
        db.execute(statement).close()
    except sqlite3.Error as error:
        if is_refusal(error):
            return True
        raise
    return False


def _stored_rows(db: sqlite3.Connection, name: str, columns: Sequence[str], order: str) -> tuple[Row, ...]:
    encoding, source = value_of(db, "PRAGMA encoding"), f"main.{quoted(name)} {order}"
    if encoding == "UTF-8":
        return _rows(db, f"SELECT {', '.join(map(quoted, columns))} FROM {source}")
    # SQLite's own conversion makes different ill-formed UTF-16 texts equal, so fetch their bytes.
    selected = (f"iif(typeof({column}) = 'text', hex({column}), {column})" for column in map(quoted, columns))

    def decoded(digits: str) -> str:
        return to_text(bytes.fromhex(digits).decode(encoding, "surrogatepass").encode("utf-8", "surrogatepass"))

    rows = _rows(db, f"SELECT {', '.join(selected)} FROM {source}")
    return tuple(tuple(decoded(cell) if isinstance(cell, str) else cell for cell in row) for row in rows)


def _columns(db: sqlite3.Connection, name: str) -> list[tuple[str, int, int]]:
    """Each column's name, its place in the primary key, and its sort: 0 for an ordinary one."""
    return [(row[1], row[5], row[6]) for row in db.execute(f"PRAGMA main.table_xinfo({quoted(name)})")]


def _read_virtual(db: sqlite3.Connection, name: str, module: str, using: str) -> tuple[Table, set[str]]:
    """The table, and those of its shadow tables that it fully stands for: none, if this SQLite cannot read it."""
    if module in _FULL_TEXT + _SPATIAL:
        shadows = _shadow_tables(db, name, using)
    else:
        shadows = set() if (module,) in db.execute("PRAGMA module_list").fetchall() else None
    if shadows is None:
        return Table(), set()
    with bounded_trial(db):
        if module in _FULL_TEXT:
            return _read_full_text(db, name, module, using, shadows)
        if module == "geopoly":  # unlike an R*Tree, it has no column for a shape's id
            columns = [column for column, _, _ in _columns(db, name)]
            rowid = next(alias for alias in ("rowid", "_rowid_", "oid") if alias not in map(str.lower, columns))
            return Table((rowid, *columns), _stored_rows(db, name, [rowid, *columns], "ORDER BY 1"), (rowid,)), shadows
        return _read_table(db, name, "ORDER BY 1" if module in _SPATIAL else ""), shadows


def _shadow_tables(db: sqlite3.Connection, name: str, using: str) -> set[str] | None:
    """A virtual table's own tables, or None if this SQLite lacks its module, its tokenizer or one of its options.

    They are found by making a twin: `table_list` also claims a user's `NAME_content`.
    """
    with bounded_trial(db):
        if _is_refused(db, f"CREATE VIRTUAL TABLE main.{_SCRATCH_NAME} USING {using}"):
            return None
        made = db.execute(f"SELECT name FROM sqlite_master WHERE name GLOB '{_SCRATCH_NAME}_*'").fetchall()
    return {name + twin.removeprefix(_SCRATCH_NAME) for (twin,) in made}


def _read_full_text(
    db: sqlite3.Connection, name: str, module: str, using: str, shadows: set[str]
) -> tuple[Table, set[str]]:
    content = f"{name}_content"
    contentless = bool(_CONTENTLESS.search(using) and (content not in shadows or _KEEPS_UNINDEXED.search(using)))
    described = _columns(db, name)
    columns = [column for column, _, sort in described if sort != _HIDDEN]
    if module == "fts4" and described[-1][0] != "__langid":
        columns.append(described[-1][0])  # the hidden column that `languageid=` names
    scannable = not contentless or (module == "fts5" and f"{name}_docsize" in shadows)  # or its index is all there is
    rowid = "rowid" if module == "fts5" else "docid"
    rows = _stored_rows(db, name, [rowid, *columns], "ORDER BY 1") if scannable else ()
    gaps = _index_gaps(db, name, module, contentless)
    table = Table(columns=("rowid", *columns), rows=rows, key=("rowid",), index_gaps=gaps)
    if scannable:
        return table, shadows
    # Only the shadow tables of a contentless FTS4 table say which row holds a term.
    return table, shadows - {content} if module == "fts5" else set()


def _index_gaps(db: sqlite3.Connection, name: str, module: str, contentless: bool) -> tuple[Row, ...]:
    if module == "fts5":
        reader, entries = f"fts5vocab(main, {quoted(name)}, instance)", "SELECT term, doc, col, offset FROM temp.terms"
    else:  # fts4aux has no rowids or offsets, only totals, which take the offset's place
        columns = [column for column, _, _ in _columns(db, name)]
        db.create_function("column_name", 1, columns.__getitem__)
        db.create_function("counted", 2, counted)
        totals = "counted(occurrences, 'time') || ' in ' || counted(documents, 'row')"
        reader = f"fts4aux(main, {quoted(name)})"
        entries = f"SELECT term, NULL, column_name(col), {totals} FROM temp.terms WHERE col != '*'"
    db.execute(f"CREATE VIRTUAL TABLE temp.terms USING {reader}")
    db.execute(f"CREATE TABLE temp.found AS {entries}")
    if contentless:
        return _rows(db, "SELECT 'extra', * FROM temp.found ORDER BY 2, 3, 4, 5")
    db.execute(f"INSERT INTO main.{quoted(name)}({quoted(name)}) VALUES ('rebuild')")
    db.execute("SAVEPOINT rebuilt")  # makes the module write out the terms that it still holds in memory
    missing, extra = f"{entries} EXCEPT SELECT * FROM temp.found", f"SELECT * FROM temp.found EXCEPT {entries}"
    gaps = f"SELECT 'missing', * FROM ({missing}) UNION ALL SELECT 'extra', * FROM ({extra})"
    return _rows(db, f"{gaps} ORDER BY 2, 3, 4, 5, 1")


def _setting(name: str, table: str, value: object) -> SchemaItem:
    return SchemaItem(kind="pragma", name=name, table=table, sql=str(value))


def _rows(db: sqlite3.Connection, query: str) -> tuple[Row, ...]:
    return tuple(tuple(map(cell_of, row)) for row in db.execute(query))
