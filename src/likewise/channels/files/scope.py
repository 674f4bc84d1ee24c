"""Which files, tables and columns of an observation are compared."""

from likewise.core.case import FileGlob
from likewise.core.errors import LikewiseError
from likewise.core.globs import glob_matches, has_wildcard
from likewise.core.observation import Database, Entry, Observation, Table
from likewise.core.text import to_bytes, visible
from likewise.judge.comparators.table import Comparison

_SEQUENCES = "sqlite_sequence"
_GAP_COLUMNS = ("state", "term", "rowid", "column", "offset")


def matches(glob: str, path: str) -> bool:
    """Globs are relative to cwd or home, and never match those two."""
    relative = path.partition("/")[2]
    return bool(relative) and glob_matches(glob, relative)


def _names(wanted: FileGlob, path: str) -> bool:
    """A folder that is named outright stands for its content too, or nothing of it would be compared."""
    glob = wanted.glob if has_wildcard(wanted.glob) else wanted.glob + "/**"
    return path.startswith(wanted.root + "/") and matches(glob, path)


def require_matches(globs: tuple[FileGlob, ...], ref: Observation, port: Observation) -> None:
    for wanted in globs:
        if not any(_names(wanted, path) for run in (ref, port) for path in run.files):
            raise LikewiseError(
                f"compare.files: {visible(wanted.glob)} matches nothing in {wanted.root} on either side"
            )


def compared_files(comparison: Comparison, run: Observation, other: Observation) -> dict[str, Entry]:
    compare = comparison.compare
    kept = {}
    for path, entry in run.files.items():
        if not compare.files or _file_ignored(comparison, path):
            continue
        if compare.files is not True and not any(_names(wanted, path) for wanted in compare.files):
            continue
        owner, _, suffix = path.rpartition("-")
        is_journal = entry.kind == "file" and suffix in ("wal", "shm", "journal") and owner in run.databases
        if compare.databases:
            left_out = is_journal
        else:
            faces_plain_file = path in other.files and path not in other.databases
            left_out = compare.files is True and (is_journal or (path in run.databases and not faces_plain_file))
        if not left_out and not (is_journal and _file_ignored(comparison, owner)):
            kept[path] = entry
    return kept


def compared_databases(
    comparison: Comparison, run: Observation, side: str
) -> dict[str, tuple[dict[str, str], dict[str, Table]]]:
    """Each one's schema and tables, by the names that a report gives them. Raises if one could not be read."""
    return {
        path: _contents(comparison, database, f"{side}'s {visible(path)}")
        for path, database in run.databases.items()
        if comparison.compare.databases and not _file_ignored(comparison, path)
    }


def _contents(comparison: Comparison, database: Database, shown: str) -> tuple[dict[str, str], dict[str, Table]]:
    if database.fault is not None:
        raise LikewiseError(f"{shown} could not be read: {visible(database.fault)}")
    schema = {
        f"{item.kind} {item.name}": item.sql
        for item in database.schema
        if item.kind == "pragma" or not (_ignored(comparison, "table", item.table) or item.name == _SEQUENCES)
    }
    tables = {}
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
        ignored = {column for column in table.columns if _ignored(comparison, "column", f"{name}.{column}")}
        tables[f"table {name}"] = _without(table, ignored)
        if gaps := tuple(gap for gap in table.index_gaps if gap[3] not in ignored):
            tables[f"full-text index of {name}"] = _without(Table(_GAP_COLUMNS, gaps), ignored & {"rowid"})
    return schema, tables


def _without(table: Table, columns: set[str]) -> Table:
    if not columns:
        return table
    kept = [at for at, column in enumerate(table.columns) if column not in columns]
    rows = tuple(tuple(row[at] for at in kept) for row in table.rows)
    return Table(tuple(table.columns[at] for at in kept), rows, table.key)


def _file_ignored(comparison: Comparison, path: str) -> bool:
    hits = [it.declaration for it in comparison.compare.ignore if it.what == "file" and matches(it.target, path)]
    comparison.used.update(hits)
    return bool(hits)


def _ignored(comparison: Comparison, what: str, name: str) -> bool:
    folded = to_bytes(name).lower()  # like SQLite, this folds ASCII letters only
    ignores = comparison.compare.ignore
    hits = [it.declaration for it in ignores if it.what == what and to_bytes(it.target).lower() == folded]
    comparison.used.update(hits)
    return bool(hits)
