"""Comparing SQLite databases by schema and rows."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from likewise.channels.databases.sql_text import is_number, literal, statement
from likewise.core.case import Tolerance
from likewise.core.observation import Database
from likewise.core.text import counted, to_bytes, visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.tolerance import within
from likewise.judge.matching import unpaired, unpaired_namesakes

Row = tuple[str, ...]
Facts = tuple[str, list[tuple[str, str]], list[tuple[str, tuple[str, ...], list[Row]]]]


class Rows(NamedTuple):
    """A table with each cell as a literal that shows its type, such as `1`, `1.0` or `'1'`."""

    columns: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    key: tuple[str, ...] = ()


class Contents(NamedTuple):
    """A database as text, keyed by what a report calls each thing: `table notes`, `index by_date`."""

    path: str
    schema: dict[str, str]
    tables: dict[str, Rows]


def contents_of(path: str, database: Database) -> Contents:
    schema = {f"{item.kind} {item.name}": statement(item.sql) for item in database.schema}
    tables = {
        name: Rows(table.columns, tuple(tuple(map(literal, row)) for row in table.rows), table.key)
        for name, table in database.tables.items()
    }
    return Contents(path, schema, tables)


def database_differences(ref: list[Contents], port: list[Contents], tolerance: Tolerance | None) -> list[Difference]:
    def agree(a: Contents, b: Contents) -> bool:
        return next(_changes(a, b, tolerance), None) is None

    by_path: dict[str, tuple[list[Contents], list[Contents]]] = defaultdict(lambda: ([], []))
    for side, databases in enumerate((ref, port)):
        for database in databases:
            by_path[database.path][side].append(database)
    differences: list[Difference] = []
    for path in sorted(by_path):
        a, b = by_path[path]
        if len(a) > 1 or len(b) > 1:
            a, b = unpaired_namesakes(a, b, lambda one: repr(_facts(one)), agree, visible(path))
        for pair in zip(a, b, strict=False):
            differences += _changes(*pair, tolerance)
        differences += [
            _difference(path, "missing in the port: a database", _dump(one), "", "missing") for one in a[len(b) :]
        ]
        differences += [
            _difference(path, "only in the port: a database", "", _dump(one), "extra") for one in b[len(a) :]
        ]
    return differences


def database_facts(databases: list[Contents]) -> list[Facts]:
    """All that is compared of them, in a fixed order."""
    return sorted(map(_facts, databases))


def _facts(database: Contents) -> Facts:
    tables = [(name, table.columns, sorted(table.rows)) for name, table in database.tables.items()]
    return database.path, sorted(database.schema.items()), sorted(tables)


def _changes(ref: Contents, port: Contents, tolerance: Tolerance | None) -> Iterator[Difference]:
    for name in sorted({*ref.schema, *ref.tables, *port.schema, *port.tables}):
        in_ref, in_port = (name in side.schema or name in side.tables for side in (ref, port))
        a, b = ref.tables.get(name, Rows()), port.tables.get(name, Rows())
        if in_ref != in_port:
            where = "missing in the port" if in_ref else "only in the port"
            rows = f", with {counted(len(a.rows + b.rows), 'row')}" if a.rows or b.rows else ""
            yield _difference(ref.path, f"{name}: {where}{rows}", _item(ref, name), _item(port, name))
            continue
        sql = ref.schema.get(name, ""), port.schema.get(name, "")
        if sql[0] != sql[1]:
            what = "value" if name.startswith("pragma ") else "definition"
            yield _difference(ref.path, f"{name}: the {what} differs", *sql)
        missing, added = _unmatched_rows(a, b, tolerance, visible(f"{ref.path}: rows of {name}"))
        if missing or added:
            summary = (
                f"{name}: {len(missing):,} of {counted(len(a.rows), 'row')} only in the reference, "
                f"{len(added):,} of {len(b.rows):,} only in the port"
            )
            yield _difference(ref.path, summary, _lines(a, missing), _lines(b, added))


def _difference(path: str, summary: str, ref: str, port: str, kind: str = "") -> Difference:
    return Difference(
        "databases", path=path, summary=visible(summary), ref=to_bytes(ref), port=to_bytes(port), kind=kind
    )


def _unmatched_rows(ref: Rows, port: Rows, tolerance: Tolerance | None, name: str) -> tuple[list[Row], list[Row]]:
    if ref.columns != port.columns:
        return list(ref.rows), list(port.rows)
    a, b = Counter(ref.rows), Counter(port.rows)
    missing, added = list((a - b).elements()), list((b - a).elements())
    if tolerance is None or not (missing and added):
        return missing, added
    # Equal rows take part too: 1 and 2 match 2 and 3 within 1, but only if the two 2s are not paired.
    groups: dict[Row, tuple[list[Row], list[Row]]] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((ref.rows, port.rows)):
        for row in rows:
            groups[tuple("" if is_number(cell) else cell for cell in row)][side].append(row)
    left_over = [_not_close(*group, tolerance, name) for group in groups.values()]
    return [row for rows, _ in left_over for row in rows], [row for _, rows in left_over for row in rows]


def _not_close(ref: list[Row], port: list[Row], tolerance: Tolerance, name: str) -> tuple[list[Row], list[Row]]:
    """The rows left over, of rows that differ in nothing but their numbers."""
    if not (ref and port):
        return ref, port
    columns = [at for at, cell in enumerate(ref[0]) if is_number(cell)]
    if not columns:
        return ref[len(port) :], port[len(ref) :]
    columns.sort(key=lambda at: -len({row[at] for row in ref}))  # the most varied one narrows the search best
    a, b = (sorted(([Decimal(row[at]) for at in columns], row) for row in rows) for rows in (ref, port))
    firsts = [numbers[0] for numbers, _ in b]

    def agree(i: int, j: int) -> bool:
        return all(within(tolerance, x, y) for x, y in zip(a[i][0], b[j][0], strict=True))

    def candidates(i: int) -> Iterable[int]:
        if tolerance.rel >= 1:  # what is that close to a number is no longer one interval
            return range(len(b))
        x = a[i][0][0]
        low = bisect_left(firsts, True, key=lambda y: y >= x or within(tolerance, x, y))
        return range(low, bisect_left(firsts, True, low, key=lambda y: y > x and not within(tolerance, x, y)))

    missing, added = unpaired([row for _, row in a], [row for _, row in b], agree, candidates, name)
    return [a[i][1] for i in missing], [b[j][1] for j in added]


def _lines(table: Rows, rows: Iterable[Row]) -> str:
    """A line for each row, sorted by the primary key first, so that a changed row is at the same place on both."""
    order = sorted(range(len(table.columns)), key=lambda at: table.columns[at] not in table.key)
    labels = [f"{visible(column)}=" for column in table.columns]

    def position(row: Row) -> list[tuple[float, str]]:
        return [(float(row[at]) if is_number(row[at]) else float("inf"), row[at]) for at in order]

    lines = (", ".join(map(str.__add__, labels, row)) or "(a row)" for row in sorted(rows, key=position))
    return "".join(f"{line}\n" for line in lines)


def _item(database: Contents, name: str) -> str:
    table = database.tables.get(name, Rows())
    return database.schema.get(name, "") + _lines(table, table.rows)


def _dump(database: Contents) -> str:
    names = sorted({*database.schema, *database.tables})
    return "".join(f"-- {visible(name)}\n{_item(database, name)}" for name in names)
