"""Faults in the cells of a database that hold no text: NULLs and blobs. An ignore can hide them, and no mask can."""

from collections.abc import Iterator
from functools import partial

from likewise.audit.faults import Fault, Text, spread
from likewise.core.content import sha256_of
from likewise.core.observation import Observation

_MOST_ROWS = 200


def bare_cell_faults(seen: Observation, other: Observation) -> Iterator[Fault]:
    """One for each such cell in some rows of each table. It is volatile if the `other` run's column lacks the value."""
    for path, database in sorted(seen.databases.items()):
        for name, table in sorted(database.tables.items()):
            twin = other.databases[path].tables.get(name) if path in other.databases else None
            if not isinstance(table.rows, tuple) or not twin:  # each fault would copy a table that is on disk
                continue
            for column, heading in enumerate(table.columns):
                cells = [(at, table.rows[at][column]) for at in spread(range(len(table.rows)), _MOST_ROWS)]
                bare = [(at, cell) for at, cell in cells if isinstance(cell, bytes | None)]
                lasting = {row[column] for row in twin.rows} if bare and twin.columns == table.columns else set()
                for at, cell in bare:
                    shown = "NULL" if cell is None else f"a blob with the SHA-256 {sha256_of(cell)[:12]}"
                    text = Text(f"{name}.{heading}", shown, partial(_with_cell, seen, (path, name, at, column)))
                    yield Fault(text, (0, 0), "~", volatile=cell not in lasting, is_maskable=False)


def _with_cell(seen: Observation, place: tuple[str, str, int, int], text: str) -> Observation:
    path, name, at, column = place
    database = seen.databases[path]
    rows = list(database.tables[name].rows)
    rows[at] = (*rows[at][:column], text.encode(), *rows[at][column + 1 :])
    tables = database.tables | {name: database.tables[name]._replace(rows=tuple(rows))}
    return seen._replace(databases=seen.databases | {path: database._replace(tables=tables)})
