"""Which tables and columns of a database are compared."""

from likewise.channels.databases.rows import LargeRows
from likewise.core.errors import LikewiseError
from likewise.core.observation import Database, SchemaItem, Table, TableRows
from likewise.core.text import to_bytes, visible
from likewise.judge.comparators.table import Comparison

VALUES = ("pragma", "position")  # the kinds of schema item that are state, and no definition
_SEQUENCES = "sqlite_sequence"
_GAP_COLUMNS = ("state", "term", "rowid", "column", "offset")


def compared_part(comparison: Comparison, database: Database, shown: str) -> Database:
    """The database less what is ignored, with its tables under the names that a report gives them."""
    if database.fault is not None:
        raise LikewiseError(f"{shown} could not be read: {visible(database.fault)}")
    schema = tuple(item for item in database.schema if not _is_left_out(comparison, item))
    rows_only = comparison.compare.databases == "rows"
    is_masked = any("databases" in mask.on for mask in comparison.case.masks)
    tables, defined = {}, set()
    for name, table in database.tables.items():
        if _ignored(comparison, "table", name):
            continue
        if table.fault is not None:
            raise LikewiseError(f"table {visible(name)} of {shown} could not be read: {visible(table.fault)}")
        if name == _SEQUENCES:
            rows = tuple(row for row in table.rows if not _ignored(comparison, "table", str(row[0])))
            if not rows:  # SQLite may have made it for an ignored table alone
                continue
            table = table._replace(rows=rows)
        if is_masked:  # a mask must see every cell
            table = table._replace(rows=tuple(table.rows))
        ignored = {column for column in table.columns if _ignored(comparison, "column", f"{name}.{column}")}
        tables[f"table {name}"] = _without(table, ignored, by_name=rows_only)
        if not all(_ignored(comparison, "column", f"{name}.{column}") for column in table.uncomputed):
            defined.add(("table", name))  # nothing but its definition stands for those cells
        if gaps := tuple(gap for gap in table.index_gaps if gap[3] not in ignored):
            tables[f"full-text index of {name}"] = _without(Table(_GAP_COLUMNS, gaps), ignored & {"rowid"})
    if rows_only:
        schema = tuple(item for item in schema if item.kind in VALUES or (item.kind, item.name) in defined)
    return Database(schema, tables, engine=database.engine)


def moved_counters(comparison: Comparison, one: Database, other: Database) -> list[str]:
    """A note for each sequence that fills a column, and stands at another value in the other database."""
    theirs = {item.name: item.sql for item in other.schema if item.kind == "counter"}
    return [
        f"the sequence {visible(item.name)} stands at another value in the port, which is not compared"
        for item in one.schema
        if item.kind == "counter" and theirs.get(item.name, item.sql) != item.sql
        if not _ignored(comparison, "table", item.table)
    ]


def _is_left_out(comparison: Comparison, item: SchemaItem) -> bool:
    if item.kind == "pragma":
        return _ignored(comparison, "pragma", item.name)
    return _ignored(comparison, "table", item.table) or item.name == _SEQUENCES or item.kind == "counter"


def _without(table: Table, columns: set[str], by_name: bool = False) -> Table:
    """The table less these columns. The others keep their order, or are put in that of their names."""
    kept = [at for at, column in enumerate(table.columns) if column not in columns]
    if by_name:
        kept.sort(key=table.columns.__getitem__)
    if kept == list(range(len(table.columns))):
        return table
    if kept and isinstance(table.rows, LargeRows):
        rows: TableRows = table.rows.with_columns(kept)
    else:
        rows = tuple(tuple(row[at] for at in kept) for row in table.rows)
    return Table(tuple(table.columns[at] for at in kept), rows, table.key)


def _ignored(comparison: Comparison, what: str, name: str) -> bool:
    folded = to_bytes(name).lower()  # like SQLite, this folds ASCII letters only
    return comparison.ignores(what, lambda target: to_bytes(target).lower() == folded)
