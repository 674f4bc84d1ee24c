"""Items under each of their causes, in the order that every report lists them."""

from typing import NamedTuple

from likewise.core.text import counted
from likewise.core.verdict import Cause, DiffLine, Status
from likewise.report.causes import cause_text
from likewise.report.export.view import Item, Section


class ItemGroup(NamedTuple):
    """The items of one section that share a status and a cause. Those with the fewest other causes come first."""

    section: Section
    cause: Cause
    items: list[Item]

    @property
    def title(self) -> str:
        return cause_text(self.cause) if self.items[1:] else self.cause.text

    @property
    def size(self) -> int:
        return sum(item.size for item in self.items)

    @property
    def frees(self) -> int:
        """How many would pass if this cause alone were mended."""
        return sum(item.size for item in self.items if len(item.causes) < 2)

    @property
    def urgency(self) -> tuple[int, bool, bool]:
        """Errors come first, then failures, then what is excused."""
        first = self.items[0]
        return -first.exit_status, not first.excused, not self.section.leads

    @property
    def accept(self) -> str | None:
        """The command that accepts the first case, and all that have no cause but its causes."""
        first = self.items[0]
        if not (self.section.accept and self.cause.id) or first.status != Status.DIFFERS:
            return None
        if any(cause.vague for cause in first.causes):
            return None
        return " ".join([self.section.accept, *(f"--group {cause.id}" for cause in first.causes), "--why REASON"])

    @property
    def note(self) -> str:
        """What the reader should know before mending or accepting the group."""
        if self.cause.vague:
            return "These cases may have nothing in common, so each is accepted by its own id." if self.size > 1 else ""
        if self.frees == self.size:
            return ""
        if self.frees:
            rest = "; accepting the group leaves the others failing" if self.accept else ""
            return f"Mending this would free {counted(self.frees, 'case')} of {self.size:,}{rest}."
        rest = f", so the command also names the other groups of {self.items[0].id}" if self.accept else ""
        return f"Every case here has other causes too{rest}."

    def hunk_of(self, item: Item) -> tuple[DiffLine, ...]:
        """Where an item with several causes has this one, which its cut diff might not show."""
        hunks = (cause.hunk for cause in item.causes if cause.id == self.cause.id)
        return next(hunks, ()) if item.causes[1:] else ()


def groups_of(section: Section, *, by_reason: bool = False) -> list[ItemGroup]:
    """A section's groups, by urgency and then by what mending each would free.

    Items without a cause go together by their status, or else `by_reason`.
    """
    groups: dict[tuple[object, ...], ItemGroup] = {}
    for item in sorted(section.items, key=lambda item: len(item.causes)):
        for cause in item.causes or [Cause("", (item.reason or item.id) if by_reason else item.status)]:
            key = item.status, item.exit_status, cause.id or cause.text
            groups.setdefault(key, ItemGroup(section, cause, [])).items.append(item)
    return sorted(groups.values(), key=lambda group: (group.urgency, group.cause.vague, -group.frees, -group.size))
