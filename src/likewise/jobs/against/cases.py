"""The cases that pass today, run again as the revision had them if anything has changed that bears on them."""

from collections import defaultdict
from collections.abc import Iterator

from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.core.project_files import RECORDINGS_FOLDER
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Suite
from likewise.core.text import some_of
from likewise.core.verdict import Status, Verdict
from likewise.jobs.against.changes import changes_between
from likewise.jobs.against.revision import Revision, files_line
from likewise.jobs.against.terms import SharedChanges, evidence_of, files_of, verdicts_at
from likewise.report.loosening import Loosening
from likewise.run.plan import Options
from likewise.storage.recordings import Recordings


def weigh_cases(
    revision: Revision, old: Suite, shared: SharedChanges, run: Results, options: Options
) -> Iterator[Loosening | str]:
    """The loosenings, and a line for each change by which nothing passes."""
    successors = successors_of(old, run)
    yield from _weigh_port(old, run.suite)
    due: dict[str, list[str]] = {}
    for case in old.cases:
        if not (today := successors.get(case.id)):
            yield Loosening("case", case.id, "is gone")
        elif not today.verdict.status.exit_status:  # a failure is the run's news
            changes = changes_between(case, today.case, but=("doc", "postgres_setup"))
            changes += changes_between(old.pins.get(case.id), run.suite.pins.get(today.case.id), "pin")
            changes += _changed_recording(case, old, run.suite) if options.replay else []
            if changes or any(shared):
                due[case.id] = changes
    harmless = defaultdict[str, list[str]](list)
    cases = tuple(case for case in old.cases if case.id in due)
    verdicts = verdicts_at(revision, old._replace(cases=cases), shared, run, options)
    for case in cases:
        today, changes, verdict = successors[case.id], due[case.id], verdicts[case.id]
        if reason := _what_was_gained(case, verdict, today, revision.name):
            yield Loosening(
                kind="case",
                name=case.id,
                reason=reason,
                changes=(*changes, *shared.certain, *(() if changes or shared.certain else shared.possible)),
                evidence=evidence_of(case, verdict, revision.name),
                place=today.case.place,
            )
        else:
            for change in changes:
                harmless[change].append(case.id)
    yield from shared.certain
    yield from (f"{change} ({some_of(ids)})" for change, ids in harmless.items())
    yield from () if options.replay else files_line(revision.changed_under(RECORDINGS_FOLDER), "recordings")


def _weigh_port(old: Suite, new: Suite) -> Iterator[Loosening | str]:
    """The port is today's to define, unless it is now defined as the reference."""
    changes = changes_between(old.port, new.port, "port", but=("independent",))
    then, now = (files_of(port._replace(sources=()), new.root) for port in (old.port, new.port))
    theirs = files_of(new.ref, new.root) if new.ref.git == new.port.git else set()
    borrowed = sorted(name for name in (now - then) & theirs if (new.root / name).is_file())
    if borrowed:
        yield Loosening("setting", "[port]", f"now starts the reference's {some_of(borrowed)}", tuple(changes))
    elif new.port.git != old.port.git:
        yield Loosening("setting", "[port]", "is now taken from another revision", tuple(changes))
    else:
        yield from changes


def successors_of(old: Suite, run: Results) -> dict[str, CaseResult]:
    """Today's result for each of the revision's cases: that of its id, or else of a case that has only another id."""
    by_id = {result.case.id: result for result in run.cases}
    if lost := [case for case in old.cases if case.id not in by_id]:
        by_content = {_content(result.case): result for result in run.cases}
        by_id |= {case.id: found for case in lost if (found := by_content.get(_content(case)))}
    return by_id


def _content(case: Case) -> str:
    return digest_of(case._replace(id="", doc=""))


def _changed_recording(case: Case, old: Suite, new: Suite) -> list[str]:
    then, now = (Recordings(suite.root / RECORDINGS_FOLDER).files_for([case]) for suite in (old, new))
    return [] if then == now else ["its recording"]


def _what_was_gained(case: Case, then: Verdict, today: CaseResult, revision: str) -> str:
    """What the changes did for a case that does not fail today; `then` is its verdict without them."""
    now = today.verdict
    if now.status is Status.SKIPPED:
        return "" if then.status is Status.SKIPPED else f"is skipped, and was not at {revision}"
    if then.status.exit_status and then.status is not Status.XPASS:
        return f"passes only because of what changed since {revision}"
    if then.status is Status.KNOWN and then.declared and then.declared.kind == "gap":  # which the ledger counts
        is_still_one = now.declared and now.declared.kind == "gap" and set(case.symbols) <= set(today.case.symbols)
        return "" if is_still_one else f"no longer counts as a gap, only because of what changed since {revision}"
    if then.no_proof and not now.no_proof and today.case.symbols:
        return f"verifies its symbols only because of what changed since {revision}"
    return ""
