"""Failures under each of their causes, ranked by the cases that mending each would free."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from likewise.core.results import CaseResult
from likewise.core.text import counted, some_of
from likewise.core.verdict import Cause, Status

_LONGEST_CAUSE = 140


class Ranked(NamedTuple):
    """A cause and its cases, the best example first. `frees` counts those that have no other cause.

    A failure without a cause, such as an `xpass`, stands alone under one that has its reason and no id.
    """

    cause: Cause
    members: list[CaseResult]
    frees: int

    @property
    def status(self) -> Status:
        return self.members[0].verdict.status

    @property
    def title(self) -> str:
        size, text = counted(len(self.members), "case"), cause_text(self.cause)
        if self.frees < len(self.members):
            size += f" ({self.frees:,} with no other cause)" if self.frees else " (with other causes too)"
        text = text[:_LONGEST_CAUSE] + ("..." if text[_LONGEST_CAUSE:] else "")
        return f"group {self.cause.id}, {size}: {text}" if self.cause.id else f"{size}: {text}"


def ranked(results: Iterable[CaseResult]) -> list[Ranked]:
    """Errors lead, since they leave the run undecided. Vague causes come last: no one mend would free their cases."""
    groups: dict[tuple[Status, str], list[CaseResult]] = {}
    for result in results:
        for id in [cause.id for cause in result.verdict.causes] or [""]:
            groups.setdefault((result.verdict.status, id or f"case {result.case.id}"), []).append(result)
    found = []
    for (_, id), members in groups.items():
        members.sort(key=_bulk)
        found.append(Ranked(cause_in(members[0], id), members, sum(len(one.verdict.causes) < 2 for one in members)))
    return sorted(
        found, key=lambda one: (one.status is not Status.ERROR, one.cause.vague, -one.frees, -len(one.members))
    )


def to_decide(results: Iterable[CaseResult]) -> list[Ranked]:
    """The ranking, with the cases of a vague cause one by one: an example would say nothing of the others."""
    groups = []
    for group in ranked(results):
        if not group.cause.vague:
            groups.append(group)
            continue
        for result in group.members:
            causes = result.verdict.causes
            if next(cause for cause in causes if cause.vague).id == group.cause.id:
                groups.append(Ranked(cause_in(result, group.cause.id), [result], int(len(causes) == 1)))
    return groups


def cause_in(result: CaseResult, id: str) -> Cause:
    """The cause with this id as one case has it, with that case's own hunk."""
    return next((cause for cause in result.verdict.causes if cause.id == id), Cause("", result.verdict.reason))


def cause_text(cause: Cause) -> str:
    return f"no common cause ({cause.text})" if cause.vague else cause.text


def causes_text(causes: Sequence[Cause]) -> str:
    return some_of([f"{cause.id} ({cause.text[:_LONGEST_CAUSE]})" for cause in causes])


def _bulk(result: CaseResult) -> tuple[int, int]:
    """How much there is to read of a case."""
    return len(result.verdict.causes), sum(len(difference.diff) for difference in result.verdict.differences)
