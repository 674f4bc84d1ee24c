"""What a layer found."""

from typing import Any, NamedTuple

Answer = dict[str, Any] | str  # what a run's material gave, by name; or the reason why it gave nothing


class Gap(NamedTuple):
    """Two JSON values that should agree. `subject` is a run's id or, for aggregate, a cell. None is an absent value.

    For smoke, `published` is what was declared or expected, and `recomputed` what was found.
    """

    subject: str
    measure: str
    published: Any
    recomputed: Any
    note: str = ""


class Unchecked(NamedTuple):
    run: str
    reason: str


class Interval(NamedTuple):
    """A cell of the gap table. A user's own tool may give only its `text`."""

    text: str
    gap: float | None = None
    low: float | None = None
    high: float | None = None


class Layer(NamedTuple):
    """One layer's findings. `compared` and `matched` count table cells for aggregate, and runs for the others.

    A run that is wholly unchecked is not among those compared. `table` is by cell, then by measure.
    """

    name: str
    compared: int = 0
    matched: int = 0
    gaps: tuple[Gap, ...] = ()
    out_of_scope: tuple[str, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    notes: tuple[str, ...] = ()
    table: dict[str, dict[str, Interval]] | None = None


def unanswered(answers: dict[str, Answer]) -> tuple[Unchecked, ...]:
    return tuple(Unchecked(run, answer) for run, answer in answers.items() if isinstance(answer, str))
