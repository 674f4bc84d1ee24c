"""Signs in the reference's run that a case may show little. They change no status: the guards weigh them for a run."""

from likewise.core.case import Case
from likewise.core.content import MB, read_content
from likewise.core.globs import parents_of
from likewise.core.observation import Observation
from likewise.core.step_kind import Tables
from likewise.core.text import to_text
from likewise.judge.masks.masker import unnumbered_masker

_REFUSALS = "every reply was 401, 404 or 5xx"
_MESSAGE_KEPT = 2000
_TRACEBACK = "Traceback (most recent call last):"


def is_silent(case: Case, ref: Observation) -> bool:
    """Whether the reference only exited with 0: it printed nothing, and left the files as the case wrote them."""
    for output in ref.steps:
        if output.stdout or output.stderr or output.exit or output.result or output.response:
            return False
    written = {fixture.path: fixture for step in case.steps for fixture in step.fixtures}
    for path, entry in ref.files.items():
        if fixture := written.get(path):
            if (entry.kind, entry.mode, entry.content) != (fixture.kind, fixture.mode, fixture.content):
                return False
        elif "/" in path and (entry.kind != "dir" or not any(path in parents_of(other) for other in written)):
            return False
    return bool(ref.files) and not ref.opened and written.keys() <= ref.files.keys()


def has_idle_tolerance(tables: Tables, case: Case, ref: Observation) -> bool:
    """Whether the case's tolerance, or a step's own, meets nothing that is read as numbers."""
    for step, output in zip(case.steps, ref.steps, strict=False):
        if step.compare and step.compare.get("tolerance"):
            alone, seen = case._replace(steps=(step,)), ref._replace(steps=(output,))
            if not any(each.by_step and each.reads_numbers(alone, seen) for each in tables.channels_compared(alone)):
                return True
    if not case.compare.tolerance:
        return False
    return not any(channel.reads_numbers(case, ref) for channel in tables.channels_compared(case))


def failure_message(tables: Tables, case: Case, ref: Observation) -> str | None:
    """The start of what the reference said, after masks, if it failed at every step of its own."""
    own = [(at, output) for at, output in enumerate(ref.steps) if not case.steps[at].by]
    if responses := [output.response for _, output in own if output.response]:
        return _REFUSALS if all(response.is_refusal for response in responses) else None
    if not (own and all(_has_failed(tables, case, ref, at) for at, _ in own)):
        return None
    output = next((output for _, output in own if output.stderr or output.result), own[0][1])
    masker = unnumbered_masker(case.masks)
    stderr, result, stdout = (
        masker.text(to_text(read_content(getattr(output, name), MB)), (name,))
        for name in ("stderr", "result", "stdout")
    )
    if _TRACEBACK in stderr:  # the way to an error differs from case to case, and the error does not
        stderr = stderr.rstrip().rpartition("\n")[2] + "\n"
    return (stderr + result + stdout)[:_MESSAGE_KEPT]


def _has_failed(tables: Tables, case: Case, ref: Observation, at: int) -> bool:
    output = ref.steps[at]
    if output.exit or (output.result and tables.kind_of(case.steps[at]).failure(output)):
        return True
    if not (output.stderr and ref.effects):
        return False
    # A script may succeed although every run of `subject` in it failed, as behind a pipe.
    texts = (effect.text for effect in ref.effects.found if (effect.name, effect.step) == ("status", at))
    statuses = " ".join(texts).split()
    return bool(statuses) and all(word.isdigit() and word != "0" for word in statuses)
