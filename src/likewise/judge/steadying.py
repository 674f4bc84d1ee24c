"""Telling which rules would steady a reference that disagrees with itself. They are offered only once they have."""

from collections.abc import Iterator

from likewise.core.case import Case
from likewise.core.declaration import Ignore, Mask
from likewise.core.observation import Observation
from likewise.core.step_kind import Tables
from likewise.judge.comparators.table import Comparison
from likewise.judge.views import View, view_of


def steadying_notes(tables: Tables, case: Case, first: Observation, second: Observation) -> Iterator[str]:
    def views(comparison: Comparison) -> tuple[View, View]:
        return view_of(tables, comparison, first, second, ""), view_of(tables, comparison, second, first, "")

    if not any(step.request for step in case.steps):
        return
    old, new = views(Comparison(case))
    for channel in old.items:
        rules = list(dict.fromkeys(channel.steadying_rules(old.items[channel], new.items[channel])))
        masks = [rule for rule in rules if isinstance(rule, Mask)]
        ignores = [rule for rule in rules if isinstance(rule, Ignore)]
        if not rules:
            continue
        compare = case.compare._replace(ignore=(*case.compare.ignore, *ignores))
        steadied = Comparison(case._replace(masks=(*case.masks, *masks), compare=compare))
        ours, theirs = views(steadied)
        if any(channel.differences(steadied, ours.items[channel], theirs.items[channel])):
            yield f"no narrow rule was found that steadies {channel.name}"
            continue
        if masks:
            yield f"to steady it, add normalize: [{', '.join(map(_mask_as_yaml, masks))}]"
        if ignores:
            yield f"to steady it, add compare: {{ignore: [{', '.join(map(_ignore_as_yaml, ignores))}]}}"


def _mask_as_yaml(mask: Mask) -> str:
    keys = f"on: [{', '.join(mask.on)}], pattern: {_quoted(mask.pattern)}, replace: {mask.replace}"
    return f"{{{keys}{', numbered: true' if mask.numbered else ''}, why: {mask.declaration.why}}}"


def _ignore_as_yaml(ignore: Ignore) -> str:
    return f"{{{ignore.what}: {_quoted(ignore.target)}, why: {ignore.declaration.why}}}"


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
