"""Recording the reference: twice, at two sandbox paths, so that only what is stable is stored."""

import contextlib
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from likewise.channels.files.tree import extent_of
from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.file_names import RECORDINGS_FOLDER
from likewise.core.observation import Observation
from likewise.core.results import CaseResult
from likewise.core.suite import Program, Suite
from likewise.core.verdict import Status, Verdict
from likewise.judge.verdict import judge
from likewise.observe.launch import Setup
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.sandbox.workspace import Workspace, private_path
from likewise.observe.side import observe
from likewise.programs.origin import origin_of, secrets_hidden, setup_of
from likewise.programs.prepare import prepare_sides
from likewise.run.secrets import Redaction, redacted_verdict
from likewise.run.trial import explained
from likewise.storage.recordings import Origin, Recording, Recordings, inputs_of, needs_live_reference, outdated
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost


class Recorded(NamedTuple):
    """A case that is `same` has a recording now; `written` are those whose file was made or changed."""

    cases: list[CaseResult]
    written: list[str]
    orphans: list[Path]

    @property
    def exit_status(self) -> int:
        statuses = {result.verdict.status for result in self.cases} - {Status.SKIPPED}
        return max((status.exit_status for status in statuses), default=2)


class _Plan(NamedTuple):
    setup: Setup
    ref: Program
    origin: Origin
    redaction: Redaction | None
    first_runs: Recordings
    recordings: Recordings


def record(suite: Suite, cases: Sequence[Case], jobs: int | None, advance: Callable[[CaseResult], None]) -> Recorded:
    setup, jobs = setup_of(suite), jobs or suite.jobs or usable_cores()
    verdicts = {
        case.id: Verdict(Status.SKIPPED, reason=f"needs the live reference: {why}")
        for case in cases
        if (why := needs_live_reference(case))
    }
    written = []
    with contextlib.ExitStack() as stack:
        with Pool(suite.root) as pool, secrets_hidden(suite) as redaction:
            (ref,) = prepare_sides([suite.ref], suite, setup, pool)
        os.mkdir(scratch := private_path(suite.root), 0o700)
        stack.callback(remove_tree, scratch)
        recordings = Recordings(suite.root / RECORDINGS_FOLDER)
        plan = _Plan(setup, ref, origin_of(suite, ref), redaction, Recordings(Path(scratch)), recordings)
        for task in (_first_run, _second_run):
            with Pool(suite.root, suite.contain) as pool:  # new workers have new paths
                for serial in (False, True):
                    todo = [case for case in cases if case.serial == serial and case.id not in verdicts]
                    for index, outcome in pool.map(partial(task, plan), todo, 1 if serial else jobs):
                        case = todo[index]
                        if isinstance(outcome, Lost):
                            outcome = Verdict(Status.ERROR, reason=outcome.reason), False
                        if outcome:
                            verdicts[case.id] = outcome[0]
                            written += [case.id] * outcome[1]
                            advance(CaseResult(case, "", outcome[0]))
    results = [CaseResult(case, digest_of(case), verdicts[case.id]) for case in cases]
    return Recorded(results, written, recordings.tidy([case.id for case in suite.cases]))


def _recording(plan: _Plan, workspace: Workspace, case: Case) -> Recording:
    seen = observe(workspace, plan.setup, plan.ref, case)
    seen = plan.redaction.hide.in_observation(seen, workspace.blobs) if plan.redaction else seen
    return Recording(case.id, inputs_of(case), plan.origin, extent_of(case), seen)


def _first_run(plan: _Plan, workspace: Workspace, case: Case) -> tuple[Verdict, bool] | None:
    """None if a second run is worth making."""
    first = _recording(plan, workspace, case)
    verdict = _agreement(plan, workspace, case, first.observation, first.observation)
    if verdict.status is Status.SAME:
        with workspace.uncontained():
            plan.first_runs.save(first)
    workspace.drop_blobs()
    return None if verdict.status is Status.SAME else (verdict, False)


def _second_run(plan: _Plan, workspace: Workspace, case: Case) -> tuple[Verdict, bool] | None:
    """The verdict, and whether the recording was written."""
    second = _recording(plan, workspace, case)
    with workspace.uncontained():
        first = plan.first_runs.load(case.id)
        assert first
        verdict = _agreement(plan, workspace, case, second.observation, first.observation)
        write = verdict.status is Status.SAME and not _still_holds(plan, workspace, case, second)
        if write:
            plan.recordings.save(second)
    if verdict.status is Status.DIFFERS:
        verdict = explained(verdict, case, plan.ref, plan.ref, plan.setup.limits.max_diff_lines)
        verdict = verdict._replace(status=Status.UNSTABLE, reason="two runs of the reference differ; mask what varies")
    workspace.drop_blobs()
    return verdict, write


def _still_holds(plan: _Plan, workspace: Workspace, case: Case, new: Recording) -> bool:
    try:
        old = plan.recordings.load(case.id)
    except LikewiseError as error:
        if "has format" in str(error):  # a later release's work is not damage, and must not be replaced
            raise
        return False
    if old is None or old.reference != new.reference or outdated(old, case, plan.origin):
        return False
    return _agreement(plan, workspace, case, new.observation, old.observation).status is Status.SAME


def _agreement(plan: _Plan, workspace: Workspace, case: Case, one: Observation, other: Observation) -> Verdict:
    case = case._replace(checks=tuple(check._replace(side=None) for check in case.checks if check.side != "port"))
    if not plan.redaction:
        return judge(case, [one], [other])
    revealed = ([plan.redaction.reveal.in_observation(seen, workspace.blobs)] for seen in (one, other))
    return redacted_verdict(judge(case, *revealed), case, [one], [other])
