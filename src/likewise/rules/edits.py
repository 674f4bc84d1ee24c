"""Which rules a change edits, and which of those edits an event tests."""

from collections.abc import Iterable

from likewise.rules.causes import Outcomes, changed_rules
from likewise.rules.protocol import Engine


def edits_between(old: Engine, new: Engine) -> dict[str, str]:
    """Each rule that was edited, added or removed, and which of these. Rules of two languages cannot be matched."""
    if old.language != new.language:
        return {}
    gone, come = only_in(old, new), only_in(new, old)
    kinds = {(True, True): "edited", (True, False): "removed", (False, True): "added"}
    return {rule: kinds[rule in gone, rule in come] for rule in sorted(gone | come)}


def tested_rules(language: str, old: Outcomes, new: Outcomes) -> Iterable[str]:
    """The rules whose edit shows in one event's outcomes."""
    if language != "cedar":
        return changed_rules(old, new)
    # Cedar names only the policies that decided, so a permit also falls silent when some other policy forbids.
    if any(outcome.admitted for outcome in old) == any(outcome.admitted for outcome in new):
        return ()
    deciding = [outcome for outcome in old + new if outcome.rule and not outcome.error]
    forbids = [outcome for outcome in deciding if not outcome.admitted]
    return [outcome.rule for outcome in forbids or deciding]


def only_in(engine: Engine, other: Engine) -> set[str]:
    """The rules of `engine` that `other` does not have as they are."""
    others = set(other.definitions.values())
    return {rule for rule, definition in engine.definitions.items() if definition not in others}
