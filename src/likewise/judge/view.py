"""What is compared of one observation: the channels that are on, less what is ignored, after masks."""

from typing import Literal, NamedTuple

from likewise.core.case import Comparator
from likewise.core.declaration import Declaration
from likewise.core.observation import Entry, StepOutput

STREAMS: tuple[Literal["stdout", "stderr"], ...] = ("stdout", "stderr")

Row = tuple[str, ...]
# A call's `value` or `error`, and any `args` and `kwargs`, each as JSON unless a mask broke it.
Reply = dict[str, bytes]


class File(NamedTuple):
    """The content of one that `is_database` is left to the databases channel."""

    path: str
    entry: Entry
    comparator: Comparator
    is_database: bool = False


class Rows(NamedTuple):
    """Each cell is a literal that shows its type, such as `1`, `1.0` or `'1'`."""

    columns: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()
    key: tuple[str, ...] = ()


class Contents(NamedTuple):
    """A database. Both tables are keyed by what a report calls the thing: `table notes`, `index by_date`."""

    path: str
    schema: dict[str, str]
    tables: dict[str, Rows]


class View(NamedTuple):
    """Masked paths may collide, so files and databases are lists. `replies` are by step."""

    steps: list[StepOutput]
    files: list[File]
    databases: list[Contents]
    replies: dict[int, Reply] = {}
    hidden: dict[Declaration, tuple[str, ...]] = {}
