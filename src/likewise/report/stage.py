"""One part of `likewise check`, or all of another command that writes reports."""

from collections.abc import Iterable
from typing import NamedTuple

from likewise.core.errors import LikewiseError


class Stage(NamedTuple):
    """A stage's outcome, with the `subject` that it produced, such as Results. A refusal has only `details`."""

    name: str
    exit_status: int
    summary: str
    details: tuple[str, ...] = ()
    subject: object = None


def refused_stage(name: str, refusal: LikewiseError) -> Stage:
    return Stage(name=name, exit_status=2, summary="could not be decided", details=refusal.problems)


def exit_status_of(stages: Iterable[Stage]) -> int:
    return max((stage.exit_status for stage in stages), default=2)
