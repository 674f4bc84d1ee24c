"""Why two results differ, by rule and reason."""

from functools import lru_cache

from likewise.rules.canonical import canonicalize
from likewise.rules.protocol import Engine, Event, Outcome, Result

Outcomes = tuple[Outcome, ...]


@lru_cache(maxsize=4096)
def changed_rules(old: Outcomes, new: Outcomes) -> dict[str, str]:
    """Each rule whose outcome differs, and how. That a rule which rejects was added or removed changes nothing."""
    before, after = _by_rule(old), _by_rule(new)
    return {
        rule: f"{_described(before.get(rule))} -> {_described(after.get(rule))}"
        for rule in sorted(before | after)
        if before.get(rule) != after.get(rule)
        and ((rule in before and rule in after) or _admits(before.get(rule) or after[rule]))
    }


def cause_of(event: Event, engines: tuple[Engine, Engine], old: Result, new: Result) -> tuple[str, ...]:
    """Only rules that admit on one side can have moved an event; where both admit, so can a rule's effects."""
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
    """`==` would take true for 1. Equal reprs settle it far sooner than canonical JSON does."""
    return repr(old) == repr(new) or canonicalize(old) == canonicalize(new)


@lru_cache(maxsize=4096)
def _flips(old: Outcomes, new: Outcomes) -> tuple[str, ...]:
    before, after = _by_rule(old), _by_rule(new)
    return tuple(
        f"{rule}: {change}" if rule else change
        for rule, change in changed_rules(old, new).items()
        if _admits(before.get(rule, [])) != _admits(after.get(rule, []))
    ) + tuple(
        f"{rule}: {_described(before.get(rule))} -> {_described(after.get(rule))}"
        for rule in sorted(before.keys() ^ after.keys())
        if rule and rule not in changed_rules(old, new) and _vetoes(old, new)
    )


def _vetoes(old: Outcomes, new: Outcomes) -> bool:
    """Whether an engine names only the rules that decided, as Cedar does: then one that rejects is a cause too."""
    return not _by_rule(old).keys() & _by_rule(new).keys()


@lru_cache(maxsize=4096)
def _admitting_in_both(old: Outcomes, new: Outcomes) -> tuple[str, ...]:
    return tuple(outcome.rule for outcome in old if outcome.admitted and outcome in new)


def _by_rule(outcomes: Outcomes) -> dict[str, list[Outcome]]:
    rules: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        rules.setdefault(outcome.rule, []).append(outcome)
    return rules


def _admits(outcomes: list[Outcome]) -> bool:
    return any(outcome.admitted for outcome in outcomes)


def _described(outcomes: list[Outcome] | None) -> str:
    if outcomes is None:
        return "has no say"
    reasons = "; ".join(outcome.marked_reason for outcome in outcomes if outcome.marked_reason)
    return "admits" if _admits(outcomes) else f'rejects "{reasons}"' if reasons else "rejects"
