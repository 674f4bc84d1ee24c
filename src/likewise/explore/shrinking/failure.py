"""Shrinking one of a suite's failing cases, while it keeps failing in the same way."""

from functools import partial

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.results import CaseResult
from likewise.core.suite import Suite
from likewise.core.verdict import Status
from likewise.explore.shrinking.cases import shrink
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Options, Plan, plan_of
from likewise.run.trial import Trial, explained, try_case
from likewise.workers.pool import Pool


def shrink_failure(suite: Suite, case: Case, seconds: float) -> CaseResult:
    """The result of the smallest case. It claims nothing, since it may no longer exercise what the original did."""
    if case.sampled:
        raise LikewiseError(f"{case.id}: is sampled, so a smaller case could fail by chance alone")
    with Pool(suite.root) as pool:
        plan = plan_of(suite, Options(), pool)
    bare = case._replace(
        id=f"{case.id}.shrunk", doc="", symbols=(), symbols_from_stdout=(), tests=(), expected_fail=None
    )
    with Pool(suite.root, contain=suite.contain) as pool:
        return pool.call(partial(_shrunk, plan, seconds), bare)


def _shrunk(plan: Plan, seconds: float, workspace: Workspace, case: Case) -> CaseResult:
    if objection := workspace.containment.objection(case):
        raise LikewiseError(f"{case.id.removesuffix('.shrunk')}: {objection}; make it a fixture")
    first = try_case(plan, workspace, case)
    if first.verdict.status is not Status.DIFFERS:
        reason = f": {first.verdict.reason}" if first.verdict.reason else ""
        name = case.id.removesuffix(".shrunk")
        raise LikewiseError(f"{name}: is {first.verdict.status}, and only a case that differs can be shrunk{reason}")
    verdict = explained(first.verdict, case, plan.ref, plan.port, plan.diff_lines)

    def still_fails(candidate: Case) -> bool:
        nonlocal verdict
        trial = try_case(plan, workspace, candidate)
        if alike := _fails_alike(trial, first):
            verdict = explained(trial.verdict, candidate, plan.ref, plan.port, plan.diff_lines)
        workspace.drop_blobs()
        return alike

    smallest = shrink(case, still_fails, seconds=seconds)
    return CaseResult(smallest, "", verdict)


def _fails_alike(trial: Trial, first: Trial) -> bool:
    """Whether the same channels differ, with no new exit status: that would be another failure, such as of usage."""
    channels, wanted = ({difference.channel for difference in each.verdict.differences} for each in (trial, first))
    return trial.verdict.status is Status.DIFFERS and channels == wanted and _exits(trial) <= _exits(first)


def _exits(trial: Trial) -> set[tuple[int | None, int | None]]:
    ref = trial.ref_runs[0]
    return {(a.exit, b.exit) for port in trial.port_runs for a, b in zip(ref.steps, port.steps, strict=False)}
