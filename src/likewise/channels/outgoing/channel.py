"""The row of the `outgoing` channel."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from likewise.core.case import Case
from likewise.core.channel import Channel, Passage, Provision, TextMap
from likewise.core.content import sha256_of
from likewise.core.observation import Observation, Sent
from likewise.core.text import visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.judge.masks.masker import Tagged
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields


class Outgoing(Channel[Sent]):
    name = "outgoing"
    masks = ("outgoing",)

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.shapes import FLAG, Field, choice, either

        shape = either("true, false or unordered", flag=FLAG, text=choice(["unordered"]))
        return {"outgoing": Field(shape, "The calls to stubs: true, false, or unordered for any order within a step.")}

    def is_set_up(self, case: Case) -> bool:
        return any(step.stubs for step in case.steps)

    def prepare(self, run: SideRun) -> Provision | None:
        if not self.is_set_up(run.case):
            return None
        from likewise.channels.outgoing.stand_ins import StandIns

        return StandIns(run)

    def collect(self, run: SideRun, seen: Observation) -> Observation:
        if self.name not in run.provisions:
            return seen
        from likewise.channels.outgoing.stand_ins import StandIns

        stand_ins = run.provisions[self.name]
        assert isinstance(stand_ins, StandIns)
        return seen._replace(outgoing=stand_ins.calls(), fault=seen.fault or stand_ins.fault())

    def items(self, seen: Observation) -> list[Sent]:
        return list(seen.outgoing)

    def with_items(self, seen: Observation, items: list[Sent]) -> Observation:
        return seen._replace(outgoing=tuple(items))

    def mapped(self, item: Sent, texts: TextMap) -> Sent:
        """Each argument is a text of its own, so that no mask can hide where one ends."""
        where = f"a call of {item.target}"
        return item._replace(
            arguments=tuple(texts.text(word, self.masks, where) for word in item.arguments),
            folder=item.folder and texts.text(item.folder, self.masks, where),
            input=item.input and texts.content(item.input, self.masks, where),
        )

    def is_plain(self, case: Case, seen: Observation) -> bool:
        return not (_never_called(case, self.items(seen)) or any(item.input_unread for item in seen.outgoing))

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[Sent]:
        items = [item for item in seen.outgoing if item.step < len(seen.steps)]  # a run may have been cut short
        for name in sorted({visible(item.target) for item in items if item.input_unread}):
            comparison.notes.append(f"the input of the stub {name} was not compared; its reply needs stdin: true")
        return [item._replace(input_unread=False) for item in items]

    def passages(self, comparison: Comparison, item: Sent) -> Iterator[Passage]:
        given = item.input.text if isinstance(item.input, Tagged) else sha256_of(item.input)
        text = "\0".join([str(item.step), item.target, *item.arguments, item.folder, given])
        yield Passage(text) if comparison.compare.outgoing == "unordered" else Passage(text, (2, item.step))

    def differences(self, comparison: Comparison, ref: list[Sent], port: list[Sent]) -> Iterator[Difference]:
        for name in _never_called(comparison.case, ref + port):
            comparison.notes.append(f"neither side called the stub {visible(name)}")
        if ref != port:
            from likewise.channels.outgoing.differences import sent_differences

            yield from sent_differences(_in_order(comparison, ref), _in_order(comparison, port))

    def pinned(self, comparison: Comparison, items: list[Sent]) -> object:
        return _in_order(comparison, items)


def _in_order(comparison: Comparison, items: list[Sent]) -> list[Sent]:
    if comparison.compare.outgoing == "unordered":
        return sorted(items, key=lambda item: (item._replace(input=b""), sha256_of(item.input)))
    return items


def _never_called(case: Case, items: list[Sent]) -> list[str]:
    called = {item.target for item in items if item.kind == "command"}
    return sorted({name for step in case.steps for name in step.stubs} - called)
