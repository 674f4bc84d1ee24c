"""Guards on what the cases showed: that the reference worked, and that what they asked for took effect."""

from collections.abc import Iterator, Mapping, Sequence

from likewise.core.case import Case, Step, Tolerance
from likewise.core.observation import Observation
from likewise.core.results import CaseResult, Results
from likewise.core.text import ended, some_of
from likewise.core.verdict import Status

IDLE_TOLERANCE = "the tolerance applied to nothing: it needs a comparator that reads numbers, such as json or csv"
_IF_FAILING_IS_MEANT = "if failing is a case's point, say so with checks: [{kind: exit, value: N}]"
_ONLY_THE_STATUS = (
    "the reference printed nothing and changed no file, so this shows only that both exit with 0;"
    " give them input with arguments after --, or with --stdin or --file"
)
_NOT_RUN = (126, 127)  # a shell's statuses for a program that cannot be run, and one that is not found
_KILLED_IN_A_SHELL = set(range(129, 160)) - {141}  # SIGPIPE is how a pipe ends

Failures = Sequence[tuple[Case, str | None]]  # each case, and what the reference said if it failed at every step


def expects_failure(case: Case) -> bool:
    """Whether the case says, with an `exit` or `status` check, that the reference is meant to fail."""
    return any(check.kind in ("exit", "status") and check.value and check.is_for("ref") for check in case.checks)


def common_failure(failures: Failures) -> str | None:
    """The one message with which the reference failed in all of a whole run's cases, a sign of its set-up."""
    unexpected = [message for case, message in failures if not expects_failure(case)]
    if len(failures) < 2 or not unexpected:
        return None
    # One failure alone is no pattern, so it must then be alike to those that were expected.
    messages = set(unexpected) if len(unexpected) > 1 else {message for _, message in failures}
    return messages.pop() if len(messages) == 1 else None


def broken_alike(failures: Failures) -> Iterator[str]:
    """The reasons why a whole run shows nothing, since both sides may have been set up wrongly."""
    served = [(case, message) for case, message in failures if _makes_requests(case)]
    unexpected = [message for case, message in served if message is None or not expects_failure(case)]
    if unexpected and None not in unexpected:
        yield (
            "every reply of the reference was 401, 404 or 5xx, as if it were set up wrongly; if that is a case's"
            " point, say so with checks: [{kind: status, value: N}]"
        )
    elif (message := common_failure(failures)) is not None:
        yield f"the reference failed alike in every case: {_said(message)}; {_IF_FAILING_IS_MEANT}"


def _hardly_worked(failures: Failures) -> Iterator[str]:
    """Warnings of a reference that failed in every case but those that ask for its help or version."""
    working = [(case, message) for case, message in failures if not _only_informs(case)]
    unexpected = [(case, message) for case, message in working if message and not expects_failure(case)]
    if (common := common_failure(working)) is not None:
        yield f"but for its help and version, the reference failed alike in every case: {_said(common)}"
    elif len(unexpected) > 1 and all(message is not None for _, message in working):
        case, message = unexpected[0]
        yield f"the reference did its work in no case; in {case.id} it said: {_said(message)}; {_IF_FAILING_IS_MEANT}"


def _makes_requests(case: Case) -> bool:
    return any(step.request and not step.by for step in case.steps)


def _said(message: str) -> str:
    return " | ".join(message.strip().splitlines()[:5]) or "it printed nothing"


def _only_informs(case: Case) -> bool:
    return all(step.argv and step.argv[-1] in ("-h", "--help", "--version") for step in case.steps)


def _idle_tolerances(ran: Sequence[CaseResult]) -> Iterator[str]:
    """A warning of the cases with a tolerance that applied to nothing, there or in any other case."""

    def tolerances(case: Case) -> set[Tolerance]:
        return {each.tolerance for each in (case.compare, *map(case.compare_of, case.steps)) if each.tolerance}

    if suspects := [result.case for result in ran if result.verdict.idle_tolerance]:
        applied = {each for result in ran if not result.verdict.idle_tolerance for each in tolerances(result.case)}
        if idle := [case.id for case in suspects if not tolerances(case) <= applied]:
            yield f"{IDLE_TOLERANCE} ({some_of(idle)})"


def with_findings(results: Results) -> Results:
    """The results with what only a whole run can show."""
    if not results.complete:
        return results
    ran = [result for result in results.cases if result.verdict.status is not Status.SKIPPED]
    warnings, undecided = list(_idle_tolerances(ran)), []
    if any(result.verdict.ref_failure is not None for result in ran):
        failures = [(result.case, result.verdict.ref_failure) for result in ran]
        if not (undecided := list(broken_alike(failures))):
            warnings += _hardly_worked(failures)
    if ran and all(result.verdict.silent for result in ran):
        warnings.append(_ONLY_THE_STATUS)
    return results._replace(undecided=(*results.undecided, *undecided), warnings=(*results.warnings, *warnings))


def why_no_proof(case: Case, ref_runs: Sequence[Observation], inherited: Mapping[str, str]) -> str:
    """Why agreeing on this case verifies none of its symbols. Empty if it does."""
    if unset := [name for name in case.secret_env if not inherited.get(name)]:
        return f"{some_of(unset)} of secret_env is not set"
    checks = (check for check in case.checks if check.kind == "exit" and check.is_for("ref"))
    expected = {check.step_among(case.steps) for check in checks}
    mishaps = [_mishap_in(run, case, expected) for run in (ref_runs if case.sampled else ref_runs[:1])]
    return mishaps[0] if all(mishaps) else ""


def _mishap_in(run: Observation, case: Case, expected: set[int]) -> str:
    for at, (step, output) in enumerate(zip(case.steps, run.steps, strict=False)):
        if output.exit and at not in expected and _is_mishap(step, output.exit):
            return f"the reference {ended(output.exit)}, and no check expects that"
    return ""


def _is_mishap(step: Step, status: int) -> bool:
    was_killed = status < 0 or (step.shell is not None and status in _KILLED_IN_A_SHELL)
    sends_signal = any(
        key.action == "signal" or (key.action == "key" and key.text == "ctrl-c") for key in step.keys or ()
    )
    return status in _NOT_RUN or (was_killed and not sends_signal)
