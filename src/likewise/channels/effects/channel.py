"""The row of the `effects` channel."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from likewise.channels.effects.names import EFFECTS, judged
from likewise.channels.files.scope import mapped_path
from likewise.core.channel import Channel, TextMap
from likewise.core.observation import Effect, Effects, Observation
from likewise.core.text import to_bytes
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields


class SideEffects(Channel[Effect]):
    name = "effects"
    masks = ("effects",)
    notes_when_off = True

    def keys(self, comparators: "Comparators") -> "Fields":
        from likewise.suite.schema.shapes import FLAG, Field, choice, either, list_of

        return {
            "effects": Field(
                either("true, false or a list of effects", flag=FLAG, list=list_of(choice(list(EFFECTS)))),
                "The effects that are judged: a list, or true for all but private. The others are only noted.",
                read=lambda given: given if isinstance(given, bool) else tuple(sorted(set(given))) or False,
            )
        }

    def collect(self, run: SideRun, seen: Observation) -> Observation:
        return seen._replace(effects=Effects(tuple(run.effects)))

    def items(self, seen: Observation) -> list[Effect]:
        return list(seen.effects.found) if seen.effects else []

    def with_items(self, seen: Observation, items: list[Effect]) -> Observation:
        return seen._replace(effects=seen.effects and seen.effects._replace(found=tuple(items)))

    def mapped(self, item: Effect, texts: TextMap) -> Effect:
        text = item.text and texts.text(item.text, self.masks, f"step {item.step}")
        return item._replace(text=text, path=item.path and mapped_path(item.path, texts))

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[Effect]:
        theirs = {(effect.name, effect.step) for effect in self.items(other)}
        return [effect for effect in self.items(seen) if (effect.name, effect.step) in theirs]

    def differences(self, comparison: Comparison, ref: list[Effect], port: list[Effect]) -> Iterator[Difference]:
        texts = defaultdict[tuple[str, int | None], tuple[list[str], list[str]]](lambda: ([], []))
        for side, effects in enumerate((ref, port)):
            for effect in effects:
                texts[effect.name, effect.step][side].append(effect.text)
        for (name, step), (old, new) in texts.items():
            if old != new and name in judged(comparison.compare):
                shown = [to_bytes("\n".join(each) + "\n") for each in (old, new)]
                yield Difference("effects", step, summary=name, ref=shown[0], port=shown[1])
            elif old != new:
                comparison.notes.append(f'the effect `{name}` differs; compare.effects = ["{name}"] would judge it')

    def pinned(self, comparison: Comparison, items: list[Effect]) -> object:
        return [effect for effect in items if effect.name in judged(comparison.compare)]
