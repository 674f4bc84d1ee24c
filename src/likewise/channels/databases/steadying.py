"""The narrowest rules under which two databases of the reference could agree."""

import re
from collections import Counter
from collections.abc import Iterator

from likewise.channels.databases.rows import LargeRows
from likewise.channels.databases.sql_text import literal
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.errors import Place
from likewise.core.observation import Database, Table
from likewise.judge.masks.varying import usual_masks


def rules_for(first: Database, second: Database) -> Iterator[Mask | Ignore]:
    """A rule for each column that varies. A mask still shows a NULL or another spelling, but reaches every column."""
    columns = list(_columns(first, second))
    steady = "\n".join(cell for _, old, new in columns if Counter(old) == Counter(new) for cell in old)
    masks = [mask for mask in usual_masks("databases") if not re.search(mask.pattern, steady)]
    for name, old, new in columns:
        if Counter(old) != Counter(new):
            ignore = Ignore(Declaration("ignore", "this column varies", Place(""), name), "column", name)
            yield next((mask for mask in masks if _under(mask, old) == _under(mask, new)), ignore)


def _columns(first: Database, second: Database) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each TABLE.COLUMN with its literals in both, for the tables that are of one size and in memory."""
    for label, old in first.tables.items():
        new = second.tables.get(label, Table())
        is_alike = (old.columns, len(old.rows)) == (new.columns, len(new.rows))
        if label.startswith("table ") and is_alike and not isinstance(old.rows, LargeRows):
            for at, column in enumerate(old.columns):
                ours, theirs = ([literal(row[at]) for row in table.rows] for table in (old, new))
                yield f"{label.removeprefix('table ')}.{column}", ours, theirs


def _under(mask: Mask, literals: list[str]) -> Counter[str]:
    return Counter(re.sub(mask.pattern, mask.replace, cell) for cell in literals)
