"""The row of the `databases` channel. Most cases leave none, so the reader is imported when one is found."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from likewise.channels.databases.differences import database_differences, facts_of
from likewise.channels.databases.rows import LargeRows, mapped_cell, pinned_rows
from likewise.channels.databases.scope import compared_part, moved_counters
from likewise.channels.databases.sql_text import literal
from likewise.channels.files.scope import is_ignored, mapped_path
from likewise.channels.files.tree import extent_of
from likewise.core.case import Case
from likewise.core.channel import Channel, Passage, Provision, TextMap
from likewise.core.content import read_content
from likewise.core.declaration import Declaration, Ignore
from likewise.core.errors import LikewiseError, Place
from likewise.core.observation import Answer, Database, Observation, SchemaItem, Table, TableRows
from likewise.core.text import visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.judge.masks.masker import TAG, Filler, Masker
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields, Rows

Found = tuple[str, Database]  # with its path
POSTGRES = "postgres"  # the path of that database, which no file can have
SQLITE_HEADER = b"SQLite format 3\0"


class Databases(Channel[Found]):
    name = "databases"
    masks = ("databases",)
    ignores = ("file", "table", "column")

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.shapes import FLAG, Field, choice, either

        shape = either("true, false or rows", flag=FLAG, text=choice(["rows"]))
        return {"databases": Field(shape, "Whether databases are compared: by schema and rows, or by rows alone.")}

    def ignore_keys(self) -> "Rows":
        from likewise.suite.schema.values import PATH

        return {
            "table": (PATH, "A database table to leave out."),
            "column": (PATH, "TABLE.COLUMN of a database, or the name of a CSV column, to leave out."),
        }

    def prepare(self, run: SideRun) -> Provision | None:
        if not run.case.postgres_setup:
            return None
        from likewise.channels.databases.postgres.clone import Clone

        if not run.setup.postgres:
            raise OSError(0, "this command starts no PostgreSQL for it")
        return Clone(run, run.setup.postgres)

    def collect(self, run: SideRun, seen: Observation) -> Observation:
        files = ((path, entry.content) for path, entry in seen.files.items() if entry.kind == "file")
        paths = [path for path, content in files if read_content(content, len(SQLITE_HEADER)) == SQLITE_HEADER]
        if not (paths or run.case.postgres_setup or (run.case.checks and extent_of(run.case))):
            return seen
        from likewise.channels.databases.collecting import with_databases

        return with_databases(run, seen, paths)

    def items(self, seen: Observation) -> list[Found]:
        return list(seen.databases.items())

    def with_items(self, seen: Observation, items: list[Found]) -> Observation:
        return seen._replace(databases=dict(items))

    def mapped(self, item: Found, texts: TextMap) -> Found:
        path, database = item
        schema = (SchemaItem._make([kind, *map(texts.text, rest)]) for kind, *rest in database.schema)
        tables = {texts.text(name): _mapped_table(name, table, texts) for name, table in database.tables.items()}
        fault = database.fault and texts.text(database.fault)
        return mapped_path(path, texts), database._replace(schema=tuple(schema), tables=tables, fault=fault)

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        answers = {
            query: Answer(mapped_cell(texts, (), value), fault and texts.text(fault))
            for query, (value, fault) in seen.answers.items()
        }
        return super().rewritten(seen._replace(answers=answers) if answers else seen, texts)

    def is_plain(self, case: Case, seen: Observation) -> bool:
        return not seen.databases

    def reads_numbers(self, case: Case, seen: Observation) -> bool:
        return bool(self.items(seen))

    def require_used(self, case: Case, seen: Observation, side: str) -> None:
        if case.postgres == "required" and any(database.unused for database in seen.databases.values()):
            raise LikewiseError(
                f"{side} never connected to its PostgreSQL database; see that it uses {{postgres}} from env,"
                " or say postgres: optional if this case needs no database"
            )

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[Found]:
        if POSTGRES in seen.databases and POSTGRES in other.databases:
            comparison.notes += moved_counters(comparison, seen.databases[POSTGRES], other.databases[POSTGRES])
        found = (item for item in seen.databases.items() if not is_ignored(comparison, item[0]))
        return [(path, compared_part(comparison, database, f"{side}'s {visible(path)}")) for path, database in found]

    def passages(self, comparison: Comparison, item: Found) -> Iterator[Passage]:
        path, database = item
        yield Passage(path)
        for name, table in database.tables.items():
            if not isinstance(table.rows, LargeRows) or re.search(TAG, path):  # or there is nothing to number
                yield from (Passage("\0".join((path, name, *map(literal, row)))) for row in table.rows)

    def differences(self, comparison: Comparison, ref: list[Found], port: list[Found]) -> Iterator[Difference]:
        by_path: dict[str, tuple[list[Database], list[Database]]] = defaultdict(lambda: ([], []))
        for side, items in enumerate((ref, port)):
            for path, database in items:
                by_path[path][side].append(database)
        for path in sorted(by_path):
            yield from database_differences(path, *by_path[path], comparison.compare.tolerance)

    def steadying_rules(self, first: list[Found], second: list[Found]) -> Iterator[Ignore]:
        """An ignore for each column whose cells vary, such as one of session keys."""
        later = dict(second)
        for path, database in first:
            for label, old in database.tables.items():
                new = later.get(path, Database()).tables.get(label, Table())
                if label.startswith("table ") and (old.columns, len(old.rows)) == (new.columns, len(new.rows)):
                    for column in _varying_columns(old, new):
                        target = f"{label.removeprefix('table ')}.{column}"
                        yield Ignore(Declaration("ignore", "this column varies", Place(""), target), "column", target)

    def pinned(self, comparison: Comparison, items: list[Found]) -> object:
        if len(dict(items)) < len(items):  # those at one path are put in order by their rows
            return sorted(facts_of(*item) for item in items)
        return sorted(facts_of(*item, pinned_rows) for item in items)


def _varying_columns(old: Table, new: Table) -> Iterator[str]:
    if isinstance(old.rows, LargeRows):  # a hint is not worth reading them into memory
        return
    for at, column in enumerate(old.columns):
        if Counter(row[at] for row in old.rows) != Counter(row[at] for row in new.rows):
            yield column


def _mapped_table(name: str, table: Table, texts: TextMap) -> Table:
    return table._replace(
        columns=tuple(map(texts.text, table.columns)),
        rows=_mapped_rows(table.rows, texts, [f"{name}.{column}" for column in table.columns]),
        key=tuple(map(texts.text, table.key)),
        index_gaps=tuple(tuple(mapped_cell(texts, (), cell) for cell in row) for row in table.index_gaps),
        fault=table.fault and texts.text(table.fault),
        uncomputed=tuple(map(texts.text, table.uncomputed)),
    )


def _mapped_rows(rows: TableRows, texts: TextMap, places: list[str]) -> TableRows:
    if isinstance(rows, LargeRows):
        if isinstance(texts, Masker | Filler):  # `compared` has loaded the rows that a mask reaches
            return rows
        if hasattr(texts, "substitution"):  # paths and secrets can wait until the rows are read
            return rows.substituted(texts)
    mapped = partial(mapped_cell, texts, ("databases",))
    return tuple(tuple(map(mapped, row, places)) for row in rows)
