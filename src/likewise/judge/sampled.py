"""Judging a case whose output varies: enough of each side's attempts must meet the checks."""

from collections import Counter
from collections.abc import Sequence

from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation
from likewise.core.step_kind import Tables
from likewise.core.verdict import Difference, Status, Verdict
from likewise.judge.checks import Failure, failed_checks, failed_shared_steps

_TITLES = {"ref": "the reference", "port": "the port"}
_FIRST_PIN = digest_of({"check": "too few good attempts"})


def judge_sampled(
    tables: Tables, case: Case, ref_runs: Sequence[Observation], port_runs: Sequence[Observation]
) -> Verdict:
    attempts = {side: _attempts(tables, case, runs, side) for side, runs in (("ref", ref_runs), ("port", port_runs))}
    good = {side: failures.count([]) for side, failures in attempts.items()}
    verdict = Verdict(Status.HOLDS, passes={side: f"{count}/{case.attempts}" for side, count in good.items()})
    short = next((side for side, count in good.items() if count < case.min_pass), None)
    if short is None:
        for channel in tables.channels:
            channel.require_used(case, ref_runs[0], _TITLES["ref"])
            channel.require_used(case, port_runs[0], _TITLES["port"])
        return verdict
    differences = tuple(
        Difference("check", failure.step, summary=f"attempt {number} of {_TITLES[short]}: {failure}")
        for number, failures in enumerate(attempts[short], 1)
        for failure in failures
    )
    if short == "port":
        return verdict._replace(
            status=Status.DIFFERS, differences=differences, pin=_pin(case, attempts[short]), first_pin=_FIRST_PIN
        )
    reason = f"the reference itself meets the checks too seldom (min_pass is {case.min_pass})"
    return verdict._replace(status=Status.UNSTABLE, differences=differences, reason=reason)


def _pin(case: Case, attempts: list[list[Failure]]) -> str:
    """The digest of the conditions that fail too often by themselves, or else of all that fail.

    One that fails only now and then is left out where it can be, since the pin would then hold by chance.
    """
    counts = Counter(digest_of(failure.fact) for failures in attempts for failure in failures)
    too_often = [fact for fact, count in counts.items() if case.attempts - count < case.min_pass]
    return digest_of({"sampled": sorted(too_often or counts)})


def _attempts(tables: Tables, case: Case, runs: Sequence[Observation], side: str) -> list[list[Failure]]:
    failures = [_failures(tables, case, run, side) for run in runs]
    if len(runs) != case.attempts:
        raise LikewiseError(f"{_TITLES[side]} made {len(runs)} of {case.attempts} attempts")
    return failures


def _failures(tables: Tables, case: Case, run: Observation, side: str) -> list[Failure]:
    if run.fault is not None:
        raise LikewiseError(f"{_TITLES[side]} {run.fault}")
    failures = failed_shared_steps(tables, case, run) + failed_checks(tables, case, run, side)
    if not run.cutoff or case.steps[run.cutoff.step].by:
        return failures
    if side == "ref" and run.cutoff.channel in ("result", "response"):
        raise LikewiseError(f"{_TITLES[side]} {run.cutoff.reason}")
    at = run.cutoff.step
    return [*failures, Failure(at, "it should finish", f"it {run.cutoff.reason}", fact=[at, run.cutoff.kind])]
