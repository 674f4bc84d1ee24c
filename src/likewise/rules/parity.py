"""Sorting a corpus into the five buckets. Nothing here reads a clock, a file or a random source."""

from collections import Counter
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from likewise.core.errors import LikewiseError
from likewise.rules.causes import Outcomes, cause_of, changed_rules, same_mutations
from likewise.rules.engines.builtin import AnyRuleset, engine_of
from likewise.rules.findings import BUCKETS, Details, Divergence, ParityReport, details_of
from likewise.rules.protocol import Engine, Event, Outcome, Result
from likewise.rules.scope import Declared, Scope, entries_of

_PATTERNS_HELD = 10_000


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
    """Without details, it holds only ids."""
    old_decide, new_decide = old_engine.decide, new_engine.decide
    buckets: dict[str, int] = {}
    details: dict[str, Details] = {}
    moved = _Moved((old_engine, new_engine), scope)
    changed: dict[str, list[str]] = {}
    tally = _Tally()
    for event in corpus:
        id = getattr(event, "id", None)
        if not isinstance(id, str):
            raise TypeError("a corpus holds Events, whose ids are strings")
        if id in buckets:
            raise LikewiseError(f"the corpus has the id {id} twice")
        old, new = old_decide(event), new_decide(event)
        if with_details:
            details[id] = details_of(old, new)
        if old.admitted:
            bucket = (0 if same_mutations(old.mutations, new.mutations) else 1) if new.admitted else 2
        else:
            bucket = 3 if new.admitted else 4
        buckets[id] = bucket
        rules = tally.add(old.outcomes, new.outcomes)
        if 0 < bucket < 4:
            moved.add(event, bucket, old, new)
        else:
            for rule in rules:
                changed.setdefault(rule, []).append(id)
    same, diverge, now_rejected, now_admitted, rejected = _ids_by_bucket(buckets)
    old_counts, new_counts = tally.totals()
    return ParityReport(
        same,
        diverge,
        now_rejected,
        now_admitted,
        rejected,
        old_engine.version_hash,
        new_engine.version_hash,
        passed=not (diverge or moved.out_of_scope),
        out_of_scope=tuple(moved.out_of_scope),
        unused_scope=tuple(declaration.subject for declaration in scope.unused),
        changed_rules=MappingProxyType({rule: tuple(changed[rule]) for rule in sorted(changed)}),
        errors=MappingProxyType({"old": _errors(old_counts), "new": _errors(new_counts)}),
        never_admitted=MappingProxyType({"old": _idle(old_engine, old_counts), "new": _idle(new_engine, new_counts)}),
        divergences=moved.groups(),
        details_by_event=MappingProxyType(details),
    )


class _Tally:
    """Counts outcomes. Most events repeat an earlier one's pair of them, and cost one look-up."""

    def __init__(self) -> None:
        self._patterns: dict[tuple[Outcomes, Outcomes], tuple[list[int], list[str]]] = {}
        self._old, self._new = Counter[Outcome](), Counter[Outcome]()

    def add(self, old: Outcomes, new: Outcomes) -> list[str]:
        """The rules whose outcome differs."""
        known = self._patterns.get((old, new))
        if known is None:
            if len(self._patterns) >= _PATTERNS_HELD:
                self.totals()
            known = self._patterns[old, new] = ([0], list(changed_rules(old, new)) if old != new else [])
        known[0][0] += 1
        return known[1]

    def totals(self) -> tuple[Counter[Outcome], Counter[Outcome]]:
        for (old, new), ([count], _) in self._patterns.items():
            for counts, outcomes in ((self._old, old), (self._new, new)):
                for outcome in outcomes:
                    if outcome.admitted or outcome.error:
                        counts[outcome] += count
        self._patterns.clear()
        return self._old, self._new


class _Moved:
    """The events outside the two quiet buckets, grouped by cause."""

    def __init__(self, engines: tuple[Engine, Engine], scope: Scope) -> None:
        self._engines, self._scope = engines, scope
        self._groups: dict[tuple[int, tuple[str, ...], bool], tuple[list[str], Event, Details]] = {}
        self.out_of_scope: list[str] = []

    def add(self, event: Event, bucket: int, old: Result, new: Result) -> None:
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
            Divergence(BUCKETS[bucket], cause, in_scope, tuple(ids), example, details)
            for (bucket, cause, in_scope), (ids, example, details) in self._groups.items()
        ]
        return tuple(sorted(groups, key=lambda group: (group.in_scope, -len(group.events))))


def _ids_by_bucket(buckets: Mapping[str, int]) -> list[tuple[str, ...]]:
    ids: list[list[str]] = [[] for _ in BUCKETS]
    for id, bucket in buckets.items():
        ids[bucket].append(id)
    return list(map(tuple, ids))


def _errors(counts: Counter[Outcome]) -> Mapping[str, int]:
    errors = Counter[str]()
    for outcome, count in counts.items():
        if outcome.error:
            errors[outcome.reason] += count
    return MappingProxyType(dict(sorted(errors.items())))


def _idle(engine: Engine, counts: Counter[Outcome]) -> tuple[str, ...]:
    return tuple(rule for rule in engine.rules if not any(it.admitted and it.rule == rule for it in counts))
