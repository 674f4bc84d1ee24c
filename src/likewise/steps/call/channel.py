"""The channel `result`: what each call returned or raised."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from likewise.core.case import Call, Case
from likewise.core.channel import Channel, Passage, TextMap
from likewise.core.content import Content, read_content
from likewise.core.observation import Observation
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.judge.masks.masker import SPELL, TAG, UNSPELL, Tagged

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields


class Reply(NamedTuple):
    """A step's reply: as one part when observed, and as its value, error, args and kwargs when compared."""

    step: int
    parts: Mapping[str, Content]


class Replies(Channel[Reply]):
    name = "result"
    by_step = True
    masks = ("result",)
    ignores = ("json",)

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.shapes import FLAG, Field, choice, either, only

        errors = {"flag": only(True, "cannot be false; try presence"), "text": choice(["type", "presence"])}
        return {
            "result": Field(
                either("true, false or loose", flag=FLAG, text=choice(["loose"])),
                "true, false, or loose to let tuples equal lists and 1.0 equal 1.",
            ),
            "errors": Field(
                either("true, type or presence", **errors),
                "How much of a raised error counts: true (type and message), type or presence.",
            ),
        }

    def items(self, seen: Observation) -> list[Reply]:
        return [Reply(at, {"": step.result}) for at, step in enumerate(seen.steps) if step.result]

    def with_items(self, seen: Observation, items: list[Reply]) -> Observation:
        steps = list(seen.steps)
        for at, parts in items:
            steps[at] = steps[at]._replace(result=parts[""])
        return seen._replace(steps=tuple(steps))

    def mapped(self, item: Reply, texts: TextMap) -> Reply:
        where = f"step {item.step}"
        return Reply(item.step, {name: texts.content(part, self.masks, where) for name, part in item.parts.items()})

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        """As in any channel, but with no item made for a reply that stays as it is: a case may have thousands."""
        mapped = (
            (at, step.result, texts.content(step.result, self.masks, f"step {at}"))
            for at, step in enumerate(seen.steps)
            if step.result
        )
        changed = [Reply(at, {"": new}) for at, old, new in mapped if new != old]
        return self.with_items(seen, changed) if changed else seen

    def reads_numbers(self, case: Case, seen: Observation) -> bool:
        from likewise.steps.call.replies import holds_a_number

        return any(holds_a_number(read_content(step.result)) for step in seen.steps if step.result)

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[Reply]:
        from likewise.steps.call.replies import parts_of

        theirs, replies = dict(enumerate(step.result for step in other.steps)), []
        for at, step in enumerate(seen.steps):
            own = comparison.of_step(at)
            counts = step.result and own.compare.result
            replies.append(Reply(at, parts_of(own, step.result, theirs.get(at, b""), side) if counts else {}))
        return replies

    def passages(self, comparison: Comparison, item: Reply) -> Iterator[Passage]:
        from likewise.steps.call.replies import by_order

        for name, part in item.parts.items():
            if isinstance(part, Tagged):
                ordered, unordered = by_order(bytes(part), TAG.translate(SPELL))
                yield from (Passage(_unspelt(text), (1, item.step)) for text in ordered)
                yield from (Passage(f"\0{item.step}\0{name}\0{_unspelt(text)}") for text in unordered)

    def differences(self, comparison: Comparison, ref: list[Reply], port: list[Reply]) -> Iterator[Difference]:
        from likewise.steps.call.replies import result_difference

        unmade = set[str]()  # the objects that the port was to keep and did not, which is a difference already
        for old, new in zip(ref, port, strict=True):
            if old == new:
                continue
            call = comparison.case.steps[old.step].call or Call("")
            if not ("fault" in new.parts and _needs_any(call, unmade)):
                parts = _settled(comparison, old), _settled(comparison, new)
                if found := result_difference(*parts, comparison.of_step(old.step).compare.tolerance, old.step, call):
                    yield found
            if call.keep and "value" in old.parts and "value" not in new.parts:
                unmade.add(call.keep)

    def pinned(self, comparison: Comparison, items: list[Reply]) -> object:
        return [_settled(comparison, reply) or None for reply in items]


def _needs_any(call: Call, kept: set[str]) -> bool:
    return any(call.name.partition(".")[0] == name or f'"$ref":"{name}"' in call.args + call.kwargs for name in kept)


def _unspelt(text: str) -> str:
    """A text with the tags of numbered masks put back, which JSON could hold only when they were spelt out."""
    return text.encode(errors="backslashreplace").decode().translate(UNSPELL)  # no lone surrogate passes for a tag


def _settled(comparison: Comparison, reply: Reply) -> dict[str, bytes]:
    """A reply's parts, back in their one spelling if masks may have changed them."""
    from likewise.steps.call.replies import settled

    parts = {name: read_content(part) for name, part in reply.parts.items()}
    return {name: settled(part) for name, part in parts.items()} if comparison.case.rules else parts
