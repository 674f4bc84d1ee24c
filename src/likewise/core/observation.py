"""All that one side did on one case. The sandbox's and the project's paths read `<sandbox>` and `<root>` in it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from likewise.core.content import Content

EntryKind = Literal["file", "dir", "link", "fifo", "socket", "device"]
CutoffKind = Literal["timeout", "unprompted", "overflow", "died", "unanswered", "garbled", "uncaptured"]


class Response(NamedTuple):
    """A server's reply. Each header is a line `name: value`, in one spelling, and the body is decoded.

    `surplus` is what the server sent after the point at which HTTP says that the reply ends.
    """

    status: int
    headers: tuple[str, ...] = ()
    body: Content = b""
    surplus: Content = b""

    @property
    def is_refusal(self) -> bool:
        """Whether a server that is set up wrongly could give it to any request."""
        return self.status in (401, 404) or self.status >= 500


class StepOutput(NamedTuple):
    """What one step printed and how it ended. A call has exit 0, and its `result` is the probe's reply.

    A request has exit 0 too, and a `response`.
    `exit` is minus the signal's number if one ended the process, and None if the step was cut off.
    """

    stdout: Content = b""
    stderr: Content = b""
    exit: int | None = 0
    result: Content = b""
    response: Response | None = None


class Entry(NamedTuple):
    """A name in the file tree. A link's `content` is its target. Hard links share a `link_group` other than 0.

    `form` names the comparator whose opened form the content is, or is `refused` if the content says why it has none.
    The members of an archive are entries under its path.
    """

    kind: EntryKind
    mode: int
    content: Content = b""
    link_group: int = 0
    form: str = ""

    @property
    def is_packed(self) -> bool:
        """Whether the content is no text of the side's, so that a mask could only damage it."""
        return self.form in ("npy", "image", "refused")


class Real(NamedTuple):
    """A REAL cell, by its `repr`: as a float it would equal the INTEGER of the same value."""

    text: str


class Integer(NamedTuple):
    """An INTEGER cell whose digits were replaced, by a mask or by a secret's name."""

    digits: str
    type: str = "integer"  # or it would equal the Real of the same text

    def __str__(self) -> str:
        return self.digits


Cell = int | Integer | Real | str | bytes | None
Row = tuple[Cell, ...]

if TYPE_CHECKING:

    class TableRows(Protocol):
        """A tuple of rows, or a large table's, which are read from disk as they are needed."""

        def __iter__(self) -> Iterator[Row]: ...

        def __len__(self) -> int: ...

else:
    TableRows = tuple[Row, ...]  # what a stored file holds of either


class Table(NamedTuple):
    """A table's rows, in no meaningful order. `key` names the primary key's columns, `fault` why it is unreadable.

    A full-text table has a `rowid` column, and `index_gaps` holds (state, term, rowid, column, offset) for each
    index entry that its rows do not account for: `missing` or `extra`. An index that agrees with them has none.

    Beside a past verdict, a large table has no `rows`, only their number, as `rows_left_out`.
    """

    columns: tuple[str, ...] = ()
    rows: TableRows = ()
    key: tuple[str, ...] = ()
    index_gaps: tuple[Row, ...] = ()
    fault: str | None = None
    uncomputed: tuple[str, ...] = ()  # generated columns that only the application can compute, and `columns` lacks
    rows_left_out: int = 0


class SchemaItem(NamedTuple):
    """A table, index, trigger, view or pragma. `sql` is as SQLite stores it; for a pragma, its value."""

    kind: str
    name: str
    table: str
    sql: str


class Database(NamedTuple):
    """A schema and its tables by name. `fault` says why the file is unreadable or damaged.

    A PostgreSQL database is `unused` if the side never connected to it.
    """

    schema: tuple[SchemaItem, ...] = ()
    tables: dict[str, Table] = {}
    fault: str | None = None
    engine: Literal["sqlite", "postgres"] = "sqlite"
    unused: bool = False


class Cutoff(NamedTuple):
    """Why a run ended early. `reason` follows the side's name in a sentence: "timed out after 5 s".

    A pin holds no wording, but the `kind`, and what the program or its probe `said`.
    """

    step: int
    reason: str
    channel: str = "exit"
    kind: CutoffKind = "timeout"
    said: str = ""


class Answer(NamedTuple):
    """The first cell that a SQL check's query gave. `fault` says why it gave none."""

    value: Cell = None
    fault: str | None = None


# In the text of the effect `status`: one that is not known, and after the last, that there may have been more.
UNKNOWN, UNWATCHED = "?", "+?"


class Effect(NamedTuple):
    """Something that a side did beside its output: in a `step`, to the file at `path`, or in its run as a whole.

    Pins digest `text`, so it is a value and never a message.
    """

    name: str
    text: str = ""
    step: int | None = None
    path: str = ""


class Effects(NamedTuple):
    """The effects that were `found`, and the names of those that this system cannot show."""

    found: tuple[Effect, ...] = ()
    unwatched: tuple[str, ...] = ()


class Sent(NamedTuple):
    """One thing that a side sent out during a step. Of a command: its name, arguments, folder and the input read.

    Of a request: the stub's name, the method and target as `arguments`, its `headers`, and its body as `input`.
    `input_unread` tells that it was fed input which no reply asked for, and `unexpected` that no reply fitted it.
    Those are noted, and never compared.
    """

    kind: Literal["command", "http"]
    step: int
    target: str
    arguments: tuple[str, ...] = ()
    folder: str = ""
    input: Content = b""
    input_unread: bool = False
    headers: tuple[str, ...] = ()
    unexpected: bool = False


class Observation(NamedTuple):
    """One side's run. Its paths are `cwd`, `home` and what lies under them. An SQLite file is in `files` too.

    `fault` says why this is no evidence at all, and follows the side's name: "could not be launched: …".
    """

    steps: tuple[StepOutput, ...] = ()
    files: dict[str, Entry] = {}
    databases: dict[str, Database] = {}
    cutoff: Cutoff | None = None
    fault: str | None = None
    answers: dict[str, Answer] = {}
    outgoing: tuple[Sent, ...] = ()
    effects: Effects | None = None  # the first release recorded none
    opened: dict[str, Entry] = {}  # what streams were opened into
    opened_by: str = ""  # a digest of the rules by which outputs were opened or converted
    log: Content = b""  # the last lines that its server printed, which are shown and never compared


def without_large_rows(seen: Observation) -> Observation:
    """The observation to show later, which cannot be judged again: rows that are on disk are only counted."""

    def shown(table: Table) -> Table:
        return table if isinstance(table.rows, tuple) else table._replace(rows=(), rows_left_out=len(table.rows))

    databases = {
        path: database._replace(tables={name: shown(table) for name, table in database.tables.items()})
        for path, database in seen.databases.items()
    }
    return seen._replace(databases=databases) if databases else seen
