"""From a difference to what its reader needs: a diff, and a hint if the cause is trivial."""

from likewise.core.case import Case
from likewise.core.suite import Program
from likewise.core.verdict import Difference, DiffLine
from likewise.explain.diff import diff_lines
from likewise.explain.hints import compared_as_bytes, hint_for


def explain(difference: Difference, case: Case, ref: Program, port: Program, limit: int | None) -> Difference:
    comparator = {"stdout": case.compare.stdout, "stderr": case.compare.stderr}.get(difference.channel)
    if comparator and comparator.name == "screen" and difference.ref and difference.port:
        from likewise.explain.side_by_side import side_by_side
        from likewise.judge.comparators.screen import Screen

        screens = Screen.decoded(difference.ref), Screen.decoded(difference.port)
        return difference._replace(diff=side_by_side(*screens, limit))
    diff = diff_lines(difference.ref, difference.port, limit)
    if not compared_as_bytes(difference, case):  # a position among sorted lines or rows would mislead
        diff = tuple(DiffLine("@", "...") if line.kind == "position" else line for line in diff)
    return difference._replace(diff=diff, hint=hint_for(difference, case, ref, port))
