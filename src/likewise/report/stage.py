"""One part of `likewise check`, or all of another command that writes reports."""

from collections.abc import Iterable
from typing import NamedTuple

from likewise.core.errors import LikewiseError


class Stage(NamedTuple):
    """`subject` is what it produced, such as Results; a stage that was refused has none. `details` explain it."""

    name: str
    exit_status: int
    summary: str
    details: tuple[str, ...] = ()
    subject: object = None


def refused_stage(name: str, refusal: LikewiseError) -> Stage:
    return Stage(name, 2, "could not be decided", refusal.problems)


def exit_status_of(stages: Iterable[Stage]) -> int:
    return max((stage.exit_status for stage in stages), default=2)
