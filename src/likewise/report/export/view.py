"""The one view that HTML, JUnit, Markdown and annotations are made from. Its strings are not yet escaped."""

from collections.abc import Sequence
from typing import NamedTuple

from likewise.core.content import Content
from likewise.core.errors import Place
from likewise.core.results import Cost
from likewise.core.text import counted, visible
from likewise.core.verdict import DiffLine, Hidden, Hint
from likewise.layers.findings import Interval
from likewise.report.wording import headline

_WIDTH = 400


class Block(NamedTuple):
    """One difference."""

    heading: str
    summary: str = ""
    diff: tuple[DiffLine, ...] = ()
    hint: Hint | None = None
    pictures: tuple[Content, ...] = ()


class Item(NamedTuple):
    """One thing with a verdict: a case, an open symbol, a group of events, a layer's gap, or a whole stage.

    `exit_status` is 0 unless it fails the run. One that is `excused` is a known difference, or was skipped.
    `place.file` is empty if it has no place. `group` is the id and the cause that it shares with others.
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
    group: tuple[str, str] | None = None
    hidden: tuple[Hidden, ...] = ()
    costs: tuple[Cost, Cost] | None = None

    @property
    def text(self) -> str:
        """The item as lines, without its id and place."""
        lines = [self.reason, *self.notes]
        for block in self.blocks:
            lines += [headline(block.heading, block.summary)]
            lines += [f"{line.sign} {line.text}" for line in block.diff]
            lines += [f"hint: {block.hint.cause}; if that is fine: {block.hint.rule}"] if block.hint else []
        return "\n".join(filter(None, [*lines, self.reproduce and f"reproduce: {self.reproduce}"]))


class Section(NamedTuple):
    """One stage. If it fails, at least one of its items does; and it always has an item.

    `sides` names what `-` and `+` stand for. `bars` are counts by status, in one bar or in one for each kind of
    symbol. A table's first row is its header. `changes` are those since the committed ledger.
    `alerts` are what a reader must see before trusting any item. A section that `leads` comes before all else.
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


def visible_lines(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def short_line(text: str) -> str:
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}… ({counted(len(text) - _WIDTH, 'more character')})"


def excerpt(text: str, most_lines: int) -> str:
    """The start of a text in printable lines, and its last line: for a case, the command that reproduces it."""
    lines = text.split("\n")
    if len(lines) > most_lines:
        lines[most_lines - 2 : -1] = [f"… ({counted(len(lines) - most_lines + 1, 'more line')})"]
    return "\n".join(short_line(visible(line)) for line in lines)
