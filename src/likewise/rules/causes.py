"""Why two results differ, by rule and reason."""

import marshal
from collections.abc import Iterable
from functools import lru_cache
from operator import is_
from typing import Any

from likewise.rules.canonical import canonicalize
from likewise.rules.protocol import NO_GUARD_MATCHED, Engine, Event, Outcome, Result

Outcomes = tuple[Outcome, ...]
_ByRule = dict[str, list[Outcome]]


@lru_cache(maxsize=4096)
def changed_rules(old: Outcomes, new: Outcomes) -> dict[str, str]:
    """Each rule whose outcome differs, and how. That a rule which rejects was added or removed changes nothing."""
    before, after = _by_rule(old), _by_rule(new)
    return {
        rule: _change(before, after, rule)
        for rule in sorted(before | after)
        if before.get(rule) != after.get(rule)
        and ((rule in before and rule in after) or _admits(before.get(rule) or after[rule]))
    }


def other_effects(event: Event, engines: tuple[Engine, Engine], old: Result, new: Result) -> list[str] | None:
    """The rules that admit an event on both sides with other mutations; None if an engine cannot tell."""
    old_effects, new_effects = (engine.effects for engine in engines)
    if not (old_effects and new_effects):
        return None
    rules = admitting_in_both(old.outcomes, new.outcomes)
    return [rule for rule in rules if not same_mutations(old_effects(rule, event), new_effects(rule, event))]


def same_mutations(old: Any, new: Any) -> bool:
    """Whether their canonical JSON is equal; `==` would take true for 1. Two cheaper tests mostly settle it."""
    if len(old) == len(new) and all(map(is_, old, new)):  # from rules that both sides have
        return True
    try:
        if marshal.dumps(old, 2) == marshal.dumps(new, 2):  # later versions also write which objects are shared
            return True
    except ValueError:  # it takes no subclass, and no great depth
        pass
    return canonicalize(old) == canonicalize(new)


@lru_cache(maxsize=4096)
def flips(old: Outcomes, new: Outcomes) -> tuple[str, ...]:
    """The rules that admit on one side only, and how each changed."""
    before, after = _by_rule(old), _by_rule(new)
    changed = changed_rules(old, new)
    rules = [rule for rule in changed if _admits(before.get(rule, [])) != _admits(after.get(rule, []))]
    if before.keys().isdisjoint(after):  # Cedar names only the rules that decided, so one that rejects is a cause too
        rules += (rule for rule in sorted(before | after) if rule and rule not in changed)
    return tuple(f"{rule}: {_change(before, after, rule)}" if rule else changed[rule] for rule in rules)


@lru_cache(maxsize=4096)
def share_no_rule(old: Outcomes, new: Outcomes) -> bool:
    return not (_by_rule(old).keys() & _by_rule(new).keys()) - {""}  # the empty name is that of no rule


@lru_cache(maxsize=4096)
def decision(outcomes: Outcomes) -> str:
    """What one side decided, by the rules that admit or else by those that gave a reason to reject."""
    if _admits(outcomes):
        rules = ", ".join(outcome.rule for outcome in outcomes if outcome.admitted)
        return f"admits by {rules}" if rules else "admits"
    telling = tuple(outcome for outcome in outcomes if outcome.reason != NO_GUARD_MATCHED)
    if outcomes and not telling:
        return f'rejects "{NO_GUARD_MATCHED}"'
    reasons = [f"{each.rule}: {each.marked_reason}" if each.rule else each.marked_reason for each in telling]
    return f'rejects "{"; ".join(reasons)}"' if any(reasons) else "rejects"


@lru_cache(maxsize=4096)
def admitting_in_both(old: Outcomes, new: Outcomes) -> tuple[str, ...]:
    return tuple(outcome.rule for outcome in old if outcome.admitted and outcome in new)


def _by_rule(outcomes: Outcomes) -> _ByRule:
    rules: _ByRule = {}
    for outcome in outcomes:
        rules.setdefault(outcome.rule, []).append(outcome)
    return rules


def _admits(outcomes: Iterable[Outcome]) -> bool:
    return any(outcome.admitted for outcome in outcomes)


def _change(before: _ByRule, after: _ByRule, rule: str) -> str:
    return f"{_described(before.get(rule))} -> {_described(after.get(rule))}"


def _described(outcomes: list[Outcome] | None) -> str:
    if outcomes is None:
        return "has no say"
    reasons = "; ".join(outcome.marked_reason for outcome in outcomes if outcome.marked_reason)
    return "admits" if _admits(outcomes) else f'rejects "{reasons}"' if reasons else "rejects"
