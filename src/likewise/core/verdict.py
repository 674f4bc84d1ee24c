"""What the judge says of a case."""

from enum import StrEnum
from typing import Literal, NamedTuple

from likewise.core.content import Content
from likewise.core.declaration import Declaration

Channel = Literal["stdout", "stderr", "exit", "files", "databases", "result", "check"]


class Status(StrEnum):
    SAME = "same"
    HOLDS = "holds"
    KNOWN = "known"
    SKIPPED = "skipped"
    DIFFERS = "differs"
    UNSTABLE = "unstable"
    XPASS = "xpass"
    ERROR = "error"

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS.get(self, 0)


_EXIT_STATUS = {Status.DIFFERS: 1, Status.UNSTABLE: 1, Status.XPASS: 1, Status.ERROR: 2}


class DiffLine(NamedTuple):
    """`sign` is `-` (reference), `+` (port), a space (both), `!` (a screen's row that differs) or `@` (a remark).

    `text` is printable, and `marks` are the (start, end) spans of it that changed.
    """

    sign: str
    text: str
    marks: tuple[tuple[int, int], ...] = ()


class Hint(NamedTuple):
    """A trivial cause ("only the order of lines differs") and the case key, as a line of YAML, that excuses it."""

    cause: str
    rule: str


class Difference(NamedTuple):
    """`summary` is one line, empty if the diff says it all. `ref` and `port` are the masked values to diff.

    The judge leaves `diff` and `hint` empty: explaining costs more than judging, and is done once, afterwards.
    """

    channel: Channel
    step: int | None = None
    path: str | None = None
    summary: str = ""
    ref: Content = b""
    port: Content = b""
    diff: tuple[DiffLine, ...] = ()
    hint: Hint | None = None

    @property
    def text(self) -> str:
        return "\n".join([self.summary] * bool(self.summary) + [line.sign + line.text for line in self.diff])


class Hidden(NamedTuple):
    """The first few texts that a mask replaced on each side."""

    rule: Declaration
    ref: tuple[str, ...] = ()
    port: tuple[str, ...] = ()


class Group(NamedTuple):
    """Failures with one `cause` share an `id`."""

    id: str
    cause: str


class Verdict(NamedTuple):
    """`reason` says why it is `error`, `unstable`, `xpass` or `skipped`, or why a pin no longer holds.

    `pin` digests both sides' whole masked values on the differing channels. `used` holds the masks and ignores
    that matched. `notes` are for the reader. `ref_failure` is the start of the reference's stderr, if it failed at
    every step. `passes` counts each side's good attempts at a sampled case, as in `2/3`. `symbols` are those
    that `symbols_from_stdout` found.
    """

    status: Status
    differences: tuple[Difference, ...] = ()
    reason: str = ""
    declared: Declaration | None = None
    pin: str | None = None
    used: frozenset[Declaration] = frozenset()
    notes: tuple[str, ...] = ()
    ref_failure: str | None = None
    passes: dict[str, str] | None = None
    symbols: tuple[str, ...] = ()
    group: Group | None = None
    hidden: tuple[Hidden, ...] = ()
