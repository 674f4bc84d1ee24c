"""Passing the texts of a database through a text map, such as the one that hides secrets."""

from functools import partial

from likewise.channels.databases.rows import LargeRows, mapped_cell
from likewise.core.channel import TextMap
from likewise.core.observation import Answer, Database, SchemaItem, Table, TableRows
from likewise.judge.masks.masker import Filler, Masker


def mapped_database(database: Database, texts: TextMap) -> Database:
    schema = (SchemaItem._make([kind, *map(texts.text, rest)]) for kind, *rest in database.schema)
    tables = {texts.text(name): _mapped_table(name, table, texts) for name, table in database.tables.items()}
    return database._replace(schema=tuple(schema), tables=tables, fault=database.fault and texts.text(database.fault))


def mapped_answer(answer: Answer, texts: TextMap) -> Answer:
    return Answer(mapped_cell(texts, (), answer.value), answer.fault and texts.text(answer.fault))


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
