"""Shrinking one of a suite's failing cases, while it keeps failing in the same way."""

from functools import partial
from typing import NamedTuple

from likewise.core.case import Case, Step
from likewise.core.errors import LikewiseError
from likewise.core.observation import StepOutput
from likewise.core.results import CaseResult
from likewise.core.suite import Suite
from likewise.core.verdict import Status, Verdict
from likewise.explore.comparing.reader import Reader, paths_in
from likewise.explore.findings import is_generated
from likewise.explore.shrinking.cases import Allowance, shrink
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Options, Plan, plan_of
from likewise.run.trial import Trial, explained, try_case
from likewise.table import TABLES
from likewise.workers.pool import Pool


class Shrinking(NamedTuple):
    """The smallest case's result. Unless it `finished`, time ran out. `note` says why it was not contained."""

    result: CaseResult
    finished: bool
    note: str = ""


class _Failure(NamedTuple):
    """How a case fails: the channels that differ, and how each step ended on the two sides."""

    channels: set[str]
    endings: set[tuple[object, object]]

    def is_kept_by(self, other: "_Failure") -> bool:
        """Whether the same channels differ, with no new way to end: that would be another failure, such as of usage."""
        unequal = {(ref, port) for ref, port in self.endings if ref != port}
        ends_alike = other.endings <= self.endings and not (unequal and unequal.isdisjoint(other.endings))
        return other.channels == self.channels and ends_alike


def shrink_failure(suite: Suite, case: Case, seconds: float) -> Shrinking:
    """Shrink a case. The small one claims nothing, since it may no longer exercise what the original did.

    A case that loses its `--dry-run` may do harm, so this is done contained wherever the case fails there as it does
    in the suite. Only then are arguments made shorter: those of calls, of requests and of generated cases.
    """
    if case.sampled:
        raise LikewiseError(f"{case.id}: is sampled, so a smaller case could fail by chance alone")
    with Pool(suite.root) as pool:
        reader = Reader(plan_of(suite, Options(), pool), written=paths_in([case]))
    bare = case._replace(doc="", symbols=(), symbols_from_stdout=(), tests=(), expected_fail=None)
    must_contain = suite.contain or is_generated(case)
    inside = is_generated(case) or any(step.call or step.request for step in case.steps)
    with Pool(suite.root, contain=True) as contained:
        if must_contain:
            return contained.call(partial(_shrunk, reader, seconds, None, inside), bare)
        with Pool(suite.root) as pool:
            failure = pool.call(partial(_first_failure, reader), bare)[0]
        try:
            return contained.call(partial(_shrunk, reader, seconds, failure, inside), bare)
        except LikewiseError as error:
            note = f"this ran uncontained, so no argument was made shorter; contained: {error.problems[0]}"
    with Pool(suite.root) as pool:
        return pool.call(partial(_shrunk, reader, seconds, None, False), bare)._replace(note=note)


def _first_failure(reader: Reader, workspace: Workspace, case: Case) -> tuple[_Failure, Verdict]:
    if objection := reader.objection(workspace.containment, case):
        raise LikewiseError(f"{case.id}: {objection}; make it a fixture")
    trial = try_case(reader.plan, workspace, case)
    if (status := trial.verdict.status) is not Status.DIFFERS:
        reason = f": {trial.verdict.reason}" if trial.verdict.reason else ""
        raise LikewiseError(f"{case.id}: is {status}, and only a case that differs can be shrunk{reason}")
    return _failure_of(case, trial), _explained(reader.plan, case, trial)


def _shrunk(
    reader: Reader, seconds: float, expected: _Failure | None, inside: bool, workspace: Workspace, case: Case
) -> Shrinking:
    failure, verdict = _first_failure(reader, workspace, case)
    if expected and failure != expected:
        raise LikewiseError(f"{case.id}: fails in another way")

    def still_fails(candidate: Case) -> bool:
        nonlocal verdict
        if reader.objection(workspace.containment, candidate):
            return False
        trial = try_case(reader.plan, workspace, candidate)
        if alike := trial.verdict.status is Status.DIFFERS and failure.is_kept_by(_failure_of(candidate, trial)):
            verdict = _explained(reader.plan, candidate, trial)
        workspace.drop_blobs()
        return alike

    smallest, finished = shrink(case._replace(id=f"{case.id}.shrunk"), still_fails, Allowance(seconds), inside=inside)
    return Shrinking(CaseResult(smallest, "", verdict, contained=workspace.containment.summary), finished)


def _explained(plan: Plan, case: Case, trial: Trial) -> Verdict:
    return explained(trial.verdict, case, plan.ref, plan.port, plan.diff_lines)


def _failure_of(case: Case, trial: Trial) -> _Failure:
    return _Failure({difference.channel for difference in trial.verdict.differences}, _endings(case, trial))


def _endings(case: Case, trial: Trial) -> set[tuple[object, object]]:
    """How each step ended on both sides: its exit status, a reply's status, or the type of what a call raised."""

    def ending(step: Step, output: StepOutput) -> object:
        return (
            output.exit,
            output.response and output.response.status,
            step.call and TABLES.kind_of(step).failure(output),
        )

    runs = (zip(case.steps, trial.ref_runs[0].steps, port.steps, strict=False) for port in trial.port_runs)
    return {(ending(step, ref), ending(step, port)) for run in runs for step, ref, port in run}
