"""From a case and its observations to a verdict."""

from collections.abc import Sequence

from likewise.channels.files.scope import compared_databases, require_matches
from likewise.core.case import Case, Comparator
from likewise.core.content import read_content
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Cutoff, Observation, StepOutput
from likewise.core.text import counted, exit_text, to_text, visible
from likewise.core.verdict import Difference, Hidden, Status, Verdict
from likewise.judge.channels import differences_between, pin_of
from likewise.judge.checks import Failure, failed_checks, failed_shared_step
from likewise.judge.comparators.table import Comparison
from likewise.judge.sampled import judge_sampled
from likewise.judge.views import view_of

_SAME = Verdict(Status.SAME)
_PLAIN = (Comparator(), None)
_STDERR_KEPT = 2000


def judge(case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]) -> Verdict:
    """Never raises. Later runs of the reference tell if it is stable; for a sampled case, all runs are attempts."""
    try:
        if case.sampled:
            return judge_sampled(case, ref_runs, port_runs)
        verdict = _decide(case, ref_runs, port_runs)
        failure = _failure(ref_runs[0])
        return verdict if failure is None else verdict._replace(ref_failure=failure)
    except LikewiseError as error:
        reason = str(error)
    except OSError as error:
        reason = f"stored output could not be read: {error.strerror}"
    except Exception as error:  # whatever one case holds, the run goes on
        reason = f"could not be judged: {visible(repr(error))}"
    return Verdict(Status.ERROR, reason=reason)


def _decide(case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]) -> Verdict:
    if not ref_runs:
        raise LikewiseError("the reference did not run")
    ref, reruns = ref_runs[0], ref_runs[1:]
    has_shared_steps = any(step.by for step in case.steps)
    if has_shared_steps and (verdict := _shared_step_verdict(case, [ref, *port_runs[:1]])):
        return verdict
    _require_whole(case, ref, "the reference")
    if case.checks and (failures := failed_checks(case, ref, "ref")):
        raise LikewiseError(f"the reference fails a check: {failures[0]}")
    for rerun in reruns:
        _require_whole(case, rerun, "on its second run, the reference")
    if not port_runs:
        raise LikewiseError("the port did not run")
    port = port_runs[0]
    failures = failed_checks(case, port, "port") if case.checks and not (port.cutoff or port.fault) else []
    if has_shared_steps:
        ref, port, *reruns = [_without_shared_output(case, run) for run in (ref, port, *reruns)]
    if port.cutoff and port.fault is None:
        return _port_cut_off(case, ref, port, port.cutoff)
    _require_whole(case, port, "the port")
    if _compares_only_databases(case) and not (ref.databases or port.databases):
        raise LikewiseError("nothing was compared: only databases are, and neither side left one")
    verdict = _SAME if _has_nothing_to_report(case, ref) and ref == port else _compare(case, ref, port, reruns)
    return _with_failed_checks(verdict, failures) if failures else verdict


def _shared_step_verdict(case: Case, runs: Sequence[Observation]) -> Verdict | None:
    """A step with `by` that fails counts against the program that did it, in whichever run."""
    for run, title in zip(runs, ("the reference's", "the port's"), strict=False):
        if failure := failed_shared_step(case, run):
            assert failure.step is not None
            summary = f"in {title} run, {failure}"
            if case.steps[failure.step].by == "ref":
                raise LikewiseError(summary)
            pin = digest_of({"by": [title, failure.step, run.steps[failure.step].exit]})
            difference = Difference("exit", failure.step, summary=summary)
            return Verdict(Status.DIFFERS, (difference,), pin=pin, used=frozenset(case.rules))
    return None


def _without_shared_output(case: Case, run: Observation) -> Observation:
    steps = zip(case.steps, run.steps, strict=False)
    return run._replace(steps=tuple(StepOutput() if step.by else output for step, output in steps))


def _with_failed_checks(verdict: Verdict, failures: list[Failure]) -> Verdict:
    return verdict._replace(
        status=Status.DIFFERS,
        differences=(*verdict.differences, *(Difference("check", it.step, summary=str(it)) for it in failures)),
        reason="",
        pin=digest_of({"compared": verdict.pin, "check": [[it.step, it.wanted] for it in failures]}),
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


def _compares_only_databases(case: Case) -> bool:
    compare = case.compare
    if (
        compare.stdout
        or compare.stderr
        or compare.exit
        or compare.files
        or any(it.is_for("port") for it in case.checks)
    ):
        return False
    return not (compare.result and any(step.call for step in case.steps))


def _has_nothing_to_report(case: Case, ref: Observation) -> bool:
    """Whether equal observations leave no rule to count as used, no note to make and no fault to find."""
    compare = case.compare
    return (
        not (case.masks or compare.ignore or compare.formats or ref.databases)
        and isinstance(compare.files, bool)
        and compare.stdout in _PLAIN
        and compare.stderr in _PLAIN
    )


def _port_cut_off(case: Case, ref: Observation, port: Observation, cutoff: Cutoff) -> Verdict:
    compared_databases(Comparison(case.compare), ref, "the reference")  # an unreadable one is still an error
    exits = [step.exit for step in ref.steps]
    status = exit_text(exits[min(cutoff.step, len(exits) - 1)])
    reference = "the reference answered" if case.steps[cutoff.step].call else f"{status} in the reference"
    difference = Difference(cutoff.channel, cutoff.step, None, f"{reference}, but the port {cutoff.reason}")
    earlier = [Observation(run.steps[: cutoff.step]) for run in (ref, port)]
    before = _compare(case._replace(compare=case.compare._replace(files=False)), earlier[0], earlier[1], ())
    pin = digest_of({"exit": [exits, [cutoff.step, cutoff.reason]]} | ({"before": before.pin} if before.pin else {}))
    # No rule had its chance to match, so none is suspect.
    return Verdict(Status.DIFFERS, (difference,), pin=pin, used=frozenset(case.rules))


def _compare(case: Case, ref: Observation, port: Observation, reruns: Sequence[Observation]) -> Verdict:
    if isinstance(case.compare.files, tuple):
        require_matches(case.compare.files, ref, port)
    comparison = Comparison(case.compare)
    ref_view = view_of(comparison, case.masks, ref, port, "the reference")
    port_view = view_of(comparison, case.masks, port, ref, "the port")
    differences = tuple(differences_between(comparison, ref_view, port_view, case.steps))
    verdict = _SAME._replace(used=frozenset(comparison.used), notes=tuple(dict.fromkeys(comparison.notes)))
    rules = ref_view.hidden | port_view.hidden
    hidden = (Hidden(rule, ref_view.hidden.get(rule, ()), port_view.hidden.get(rule, ())) for rule in rules)
    verdict = verdict._replace(hidden=tuple(hidden))
    if not differences:
        return verdict
    channels = {difference.channel for difference in differences}
    pin = pin_of(comparison, channels, ref_view, port_view)
    verdict = verdict._replace(status=Status.DIFFERS, differences=differences, pin=pin)
    noisy = {
        difference.channel
        for rerun in reruns
        for difference in differences_between(
            comparison, ref_view, view_of(comparison, case.masks, rerun, port, "on its second run, the reference")
        )
    }
    if channels <= noisy:
        reason = f"the reference disagrees with itself on {', '.join(sorted(channels))}"
        return verdict._replace(status=Status.UNSTABLE, reason=reason)
    if also := channels & noisy:
        note = f"the reference also disagrees with itself on {', '.join(sorted(also))}"
        return verdict._replace(notes=(*verdict.notes, note))
    return verdict


def _failure(ref: Observation) -> str | None:
    for step in ref.steps:
        if step.exit == 0:
            return None
    return to_text(read_content(next((step.stderr for step in ref.steps if step.stderr), b""), _STDERR_KEPT))
