"""Recording the reference: twice, at two sandbox paths, so that only what is stable is stored."""

import contextlib
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from likewise.channels.files.tree import extent_of
from likewise.core.case import Case, rounds_of
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError, OtherFormat
from likewise.core.observation import Observation
from likewise.core.project_files import LEDGER_NAME, RECORDINGS_FOLDER
from likewise.core.results import CaseResult, RecordOutcome
from likewise.core.suite import Suite
from likewise.core.verdict import Status, Verdict
from likewise.ledger.surface import require_ours
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.programs.origin import Origin, origin_of
from likewise.programs.prepare import prepare_programs
from likewise.programs.secrets import secrets_hidden
from likewise.run.guards.cases import broken_alike
from likewise.run.guards.programs import NamedFiles
from likewise.run.guards.staleness import stale_recording
from likewise.run.plan import Options, Plan, plan_for
from likewise.run.trial import against_itself, explained, redacted_verdict
from likewise.storage.recordings import REVISION, Recording, Recordings, inputs_of, needs_live_reference
from likewise.table import TABLES
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost


class _Plan(NamedTuple):
    run: Plan
    origin: Origin
    first_runs: Recordings
    recordings: Recordings


def record(
    suite: Suite, cases: Sequence[Case], jobs: int | None, advance: Callable[[CaseResult], None]
) -> RecordOutcome:
    jobs = jobs or suite.jobs or usable_cores()
    verdicts = {
        case.id: Verdict(Status.SKIPPED, reason=f"needs the live reference: {why}")
        for case in cases
        if (why := needs_live_reference(case))
    }
    recordings, written = Recordings(suite.root / RECORDINGS_FOLDER), []
    for case in cases:
        recordings.require_ours(case.id)
    if has_ledger := bool(suite.ledger.configured or suite.generate or (suite.root / LEDGER_NAME).exists()):
        require_ours(suite)
    with contextlib.ExitStack() as stack:
        with Pool(suite.root) as pool, secrets_hidden(suite) as redaction:
            (ref,) = prepare_programs([suite.ref], suite, pool)
        # An idle worker's folder is removed by its keeper, however likewise ends.
        scratch = stack.enter_context(Pool(suite.root)).call(_scratch_folder, None)
        named = NamedFiles([ref], suite)
        run = plan_for(suite, Options(allow_same=True), ref, ref)._replace(redaction=redaction)
        plan = _Plan(run, origin_of(suite, ref), first_runs=Recordings(Path(scratch)), recordings=recordings)
        for task in (_first_run, _second_run):
            failures = []
            with Pool(suite.root, suite.contain) as pool:  # new workers have new paths
                contained = pool.containment().summary
                for todo, width in rounds_of([case for case in cases if case.id not in verdicts], jobs):
                    for index, outcome in pool.map(partial(task, plan), todo, width):
                        if isinstance(outcome, Lost):
                            outcome = Verdict(Status.ERROR, reason=outcome.reason), False
                        case, (verdict, was_written) = todo[index], outcome
                        failures.append((case, verdict.ref_failure))
                        if task is _second_run or verdict.status is not Status.SAME:
                            verdicts[case.id] = verdict
                            written += [case.id] if was_written else []
                            advance(CaseResult(case, "", verdict))
            if task is _first_run and len(cases) == len(suite.cases) and (causes := list(broken_alike(failures))):
                raise LikewiseError(*causes, "nothing was recorded")
    if changes := list(named.changes()):
        for id in written:
            recordings.path_of(id).unlink()
        raise LikewiseError(*changes)
    results = [CaseResult(case, digest_of(case), verdicts[case.id]) for case in cases]
    orphans = recordings.tidy([case.id for case in suite.cases])
    for_ledger = _record_surface(suite, plan.origin) if has_ledger else ()
    return RecordOutcome(results, written, orphans, contained=contained, for_ledger=for_ledger)


def _record_surface(suite: Suite, origin: Origin) -> tuple[str, ...]:
    """Records what the ledger asks of the reference, and says what came of it. The cases' recordings stand anyway."""
    from likewise.jobs.ledger import record_surface

    try:
        path = record_surface(suite, origin)
    except LikewiseError as refusal:
        return tuple(f"not recorded: {problem}" for problem in refusal.problems)
    return (f"wrote {os.path.relpath(path)}",) if path else ()


def _scratch_folder(workspace: Workspace, _: None) -> str:
    return workspace.blobs


def _recording(plan: _Plan, workspace: Workspace, case: Case) -> Recording:
    seen = plan.run.redacted(observe(workspace, plan.run.setup, plan.run.ref, case), workspace)._replace(log=b"")
    return Recording(case.id, inputs_of(case), plan.origin, extent=extent_of(case), observation=seen, revision=REVISION)


def _first_run(plan: _Plan, workspace: Workspace, case: Case) -> tuple[Verdict, bool]:
    """The verdict, which is `same` if a second run is worth making. Nothing is written yet."""
    first = _recording(plan, workspace, case)
    verdict = _agreement(plan, workspace, case, first.observation, first.observation)
    if verdict.status is Status.SAME:
        workspace.uncontained(lambda: plan.first_runs.save(first))
    workspace.drop_blobs()
    return verdict, False


def _second_run(plan: _Plan, workspace: Workspace, case: Case) -> tuple[Verdict, bool]:
    """The verdict, and whether the recording was written."""
    second = _recording(plan, workspace, case)

    def settle() -> tuple[Verdict, bool]:
        first = plan.first_runs.load(case.id)
        assert first
        verdict = _agreement(plan, workspace, case, second.observation, first.observation)
        write = verdict.status is Status.SAME and not _still_holds(plan, workspace, case, second)
        if write:
            plan.recordings.save(second)
        return verdict, write

    verdict, write = workspace.uncontained(settle)
    if verdict.status is Status.DIFFERS:
        verdict = plan.run.redaction.scrubbed(verdict, workspace.blobs) if plan.run.redaction else verdict
        verdict = explained(verdict, case, plan.run.ref, plan.run.ref, plan.run.diff_lines)
        verdict = verdict._replace(status=Status.UNSTABLE, reason="two runs of the reference differ; mask what varies")
    workspace.drop_blobs()
    return verdict, write


def _still_holds(plan: _Plan, workspace: Workspace, case: Case, new: Recording) -> bool:
    try:
        old = plan.recordings.load(case.id)
    except OtherFormat:
        raise
    except LikewiseError:
        return False
    if old is None or old.reference != new.reference or stale_recording(old, case, plan.origin, plan.run.ref.side):
        return False
    if old.observation.effects is None:
        return False
    return _agreement(plan, workspace, case, new.observation, old.observation).status is Status.SAME


def _agreement(plan: _Plan, workspace: Workspace, case: Case, one: Observation, other: Observation) -> Verdict:
    shown = against_itself(case, [one], [other])
    if not (redaction := plan.run.redaction):
        return shown
    revealed = ([redaction.reveal.in_observation(TABLES, seen, workspace.blobs)] for seen in (one, other))
    return redacted_verdict(against_itself(case, *revealed), shown)
