"""The row of the `databases` channel. Most cases leave none, so the work is imported when one is found."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from likewise.channels.files.scope import is_ignored, mapped_path
from likewise.channels.files.tree import extent_of
from likewise.core.case import Case
from likewise.core.channel import Channel, Passage, TextMap
from likewise.core.content import read_content
from likewise.core.observation import Cell, Database, Integer, Observation, Real, Table
from likewise.core.text import visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields, Rows

Found = tuple[str, Database]  # with its path
SQLITE_HEADER = b"SQLite format 3\0"


class Databases(Channel[Found]):
    name = "databases"
    masks = ("databases",)
    ignores = ("file", "table", "column")

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.shapes import FLAG, Field

        return {"databases": Field(FLAG, "Whether SQLite files are compared, by schema and rows.")}

    def ignore_keys(self) -> "Rows":
        from likewise.suite.schema.shapes import text
        from likewise.suite.schema.values import PATH

        return {
            "table": (PATH, "A database table to leave out."),
            "column": (text(_table_column), "TABLE.COLUMN to leave out."),
        }

    def collect(self, run: SideRun, seen: Observation) -> Observation:
        files = ((path, entry.content) for path, entry in seen.files.items() if entry.kind == "file")
        paths = {path for path, content in files if read_content(content, len(SQLITE_HEADER)) == SQLITE_HEADER}
        if not (paths or (run.case.checks and extent_of(run.case))):
            return seen
        from likewise.channels.databases.collecting import with_databases

        return with_databases(run, seen, paths)

    def items(self, seen: Observation) -> list[Found]:
        return list(seen.databases.items())

    def with_items(self, seen: Observation, items: list[Found]) -> Observation:
        return seen._replace(databases=dict(items))

    def mapped(self, item: Found, texts: TextMap) -> Found:
        path, database = item
        return mapped_path(path, texts), database._replace(
            schema=tuple(
                each._replace(name=texts.text(each.name), table=texts.text(each.table), sql=texts.text(each.sql))
                for each in database.schema
            ),
            tables={texts.text(name): _mapped_table(name, table, texts) for name, table in database.tables.items()},
            fault=database.fault and texts.text(database.fault),
        )

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        if not (seen.databases or seen.answers):
            return seen
        answers = {
            query: answer._replace(
                value=_mapped_cell(answer.value, texts, (), ""), fault=answer.fault and texts.text(answer.fault)
            )
            for query, answer in seen.answers.items()
        }
        return super().rewritten(seen, texts)._replace(answers=answers)

    def is_plain(self, case: Case, seen: Observation) -> bool:
        return not seen.databases

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[Found]:
        from likewise.channels.databases.scope import compared_part

        found = (item for item in seen.databases.items() if not is_ignored(comparison, item[0]))
        return [(path, compared_part(comparison, database, f"{side}'s {visible(path)}")) for path, database in found]

    def passages(self, comparison: Comparison, item: Found) -> Iterator[Passage]:
        from likewise.channels.databases.differences import contents_of

        path, _, tables = contents_of(*item)
        yield Passage(path)
        yield from (Passage("\0".join((path, name, *row))) for name, table in tables.items() for row in table.rows)

    def differences(self, comparison: Comparison, ref: list[Found], port: list[Found]) -> list[Difference]:
        if not (ref or port):
            return []
        from likewise.channels.databases.differences import contents_of, database_differences

        old, new = ([contents_of(*item) for item in items] for items in (ref, port))
        return database_differences(old, new, comparison.compare.tolerance)

    def pinned(self, comparison: Comparison, items: list[Found]) -> object:
        from likewise.channels.databases.differences import contents_of, database_facts

        return database_facts([contents_of(*item) for item in items])


def _table_column(text: str) -> None:
    table, _, column = text.rpartition(".")
    if not table or not column:
        raise ValueError("should be TABLE.COLUMN")


def _mapped_table(name: str, table: Table, texts: TextMap) -> Table:
    places = [f"{name}.{column}" for column in table.columns]
    return table._replace(
        columns=tuple(map(texts.text, table.columns)),
        rows=tuple(
            tuple([_mapped_cell(cell, texts, ("databases",), place) for cell, place in zip(row, places, strict=True)])
            for row in table.rows
        ),
        key=tuple(map(texts.text, table.key)),
        index_gaps=tuple(tuple(_mapped_cell(cell, texts, (), "") for cell in row) for row in table.index_gaps),
        fault=table.fault and texts.text(table.fault),
    )


def _mapped_cell(cell: Cell, texts: TextMap, on: tuple[str, ...], where: str) -> Cell:
    """The cell with its text mapped, and its type kept. No mask reaches a blob."""
    if isinstance(cell, str):
        return texts.text(cell, on, where)
    if isinstance(cell, Real):
        return Real(texts.text(cell.text, on, where))
    if isinstance(cell, int | Integer):
        old = cell.digits if isinstance(cell, Integer) else str(cell)
        if (new := texts.text(old, on, where)) == old:
            return cell
        return int(new) if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", new) else Integer(new)
    return cell and read_content(texts.content(cell))
