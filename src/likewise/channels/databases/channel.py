"""The row of the `databases` channel. Most cases leave none, so the other modules are imported when one is found."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from likewise.channels.files.scope import is_ignored, mapped_path
from likewise.channels.files.tree import extent_of
from likewise.core.case import Case
from likewise.core.channel import Channel, Passage, Provision, TextMap
from likewise.core.content import read_content
from likewise.core.declaration import Ignore, Mask
from likewise.core.errors import LikewiseError
from likewise.core.observation import Database, Observation
from likewise.core.text import visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.judge.masks.masker import TAG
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
    ignores = ("file", "table", "column", "pragma")

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.shapes import FLAG, Field, choice, either

        shape = either("true, false or rows", flag=FLAG, text=choice(["rows"]))
        return {"databases": Field(shape, "Whether databases are compared: by schema and rows, or by rows alone.")}

    def ignore_keys(self) -> "Rows":
        from likewise.suite.schema.values import PATH

        return {
            "table": (PATH, "A database table to leave out."),
            "column": (PATH, "TABLE.COLUMN of a database, or the name of a CSV column, to leave out."),
            "pragma": (PATH, "A stored setting of an SQLite database to leave out, such as user_version."),
        }

    def prepare(self, run: SideRun) -> Provision | None:
        if not run.case.postgres_setup:
            return None
        from likewise.channels.databases.postgres.clone import Clone

        if not run.setup.postgres:
            raise OSError(0, "this command starts no PostgreSQL for it")
        return Clone(run, run.setup.postgres)

    def collect(self, run: SideRun, seen: Observation) -> Observation:
        paths = [
            path
            for path, entry in seen.files.items()
            if entry.kind == "file" and read_content(entry.content, len(SQLITE_HEADER)) == SQLITE_HEADER
        ]
        if not (paths or run.case.postgres_setup or (run.case.checks and extent_of(run.case))):
            return seen
        from likewise.channels.databases.collecting import with_databases

        return with_databases(run, seen, paths)

    def items(self, seen: Observation) -> list[Found]:
        return list(seen.databases.items())

    def with_items(self, seen: Observation, items: list[Found]) -> Observation:
        return seen._replace(databases=dict(items))

    def mapped(self, item: Found, texts: TextMap) -> Found:
        from likewise.channels.databases.mapping import mapped_database

        path, database = item
        return mapped_path(path, texts), mapped_database(database, texts)

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        if not (seen.databases or seen.answers):
            return seen
        from likewise.channels.databases.mapping import mapped_answer

        answers = {query: mapped_answer(answer, texts) for query, answer in seen.answers.items()}
        return super().rewritten(seen._replace(answers=answers), texts)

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
        if not seen.databases:
            return []
        from likewise.channels.databases.scope import compared_part, moved_counters

        if POSTGRES in seen.databases and POSTGRES in other.databases:
            comparison.notes += moved_counters(comparison, seen.databases[POSTGRES], other.databases[POSTGRES])
        found = (item for item in seen.databases.items() if not is_ignored(comparison, item[0]))
        return [(path, compared_part(comparison, database, f"{side}'s {visible(path)}")) for path, database in found]

    def passages(self, comparison: Comparison, item: Found) -> Iterator[Passage]:
        from likewise.channels.databases.rows import LargeRows
        from likewise.channels.databases.sql_text import literal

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
            from likewise.channels.databases.differences import database_differences

            yield from database_differences(path, *by_path[path], comparison.compare.tolerance)

    def steadying_rules(self, first: list[Found], second: list[Found]) -> Iterator[Mask | Ignore]:
        for (_, old), (_, new) in zip(first, second, strict=False):
            from likewise.channels.databases.steadying import rules_for

            yield from rules_for(old, new)

    def pinned(self, comparison: Comparison, items: list[Found]) -> object:
        from likewise.channels.databases.differences import facts_of
        from likewise.channels.databases.rows import pinned_rows

        if len(dict(items)) < len(items):  # those at one path are put in order by their rows
            return sorted(facts_of(*item) for item in items)
        return sorted(facts_of(*item, pinned_rows) for item in items)
