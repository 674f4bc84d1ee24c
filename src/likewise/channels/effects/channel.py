"""The row of the `effects` channel."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from likewise.channels.effects.differences import effect_differences
from likewise.channels.effects.litter import litter
from likewise.channels.effects.names import EFFECTS, HELD, OF_FILES, judged
from likewise.channels.effects.scope import comparable, found_in
from likewise.channels.files.scope import mapped_path
from likewise.core.case import Case
from likewise.core.channel import Channel, TextMap
from likewise.core.observation import Effect, Effects, Observation
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.observe.linux import IS_LINUX
from likewise.observe.side import SideRun

if TYPE_CHECKING:
    from likewise.suite.schema.comparators import Comparators
    from likewise.suite.schema.shapes import Fields

_NONE, _HELD = Effects(), Effect(HELD)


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
        if not (run.touched or run.effects or run.left_running or run.left_printing) and run.workspace.reaper.adopts:
            return seen._replace(effects=_NONE)
        found = [*run.effects, *litter(run)]
        if run.left_running:
            found.append(Effect("processes", "left running"))
        if run.left_printing:
            found.append(Effect(HELD))
        unwatched = (() if IS_LINUX else ("xattrs",)) + (() if run.workspace.reaper.adopts else ("processes",))
        return seen._replace(effects=Effects(tuple(found), unwatched))

    def items(self, seen: Observation) -> list[Effect]:
        return list(found_in(seen))

    def mapped(self, item: Effect, texts: TextMap) -> Effect:
        return item._replace(text=self._mapped_text(item, texts), path=item.path and mapped_path(item.path, texts))

    def rewritten(self, seen: Observation, texts: TextMap) -> Observation:
        """Here a path is only a file's key. The audit finds the name itself, once, in the channel `files`."""
        if not (seen.effects and seen.effects.found):
            return seen
        found = tuple(
            effect._replace(text=self._mapped_text(effect, texts), path=_mapped_key(effect.path, texts))
            if effect.text or effect.path
            else effect  # every call has one that is empty
            for effect in seen.effects.found
        )
        return seen if found == seen.effects.found else seen._replace(effects=seen.effects._replace(found=found))

    def _mapped_text(self, effect: Effect, texts: TextMap) -> str:
        return effect.text and texts.text(effect.text, self.masks, f"{effect.name} {effect.path}".strip())

    def is_plain(self, case: Case, seen: Observation) -> bool:
        return not case.compare.effects and (seen.effects is None or _HELD not in seen.effects.found)

    def has_evidence(self, case: Case, ref: Observation, port: Observation) -> bool:
        if ref.effects is None or port.effects is None:
            return False
        shown = {effect.name for effect in comparable(Comparison(case), ref, port) if effect.text}
        watched = {"tmp", "processes", *(OF_FILES if any("/" in path for path in ref.files) else ())}
        watched |= {name for name, _ in _reported(ref) & _reported(port)} - {"status"}
        watched -= {*ref.effects.unwatched, *port.effects.unwatched}
        return not (shown | watched).isdisjoint(judged(case.compare))

    def compared(self, comparison: Comparison, seen: Observation, other: Observation, side: str) -> list[Effect]:
        if _HELD in found_in(seen):
            comparison.notes.append(
                f"{side} left a process that held stdout or stderr; it was killed, so its later output is not compared"
            )
        return comparable(comparison, seen, other)

    def differences(self, comparison: Comparison, ref: list[Effect], port: list[Effect]) -> Iterator[Difference]:
        return effect_differences(comparison, ref, port)

    def pinned(self, comparison: Comparison, items: list[Effect]) -> object:
        wanted = judged(comparison.compare)
        return sorted([name, step or 0, path, text] for name, text, step, path in items if text and name in wanted)


def _mapped_key(path: str, texts: TextMap) -> str:
    root, slash, relative = path.partition("/")
    return f"{root}/{texts.text(relative)}" if slash else root


def _reported(seen: Observation) -> set[tuple[str, int]]:
    return {(effect.name, effect.step) for effect in found_in(seen) if effect.step is not None}
