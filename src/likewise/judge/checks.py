"""Conditions on one side's run: a case's `checks`, and that each step with `by` succeeded."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from likewise.core.case import Case, Check
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.core.observation import Answer, Observation, Real, Response
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.step_kind import Tables
from likewise.core.text import exit_text, to_text, visible

_OPERATORS: dict[str, Any] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_QUOTED = 100


class Failure(NamedTuple):
    """A condition that was not met, in words. `fact` is what a pin holds of it: the check, or how the step failed."""

    step: int | None
    wanted: str
    found: str
    fact: object = None

    def __str__(self) -> str:
        return visible(f"{self.wanted}, but {self.found}")


def failed_checks(tables: Tables, case: Case, run: Observation, side: str) -> list[Failure]:
    """The checks that a side's unmasked run does not meet, of those that it got far enough for."""
    checks = (check for check in case.checks if check.is_for(side) and _was_reached(check, case, run))
    failures = ((check, _failure(tables, check, case, run)) for check in checks)
    return [failure._replace(fact=check) for check, failure in failures if failure]


def fit_for_redacted(
    tables: Tables, case: Case, real: Mapping[str, Sequence[Observation]], redacted: Mapping[str, Sequence[Observation]]
) -> Case:
    """The case to judge redacted runs by: a side is spared each check that it fails only with its secrets hidden."""

    def failed(side: str, run: Observation) -> set[object]:
        try:
            return set() if run.fault else {failure.fact for failure in failed_checks(tables, case, run, side)}
        except LikewiseError:  # judging says why
            return set()

    def spoiled(side: str) -> set[object]:
        pairs = zip(real[side], redacted[side], strict=True) if case.checks else ()
        return {check for run, hidden in pairs for check in failed(side, hidden) - failed(side, run)}

    for_ref, for_port, checks = spoiled("ref"), spoiled("port"), []
    for check in case.checks:
        if check not in for_ref and check not in for_port:
            checks.append(check)
        elif check.side is None and not (check in for_ref and check in for_port):
            checks.append(check._replace(side="port" if check in for_ref else "ref"))
    return case._replace(checks=tuple(checks))


def failed_shared_steps(tables: Tables, case: Case, run: Observation) -> list[Failure]:
    """The steps with `by` that did not succeed."""
    failures = []
    for at, (step, output) in enumerate(zip(case.steps, run.steps, strict=False)):
        cutoff = run.cutoff if run.cutoff and run.cutoff.step == at else None
        if step.by and (found := cutoff.reason if cutoff else tables.kind_of(step).failure(output)):
            fact = [at, cutoff.kind, cutoff.said] if cutoff else [at, output.exit, output.result]
            fact += [output.response.status] if output.response else []
            failures.append(Failure(at, f"step {at}, by {step.by}, must succeed", f"it {found}", fact=fact))
    return failures


def _was_reached(check: Check, case: Case, run: Observation) -> bool:
    return not run.cutoff or (check.kind != "sql" and check.step_among(case.steps) < run.cutoff.step)


def _failure(tables: Tables, check: Check, case: Case, run: Observation) -> Failure | None:
    if check.kind == "sql":
        if check.query not in run.answers:
            raise LikewiseError(f"{check.place}: the query was not run")
        found = _contradiction(check, run.answers[check.query])
        return Failure(None, f"`{check.sql}` should be {check.op} {_shown(check.value)}", found) if found else None
    at = check.step_among(case.steps)
    output = run.steps[at]
    if check.kind == "exit":
        has_failed = tables.kind_of(case.steps[at]).failure(output)  # such as a call that raised
        status = output.exit or (1 if has_failed else 0)
        failure = Failure(at, f"the exit status should be {check.value}", f"it is {exit_text(status)}")
        return None if status == check.value else failure
    response = output.response or Response(0)
    if check.kind == "status":
        failure = Failure(at, f"the status should be {check.value}", f"it is {response.status}")
        return None if response.status == check.value else failure
    stream = check.kind.removesuffix("_regex")
    text = to_text(read_content(response.body if stream == "response" else getattr(output, stream)))
    texts = [text, text.replace("\r\n", "\n")] if case.steps[at].mode == "pty" else [text]
    try:
        if any(compile_pattern(check.pattern).search(each, timeout=seconds_allowed(each)) for each in texts):
            return None
    except TimeoutError:
        raise LikewiseError(f"{check.place}: the pattern timed out; simplify it") from None
    return Failure(at, f"{stream} should match {check.pattern}", f"it is {_shown(text)}")


def _contradiction(check: Check, answer: Answer) -> str | None:
    """What was found, if it fails the check. A number and a text fail even `!=`, which would hold by accident."""
    if answer.fault:
        return answer.fault
    cell: Any = float(answer.value.text) if isinstance(answer.value, Real) else answer.value
    comparable = check.value is None or isinstance(cell, str if isinstance(check.value, str) else int | float)
    return None if comparable and _OPERATORS[check.op](cell, check.value) else f"it is {_shown(cell)}"


def _shown(value: object) -> str:
    if isinstance(value, str):
        return f'"{value[:_QUOTED]}"...' if len(value) > _QUOTED else f'"{value}"'
    return "null" if value is None else "a blob" if isinstance(value, bytes) else str(value)
