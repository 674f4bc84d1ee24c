"""The row of the `outgoing` channel."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from likewise.core.case import Case
from likewise.core.channel import Channel, Passage, Provision, TextMap
from likewise.core.content import sha256_of
from likewise.core.observation import Observation, Sent
from likewise.core.text import visible
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison, takes_tolerance
from likewise.judge.messages import implied_comparator, without_ignored
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.channels.outgoing.http_stand_ins import HttpStandIns
    from likewise.channels.outgoing.stand_ins import StandIns
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields


class _AllStandIns(Provision):
    """A run's stand-ins for commands and for services, as far as its case has either sort."""

    def __init__(self, run: SideRun) -> None:
        self.sorts: list[StandIns | HttpStandIns] = []
        if any(step.stubs for step in run.case.steps):
            from likewise.channels.outgoing import stand_ins

            self.sorts.append(stand_ins.StandIns(run))
        if any(step.http_stubs for step in run.case.steps):
            from likewise.channels.outgoing import http_stand_ins

            self.sorts.append(http_stand_ins.HttpStandIns(run))
        self.path = tuple(folder for each in self.sorts for folder in each.path)
        self.placeholders = {name: value for each in self.sorts for name, value in each.placeholders.items()}

    def begin(self, step: int) -> None:
        for each in self.sorts:
            each.begin(step)


class Outgoing(Channel[Sent]):
    name = "outgoing"
    masks = ("outgoing",)
    ignores = ("json", "header")

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.shapes import FLAG, Field, choice, either

        shape = either("true, false or unordered", flag=FLAG, text=choice(["unordered"]))
        return {"outgoing": Field(shape, "The calls to stubs: true, false, or unordered for any order within a step.")}

    def is_set_up(self, case: Case) -> bool:
        return any(step.stubs or step.http_stubs for step in case.steps)

    def prepare(self, run: SideRun) -> Provision | None:
        return _AllStandIns(run) if self.is_set_up(run.case) else None

    def collect(self, run: SideRun, seen: Observation) -> Observation:
        stand_ins = run.provisions.get(self.name)
        if not isinstance(stand_ins, _AllStandIns):
            return seen
        sent = sorted((call for each in stand_ins.sorts for call in each.calls()), key=lambda call: call.step)
        faults = (each.fault() for each in stand_ins.sorts)
        return seen._replace(outgoing=tuple(sent), fault=seen.fault or next(filter(None, faults), None))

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
            headers=tuple(texts.text(line, self.masks, where) for line in item.headers),
        )

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        return super().rewritten(seen, texts) if seen.outgoing else seen

    def is_plain(self, case: Case, seen: Observation) -> bool:
        return not self.is_set_up(case)

    def reads_numbers(self, case: Case, seen: Observation) -> bool:
        return any(takes_tolerance(implied_comparator(item.headers)) for item in seen.outgoing)

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[Sent]:
        items = [item for item in seen.outgoing if item.step < len(seen.steps)]  # a run may have been cut short
        for name in sorted({visible(item.target) for item in items if item.input_unread}):
            comparison.notes.append(f"the input of the stub {name} was not compared; its reply needs stdin: true")
        for item in (item for item in items if item.unexpected):
            request = visible(" ".join(item.arguments))
            comparison.notes.append(f"no reply of the stub {item.target} fits {request}, so it answered 501")
        return [
            item._replace(
                input_unread=False,
                unexpected=False,
                headers=without_ignored(comparison.of_step(item.step), item.headers),
            )
            for item in items
        ]

    def passages(self, comparison: Comparison, item: Sent) -> Iterator[Passage]:
        given = comparison.of_step(item.step).tagged_texts(implied_comparator(item.headers), item.input)
        given = given or [sha256_of(_settled(comparison, item).input)]
        text = "\0".join([str(item.step), item.target, *item.arguments, item.folder, *item.headers, *given])
        yield Passage(text) if comparison.compare.outgoing == "unordered" else Passage(text, (2, item.step))

    def differences(self, comparison: Comparison, ref: list[Sent], port: list[Sent]) -> Iterator[Difference]:
        for name in _never_called(comparison.case, ref + port):
            comparison.notes.append(f"neither side called the stub {visible(name)}")
        if ref != port or (ref and comparison.case.rules):  # an ignore counts as used only where it is applied
            from likewise.channels.outgoing.differences import sent_differences

            yield from sent_differences(comparison, _in_order(comparison, ref), _in_order(comparison, port))

    def pinned(self, comparison: Comparison, items: list[Sent]) -> object:
        return [_settled(comparison, item) for item in _in_order(comparison, items)]


def _settled(comparison: Comparison, item: Sent) -> Sent:
    """A request without what its body's comparator disregards."""
    if not (item.headers and item.input):
        return item
    return item._replace(input=comparison.of_step(item.step).canonical(implied_comparator(item.headers), item.input))


def _in_order(comparison: Comparison, items: list[Sent]) -> list[Sent]:
    if comparison.compare.outgoing == "unordered":
        return sorted(items, key=lambda item: (item._replace(input=b""), sha256_of(_settled(comparison, item).input)))
    return items


def _never_called(case: Case, items: list[Sent]) -> list[str]:
    stubs = {("command", name) for step in case.steps for name in step.stubs}
    stubs |= {("http", name) for step in case.steps for name in step.http_stubs}
    return sorted(name for _, name in stubs - {(item.kind, item.target) for item in items})
