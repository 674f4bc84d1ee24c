"""Cases with steps that the revision did not have. They are welcome, but what they prove must hold by its terms."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from likewise.audit.faults import spread
from likewise.audit.looks import LOOKS
from likewise.core.case import Case, Check, Comparator, Compare, Format, Step
from likewise.core.declaration import Declaration, Mask
from likewise.core.results import Results
from likewise.core.suite import Suite
from likewise.core.text import counted, some_of
from likewise.core.verdict import Status, Verdict
from likewise.coverage.proof import Coverage
from likewise.jobs.against.changes import are_alike, changes_between
from likewise.jobs.against.revision import Revision
from likewise.jobs.against.terms import SharedChanges, evidence_of, verdicts_at
from likewise.ledger.ledger import Ledger, Proof
from likewise.report.loosening import Loosening
from likewise.run.plan import Options
from likewise.table import TABLES

_BY_VALUE = ("bytes", "json", "jsonl", "yaml", "xml", "csv", "archive", "npy", "parquet", "image")
_LISTS_OF_RULES = ("formats", "ignore")
_MOST_PEERS = 25

# Put before a script, it keeps a copy of what each `subject` prints and how it ends, wherever the script sends that.
# The copy goes on when its reader has left, since where that happens is chance, and so its size needs a limit.
_OVERHEAR = """\
mkdir -p "$TMPDIR/.heard" && cat >"$TMPDIR/.heard/subject" <<'END' && chmod +x "$TMPDIR/.heard/subject"
#!/bin/sh
here=${0%/*}
{ PATH=${PATH%%"$here:"*}${PATH#*"$here:"} subject "$@"; echo $? >"$here/$$.exit"; } |
    (trap '' PIPE XFSZ; ulimit -f 50000; tee "$here/$$.out" 2>/dev/null)
exit "$(cat "$here/$$.exit")"
END
PATH=$TMPDIR/.heard:$PATH
"""
_RETELL = Step(shell='cd "$TMPDIR/.heard" && awk 1 *.out *.exit', compare={"stdout": Comparator("unordered")})


def review_added(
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
    if not (proofs := _proven_only_by(set(added), coverage, ledger)):
        return
    if options.replay:  # the revision has no recordings of them
        yield f"taken on the word of today's recordings: {some_of(list(proofs))}"
        old, shared = run.suite._replace(cases=old.cases), SharedChanges([], set(), set())
    strict = {id: _as_then(added[id], predecessors.get(id), old.cases) for id in proofs}
    due = [case if options.replay else _overheard(case, predecessors.get(case.id)) for case in strict.values()]
    due = [case for case in due if any(shared) or case != added[case.id]]
    verdicts = _failures(revision, old, due, shared, run, options)
    gains = _proven_only_by(set(verdicts), coverage, ledger)
    for case in (case for case in due if case.id in gains):
        changes = changes_between(strict[case.id], added[case.id])
        if case != strict[case.id]:
            changes.append("its script may leave out some of what `subject` prints")
        yield Loosening(
            kind="case",
            name=case.id,
            reason=f"proves something new, but passes only on looser terms than {revision.name} had",
            changes=(*changes, *(shared.certain or ([] if changes else shared.possible))),
            evidence=(f"it proves {gains[case.id]}", *evidence_of(case, verdicts[case.id], revision.name)),
            place=case.place,
        )
    if accepted := [id for id in proofs if id not in gains]:
        yield f"added cases that prove what no earlier one does: {some_of(accepted)}"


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


def _failures(
    revision: Revision, old: Suite, cases: list[Case], shared: SharedChanges, run: Results, options: Options
) -> dict[str, Verdict]:
    """The verdicts of the cases that fail. Where the reference varies, times and ids of the usual looks may too."""

    def failing(cases: list[Case]) -> dict[str, Verdict]:
        verdicts = verdicts_at(revision, old._replace(cases=tuple(cases), pins={}), shared, run, options)
        return {id: verdict for id, verdict in verdicts.items() if verdict.status.exit_status}

    first = failing(cases)
    varying = [case for case in cases if case.id in first and first[case.id].status is Status.UNSTABLE]
    steady = {id: verdict for id, verdict in first.items() if verdict.status is not Status.UNSTABLE}
    return steady | failing([case._replace(masks=(*case.masks, *_usual_masks(case))) for case in varying])


def _usual_masks(case: Case) -> Iterator[Mask]:
    on = frozenset(word for channel in TABLES.channels for word in channel.masks)
    for what, pattern, replace, numbered in LOOKS:
        yield Mask(Declaration("mask", what, case.place, pattern), on, pattern, replace, numbered=numbered)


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


def _overheard(case: Case, predecessor: Case | None) -> Case:
    """The case with a last step that shows all that `subject` printed in its new scripts."""

    def may_discard(step: Step) -> bool:
        script, is_plain = step.shell or "", step.mode == "pipe" and step.keys is None and not step.by
        has_plumbing = "subject" in script and any(sign in script for sign in (">", "|", "$(", "`"))
        return is_plain and has_plumbing and not _was_there(step, predecessor)

    if not any(map(may_discard, case.steps)):
        return case
    steps = (step._replace(shell=f"{_OVERHEAR}{step.shell}") if may_discard(step) else step for step in case.steps)
    checks = (check._replace(step=len(case.steps) - 1) if check.step is None else check for check in case.checks)
    return case._replace(steps=(*steps, _RETELL), checks=(*checks, Check("exit", case.place, value=0)))
