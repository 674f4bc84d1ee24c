"""What a PostgreSQL database holds."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pg8000.native import DatabaseError

from likewise.channels.databases.postgres.client import reason_of
from likewise.channels.databases.rows import Batch, LargeRows, Reading
from likewise.core.case import Check
from likewise.core.content import MB, Blob
from likewise.core.observation import Answer, Cell, Database, Real, SchemaItem, Table
from likewise.core.suite import Limits
from likewise.observe.processes.spool import spooled

# Values are read as text, whose spelling a side could otherwise change with ALTER DATABASE.
_BEGIN = """BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3;
SET LOCAL bytea_output = 'hex'; SET LOCAL lc_monetary = 'C'; SET LOCAL row_security = off; SET LOCAL jit = off;
SET LOCAL lock_timeout = '10s'"""
_SECONDS_FOR_A_CHECK = 10
_BATCH = 500
_BOOLEAN, _BYTEA, _NUMERIC = 16, 17, 1700


def _number(text: str) -> Cell:
    return int(text) if re.fullmatch(r"-?[0-9]{1,1000}", text) else Real(text)


_CELLS: dict[int, Callable[[str], Cell]] = {  # by the oid of a type; any other is text
    _BOOLEAN: lambda text: "true" if text == "t" else "false",
    _BYTEA: lambda text: bytes.fromhex(text[2:]),
    _NUMERIC: _number,
    **dict.fromkeys((20, 21, 23), int),
    **dict.fromkeys((700, 701), lambda text: Real(repr(float(text)))),
}


@dataclass(frozen=True)
class _Stored:
    """Rows on disk, a batch to a line. The file is named by its content, so equal ones have equal rows."""

    path: str
    types: tuple[int, ...]

    def __call__(self) -> Iterator[Batch]:
        with open(self.path, "rb") as file:
            yield from (_cells_in(line, self.types) for line in file)


class _TooLarge(Exception):
    pass


def read_database(db: Any, blobs: str, limits: Limits) -> Database:
    """The schema and the rows. A table that cannot be read gets a `fault`."""
    db.run(f"{_BEGIN}; SET LOCAL search_path = pg_catalog; SET LOCAL quote_all_identifiers = off")
    schema = [SchemaItem._make(row) for row in db.run(_query("schema"))]
    tables = {}
    for name, query, key in db.run(_query("tables")):
        db.run("SAVEPOINT reading")
        try:
            tables[name] = _table(db, query, blobs, limits)._replace(key=tuple(json.loads(key)))
        except DatabaseError as error:
            tables[name] = Table(fault=reason_of(error))
        except _TooLarge:
            tables[name] = Table(fault=f"it holds more than {limits.max_file_mb:g} MB (limits.max_file_mb)")
        db.run("ROLLBACK TO reading; RELEASE reading")
    for sequence in db.run(_query("sequences")):
        schema += _positions(db, *sequence)
    db.run("ROLLBACK")
    return Database(tuple(sorted(set(schema))), dict(sorted(tables.items())), engine="postgres")


def answer_to(db: Any, check: Check) -> Answer:
    db.run(f"{_BEGIN}; SET LOCAL statement_timeout = '{_SECONDS_FOR_A_CHECK}s'")
    try:
        db.execute_unnamed(f"DECLARE answer CURSOR FOR {check.sql}")  # which takes one statement only
        rows = db.run("FETCH 1 FROM answer")
        if not (rows and rows[0]):
            return Answer(fault="it gave no row")
        text, kind = rows[0][0], db.columns[0]["type_oid"]
        return Answer(int(text == "t") if text and kind == _BOOLEAN else _cell(text, kind))
    except DatabaseError as error:
        return Answer(fault=reason_of(error))
    finally:
        db.run("ROLLBACK")


def _query(name: str) -> str:
    folder = Path(__file__).parent / "catalog"
    return (folder / "relations.sql").read_text() + (folder / f"{name}.sql").read_text()


def _table(db: Any, query: str, blobs: str, limits: Limits) -> Table:
    count = 0

    def lines(rows: Batch) -> Iterator[bytes]:
        nonlocal count
        room = limits.max_file_mb * MB
        while rows:
            line = json.dumps(rows, separators=(",", ":")).encode() + b"\n"
            count, room = count + len(rows), room - len(line)
            if room < 0:
                raise _TooLarge
            yield line
            rows = db.run(f"FETCH {_BATCH} FROM reader") if len(rows) == _BATCH else []

    first = db.run(f"DECLARE reader NO SCROLL CURSOR FOR {query}; FETCH {_BATCH} FROM reader")
    columns, types = (tuple(column[part] for column in db.columns) for part in ("name", "type_oid"))
    stored = spooled(lines(first), blobs)
    if isinstance(stored, Blob):
        return Table(columns, LargeRows(Reading(_Stored(stored.path, types), tuple(range(len(types)))), count, blobs))
    rows = (row for line in stored.splitlines() for row in _cells_in(line, types))
    return Table(columns, tuple(sorted(rows, key=repr)))  # an UPDATE moves a row, and a recording should not change


def _cells_in(line: bytes, types: tuple[int, ...]) -> list[tuple[Cell, ...]]:
    return [tuple(map(_cell, row, types)) for row in json.loads(line)]


def _cell(text: str | None, kind: int) -> Cell:
    return _CELLS[kind](text) if text is not None and kind in _CELLS else text


def _positions(db: Any, name: str, next_value: str, table: str, column: str, is_behind: str) -> Iterator[SchemaItem]:
    """Where a sequence stands. One that fills a column moves with every failed INSERT, so it is only a `counter`."""
    ((value,),) = db.run(next_value)
    if not column:
        yield SchemaItem(kind="position", name=f"of {name}", table=name, sql=f"the next value is {value}")
        return
    yield SchemaItem(kind="counter", name=name, table=table, sql=value)
    db.run("SAVEPOINT reading")
    try:
        if db.run(f"{is_behind} {value} LIMIT 1"):
            clash = "its sequence has yet to pass a value that the column holds"
            yield SchemaItem(kind="position", name=f"behind {table}.{column}", table=table, sql=clash)
    except DatabaseError:  # the table has a fault already
        pass
    db.run("ROLLBACK TO reading; RELEASE reading")
