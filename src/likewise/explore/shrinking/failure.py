"""Shrinking one of a suite's failing cases, while it keeps failing in the same way."""

from functools import partial
from typing import NamedTuple

from likewise.core.case import Case, Step
from likewise.core.errors import LikewiseError
from likewise.core.observation import StepOutput
from likewise.core.results import CaseResult
from likewise.core.suite import Suite
from likewise.core.verdict import Status
from likewise.explore.comparing.reader import Reader, paths_in
from likewise.explore.findings import is_generated
from likewise.explore.shrinking.cases import Allowance, shrink
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Options, plan_of
from likewise.run.trial import Trial, explained, try_case
from likewise.table import TABLES
from likewise.workers.pool import Pool


class Shrinking(NamedTuple):
    """The smallest case's result. Unless it `finished`, time ran out. `note` says what was not shrunk, and why."""

    result: CaseResult
    finished: bool
    note: str = ""


def shrink_failure(suite: Suite, case: Case, seconds: float) -> Shrinking:
    """Shrink a case. The small one claims nothing, since it may no longer exercise what the original did.

    Shortening an argument makes up a new one, so that is done only contained: for calls, requests and generated cases.
    """
    if case.sampled:
        raise LikewiseError(f"{case.id}: is sampled, so a smaller case could fail by chance alone")
    with Pool(suite.root) as pool:
        reader = Reader(plan_of(suite, Options(), pool), written=paths_in([case]))
    bare = case._replace(
        id=f"{case.id}.shrunk", doc="", symbols=(), symbols_from_stdout=(), tests=(), expected_fail=None
    )
    must_contain, has_values = (
        suite.contain or is_generated(case),
        any(step.call or step.request for step in case.steps),
    )
    note = ""
    if must_contain or has_values:
        try:
            with Pool(suite.root, contain=True) as pool:
                return pool.call(partial(_shrunk, reader, seconds, has_values or is_generated(case)), bare)
        except LikewiseError as error:
            if must_contain:
                raise
            note = f"the arguments were not shrunk, which is done only contained, and then: {error.problems[0]}"
    with Pool(suite.root) as pool:
        return pool.call(partial(_shrunk, reader, seconds, False), bare)._replace(note=note)


def _shrunk(reader: Reader, seconds: float, inside: bool, workspace: Workspace, case: Case) -> Shrinking:
    plan, name = reader.plan, case.id.removesuffix(".shrunk")
    if objection := reader.objection(workspace.containment, case):
        raise LikewiseError(f"{name}: {objection}; make it a fixture")
    first = try_case(plan, workspace, case)
    if first.verdict.status is not Status.DIFFERS:
        reason = f": {first.verdict.reason}" if first.verdict.reason else ""
        raise LikewiseError(f"{name}: is {first.verdict.status}, and only a case that differs can be shrunk{reason}")
    verdict = explained(first.verdict, case, plan.ref, plan.port, plan.diff_lines)
    channels, endings = _channels(first), _endings(case, first)

    def still_fails(candidate: Case) -> bool:
        """Whether the same channels differ, with no new way to end: that would be another failure, such as of usage."""
        nonlocal verdict
        if reader.objection(workspace.containment, candidate):
            return False
        trial = try_case(plan, workspace, candidate)
        differs = trial.verdict.status is Status.DIFFERS
        if alike := differs and _channels(trial) == channels and _end_alike(_endings(candidate, trial), endings):
            verdict = explained(trial.verdict, candidate, plan.ref, plan.port, plan.diff_lines)
        workspace.drop_blobs()
        return alike

    smallest, finished = shrink(case, still_fails, Allowance(seconds), inside=inside)
    return Shrinking(CaseResult(smallest, "", verdict, contained=workspace.containment.summary), finished)


def _channels(trial: Trial) -> set[str]:
    return {difference.channel for difference in trial.verdict.differences}


def _end_alike(endings: set[tuple[object, object]], first: set[tuple[object, object]]) -> bool:
    """Whether no ending is new, and the sides still end differently somewhere if they did at first."""
    unequal = {(ref, port) for ref, port in first if ref != port}
    return endings <= first and not (unequal and unequal.isdisjoint(endings))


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
