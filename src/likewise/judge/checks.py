"""Conditions on one side's run: a case's `checks`, and that each step with `by` succeeded."""

import json
import operator
from typing import Any, NamedTuple

from likewise.core.case import Case, Check
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.core.observation import Answer, Observation, Real, StepOutput
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.text import ended, exit_text, to_text, visible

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
    """`wanted` stays the same from run to run; `found` may not."""

    step: int | None
    wanted: str
    found: str

    def __str__(self) -> str:
        return visible(f"{self.wanted}, but {self.found}")


def failed_checks(case: Case, run: Observation, side: str) -> list[Failure]:
    """Checks see the output as it was, before masks."""
    failures = (_failure(check, case, run) for check in case.checks if check.is_for(side))
    return [failure for failure in failures if failure]


def failed_shared_step(case: Case, run: Observation) -> Failure | None:
    for at, (step, output) in enumerate(zip(case.steps, run.steps, strict=False)):
        if step.by and (found := run.cutoff.reason if run.cutoff and run.cutoff.step == at else _mishap(output)):
            return Failure(at, f"step {at}, by {step.by}, must succeed", f"it {found}")
    return None


def _mishap(output: StepOutput) -> str | None:
    if output.exit:
        stderr = to_text(read_content(output.stderr)).strip()
        return ended(output.exit) + f": {stderr[-_QUOTED:]}" * bool(stderr)
    reply = json.loads(read_content(output.result) or "{}", parse_int=str)
    return f"raised {reply['error'].get('type')}" if "error" in reply else None


def _failure(check: Check, case: Case, run: Observation) -> Failure | None:
    if check.kind == "sql":
        if check.query not in run.answers:
            raise LikewiseError(f"{check.place}: the query was not run")
        found = _contradiction(check, run.answers[check.query])
        return Failure(None, f"`{check.sql}` should be {check.op} {_shown(check.value)}", found) if found else None
    at = len(case.steps) - 1 if check.step is None else check.step
    output = run.steps[at]
    if check.kind == "exit":
        status = 1 if output.result and _mishap(output) else output.exit  # a call that raised has failed
        failure = Failure(at, f"the exit status should be {check.value}", f"it is {exit_text(status)}")
        return None if status == check.value else failure
    stream = check.kind.removesuffix("_regex")
    text = to_text(read_content(getattr(output, stream)))
    texts = [text, text.replace("\r\n", "\n")] if case.steps[at].mode == "pty" else [text]
    try:
        if any(compile_pattern(check.pattern).search(it, timeout=seconds_allowed(it)) for it in texts):
            return None
    except TimeoutError:
        raise LikewiseError(f"{check.place}: the pattern timed out; simplify it") from None
    return Failure(at, f"{stream} should match {check.pattern}", f"it is {_shown(text)}")


def _contradiction(check: Check, answer: Answer) -> str | None:
    """A number is never compared with text, not even by `!=`: that would pass for the wrong reason."""
    if answer.fault:
        return answer.fault
    cell: Any = float(answer.value.text) if isinstance(answer.value, Real) else answer.value
    comparable = check.value is None or isinstance(cell, str if isinstance(check.value, str) else int | float)
    return None if comparable and _OPERATORS[check.op](cell, check.value) else f"it is {_shown(cell)}"


def _shown(value: object) -> str:
    if isinstance(value, str):
        return f'"{value[:_QUOTED]}"' + "..." * (len(value) > _QUOTED)
    return "null" if value is None else "a blob" if isinstance(value, bytes) else str(value)
