"""Sorting a corpus into the five buckets. Nothing here reads a clock, a file or a random source."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from likewise.core.declaration import Declaration
from likewise.core.errors import LikewiseError
from likewise.rules.causes import (
    Outcomes,
    admitting_in_both,
    changed_rules,
    decision,
    flips,
    other_effects,
    same_mutations,
    share_no_rule,
)
from likewise.rules.edits import edits_between, only_in, tested_rules
from likewise.rules.engines.builtin import AnyRuleset, engine_of, joint_decider
from likewise.rules.findings import BUCKETS, Details, Divergence, ParityReport, SchemaNeed, details_of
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
    return compare_engines(engine_of(old_ruleset), engine_of(new_ruleset), _checked(corpus), scope, with_details=True)


def _checked(corpus: Iterable[Event]) -> Iterator[Event]:
    seen: set[str] = set()
    for event in corpus:
        id = getattr(event, "id", None)
        if not isinstance(id, str):
            raise TypeError("a corpus holds Events, whose ids are strings")
        if id in seen:
            raise LikewiseError(f"the corpus has the id {id} twice")
        seen.add(id)
        yield event


def compare_engines(
    old_engine: Engine, new_engine: Engine, corpus: Iterable[Event], scope: Scope, *, with_details: bool
) -> ParityReport:
    """Sorts a corpus, whose ids must be distinct, into buckets. Without details, it holds only ids."""
    decide = joint_decider(old_engine, new_engine)
    engines = {"old": old_engine, "new": new_engine}
    buckets: dict[str, list[str]] = {bucket: [] for bucket in BUCKETS}
    details: dict[str, Details] = {}
    changed: dict[str, list[str]] = {}
    tested: set[str] = set()
    moved = _Moved((old_engine, new_engine), scope, tested)
    errors = {side: Counter[str]() for side in engines}
    never_admitted = {side: dict.fromkeys(engine.rules) for side, engine in engines.items()}
    auditors = {side: engine.auditor() for side, engine in engines.items() if engine.auditor}

    @lru_cache(maxsize=10_000)  # most events repeat an earlier one's outcomes
    def survey(old: Outcomes, new: Outcomes | None) -> tuple[Iterable[str], list[tuple[str, str]]]:
        """Notes the rules that admit or are tested. Gives the rules that differ, and each error with its side."""
        new = old if new is None else new
        outcomes = [("old", outcome) for outcome in old] + [("new", outcome) for outcome in new]
        for side, outcome in outcomes:
            if outcome.admitted:
                never_admitted[side].pop(outcome.rule, None)
        failures = [(side, outcome.reason) for side, outcome in outcomes if outcome.error]
        if old == new or _unrelated((old_engine, new_engine), old, new):
            return (), failures
        tested.update(tested_rules(old_engine.language, old, new))
        return changed_rules(old, new), failures

    for event in corpus:
        id = event.id
        old, new = decide(event)
        if auditors:
            for auditor in auditors.values():
                auditor.see(event)
        if with_details:
            details[id] = details_of(old, new)
        if old.admitted and new.admitted:
            bucket = "both_admit_same" if same_mutations(old.mutations, new.mutations) else "both_admit_diverge"
        elif old.admitted:
            bucket = "old_admit_new_reject"
        else:
            bucket = "old_reject_new_admit" if new.admitted else "both_reject"
        buckets[bucket].append(id)
        outcomes = new.outcomes
        rules, failures = survey(old.outcomes, None if outcomes == old.outcomes else outcomes)  # half as much to hash
        for side, reason in failures:
            errors[side][reason] += 1
        if bucket in ("both_reject", "both_admit_same"):
            for rule in rules:
                changed.setdefault(rule, []).append(id)
        else:
            moved.add(event, bucket, old, new)
    untested = {rule: edit for rule, edit in edits_between(old_engine, new_engine).items() if rule not in tested}
    edited = {"old": only_in(old_engine, new_engine), "new": only_in(new_engine, old_engine)}
    needs_schema = tuple(
        SchemaNeed(side=side, rule=rule, why=why, may_hide_a_change=grave and (rule in edited[side] or bool(untested)))
        for side, auditor in auditors.items()
        for rule, (why, grave) in auditor.doubts().items()
    )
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
        untested_changes=MappingProxyType(untested),
        needs_schema=needs_schema,
    )


def _unrelated(engines: tuple[Engine, Engine], old: Outcomes, new: Outcomes) -> bool:
    """Whether two kinds of engine decided by rules of other names, so that only their decisions can be compared."""
    return engines[0].language != engines[1].language and share_no_rule(old, new)


def _frozen(lists: Mapping[str, Iterable[str]]) -> Mapping[str, Any]:
    return MappingProxyType({key: tuple(names) for key, names in lists.items()})


class _Moved:
    """The events that shift or diverge, grouped by cause. Rules whose effects show are added to `tested`."""

    def __init__(self, engines: tuple[Engine, Engine], scope: Scope, tested: set[str]) -> None:
        self._engines, self._scope, self._tested = engines, scope, tested
        self._groups: dict[tuple[str, tuple[str, ...], bool], tuple[list[str], Event, Details]] = {}
        self._declared: dict[tuple[str, tuple[str, ...], bool], dict[Declaration, None]] = defaultdict(dict)
        self.out_of_scope: list[str] = []

    def add(self, event: Event, bucket: str, old: Result, new: Result) -> None:
        shifted = old.admitted != new.admitted
        declared = self._scope.covering(event, "admit" if new.admitted else "reject") if shifted else []
        in_scope = bool(declared)
        if shifted and not in_scope:
            self.out_of_scope.append(event.id)
        key = (bucket, self._cause(event, old, new), in_scope)
        if key not in self._groups:
            self._groups[key] = ([], event, details_of(old, new))
        self._groups[key][0].append(event.id)
        self._declared[key].update(dict.fromkeys(declared))

    def _cause(self, event: Event, old: Result, new: Result) -> tuple[str, ...]:
        shifted = old.admitted != new.admitted
        if _unrelated(self._engines, old.outcomes, new.outcomes):
            change = f"{decision(old.outcomes)} -> {decision(new.outcomes)}"
            return (change,) if shifted else (change, "other mutations")
        cause = flips(old.outcomes, new.outcomes)
        if shifted:
            return cause
        rules = other_effects(event, self._engines, old, new)
        if rules is None:
            return cause or ("other mutations",)
        if not (cause or rules):
            self._tested.update(admitting_in_both(old.outcomes, new.outcomes))
            return ("the same mutations in another order",)
        self._tested.update(rules)
        return (*cause, *(f"{rule}: other effects" for rule in rules))

    def groups(self) -> tuple[Divergence, ...]:
        groups = [
            Divergence(
                bucket,
                cause,
                in_scope=in_scope,
                events=tuple(ids),
                example=example,
                details=details,
                declared=tuple(self._declared[bucket, cause, in_scope]),
            )
            for (bucket, cause, in_scope), (ids, example, details) in self._groups.items()
        ]
        return tuple(sorted(groups, key=lambda group: (group.in_scope, -len(group.events))))
