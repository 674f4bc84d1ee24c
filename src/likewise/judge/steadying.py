"""Proposing rules for a reference that disagrees with itself. A rule is tried on both runs before it is proposed."""

from collections.abc import Iterator, Sequence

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
    masks: list[Mask] = []
    ignores: list[Ignore] = []
    for channel in old.items:
        rules = list(channel.steadying_rules(old.items[channel], new.items[channel]))
        if not rules:
            continue
        more_masks = list(dict.fromkeys([*masks, *(rule for rule in rules if isinstance(rule, Mask))]))
        more_ignores = list(dict.fromkeys([*ignores, *(rule for rule in rules if isinstance(rule, Ignore))]))
        compare = case.compare._replace(ignore=(*case.compare.ignore, *more_ignores))
        steadied = Comparison(case._replace(masks=(*case.masks, *more_masks), compare=compare))
        ours, theirs = views(steadied)
        if any(channel.differences(steadied, ours.items[channel], theirs.items[channel])):
            yield f"no narrow rule was found that steadies {channel.name}"
        else:
            masks, ignores = more_masks, more_ignores
    yield from (f"to steady it, add {line}" for line in rules_as_yaml(masks, ignores))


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
