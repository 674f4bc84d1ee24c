"""Sorting a corpus into the five buckets. Nothing here reads a clock, a file or a random source."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.rules.causes import Outcomes, cause_of, changed_rules, same_mutations
from likewise.rules.engines.builtin import AnyRuleset, engine_of
from likewise.rules.findings import BUCKETS, Details, Divergence, ParityReport, details_of
from likewise.rules.protocol import Engine, Event, Result
from likewise.rules.scope import Declared, Scope, entries_of


def run_parity(
    *,
    old_ruleset: AnyRuleset,
    new_ruleset: AnyRuleset,
    corpus: Iterable[Event],
    declared_divergence_scope: Iterable[Declared] = (),
) -> ParityReport:
    """Run every event through both rulesets. Raises LikewiseError for a repeated id or a faulty scope."""
    scope = Scope(entries_of(declared_divergence_scope))
    return compare_engines(engine_of(old_ruleset), engine_of(new_ruleset), corpus, scope, with_details=True)


def compare_engines(
    old_engine: Engine, new_engine: Engine, corpus: Iterable[Event], scope: Scope, *, with_details: bool
) -> ParityReport:
    """Sorts the corpus into buckets. Without details, it holds only ids."""
    old_decide, new_decide = old_engine.decide, new_engine.decide
    engines = {"old": old_engine, "new": new_engine}
    seen: set[str] = set()
    buckets: dict[str, list[str]] = {bucket: [] for bucket in BUCKETS}
    details: dict[str, Details] = {}
    changed: dict[str, list[str]] = {}
    moved = _Moved((old_engine, new_engine), scope)
    errors = {side: Counter[str]() for side in engines}
    never_admitted = {side: dict.fromkeys(engine.rules) for side, engine in engines.items()}

    @lru_cache(maxsize=10_000)  # most events repeat an earlier one's outcomes
    def survey(old: Outcomes, new: Outcomes) -> tuple[Iterable[str], list[tuple[str, str]]]:
        """Strikes off the rules that admit. Gives the rules that differ, and each error with its side."""
        outcomes = [("old", outcome) for outcome in old] + [("new", outcome) for outcome in new]
        for side, outcome in outcomes:
            if outcome.admitted:
                never_admitted[side].pop(outcome.rule, None)
        failures = [(side, outcome.reason) for side, outcome in outcomes if outcome.error]
        return changed_rules(old, new) if old != new else (), failures

    for event in corpus:
        id = getattr(event, "id", None)
        if not isinstance(id, str):
            raise TypeError("a corpus holds Events, whose ids are strings")
        if id in seen:
            raise LikewiseError(f"the corpus has the id {id} twice")
        seen.add(id)
        old, new = old_decide(event), new_decide(event)
        if with_details:
            details[id] = details_of(old, new)
        if old.admitted and new.admitted:
            bucket = "both_admit_same" if same_mutations(old.mutations, new.mutations) else "both_admit_diverge"
        elif old.admitted:
            bucket = "old_admit_new_reject"
        else:
            bucket = "old_reject_new_admit" if new.admitted else "both_reject"
        buckets[bucket].append(id)
        rules, failures = survey(old.outcomes, new.outcomes)
        for side, reason in failures:
            errors[side][reason] += 1
        if bucket in ("both_reject", "both_admit_same"):
            for rule in rules:
                changed.setdefault(rule, []).append(id)
        else:
            moved.add(event, bucket, old, new)
    return ParityReport(
        **_frozen(buckets),
        old_version_hash=old_engine.version_hash,
        new_version_hash=new_engine.version_hash,
        passed=not (buckets["both_admit_diverge"] or moved.out_of_scope),
        out_of_scope=tuple(moved.out_of_scope),
        unused_scope=tuple(declaration.subject for declaration in scope.unused),
        changed_rules=_frozen(dict(sorted(changed.items()))),
        errors=MappingProxyType({side: MappingProxyType(dict(sorted(errors[side].items()))) for side in engines}),
        never_admitted=_frozen(never_admitted),
        divergences=moved.groups(),
        details_by_event=MappingProxyType(details),
    )


def _frozen(lists: Mapping[str, Iterable[str]]) -> Mapping[str, Any]:
    return MappingProxyType({key: tuple(names) for key, names in lists.items()})


class _Moved:
    """The events outside the two quiet buckets, grouped by cause."""

    def __init__(self, engines: tuple[Engine, Engine], scope: Scope) -> None:
        self._engines, self._scope = engines, scope
        self._groups: dict[tuple[str, tuple[str, ...], bool], tuple[list[str], Event, Details]] = {}
        self.out_of_scope: list[str] = []

    def add(self, event: Event, bucket: str, old: Result, new: Result) -> None:
        shifted = old.admitted != new.admitted
        in_scope = shifted and self._scope.covers(event, "admit" if new.admitted else "reject")
        if shifted and not in_scope:
            self.out_of_scope.append(event.id)
        key = (bucket, cause_of(event, self._engines, old, new), in_scope)
        if key not in self._groups:
            self._groups[key] = ([], event, details_of(old, new))
        self._groups[key][0].append(event.id)

    def groups(self) -> tuple[Divergence, ...]:
        groups = [
            Divergence(bucket, cause, in_scope=in_scope, events=tuple(ids), example=example, details=details)
            for (bucket, cause, in_scope), (ids, example, details) in self._groups.items()
        ]
        return tuple(sorted(groups, key=lambda group: (group.in_scope, -len(group.events))))
