"""From a case and its observations to a verdict."""

from collections.abc import Sequence
from typing import Any

from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation, StepOutput
from likewise.core.step_kind import Tables
from likewise.core.text import counted, exit_text, visible
from likewise.core.verdict import Difference, Hidden, Status, Verdict
from likewise.judge.checks import Failure, failed_checks, failed_shared_steps
from likewise.judge.comparators.table import Comparison
from likewise.judge.messages import with_logs, with_requests
from likewise.judge.views import differences_between, pin_of, view_of
from likewise.judge.warning_signs import failure_message, has_idle_tolerance, is_silent

_SAME = Verdict(Status.SAME)
_RUN_OF = {"ref": "the reference's", "port": "the port's"}
_STREAMS = ("stdout", "stderr")


def judge(tables: Tables, case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]) -> Verdict:
    """Judge a case, without ever raising.

    Later runs of the reference tell if it is stable; for a sampled case, all runs are attempts.
    """
    verdict = _judged(tables, case, ref_runs, port_runs)
    if not case.place.file and verdict.status is Status.SAME and is_silent(case, ref_runs[0]):
        verdict = verdict._replace(silent=True)
    if ref_runs and any(step.request for step in case.steps):
        verdict = with_requests(verdict, case, ref_runs[0])
    return with_logs(verdict, ref_runs, port_runs) if verdict.status.exit_status else verdict


def _judged(tables: Tables, case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]) -> Verdict:
    try:
        if _is_plainly_same(tables, case, ref_runs, port_runs):
            return _SAME
        if case.sampled:
            from likewise.judge.sampled import judge_sampled

            return judge_sampled(tables, case, ref_runs, port_runs)
        verdict = _decide(tables, case, ref_runs, port_runs)
        if has_idle_tolerance(tables, case, ref_runs[0]):
            verdict = verdict._replace(idle_tolerance=True)
        failure = failure_message(tables, case, ref_runs[0])
        return verdict if failure is None else verdict._replace(ref_failure=failure)
    except LikewiseError as error:
        reason = str(error)
    except OSError as error:
        reason = f"stored output could not be read: {error.strerror}"
    except Exception as error:  # whatever one case holds, the run goes on
        reason = f"could not be judged: {visible(repr(error))}"
    return Verdict(Status.ERROR, reason=reason)


def _is_plainly_same(
    tables: Tables, case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]
) -> bool:
    """Whether both sides did the same, and succeeded, in a case that asks nothing more. Most do, so this is quick."""
    compare = case.compare
    if case.sampled or case.checks or case.masks or compare.ignore or compare.tolerance or not compare.files:
        return False
    if len(ref_runs) != 1 or ref_runs != port_runs:
        return False
    seen = ref_runs[0]
    if seen.fault is not None or seen.cutoff or not seen.files or len(seen.steps) != len(case.steps):
        return False
    for step in case.steps:
        if step.by or step.compare or step.shell:  # a script may hide that its subject failed
            return False
    for output in seen.steps:
        if output.exit != 0 or output.result or output.response:
            return False
    for channel in tables.channels:
        if not channel.is_plain(case, seen):
            return False
    return bool(seen.steps)


def _decide(tables: Tables, case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]) -> Verdict:
    if not ref_runs:
        raise LikewiseError("the reference did not run")
    ref, reruns = ref_runs[0], ref_runs[1:]
    has_shared_steps = any(step.by for step in case.steps)
    shared = _shared_failures(tables, case, [ref, *port_runs[:1]]) if has_shared_steps else []
    # If a step by the port failed in the reference's run, the reference lacked its input, and is not to blame.
    if ref.fault is not None or not port_runs or all(side != "ref" for side, _ in shared):
        _require_sound_reference(tables, case, ref, reruns)
    if not port_runs:
        raise LikewiseError("the port did not run")
    port = port_runs[0]
    if port.fault is not None or not port.cutoff:  # a port that was cut off differs
        _require_whole(case, port, "the port")
    failures = failed_checks(tables, case, port, "port") if case.checks else []
    if has_shared_steps:
        ref, port, *reruns = [_without_shared_output(case, run) for run in (ref, port, *reruns)]
    if ref.cutoff or port.cutoff:
        verdict = _cut_off(tables, case, ref, port)
    else:
        _require_something_compared(tables, case, ref, port)
        is_plain = ref == port and not case.rules and all(channel.is_plain(case, ref) for channel in tables.channels)
        verdict = _SAME if is_plain else _compare(tables, case, ref, port, () if shared else reruns)
    if failures:
        verdict = _with_failed_checks(verdict, failures)
    if shared:
        return _with_shared_failures(verdict, case, shared, {"ref": ref_runs[0], "port": port_runs[0]})
    if verdict.status is Status.SAME:
        for channel in tables.channels:
            channel.require_used(case, ref, "the reference")
            channel.require_used(case, port, "the port")
    return verdict


def _require_sound_reference(tables: Tables, case: Case, ref: Observation, reruns: Sequence[Observation]) -> None:
    _require_whole(case, ref, "the reference")
    if case.checks and (failures := failed_checks(tables, case, ref, "ref")):
        raise LikewiseError(f"the reference fails a check: {failures[0]}")
    for rerun in reruns:
        _require_whole(case, rerun, "on its second run, the reference")


def _shared_failures(tables: Tables, case: Case, runs: Sequence[Observation]) -> list[tuple[str, Failure]]:
    """The port's steps with `by` that failed, each with whose run it was in. One of the reference's is an error."""
    found: list[tuple[str, Failure]] = []
    for side, run in zip(_RUN_OF, runs, strict=False):
        for failure in failed_shared_steps(tables, case, run):
            if case.steps[failure.step or 0].by == "ref" and not any(other == side for other, _ in found):
                raise LikewiseError(f"in {_RUN_OF[side]} run, {failure}")
            found.append((side, failure))
    return found


def _with_shared_failures(
    verdict: Verdict, case: Case, shared: list[tuple[str, Failure]], runs: dict[str, Observation]
) -> Verdict:
    differences = (Difference("exit", each.step, summary=f"in {_RUN_OF[side]} run, {each}") for side, each in shared)
    side, (step, *_) = shared[0]
    return verdict._replace(
        status=Status.DIFFERS,
        differences=(*differences, *verdict.differences),
        reason="",
        pin=digest_of({"compared": verdict.pin, "by": [[side, failure.fact] for side, failure in shared]}),
        first_pin=digest_of({"by": [_RUN_OF[side], step, runs[side].steps[step or 0].exit]}),
        used=frozenset(case.rules),
    )


def _cut_off(tables: Tables, case: Case, ref: Observation, port: Observation) -> Verdict:
    """The verdict on runs that ended early: how the port's did, and every difference up to there."""
    view_of(tables, Comparison(case), ref, ref, "the reference")  # what is unreadable there is still an error
    verdict = _compare(tables, case, *_common_part(ref, port))
    verdict = verdict._replace(used=frozenset(case.rules))  # not every rule had its chance, so none is suspect
    cutoff = port.cutoff
    if not cutoff or case.steps[cutoff.step].by or ref.cutoff:  # a step with `by` is reported as such
        return verdict
    exits = [step.exit for step in ref.steps]
    has_status = "exit" in tables.kind_of(case.steps[cutoff.step]).channels
    reference = f"{exit_text(exits[cutoff.step])} in the reference" if has_status else "the reference answered"
    summary = f"{reference}, but the port {cutoff.reason}"
    if unrun := len(case.steps) - len(port.steps):
        summary += f"; {counted(unrun, 'later step')} did not run"
    ref_before, port_before = (Observation(run.steps[: cutoff.step]) for run in (ref, port))
    before = _compare(tables, case._replace(compare=case.compare._replace(files=False)), ref_before, port_before).pin
    return verdict._replace(
        status=Status.DIFFERS,
        differences=(Difference(cutoff.channel, cutoff.step, summary=summary, kind=cutoff.kind), *verdict.differences),
        pin=digest_of({"compared": verdict.pin, "cutoff": [exits, cutoff.step, cutoff.kind, cutoff.said]}),
        first_pin=digest_of({"exit": [exits, [cutoff.step, cutoff.reason]]} | ({"before": before} if before else {})),
    )


def _common_part(ref: Observation, port: Observation) -> tuple[Observation, Observation]:
    """Both runs as far as both got. What a cutoff kept a step from having is no second difference."""
    count = min(len(port.steps), ref.cutoff.step if ref.cutoff else len(ref.steps))
    steps = [
        step._replace(exit=whole.exit, result=whole.result, response=whole.response) if step.exit is None else step
        for whole, step in zip(ref.steps, port.steps[:count], strict=False)
    ]
    cutoff = port.cutoff
    if cutoff and cutoff.kind == "overflow" and cutoff.said in _STREAMS and cutoff.step < count:  # it was dropped
        stream: dict[str, Any] = {cutoff.said: getattr(ref.steps[cutoff.step], cutoff.said)}
        steps[cutoff.step] = steps[cutoff.step]._replace(**stream)
    if bool(ref.files) != bool(port.files):  # one left too much to be read
        return Observation(ref.steps[:count]), Observation(tuple(steps))
    return ref._replace(steps=ref.steps[:count], effects=None), port._replace(steps=tuple(steps), effects=None)


def _without_shared_output(case: Case, run: Observation) -> Observation:
    """The run without what its steps with `by` printed, which is not compared."""
    steps = zip(case.steps, run.steps, strict=False)
    return run._replace(steps=tuple(StepOutput() if step.by else output for step, output in steps))


def _with_failed_checks(verdict: Verdict, failures: list[Failure]) -> Verdict:
    differences = (Difference("check", failure.step, summary=str(failure)) for failure in failures)
    return verdict._replace(
        status=Status.DIFFERS,
        differences=(*verdict.differences, *differences),
        reason="",
        pin=digest_of({"compared": verdict.pin, "check": [failure.fact for failure in failures]}),
        first_pin=verdict.first_pin
        or digest_of({"compared": verdict.pin, "check": [[each.step, each.wanted] for each in failures]}),
    )


def _require_whole(case: Case, run: Observation, side: str) -> None:
    """Refuse a run that did not get through all of the case's steps."""
    if run.fault is not None:
        raise LikewiseError(f"{side} {run.fault}")
    if run.cutoff:
        where = f" in step {run.cutoff.step}" if len(case.steps) > 1 else ""
        raise LikewiseError(f"{side} {run.cutoff.reason}{where}")
    finished = len([step for step in run.steps if step.exit is not None])
    if finished != len(case.steps):
        raise LikewiseError(f"{side} finished {finished} of {counted(len(case.steps), 'step')}")


def _require_something_compared(tables: Tables, case: Case, ref: Observation, port: Observation) -> None:
    channels = tables.channels_compared(case)
    if not (case.checks_port or any(channel.has_evidence(case, ref, port) for channel in channels)):
        names = " and ".join(channel.name for channel in channels)
        raise LikewiseError(f"nothing was compared: only {names} are, and neither side left one")
    for channel in tables.channels:
        channel.require_comparable(case, ref, port)


def _compare(
    tables: Tables, case: Case, ref: Observation, port: Observation, reruns: Sequence[Observation] = ()
) -> Verdict:
    """The verdict on the channels. It is `unstable` if the reference's `reruns` vary on all that differ."""
    comparison = Comparison(case, sides_are_equal=ref == port)
    ref_view = view_of(tables, comparison, ref, port, "the reference")
    port_view = view_of(tables, comparison, port, ref, "the port")
    differences = tuple(differences_between(comparison, ref_view, port_view))
    rules = ref_view.hidden | port_view.hidden
    verdict = _SAME._replace(
        used=frozenset(comparison.used),
        notes=tuple(dict.fromkeys(comparison.notes)),
        details=tuple(dict.fromkeys(comparison.details)),
        hidden=tuple(Hidden(rule, ref_view.hidden.get(rule, ()), port_view.hidden.get(rule, ())) for rule in rules),
    )
    if not differences:
        return verdict
    channels = {difference.channel for difference in differences}
    pin = pin_of(comparison, channels, ref_view, port_view)
    verdict = verdict._replace(status=Status.DIFFERS, differences=differences, pin=pin)
    again = (view_of(tables, comparison, rerun, port, "on its second run, the reference") for rerun in reruns)
    noisy = {difference.channel for view in again for difference in differences_between(comparison, ref_view, view)}
    if channels & noisy:
        from likewise.judge.steadying import steadying_notes

        verdict = verdict._replace(details=(*verdict.details, *steadying_notes(tables, case, ref, reruns[0])))
    if channels <= noisy:
        reason = f"the reference disagrees with itself on {', '.join(sorted(channels))}"
        return verdict._replace(status=Status.UNSTABLE, reason=reason)
    if also := channels & noisy:
        note = f"the reference also disagrees with itself on {', '.join(sorted(also))}"
        return verdict._replace(notes=(*verdict.notes, note))
    return verdict
