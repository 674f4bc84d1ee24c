"""The channels `stdout`, `stderr` and `exit`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from likewise.core.case import Case, Comparator
from likewise.core.channel import Channel, Passage, TextMap
from likewise.core.content import Content
from likewise.core.observation import Observation
from likewise.core.text import exit_text
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison, takes_tolerance

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields

Printed = tuple[int, Content]  # a step's number, and what it printed
Ending = int | None  # as in StepOutput.exit
_PLAIN = (Comparator(), None)


class Stream(Channel[Printed]):
    by_step = True
    ignores = ("json",)

    def __init__(self, name: str) -> None:
        self.name, self.masks = name, (name,)

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.comparators import comparator_field

        return {self.name: comparator_field(comparators)}

    def items(self, seen: Observation) -> list[Printed]:
        return [(at, getattr(step, self.name)) for at, step in enumerate(seen.steps)]

    def with_items(self, seen: Observation, items: list[Printed]) -> Observation:
        changes: list[dict[str, Any]] = [{self.name: content} for _, content in items]
        return seen._replace(steps=tuple(step._replace(**new) for step, new in zip(seen.steps, changes, strict=True)))

    def mapped(self, item: Printed, texts: TextMap) -> Printed:
        at, content = item
        return at, texts.content(content, self.masks, f"step {at}")

    def is_plain(self, case: Case, seen: Observation) -> bool:
        return all(getattr(case.compare_of(step), self.name) in _PLAIN for step in case.steps)

    def reads_numbers(self, case: Case, seen: Observation) -> bool:
        comparators = (getattr(case.compare_of(step), self.name) for step in case.steps)
        return any(comparator and takes_tolerance(comparator) for comparator in comparators)

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[Printed]:
        return [item for item in self.items(seen) if self._comparator(comparison, item[0])]

    def passages(self, comparison: Comparison, item: Printed) -> Iterator[Passage]:
        (at, content), comparator = item, self._comparator(comparison, item[0])
        for text in comparison.of_step(at).tagged_texts(comparator, content):
            yield Passage(f"\0{at}\0{self.name}\0{text}") if comparator.name == "unordered" else Passage(text, (0, at))

    def differences(self, comparison: Comparison, ref: list[Printed], port: list[Printed]) -> Iterator[Difference]:
        for (at, old), (_, new) in zip(ref, port, strict=True):
            name = f"{self.name} of step {at}" if len(comparison.case.steps) > 1 else self.name
            if found := comparison.of_step(at).mismatch(self._comparator(comparison, at), old, new, name):
                yield Difference(self.name, at, summary=found.summary, ref=found.ref, port=found.port)

    def pinned(self, comparison: Comparison, items: list[Printed]) -> list[Content]:
        return [comparison.of_step(at).canonical(self._comparator(comparison, at), content) for at, content in items]

    def _comparator(self, comparison: Comparison, at: int) -> Any:
        return getattr(comparison.of_step(at).compare, self.name)


class Exit(Channel[Ending]):
    name = "exit"
    by_step = True

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.shapes import FLAG, Field, choice, either

        shape = either("true, false or success", flag=FLAG, text=choice(["success"]))
        return {"exit": Field(shape, "true, false, or success to compare only whether it is zero.")}

    def items(self, seen: Observation) -> list[Ending]:
        return [step.exit for step in seen.steps]

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        return seen

    def differences(self, comparison: Comparison, ref: list[Ending], port: list[Ending]) -> Iterator[Difference]:
        for at, (old, new) in enumerate(zip(ref, port, strict=True)):
            if _as_compared(comparison, at, old) != _as_compared(comparison, at, new):
                yield Difference("exit", at, summary=f"{exit_text(old)} in the reference, {exit_text(new)} in the port")

    def pinned(self, comparison: Comparison, items: list[Ending]) -> object:
        return [_as_compared(comparison, at, status) for at, status in enumerate(items)]


def _as_compared(comparison: Comparison, at: int, status: Ending) -> Ending:
    how = comparison.of_step(at).compare.exit
    if how == "success":
        return status == 0
    return status if how else None
