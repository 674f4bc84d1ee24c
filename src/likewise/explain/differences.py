"""From a difference to what its reader needs: a diff, in the output's format if that helps, a hint and causes."""

from likewise.core.case import Case
from likewise.core.suite import Program
from likewise.core.verdict import Difference, DiffLine
from likewise.explain.diff import diff_lines
from likewise.explain.formats import Reading, reading_of
from likewise.explain.groups import causes_of, side_cut_short
from likewise.explain.hints import comparator_rule, compared_as_bytes, hint_for
from likewise.explain.spelling import with_key
from likewise.judge.comparators.packed.opening import comparator_for

_LONGEST_READABLE = 120


def explain(difference: Difference, case: Case, ref: Program, port: Program, limit: int | None) -> Difference:
    shown = _with_diff(difference, case, ref, port, limit)
    return difference._replace(
        diff=with_key(shown.diff, difference.path),
        hint=shown.hint,
        pictures=shown.pictures,
        causes=causes_of(shown, case),
        cut_short=side_cut_short(difference),
    )


def _with_diff(difference: Difference, case: Case, ref: Program, port: Program, limit: int | None) -> Difference:
    """The difference with its diff and hint, and with values that are text where they were screens."""
    if difference.step is not None and difference.step < len(case.steps):
        case = case._replace(compare=case.compare_of(case.steps[difference.step]))
    comparator = {"stdout": case.compare.stdout, "stderr": case.compare.stderr}.get(difference.channel)
    if comparator and comparator.name == "screen" and difference.ref and difference.port:
        from likewise.explain.side_by_side import as_lines, side_by_side
        from likewise.judge.comparators.screen import Screen

        screens = Screen.decoded(difference.ref), Screen.decoded(difference.port)
        return difference._replace(
            ref=as_lines(screens[0]), port=as_lines(screens[1]), diff=side_by_side(*screens, limit)
        )
    diff = diff_lines(difference.ref, difference.port, limit)
    if not compared_as_bytes(difference, case):
        return difference._replace(diff=_without_positions(diff))
    if comparator_for(difference.ref):
        from likewise.explain.packed import explained_as_packed

        if found := explained_as_packed(difference, case, limit):
            return found
    reading = reading_of(difference, case)
    hint = hint_for(difference, ref, port, reading)
    if reading and not hint:
        diff = _in_format(difference, reading, diff, limit)
    return difference._replace(diff=diff, hint=hint)


def _without_positions(diff: tuple[DiffLine, ...]) -> tuple[DiffLine, ...]:
    """A diff of a comparator's texts. A position among sorted lines or rows would mislead."""
    return tuple(DiffLine("@", "...") if line.kind == "position" else line for line in diff)


def _in_format(
    difference: Difference, reading: Reading, as_bytes: tuple[DiffLine, ...], limit: int | None
) -> tuple[DiffLine, ...]:
    """The diff of the bytes after what their format says. The format's own diff is added if it is easier to read."""
    mismatch = reading.mismatch
    said = mismatch.summary or "they differ too" if mismatch else f"only {reading.cause} differs"
    lines = [DiffLine("@", f"as {reading.title}: {said}")]
    rule = DiffLine("@", f"to compare it so: {comparator_rule(difference, reading.comparator)}")
    own = diff_lines(mismatch.ref, mismatch.port, limit and max(limit // 2, 4)) if mismatch else ()
    is_cramped = any(len(line.text) > _LONGEST_READABLE or line.text.startswith("binary") for line in as_bytes)
    if own and (is_cramped or _changed(own) < _changed(as_bytes)):
        lines += [*_without_positions(own), rule, DiffLine("@", "as bytes:")]
    else:
        lines.append(rule)
    if limit and len(lines) + len(as_bytes) > limit:
        as_bytes = diff_lines(difference.ref, difference.port, max(limit - len(lines), 4))
    return (*lines, *as_bytes)


def _changed(diff: tuple[DiffLine, ...]) -> int:
    return sum(line.sign in "-+" or line.kind == "cut" for line in diff)
