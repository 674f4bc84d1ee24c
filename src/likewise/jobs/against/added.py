"""Cases with steps that the revision did not have. They are welcome, but what they prove must hold by its terms."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from likewise.audit.faults import spread
from likewise.audit.looks import LOOKS
from likewise.core.case import Case, Comparator, Compare, Format, Step
from likewise.core.declaration import Declaration, Mask
from likewise.core.results import Results
from likewise.core.suite import Suite
from likewise.core.text import counted, some_of
from likewise.core.verdict import Status, Verdict
from likewise.coverage.proof import Coverage
from likewise.jobs.against.changes import are_alike, changes_between
from likewise.jobs.against.overhearing import as_retold, overheard
from likewise.jobs.against.revision import Revision
from likewise.jobs.against.terms import SharedChanges, evidence_of, verdicts_at
from likewise.ledger.ledger import Ledger, Proof
from likewise.report.loosening import Loosening
from likewise.run.plan import Options
from likewise.table import TABLES

_BY_VALUE = ("bytes", "json", "jsonl", "yaml", "xml", "csv", "archive", "npy", "parquet", "image")
_LISTS_OF_RULES = ("formats", "ignore")
_MOST_PEERS = 25


def weigh_added(
    revision: Revision,
    old: Suite,
    shared: SharedChanges,
    run: Results,
    options: Options,
    *,
    predecessors: Mapping[str, Case],
    coverage: Coverage | None,
    ledger: Ledger | None,
) -> Iterator[Loosening | str]:
    """`predecessors` has the revision's form of each of today's cases that it had."""

    def is_new(case: Case) -> bool:
        then = predecessors.get(case.id)  # one that was a known difference proved nothing
        return not (then and are_alike(then.steps, case.steps)) or bool(then.expected_fail or then.id in old.pins)

    results = [result for result in run.cases if is_new(result.case)]
    excused = [each.case.id for each in results if each.verdict.declared and each.case.id not in predecessors]
    yield from [f"added as known differences: {some_of(excused)}"] if excused else []
    added = {each.case.id: each.case for each in results if each.verdict.status in (Status.SAME, Status.HOLDS)}
    strict = {id: _as_then(case, predecessors.get(id), old.cases) for id, case in added.items()}
    proofs = _proven_only_by(set(added), coverage, ledger)
    if proofs and options.replay:  # the revision has no recordings of them
        yield f"taken on the word of today's recordings: {some_of(list(proofs))}"
        old, shared = run.suite._replace(cases=old.cases), SharedChanges([], set(), set())

    def failing(cases: Mapping[str, Case]) -> dict[str, Verdict]:
        """The verdicts of those that fail. Where the reference varies, they may mask that."""
        found = judged(cases.values())
        varying = [id for id, verdict in found.items() if verdict.status is Status.UNSTABLE]
        found |= judged(_steadied(cases[id], added[id], old.cases) for id in varying)
        return {id: verdict for id, verdict in found.items() if verdict.status.exit_status}

    def judged(cases: Iterable[Case]) -> dict[str, Verdict]:
        return verdicts_at(revision, old._replace(cases=tuple(cases), pins={}), shared, run, options)

    verdicts = failing({id: strict[id] for id in proofs if any(shared) or strict[id] != added[id]})
    scripts = {id: steps for id in proofs if (steps := _new_scripts(added[id], predecessors.get(id)))}
    due = [] if options.replay else [id for id in scripts if id not in verdicts]
    heard = {id: case for id in due if (case := overheard(strict[id], scripts[id]))}
    discarding = {id: told for id, verdict in failing(heard).items() if (told := as_retold(verdict, heard[id]))}
    gains = _proven_only_by({*verdicts, *discarding}, coverage, ledger)
    for id in (id for id in added if id in gains):
        changes = changes_between(strict[id], added[id])
        changes += ["its script leaves out some of what `subject` prints"] if id in discarding else []
        yield Loosening(
            kind="case",
            name=id,
            reason=f"proves something new, but passes only on looser terms than {revision.name} had",
            changes=(*changes, *(shared.certain or ([] if changes else shared.possible))),
            evidence=(f"it proves {gains[id]}", *evidence_of(added[id], (verdicts | discarding)[id], revision.name)),
            place=added[id].place,
        )
    worth_reading = {
        "prove what no earlier one does": list(proofs),
        "prove that with a script, which may discard files": list(scripts),
        f"have rules which most of {revision.name}'s lack": [id for id in added if strict[id] != added[id]],
    }
    for what, ids in worth_reading.items():
        if accepted := [id for id in ids if id not in gains]:
            yield f"added cases that {what}: {some_of(accepted)}"


def _proven_only_by(cases: set[str], coverage: Coverage | None, ledger: Ledger | None) -> dict[str, str]:
    """Those of the cases that prove a line or a symbol which no case outside them does, each with words for it."""
    found: dict[str, list[str]] = {}
    for file, lines, ids in coverage.proven_only_by(cases) if coverage else ():
        for id in ids:
            found.setdefault(id, []).append(f"{counted(len(lines), 'line')} of {file} from line {min(lines)}")
    for line in ledger.lines if ledger else ():
        if line.status is Proof.VERIFIED and cases.issuperset(ids := list(line.proofs or line.cases)):
            for id in ids:
                found.setdefault(id, []).append(str(line.symbol))
    return {id: some_of(found[id]) for id in sorted(found)}


def _steadied(case: Case, today: Case, old: Sequence[Case]) -> Case:
    """The case with those of today's rules that any of the revision's cases had, and masks for times and ids."""
    had = [rule for each in old for rule in (*each.masks, *each.compare.ignore)]
    on = frozenset(word for channel in TABLES.channels for word in channel.masks)
    masks = [mask for mask in today.masks if _is_usual(mask, [had])]
    for what, pattern, replace, numbered in LOOKS:
        masks.append(Mask(Declaration("mask", what, case.place, pattern), on, pattern, replace, numbered=numbered))
    ignore = tuple(rule for rule in today.compare.ignore if _is_usual(rule, [had]))
    return case._replace(masks=tuple(masks), compare=case.compare._replace(ignore=ignore))


def _as_then(case: Case, predecessor: Case | None, old: Sequence[Case]) -> Case:
    """The case, compared as its predecessor was, or else as most of the revision's cases in a file of its name were."""
    name = case.place.file.rpartition("/")[2]
    neighbours = [each for each in old if each.place.file.rpartition("/")[2] == name]
    peers = [predecessor] if predecessor else spread(neighbours or old, _MOST_PEERS)
    fields = {key: _field_as_then(key, case.compare, [peer.compare for peer in peers]) for key in Compare._fields}
    steps = (
        step
        if _was_there(step, predecessor)
        else step._replace(compare={key: how for key, how in step.compare.items() if _compares_every_value(how)})
        for step in case.steps
    )
    return case._replace(
        steps=tuple(steps),
        compare=Compare(**fields),
        masks=tuple(mask for mask in case.masks if _is_usual(mask, [peer.masks for peer in peers])),
        sampled=case.sampled and bool(predecessor and predecessor.sampled),
    )


def _field_as_then(key: str, compare: Compare, peers: list[Compare]) -> Any:
    now, theirs = getattr(compare, key), [getattr(peer, key) for peer in peers]
    if key in _LISTS_OF_RULES:
        return tuple(rule for rule in now if _compares_every_value(rule) or _is_usual(rule, theirs))
    if _compares_every_value(now) or _is_usual(now, [[each] for each in theirs]):
        return now
    counts = Counter(map(repr, theirs))
    return next((each for each in theirs if 2 * counts[repr(each)] > len(theirs)), Compare._field_defaults[key])


def _compares_every_value(how: object) -> bool:
    if isinstance(how, Format):
        how = how.comparator
    return how is True or (isinstance(how, Comparator) and how == Comparator(how.name) and how.name in _BY_VALUE)


def _is_usual(rule: object, lists: Sequence[Sequence[object]]) -> bool:
    """Whether most of the lists have the rule."""
    return 2 * sum(any(are_alike(rule, each) for each in rules) for rules in lists) > len(lists)


def _was_there(step: Step, predecessor: Case | None) -> bool:
    earlier = predecessor.steps if predecessor else ()
    return any(not changes_between(each, step, but=("timeout", "env")) for each in earlier)


def _new_scripts(case: Case, predecessor: Case | None) -> list[Step]:
    return [step for step in case.steps if step.shell and not step.by and not _was_there(step, predecessor)]
