"""Proposing rules for a reference that disagrees with itself. A rule is tried on both runs before it is proposed."""

from collections.abc import Iterator, Sequence
from typing import Any

from likewise.core.case import Case
from likewise.core.channel import Channel
from likewise.core.declaration import Ignore, Mask
from likewise.core.observation import Observation
from likewise.core.step_kind import Tables
from likewise.judge.comparators.table import Comparison
from likewise.judge.views import View, view_of

Rule = Mask | Ignore

_MOST_PRUNED = 20  # rules; each is tried by comparing the two runs again


def steadying_notes(tables: Tables, case: Case, first: Observation, second: Observation) -> Iterator[str]:
    """The rules under which two runs of a service agree, as lines to paste into the case."""

    def views(comparison: Comparison) -> tuple[View, View]:
        return view_of(tables, comparison, first, second, ""), view_of(tables, comparison, second, first, "")

    def is_steady(channel: Channel[Any], rules: list[Rule]) -> bool:
        masks, ignores = _by_sort(rules)
        compare = case.compare._replace(ignore=(*case.compare.ignore, *ignores))
        steadied = Comparison(case._replace(masks=(*case.masks, *masks), compare=compare))
        ours, theirs = views(steadied)
        return not any(channel.differences(steadied, ours.items[channel], theirs.items[channel]))

    if not any(step.request for step in case.steps):
        return
    old, new = views(Comparison(case))
    chosen: list[Rule] = []
    for channel in old.items:
        proposed = dict.fromkeys(channel.steadying_rules(old.items[channel], new.items[channel]))
        rules = [rule for rule in proposed if rule not in chosen]
        if proposed and not is_steady(channel, chosen + rules):
            yield f"no narrow rule was found that steadies {channel.name}"
            continue
        for rule in rules[:_MOST_PRUNED]:  # the case may already excuse what this one is for
            if is_steady(channel, chosen + [other for other in rules if other != rule]):
                rules.remove(rule)
        chosen += rules
    yield from (f"to steady it, add {line}" for line in rules_as_yaml(*_by_sort(chosen)))


def _by_sort(rules: list[Rule]) -> tuple[list[Mask], list[Ignore]]:
    return [rule for rule in rules if isinstance(rule, Mask)], [rule for rule in rules if isinstance(rule, Ignore)]


def rules_as_yaml(masks: Sequence[Mask], ignores: Sequence[Ignore], compare: Sequence[str] = ()) -> Iterator[str]:
    """A line for `normalize` and one for `compare`, to paste into a case. `compare` has more `key: value` for it."""
    if masks:
        yield f"normalize: [{', '.join(map(_mask_as_yaml, masks))}]"
    if ignores:
        compare = [*compare, f"ignore: [{', '.join(map(_ignore_as_yaml, ignores))}]"]
    if compare:
        yield f"compare: {{{', '.join(compare)}}}"


def _mask_as_yaml(mask: Mask) -> str:
    keys = f"on: [{', '.join(sorted(mask.on))}], pattern: {_quoted(mask.pattern)}, replace: {_quoted(mask.replace)}"
    return f"{{{keys}{', numbered: true' if mask.numbered else ''}, why: {mask.declaration.why}}}"


def _ignore_as_yaml(ignore: Ignore) -> str:
    return f"{{{ignore.what}: {_quoted(ignore.target)}, why: {ignore.declaration.why}}}"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
