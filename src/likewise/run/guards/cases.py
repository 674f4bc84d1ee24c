"""Guards on what the cases showed: that the reference worked, and that what they asked for took effect."""

from collections.abc import Iterator, Mapping, Sequence

from likewise.core.case import Case, Step
from likewise.core.observation import Observation
from likewise.core.results import Results
from likewise.core.text import ended, some_of
from likewise.core.verdict import Status

IDLE_TOLERANCE = "the tolerance applied to nothing: it needs a comparator that reads numbers, such as json or csv"
_NOT_RUN = (126, 127)  # a shell's statuses for a program that cannot be run, and one that is not found
_KILLED_IN_A_SHELL = set(range(129, 160)) - {141}  # SIGPIPE is how a pipe ends


def _tolerances(case: Case) -> set[object]:
    return {each.tolerance for each in (case.compare, *map(case.compare_of, case.steps)) if each.tolerance}


def expects_failure(case: Case) -> bool:
    """Whether the case says, with an `exit` or `status` check, that the reference is meant to fail."""
    return any(check.kind in ("exit", "status") and check.value and check.is_for("ref") for check in case.checks)


def common_failure(failures: Sequence[tuple[Case, str | None]]) -> str | None:
    """The one message with which the reference failed in all of a whole run's cases, a sign of its set-up."""
    unexpected = [message for case, message in failures if not expects_failure(case)]
    messages = set(unexpected) if unexpected[1:] else {message for _, message in failures}
    return messages.pop() if unexpected and failures[1:] and len(messages) == 1 else None


def broken_alike(failures: Sequence[tuple[Case, str | None]]) -> Iterator[str]:
    served = [(case, message) for case, message in failures if _makes_requests(case)]
    unexpected = [message for case, message in served if message is None or not expects_failure(case)]
    if unexpected and None not in unexpected:
        yield (
            "every reply of the reference was 401, 404 or 5xx, as if it were set up wrongly; if that is a case's"
            " point, say so with checks: [{kind: status, value: N}]"
        )
    elif (message := common_failure(failures)) is not None:
        yield (
            f"the reference failed alike in every case: {_said(message)}; if failing is a case's point,"
            " say so with checks: [{kind: exit, value: N}]"
        )


def _makes_requests(case: Case) -> bool:
    return any(step.request and not step.by for step in case.steps)


def _said(message: str) -> str:
    return " | ".join(message.strip().splitlines()[:5]) or "it printed nothing"


def _only_informs(case: Case) -> bool:
    return all(step.argv and step.argv[-1] in ("-h", "--help", "--version") for step in case.steps)


def with_findings(results: Results) -> Results:
    """The results with what only a whole run can show."""
    ran = [result for result in results.cases if result.verdict.status is not Status.SKIPPED]
    if not results.complete:
        return results
    applied = {each for result in ran if not result.verdict.idle_tolerance for each in _tolerances(result.case)}
    idle = [result.case.id for result in ran if not _tolerances(result.case) <= applied]
    warnings = [f"{IDLE_TOLERANCE} ({some_of(idle)})"] if idle else []
    failures = [(result.case, result.verdict.ref_failure) for result in ran]
    undecided = list(broken_alike(failures))
    working = [(case, message) for case, message in failures if not _only_informs(case)]
    if not undecided and (message := common_failure(working)) is not None:
        warnings.append(f"but for its help and version, the reference failed alike in every case: {_said(message)}")
    return results._replace(undecided=(*results.undecided, *undecided), warnings=(*results.warnings, *warnings))


def why_no_proof(case: Case, ref_runs: Sequence[Observation], inherited: Mapping[str, str]) -> str:
    """Why agreeing on this case verifies none of its symbols. Empty if it does."""
    if unset := [name for name in case.secret_env if not inherited.get(name)]:
        return f"{some_of(unset)} of secret_env is not set"
    checks = (check for check in case.checks if check.kind == "exit" and check.is_for("ref"))
    expected = {len(case.steps) - 1 if check.step is None else check.step for check in checks}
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
