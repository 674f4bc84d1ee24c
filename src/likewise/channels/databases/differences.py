"""Comparing databases by schema and rows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from likewise.channels.databases.rows import Literals, sorted_literals, unequal_rows
from likewise.channels.databases.scope import VALUES
from likewise.channels.databases.sql_text import is_number, statement
from likewise.core.case import Tolerance
from likewise.core.observation import Database, Table, TableRows
from likewise.core.text import counted, to_bytes, visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.tolerance import within
from likewise.judge.matching import unpaired, unpaired_namesakes

Leftovers = tuple[list[Literals], list[Literals]]  # the reference's rows with no partner, and the port's


def database_differences(
    path: str, ref: list[Database], port: list[Database], tolerance: Tolerance | None
) -> Iterator[Difference]:
    """How the databases at one path differ. A mask can give several the same path."""

    def agree(a: Database, b: Database) -> bool:
        return next(_changes(path, a, b, tolerance), None) is None

    if len(ref) > 1 or len(port) > 1:
        ref, port = unpaired_namesakes(ref, port, lambda one: repr(facts_of(path, one)), agree, visible(path))
    for a, b in zip(ref, port, strict=False):
        yield from _changes(path, a, b, tolerance)
    for database in ref[len(port) :]:
        yield _difference(path, "missing in the port: a database", _dump(database), "", kind="missing")
    for database in port[len(ref) :]:
        yield _difference(path, "only in the port: a database", "", _dump(database), kind="extra")


def facts_of(
    path: str, database: Database, listed: Callable[[TableRows], object] = sorted_literals
) -> tuple[object, ...]:
    """All that is compared of a database, in a fixed order."""
    tables = [(name, table.columns, listed(table.rows)) for name, table in database.tables.items()]
    return path, sorted(_definitions(database).items()), sorted(tables)


def _definitions(database: Database) -> dict[str, str]:
    """The schema by what a report calls each item: `table notes`, `index by_date`."""
    spelled = statement if database.engine == "sqlite" else "{}\n".format  # PostgreSQL has spelled them its own way
    return {f"{item.kind} {item.name}": spelled(item.sql) for item in database.schema}


def _changes(path: str, ref: Database, port: Database, tolerance: Tolerance | None) -> Iterator[Difference]:
    old, new = _definitions(ref), _definitions(port)
    values = {f"{item.kind} {item.name}" for item in ref.schema if item.kind in VALUES}
    in_ref, in_port = {*old, *ref.tables}, {*new, *port.tables}
    for name in sorted(in_ref | in_port):
        a, b = ref.tables.get(name, Table()), port.tables.get(name, Table())
        if name not in in_ref or name not in in_port:
            where = "missing in the port" if name in in_ref else "only in the port"
            rows = f", with {counted(len(a.rows or b.rows), 'row')}" if a.rows or b.rows else ""
            yield _difference(path, f"{name}: {where}{rows}", _item(ref, old, name), _item(port, new, name))
            continue
        if old.get(name) != new.get(name):
            what = "value" if name in values else "definition"
            yield _difference(path, f"{name}: the {what} differs", old.get(name, ""), new.get(name, ""), "schema")
        missing, added = _unmatched_rows(a, b, tolerance, visible(f"{path}: rows of {name}"))
        if missing or added:
            summary = (
                f"{name}: {len(missing):,} of {counted(len(a.rows), 'row')} only in the reference, "
                f"{len(added):,} of {len(b.rows):,} only in the port"
            )
            yield _difference(path, summary, _lines(a, missing), _lines(b, added))


def _difference(path: str, summary: str, ref: str, port: str, kind: str = "") -> Difference:
    shown = visible(summary)
    return Difference("databases", path=path, summary=shown, ref=to_bytes(ref), port=to_bytes(port), kind=kind)


def _unmatched_rows(ref: Table, port: Table, tolerance: Tolerance | None, name: str) -> Leftovers:
    if ref.columns != port.columns:
        return sorted_literals(ref.rows), sorted_literals(port.rows)
    missing, added = unequal_rows(ref.rows, port.rows)
    if tolerance and missing and added:
        missing, added = _not_close(missing, added, tolerance, name)
    if tolerance and missing and added:
        # Equal rows take part too: 1 and 2 match 2 and 3 within 1, but only if the two 2s are not paired.
        return _not_close(sorted_literals(ref.rows), sorted_literals(port.rows), tolerance, name)
    return missing, added


def _not_close(ref: list[Literals], port: list[Literals], tolerance: Tolerance, name: str) -> Leftovers:
    groups: dict[Literals, Leftovers] = defaultdict(lambda: ([], []))
    for side, rows in enumerate((ref, port)):
        for row in rows:
            groups[tuple("" if is_number(cell) else cell for cell in row)][side].append(row)
    left_over = [_numbers_not_close(*group, tolerance, name) for group in groups.values()]
    return [row for rows, _ in left_over for row in rows], [row for _, rows in left_over for row in rows]


def _numbers_not_close(ref: list[Literals], port: list[Literals], tolerance: Tolerance, name: str) -> Leftovers:
    """The rows left over, of rows that differ in nothing but their numbers."""
    if ref == port:
        return [], []
    columns = [at for at, cell in enumerate(ref[0]) if is_number(cell)] if ref and port else []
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


def _lines(table: Table, rows: Iterable[Literals]) -> str:
    """A line for each row, sorted by the primary key first, so that a changed row is at the same place on both."""
    order = sorted(range(len(table.columns)), key=lambda at: table.columns[at] not in table.key)
    labels = [f"{visible(column)}=" for column in table.columns]

    def position(row: Literals) -> list[tuple[float, str]]:
        return [(float(row[at]) if is_number(row[at]) else float("inf"), row[at]) for at in order]

    lines = (", ".join(map(str.__add__, labels, row)) for row in sorted(rows, key=position))
    return "".join(f"{line or '(a row)'}\n" for line in lines)


def _item(database: Database, definitions: dict[str, str], name: str) -> str:
    table = database.tables.get(name, Table())
    return definitions.get(name, "") + _lines(table, sorted_literals(table.rows))


def _dump(database: Database) -> str:
    definitions = _definitions(database)
    names = sorted({*definitions, *database.tables})
    return "".join(f"-- {visible(name)}\n{_item(database, definitions, name)}" for name in names)
