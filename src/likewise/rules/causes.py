"""Why two results differ, by rule and reason."""

from functools import lru_cache

from likewise.rules.canonical import canonicalize
from likewise.rules.protocol import Engine, Event, Outcome, Result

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


def cause_of(event: Event, engines: tuple[Engine, Engine], old: Result, new: Result) -> tuple[str, ...]:
    """What moved an event: the rules that admit on one side only and, where both admit, those with other effects."""
    cause = _flips(old.outcomes, new.outcomes)
    if not (old.admitted and new.admitted):
        return cause
    old_effects, new_effects = (engine.effects for engine in engines)
    if old_effects and new_effects:
        for rule in _admitting_in_both(old.outcomes, new.outcomes):
            if not same_mutations(old_effects(rule, event), new_effects(rule, event)):
                cause += (f"{rule}: other effects",)
        return cause or ("the same mutations in another order",)
    return cause or ("other mutations",)


def same_mutations(old: object, new: object) -> bool:
    """Whether their canonical JSON is equal; `==` would take true for 1. Equal reprs settle it far sooner."""
    return repr(old) == repr(new) or canonicalize(old) == canonicalize(new)


@lru_cache(maxsize=4096)
def _flips(old: Outcomes, new: Outcomes) -> tuple[str, ...]:
    before, after = _by_rule(old), _by_rule(new)
    changed = changed_rules(old, new)
    rules = [rule for rule in changed if _admits(before.get(rule, [])) != _admits(after.get(rule, []))]
    if before.keys().isdisjoint(after):  # Cedar names only the rules that decided, so one that rejects is a cause too
        rules += (rule for rule in sorted(before | after) if rule and rule not in changed)
    return tuple(f"{rule}: {_change(before, after, rule)}" if rule else changed[rule] for rule in rules)


@lru_cache(maxsize=4096)
def _admitting_in_both(old: Outcomes, new: Outcomes) -> tuple[str, ...]:
    return tuple(outcome.rule for outcome in old if outcome.admitted and outcome in new)


def _by_rule(outcomes: Outcomes) -> _ByRule:
    rules: _ByRule = {}
    for outcome in outcomes:
        rules.setdefault(outcome.rule, []).append(outcome)
    return rules


def _admits(outcomes: list[Outcome]) -> bool:
    return any(outcome.admitted for outcome in outcomes)


def _change(before: _ByRule, after: _ByRule, rule: str) -> str:
    return f"{_described(before.get(rule))} -> {_described(after.get(rule))}"


def _described(outcomes: list[Outcome] | None) -> str:
    if outcomes is None:
        return "has no say"
    reasons = "; ".join(outcome.marked_reason for outcome in outcomes if outcome.marked_reason)
    return "admits" if _admits(outcomes) else f'rejects "{reasons}"' if reasons else "rejects"
