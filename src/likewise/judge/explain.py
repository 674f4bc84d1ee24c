"""From a difference to what its reader needs: a diff, and a hint if the cause is trivial."""

from likewise.core.case import Case
from likewise.core.suite import Program
from likewise.core.verdict import Difference
from likewise.judge.diff import diff_lines, is_position
from likewise.judge.hints import hint_for


def explain(difference: Difference, case: Case, ref: Program, port: Program, limit: int | None) -> Difference:
    diff = diff_lines(difference.ref, difference.port, limit)
    if difference.channel == "databases":  # rows have no order
        diff = tuple(line for line in diff if not is_position(line))
    return difference._replace(diff=diff, hint=hint_for(difference, case, ref, port))
