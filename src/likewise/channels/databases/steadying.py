"""The narrowest rules under which two databases of the reference could agree."""

import re
from collections import Counter
from collections.abc import Iterator

from likewise.channels.databases.rows import LargeRows
from likewise.channels.databases.sql_text import literal
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.errors import Place
from likewise.core.observation import Cell, Database, Table
from likewise.judge.masks.varying import usual_masks


def rules_for(first: Database, second: Database) -> Iterator[Mask | Ignore]:
    """A rule for each column that varies. A mask still shows a NULL or another spelling, but reaches every column."""
    columns = list(_columns(first, second))
    steady = "\n".join(text for _, old, new in columns if Counter(old) == Counter(new) for text in _texts(old))
    masks = [mask for mask in usual_masks("databases") if not re.search(mask.pattern, steady)]
    for name, old, new in columns:
        if Counter(old) != Counter(new):
            ignore = Ignore(Declaration("ignore", "this column varies", Place(""), name), "column", name)
            yield next((mask for mask in masks if _under(mask, old) == _under(mask, new)), ignore)


def _columns(first: Database, second: Database) -> Iterator[tuple[str, list[Cell], list[Cell]]]:
    """Each TABLE.COLUMN with its cells in both, for the tables that are of one size and in memory."""
    for label, old in first.tables.items():
        new = second.tables.get(label, Table())
        is_alike = (old.columns, len(old.rows)) == (new.columns, len(new.rows))
        if label.startswith("table ") and is_alike and not isinstance(old.rows, LargeRows):
            for at, column in enumerate(old.columns):
                ours, theirs = ([row[at] for row in table.rows] for table in (old, new))
                yield f"{label.removeprefix('table ')}.{column}", ours, theirs


def _texts(cells: list[Cell]) -> list[str]:
    """The literals that a mask can reach, which those of blobs are not."""
    return [literal(cell) for cell in cells if not isinstance(cell, bytes)]


def _under(mask: Mask, cells: list[Cell]) -> Counter[str | bytes]:
    blobs = [cell for cell in cells if isinstance(cell, bytes)]
    return Counter([*blobs, *(re.sub(mask.pattern, mask.replace, text) for text in _texts(cells))])
