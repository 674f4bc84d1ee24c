"""From a case and its observations to a verdict."""

from collections.abc import Sequence

from likewise.core.case import Case
from likewise.core.content import read_content
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Cutoff, Observation, StepOutput
from likewise.core.step_kind import Tables
from likewise.core.text import counted, exit_text, to_text, visible
from likewise.core.verdict import Difference, Hidden, Status, Verdict
from likewise.judge.checks import Failure, failed_checks, failed_shared_step
from likewise.judge.comparators.table import Comparison
from likewise.judge.sampled import judge_sampled
from likewise.judge.views import differences_between, pin_of, view_of

_SAME = Verdict(Status.SAME)
_STDERR_KEPT = 2000


def judge(tables: Tables, case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]) -> Verdict:
    """Judge a case, without ever raising.

    Later runs of the reference tell if it is stable; for a sampled case, all runs are attempts.
    """
    try:
        if case.sampled:
            return judge_sampled(tables, case, ref_runs, port_runs)
        verdict = _decide(tables, case, ref_runs, port_runs)
        failure = _failure(ref_runs[0])
        return verdict if failure is None else verdict._replace(ref_failure=failure)
    except LikewiseError as error:
        reason = str(error)
    except OSError as error:
        reason = f"stored output could not be read: {error.strerror}"
    except Exception as error:  # whatever one case holds, the run goes on
        reason = f"could not be judged: {visible(repr(error))}"
    return Verdict(Status.ERROR, reason=reason)


def _decide(tables: Tables, case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]) -> Verdict:
    if not ref_runs:
        raise LikewiseError("the reference did not run")
    ref, reruns = ref_runs[0], ref_runs[1:]
    has_shared_steps = any(step.by for step in case.steps)
    if has_shared_steps and (verdict := _shared_step_verdict(tables, case, [ref, *port_runs[:1]])):
        return verdict
    _require_whole(case, ref, "the reference")
    if case.checks and (failures := failed_checks(tables, case, ref, "ref")):
        raise LikewiseError(f"the reference fails a check: {failures[0]}")
    for rerun in reruns:
        _require_whole(case, rerun, "on its second run, the reference")
    if not port_runs:
        raise LikewiseError("the port did not run")
    port = port_runs[0]
    failures = failed_checks(tables, case, port, "port") if case.checks and not (port.cutoff or port.fault) else []
    if has_shared_steps:
        ref, port, *reruns = [_without_shared_output(case, run) for run in (ref, port, *reruns)]
    if port.cutoff and port.fault is None:
        return _port_cut_off(tables, case, ref, port, port.cutoff)
    _require_whole(case, port, "the port")
    _require_something_compared(tables, case, ref, port)
    if ref == port and not case.rules and all(channel.is_plain(case, ref) for channel in tables.channels):
        verdict = _SAME
    else:
        verdict = _compare(tables, case, ref, port, reruns)
    return _with_failed_checks(verdict, failures) if failures else verdict


def _shared_step_verdict(tables: Tables, case: Case, runs: Sequence[Observation]) -> Verdict | None:
    """The verdict if a step with `by` failed, which counts against the program that did it, in whichever run."""
    for run, side, title in zip(runs, ("ref", "port"), ("the reference's", "the port's"), strict=False):
        if failure := failed_shared_step(tables, case, run):
            assert failure.step is not None
            summary, status = f"in {title} run, {failure}", run.steps[failure.step].exit
            if case.steps[failure.step].by == "ref":
                raise LikewiseError(summary)
            return Verdict(
                Status.DIFFERS,
                (Difference("exit", failure.step, summary=summary),),
                pin=digest_of({"by": [side, failure.step, status]}),
                first_pin=digest_of({"by": [title, failure.step, status]}),
                used=frozenset(case.rules),
            )
    return None


def _without_shared_output(case: Case, run: Observation) -> Observation:
    steps = zip(case.steps, run.steps, strict=False)
    return run._replace(steps=tuple(StepOutput() if step.by else output for step, output in steps))


def _with_failed_checks(verdict: Verdict, failures: list[Failure]) -> Verdict:
    differences = (Difference("check", failure.step, summary=str(failure)) for failure in failures)
    return verdict._replace(
        status=Status.DIFFERS,
        differences=(*verdict.differences, *differences),
        reason="",
        pin=digest_of({"compared": verdict.pin, "check": [failure.check for failure in failures]}),
        first_pin=digest_of({"compared": verdict.pin, "check": [[each.step, each.wanted] for each in failures]}),
    )


def _require_whole(case: Case, run: Observation, side: str) -> None:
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
    if not (case.checks_port or any(channel.items(run) for channel in channels for run in (ref, port))):
        names = " and ".join(channel.name for channel in channels)
        raise LikewiseError(f"nothing was compared: only {names} are, and neither side left one")


def _port_cut_off(tables: Tables, case: Case, ref: Observation, port: Observation, cutoff: Cutoff) -> Verdict:
    view_of(tables, Comparison(case), ref, ref, "the reference")  # what is unreadable there is still an error
    exits = [step.exit for step in ref.steps]
    has_status = "exit" in tables.kind_of(case.steps[cutoff.step]).channels
    reference = f"{exit_text(exits[cutoff.step])} in the reference" if has_status else "the reference answered"
    summary = f"{reference}, but the port {cutoff.reason}"
    earlier = [Observation(run.steps[: cutoff.step]) for run in (ref, port)]
    before = _compare(tables, case._replace(compare=case.compare._replace(files=False)), earlier[0], earlier[1], ())
    shown = {"before": before.pin} if before.pin else {}
    return Verdict(
        Status.DIFFERS,
        (Difference(cutoff.channel, cutoff.step, summary=summary, kind=cutoff.kind),),
        pin=digest_of({"exit": [exits, [cutoff.step, cutoff.kind, cutoff.said]]} | shown),
        first_pin=digest_of({"exit": [exits, [cutoff.step, cutoff.reason]]} | shown),
        used=frozenset(case.rules),  # no rule had its chance to match, so none is suspect
    )


def _compare(tables: Tables, case: Case, ref: Observation, port: Observation, reruns: Sequence[Observation]) -> Verdict:
    for channel in tables.channels:
        channel.require_comparable(case, ref, port)
    comparison = Comparison(case)
    ref_view = view_of(tables, comparison, ref, port, "the reference")
    port_view = view_of(tables, comparison, port, ref, "the port")
    differences = tuple(differences_between(comparison, ref_view, port_view))
    rules = ref_view.hidden | port_view.hidden
    verdict = _SAME._replace(
        used=frozenset(comparison.used),
        notes=tuple(dict.fromkeys(comparison.notes)),
        hidden=tuple(Hidden(rule, ref_view.hidden.get(rule, ()), port_view.hidden.get(rule, ())) for rule in rules),
    )
    if not differences:
        return verdict
    channels = {difference.channel for difference in differences}
    pin = pin_of(comparison, channels, ref_view, port_view)
    verdict = verdict._replace(status=Status.DIFFERS, differences=differences, pin=pin)
    again = (view_of(tables, comparison, rerun, port, "on its second run, the reference") for rerun in reruns)
    noisy = {difference.channel for view in again for difference in differences_between(comparison, ref_view, view)}
    if channels <= noisy:
        reason = f"the reference disagrees with itself on {', '.join(sorted(channels))}"
        return verdict._replace(status=Status.UNSTABLE, reason=reason)
    if also := channels & noisy:
        note = f"the reference also disagrees with itself on {', '.join(sorted(also))}"
        return verdict._replace(notes=(*verdict.notes, note))
    return verdict


def _failure(ref: Observation) -> str | None:
    if any(step.exit == 0 for step in ref.steps):
        return None
    return to_text(read_content(next((step.stderr for step in ref.steps if step.stderr), b""), _STDERR_KEPT))
