"""The one view that HTML, JUnit, Markdown and annotations are made from. Its strings are not yet escaped."""

from collections.abc import Sequence
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.content import Content
from likewise.core.errors import Place
from likewise.core.results import Cost
from likewise.core.text import counted, visible
from likewise.core.verdict import Cause, DiffLine, Hidden, Hint
from likewise.explain.spelling import key_to
from likewise.layers.findings import Interval
from likewise.observe.substitution import Substitution
from likewise.report.wording import headline, shortened


class Block(NamedTuple):
    """One difference."""

    heading: str
    summary: str = ""
    diff: tuple[DiffLine, ...] = ()
    hint: Hint | None = None
    pictures: tuple[Content, ...] = ()

    @property
    def is_cut(self) -> bool:
        return any(line.kind == "cut" for line in self.diff)


class Dispute(NamedTuple):
    """How a cell of a table stands against the published one."""

    status: str
    detail: str


class Item(NamedTuple):
    """One thing with a verdict: a case, an open symbol, a group of events, a layer's gap, or a whole stage.

    `exit_status` is 0 unless it fails the run. One that is `excused` is a known difference, or was skipped.
    `place.file` is empty if it has no place. It is listed under each of its `causes`. The commands `show` its whole
    diffs, if one is cut, and `accept` it. A symbol has the id and status of its `cases`, and a group of events the
    ids of its `events`.
    """

    id: str
    status: str
    exit_status: int = 0
    excused: bool = False
    place: Place = Place("")
    reason: str = ""
    notes: tuple[str, ...] = ()
    blocks: tuple[Block, ...] = ()
    reproduce: str | None = None
    causes: tuple[Cause, ...] = ()
    hidden: tuple[Hidden, ...] = ()
    costs: tuple[Cost, Cost] | None = None
    case: Case | None = None
    show: str | None = None
    accept: str | None = None
    cases: tuple[tuple[str, str], ...] = ()
    events: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.events) or 1

    @property
    def key(self) -> str:
        """What the marks in its diffs stand for. It is no part of `text`, so that no cut can take it away."""
        diffs = [*(block.diff for block in self.blocks), *(cause.hunk for cause in self.causes)]
        keyed = (diff for diff in diffs if diff and diff[-1].kind == "key")
        return key_to(line.text for diff in keyed for line in diff if line.sign != "@" or line.kind == "key")

    @property
    def text(self) -> str:
        """The item as lines, without its id and place."""
        lines = [self.reason, *self.notes]
        for block in self.blocks:
            lines += [headline(block.heading, block.summary)]
            lines += diff_text(block.diff)
            lines += [f"hint: {block.hint.cause}; if that is fine: {block.hint.rule}"] if block.hint else []
        lines += [f"whole diff: {self.show}"] if self.show else []
        return "\n".join(filter(None, [*lines, self.reproduce and f"reproduce: {self.reproduce}"]))


class Section(NamedTuple):
    """One stage. If it fails, at least one of its items does; and it always has an item.

    `sides` names what `-` and `+` stand for. `bars` are counts by status, in one bar or in one for each kind of
    symbol. A table's first row is its header. `changes` are those since the committed ledger.
    `alerts` are what a reader must see before trusting any item. A section that `leads` comes before all else.
    `disputes` are by row and column, and `legend` explains the signs in a table. `noun` is what an item counts as.
    `accept` starts the command that accepts a group, and `hide` takes the secrets out of a case's input.
    """

    name: str
    exit_status: int
    summary: str
    items: Sequence[Item] = ()
    sides: tuple[str, str] | None = None
    bars: dict[str, dict[str, int]] = {}
    tables: dict[str, list[list[str]]] = {}
    intervals: dict[str, dict[str, Interval]] = {}
    remarks: dict[str, list[str]] = {}
    changes: Sequence[str] = ()
    alerts: Sequence[str] = ()
    leads: bool = False
    disputes: dict[tuple[str, str], Dispute] = {}
    legend: str = ""
    noun: str = "result"
    accept: str | None = None
    hide: Substitution | None = None


def diff_text(diff: Sequence[DiffLine]) -> list[str]:
    return [f"{line.sign} {line.text}" for line in diff if line.kind != "key"]


def bounds_text(interval: Interval) -> str:
    """A gap and its bounds as numbers. Empty if the cell has only a text."""
    gap, low, high = map(_number, (interval.gap, interval.low, interval.high))
    if interval.gap is None:
        return ""
    return f"{gap}, no bounds" if interval.low is None and interval.high is None else f"{gap}, from {low} to {high}"


def _number(value: float | None) -> str:
    if value is None:
        return "?"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def visible_lines(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def excerpt(text: str, most_lines: int) -> str:
    """The start of a text in printable lines, and its last line: for a case, the command that reproduces it."""
    lines = text.split("\n")
    if len(lines) > most_lines:
        lines[most_lines - 2 : -1] = [f"… ({counted(len(lines) - most_lines + 1, 'more line')})"]
    return "\n".join(shortened(visible(line)) for line in lines)
