"""Whether a case would notice a wrong answer. One that would not is blind, and what it runs is not proven."""

import re

from likewise.audit.baseline import Baseline
from likewise.audit.broad_masks import broad_masks
from likewise.audit.broad_openings import broad_openings
from likewise.audit.broad_tolerances import broad_tolerances
from likewise.audit.looks import LOOKS
from likewise.core.case import Case, Step
from likewise.core.content import Content
from likewise.core.observation import Observation, StepOutput
from likewise.core.patterns import compile_pattern
from likewise.core.text import to_text
from likewise.core.verdict import Difference
from likewise.judge.checks import failed_checks
from likewise.judge.verdict import judge
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Plan
from likewise.table import TABLES

_ANSWERS = ("stdout", "result", "response")
_WRONG, _WRONG_RESULT = b"~ wrong ~\n", b'{"value": "~ wrong ~"}'
_WORDS = re.compile(rb"(?i)[a-df-z]")  # an e may start an exponent
_OTHER_DIGITS = bytes.maketrans(b"0123456789", b"1234567898")


def why_blind(plan: Plan, workspace: Workspace, case: Case, baseline: Baseline, other: Observation) -> str:
    """Empty if the case is not blind. `other` is another run of the reference, which tells what varies."""
    if unnoticed := why_any_answer_passes(case, baseline):
        return unnoticed
    seen = baseline.seen
    if case.sampled:
        return ""
    has_answers = any(_answers_in(output) for step, output in zip(case.steps, seen.steps, strict=True) if not step.by)
    if any(broad_masks(case, seen, other, only=_ANSWERS if has_answers else ())) or _masks_figures(case, seen, other):
        return "its masks or ignores hide most of an output"
    if any(broad_tolerances(case, seen)) or any(broad_openings(plan, workspace, case, seen)):
        return "its tolerance or its converter hides too much"
    return ""


def why_any_answer_passes(case: Case, baseline: Baseline) -> str:
    """The first answer for which nonsense passes, in words. Empty if there is none."""
    seen = min(baseline.attempts, key=lambda run: (bool(run.cutoff), len(failed_checks(TABLES, case, run, "port"))))
    own = [(at, case.steps[at], output) for at, output in enumerate(seen.steps) if not case.steps[at].by]
    wrong = seen._replace(steps=tuple(map(_with_wrong_answers, seen.steps)))
    noticed = {(each.channel, each.step) for each in _differences(case, seen, wrong)}
    for at, step, output in own:
        where = f" of step {at}" if case.steps[1:] else ""
        kept = step.call and not TABLES.kind_of(step).failure(output) and step.call.keep  # an error is compared
        if kept and not any(_mentions(later, kept) for later in case.steps[at + 1 :]):
            return f"the result{where} is kept, and no later step uses it"
        is_checked = ("check", at) in noticed or any(key.action == "wait" for key in step.keys or ())
        for channel in () if is_checked else _answers_in(output):
            if (channel, at) not in noticed:
                return f"it passes whatever the {channel}{where} is"
    if not any(_answers_in(output) or output.exit for _, _, output in own):  # so its work is in files, or on stderr
        wrong = TABLES.rewritten(seen, _Spoiler())
        if wrong != seen and not _differences(case, seen, wrong):
            return "it passes whatever is written"
    return ""


def _masks_figures(case: Case, seen: Observation, other: Observation) -> bool:
    """Whether other digits pass in an answer that is nothing but steady figures, which the audit lets a mask hide."""

    def shifted(answer: Content, again: Content) -> Content:
        if not isinstance(answer, bytes) or answer != again or _WORDS.search(answer.replace(b'"value"', b"")):
            return answer
        is_a_time = any(compile_pattern(look.pattern).search(to_text(answer)) for look in LOOKS)
        return answer if is_a_time else answer.translate(_OTHER_DIGITS)

    if not case.masks or len(seen.steps) != len(other.steps):
        return False
    steps = tuple(
        output._replace(stdout=shifted(output.stdout, again.stdout), result=shifted(output.result, again.result))
        for output, again in zip(seen.steps, other.steps, strict=True)
    )
    wrong = seen._replace(steps=steps)
    if wrong == seen:
        return False
    unmasked = {each.step for each in _differences(case._replace(masks=()), seen, wrong)}
    return bool(unmasked - {each.step for each in _differences(case, seen, wrong)})


def _answers_in(output: StepOutput) -> list[str]:
    contents = (output.stdout, output.result, output.response and output.response.body)
    return [channel for channel, content in zip(_ANSWERS, contents, strict=True) if content]


def _with_wrong_answers(output: StepOutput) -> StepOutput:
    return output._replace(
        stdout=output.stdout and _WRONG,
        result=output.result and _WRONG_RESULT,
        response=output.response and output.response._replace(body=output.response.body and _WRONG),
    )


def _mentions(step: Step, name: str) -> bool:
    call = step.call
    return bool(call and (name == call.name.partition(".")[0] or f'"{name}' in call.args + call.kwargs))


class _Spoiler:
    """The text map that makes every text wrong which a mask could reach."""

    def text(self, text: str, on: tuple[str, ...] = (), where: str = "") -> str:
        return f"~{text}" if on and on != ("effects",) else text

    def content(self, content: Content, on: tuple[str, ...] = (), where: str = "") -> Content:
        return _WRONG if on and content else content


def _differences(case: Case, right: Observation, wrong: Observation) -> tuple[Difference, ...]:
    """What the case reports of a port whose run is `wrong`. A check counts only if the `right` run meets it."""
    unmet = [failure.fact for failure in failed_checks(TABLES, case, right, "port")]
    checks = tuple(check for check in case.checks if check.is_for("port") and check not in unmet)
    return judge(TABLES, case._replace(checks=checks, attempts=1, min_pass=1), [right], [wrong]).differences
