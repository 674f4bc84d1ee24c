"""A channel is one thing that is compared, such as stdout or the files. This is what the rest asks of each."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar

from likewise.core.case import Case
from likewise.core.content import Content
from likewise.core.declaration import Ignore, Mask
from likewise.core.observation import Observation
from likewise.core.verdict import Difference

if TYPE_CHECKING:
    from likewise.judge.comparators.table import Comparison
    from likewise.observe.side import SideRun
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields, Rows

Item = TypeVar("Item")


class TextMap(Protocol):
    """A change to every text of an observation: hiding paths or secrets, applying masks, or planting a fault.

    `on` has the words by which a mask reaches the text, and `where` is what a report calls its place.
    """

    def content(self, content: Content, on: tuple[str, ...] = (), where: str = "") -> Content: ...

    def text(self, text: str, on: tuple[str, ...] = (), where: str = "") -> str: ...


class Passage(NamedTuple):
    """A text in which numbered masks count their matches: by `order`, or with none by what surrounds them."""

    text: str
    order: tuple[int, int] | None = None


class Provision:
    """What a channel has set up for one side's run: folders that go first on PATH, and more `{names}` for `env`."""

    path: tuple[str, ...] = ()
    placeholders: Mapping[str, str] = {}

    def begin(self, step: int) -> None:
        """Take note that the step of this number is about to start."""

    def renamed(self, seen: Observation) -> Observation:
        """The observation with names in place of what varies in the placeholders' values."""
        return seen


class Channel(Generic[Item]):
    """A channel holds items, such as files or each step's stdout. The field `name` of Compare turns it on."""

    name: str
    by_step = False  # whether only the step kinds that name it fill it
    notes_when_off = False  # whether it is still compared then, for notes in place of differences
    masks: tuple[str, ...] = ()  # its words for a mask's `on`
    ignores: tuple[str, ...] = ()  # the sorts of ignore that reach it

    def keys(self, comparators: "Comparators") -> "Fields":
        """Its keys in `compare`."""
        raise NotImplementedError

    def ignore_keys(self) -> "Rows":
        """The sorts of ignore that it adds."""
        return {}

    def is_set_up(self, case: Case) -> bool:
        """Whether the case has what the channel needs in order to see anything."""
        return True

    def prepare(self, run: "SideRun") -> Provision | None:
        """Set up what it needs, before the first step. `collect` finds it in `run.provisions`. May raise OSError."""
        return None

    def collect(self, run: "SideRun", seen: Observation) -> Observation:
        """Add what the side left behind, once its last process has ended. May raise EarlyEnd and OSError."""
        return seen

    def items(self, seen: Observation) -> list[Item]:
        raise NotImplementedError

    def with_items(self, seen: Observation, items: list[Item]) -> Observation:
        raise NotImplementedError

    def mapped(self, item: Item, texts: TextMap) -> Item:
        """The item with each of its texts passed through the map."""
        return item

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        items = self.items(seen)
        mapped = [self.mapped(item, texts) for item in items]
        return seen if mapped == items else self.with_items(seen, mapped)

    def is_plain(self, case: Case, seen: Observation) -> bool:
        """Whether an equal observation would leave nothing to note or to refuse, so that judging can be skipped."""
        return True

    def has_evidence(self, case: Case, ref: Observation, port: Observation) -> bool:
        """Whether it holds anything to compare."""
        return bool(self.items(ref) or self.items(port))

    def reads_numbers(self, case: Case, seen: Observation) -> bool:
        """Whether the case's tolerance bears on anything that it holds."""
        return False

    def require_comparable(self, case: Case, ref: Observation, port: Observation) -> None:
        """Raise LikewiseError if what the case asks to compare is on neither side."""

    def require_used(self, case: Case, seen: Observation, side: str) -> None:
        """Raise LikewiseError if a side did not use what was set up for it, so that its agreeing shows nothing."""

    def compared(self, comparison: "Comparison", seen: Observation, other: Observation, side: str) -> list[Item]:
        """The items that count, less what is ignored. Raises LikewiseError if one could not be read."""
        return self.items(seen)

    def passages(self, comparison: "Comparison", item: Item) -> Iterable[Passage]:
        """The texts of a masked item, as its comparator sees them."""
        return ()

    def differences(self, comparison: "Comparison", ref: list[Item], port: list[Item]) -> Iterable[Difference]:
        raise NotImplementedError

    def steadying_rules(self, first: list[Item], second: list[Item]) -> Iterable[Mask | Ignore]:
        """Rules under which two runs of the reference might agree."""
        return ()

    def pinned(self, comparison: "Comparison", items: list[Item]) -> object:
        """One side's whole value, for a pin to digest. Users commit pins, so its shape must never change."""
        raise NotImplementedError
