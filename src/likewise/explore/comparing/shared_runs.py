"""Many calls in one probe a side, each judged by itself: starting a probe costs as much as hundreds of calls."""

from collections.abc import Callable, Sequence

from likewise.core.case import Case, Compare
from likewise.core.observation import Observation, StepOutput
from likewise.core.suite import Program
from likewise.core.text import to_bytes
from likewise.core.verdict import Status
from likewise.explore.comparing.reading import Reading, reading_of
from likewise.judge.verdict import judge
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.run.plan import Plan
from likewise.steps.call.protocol import fault_reply
from likewise.table import TABLES

_MOST_STARTS = 3
_NOT_RUN = Reading(fault="an earlier call ended its probe")
_Alone = Callable[[Workspace, Case], Reading]


def setting_of(case: Case) -> str:
    """What must be equal in cases that share a run."""
    (step,) = case.steps
    return repr((step._replace(call=None), case.compare, case.masks, case.pass_env, case.secret_env))


def joined(cases: Sequence[Case]) -> Case:
    first, *others = cases
    return first._replace(id="", steps=(*first.steps, *(case.steps[0]._replace(fixtures=()) for case in others)))


def read_together(
    plan: Plan, workspace: Workspace, cases: Sequence[Case], alone: _Alone, *, rerun: bool
) -> list[Reading]:
    """A reading for each case. With `rerun`, the reference runs again if they differ, to show its own noise."""
    readings: list[Reading] = []
    for _ in range(_MOST_STARTS):
        if rest := cases[len(readings) :]:
            readings += _up_to_an_end(plan, workspace, rest, alone, rerun)
            workspace.drop_blobs()
    return readings + [_NOT_RUN] * (len(cases) - len(readings))


def _up_to_an_end(plan: Plan, workspace: Workspace, cases: Sequence[Case], alone: _Alone, rerun: bool) -> list[Reading]:
    """The readings up to and with the first call that hangs a probe or kills it."""
    ref, ref_outputs = _run(plan, workspace, plan.ref, cases)
    if not ref_outputs:
        return [_ended(ref)]
    port, port_outputs = _run(plan, workspace, plan.port, cases[: len(ref_outputs)])
    done = cases[: len(port_outputs)]
    again = _run(plan, workspace, plan.ref, done)[1] if rerun and done and ref_outputs != port_outputs else []
    readings = [
        _reading(case, [ref_outputs[at], *again[at : at + 1]], port_outputs[at]) for at, case in enumerate(done)
    ]
    if len(done) < len(ref_outputs):
        return [*readings, alone(workspace, cases[len(done)])]
    if len(done) < len(cases):
        return [*readings, _ended(ref)]
    if rerun and _left_other_things(cases[0], ref, port):
        at = _first_to_leave_other_things(plan, workspace, cases)
        readings[at] = alone(workspace, cases[at])
    return readings


def _run(
    plan: Plan, workspace: Workspace, program: Program, cases: Sequence[Case]
) -> tuple[Observation, list[StepOutput]]:
    """The run, and the outputs of the calls that its probe lived through."""
    # Only a port's run goes on after a call that could not be made, and here the reference's must too.
    going_on = program._replace(side=program.side._replace(name="port"))
    seen = plan.redacted(observe(workspace, plan.setup, going_on, joined(cases)), workspace)
    outputs = [] if seen.fault else list(seen.steps)
    if outputs and (cutoff := seen.cutoff) and cutoff.kind == "unanswered":
        outputs[cutoff.step] = outputs[cutoff.step]._replace(exit=0, result=fault_reply(to_bytes(cutoff.said)))
    return seen, outputs[: next((at for at, output in enumerate(outputs) if output.exit is None), None)]


def _ended(ref: Observation) -> Reading:
    return Reading(cut_off=bool(ref.cutoff), fault=f"the reference {ref.cutoff.reason if ref.cutoff else ref.fault}")


def _reading(case: Case, ref_outputs: list[StepOutput], port_output: StepOutput) -> Reading:
    result = ref_outputs[0].result
    if isinstance(result, bytes) and result.startswith(b'{"fault":'):
        return Reading(fault=f"the reference could not answer: {result[9:-1].decode().strip()}")
    case = case._replace(compare=case.compare._replace(files=False, databases=False, outgoing=False, effects=False))
    refs, ports = [Observation((output,)) for output in ref_outputs], [Observation((port_output,))]
    return reading_of(case, judge(TABLES, case, refs, ports), refs, ports)


def _left_other_things(case: Case, ref: Observation, port: Observation) -> bool:
    """Whether the runs differ beside what their calls gave: in files, databases, stubs' calls or effects."""
    if case.compare.effects == Compare().effects:
        ref, port = ref._replace(effects=None), port._replace(effects=None)
    blank = (StepOutput(),) * len(ref.steps)
    ref, port = ref._replace(steps=blank, cutoff=None), port._replace(steps=blank, cutoff=None)
    return ref != port and judge(TABLES, joined([case] * len(blank)), [ref], [port]).status is Status.DIFFERS


def _first_to_leave_other_things(plan: Plan, workspace: Workspace, cases: Sequence[Case]) -> int:
    start, end = 0, len(cases)
    while end - start > 1:
        middle = (start + end) // 2
        ref, port = (_run(plan, workspace, program, cases[start:middle])[0] for program in (plan.ref, plan.port))
        start, end = (start, middle) if _left_other_things(cases[0], ref, port) else (middle, end)
    return start
