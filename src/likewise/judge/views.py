"""A view is what is compared of one observation: each channel's items, less what is ignored, after masks."""

from typing import Any, NamedTuple

from likewise.core.channel import Channel
from likewise.core.declaration import Declaration
from likewise.core.digest import digest_of
from likewise.core.observation import Observation
from likewise.core.step_kind import Tables
from likewise.core.verdict import Difference
from likewise.judge.comparators.table import Comparison
from likewise.judge.masks.masker import Filler, Masker
from likewise.judge.masks.numbering import Numbering


class View(NamedTuple):
    """The items of each channel that is on, and the first few texts that each mask replaced."""

    items: dict[Channel[Any], list[Any]]
    hidden: dict[Declaration, tuple[str, ...]]


def view_of(tables: Tables, comparison: Comparison, seen: Observation, other: Observation, side: str) -> View:
    masker = Masker(comparison.case.masks, comparison.used, comparison.masked, skims=comparison.skims)
    items = {}
    for channel in tables.channels:
        if channel.notes_when_off or getattr(comparison.compare, channel.name):
            items[channel] = channel.compared(comparison, seen, other, side)
            if comparison.case.masks:
                items[channel] = [channel.mapped(item, masker) for item in items[channel]]
    if masker.series:
        items = _numbered(comparison, Numbering(masker.series), items)
    return View(items, {rule: tuple(texts) for rule, texts in masker.hidden.items()})


def _numbered(
    comparison: Comparison, numbering: Numbering, items: dict[Channel[Any], list[Any]]
) -> dict[Channel[Any], list[Any]]:
    passages = [each for channel, own in items.items() for item in own for each in channel.passages(comparison, item)]
    for passage in sorted((each for each in passages if each.order), key=lambda each: each.order or ()):
        numbering.count_in_order(passage.text)
    numbering.count_unordered(passage.text for passage in passages if not passage.order)
    return {channel: [channel.mapped(item, Filler(numbering.fill)) for item in own] for channel, own in items.items()}


def differences_between(comparison: Comparison, ref: View, port: View) -> list[Difference]:
    """Step by step, and then in what the sides left behind."""
    found = [
        difference
        for channel, items in ref.items.items()
        for difference in channel.differences(comparison, items, port.items[channel])
    ]
    return sorted(found, key=lambda difference: (difference.step is None, difference.step or 0))


def pin_of(comparison: Comparison, names: set[str], ref: View, port: View) -> str:
    """The digest of {channel: [the reference's whole value, the port's]}. Users commit it: it must never change."""
    channels = [channel for channel in ref.items if channel.name in names]
    return digest_of(
        {each.name: [each.pinned(comparison, view.items[each]) for view in (ref, port)] for each in channels}
    )
