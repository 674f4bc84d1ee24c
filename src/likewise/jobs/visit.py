"""One case of the coverage pass, as a worker does it."""

import time

from likewise.audit.baseline import Baseline
from likewise.audit.vacuous import vacuous
from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.coverage.meter import Meter, Trace
from likewise.coverage.reach import Marks, Reach
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.run.plan import Plan
from likewise.run.reference import attempts_of
from likewise.run.trial import against_itself

_UNTOUCHED_CHANNELS = ("exit", "stdout", "result")  # an instrument may well add files, or write to stderr


def visit(plan: Plan, meter: Meter, workspace: Workspace, case: Case) -> tuple[Reach, bool]:
    """What the reference runs of itself that the port must do in its place, and whether the case is vacuous."""
    try:
        return _visit(plan, meter, workspace, case)
    except (LikewiseError, OSError) as error:
        return Reach(unknown=str(error)), False
    finally:
        workspace.drop_blobs()


def _visit(plan: Plan, meter: Meter, workspace: Workspace, case: Case) -> tuple[Reach, bool]:
    started = time.monotonic()
    plain = attempts_of(workspace, plan.setup, plan.ref, case)
    ended = time.monotonic()
    if trouble := plain[-1].fault or (not case.sampled and plain[0].cutoff and plain[0].cutoff.reason):
        return Reach(unknown=f"the reference {trouble}"), False
    baseline = Baseline(plain, workspace.sandbox, seconds=ended - started, ended=ended)
    is_vacuous = any(vacuous(plan, workspace, case, baseline))
    trace = Trace(meter, workspace)
    seen = observe(workspace, plan.setup, plan.ref, trace.instrumented(case))
    differences = () if case.sampled else against_itself(case, plain, [seen]).differences
    if changed := [each.channel for each in differences if each.channel in _UNTOUCHED_CHANNELS]:
        return Reach(unknown=f"the reference's {changed[0]} is not the same when it is measured"), is_vacuous
    reach = trace.read(seen)
    if reach.ran and any(step.shell is not None for step in case.steps):
        shared = _run_by_scripts(plan, meter, workspace, case, baseline)
        reach = reach._replace(ran={file: marks.less(shared.get(file, Marks())) for file, marks in reach.ran.items()})
    return reach, is_vacuous


def _run_by_scripts(plan: Plan, meter: Meter, workspace: Workspace, case: Case, baseline: Baseline) -> dict[str, Marks]:
    """What the case's scripts run of the reference even in the port's turn, as when they name it by its path."""
    trace = Trace(meter, workspace)
    observe(workspace, plan.setup, plan.port, trace.instrumented(baseline.hurried(case)))
    return trace.read().ran
