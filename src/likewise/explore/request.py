"""What to explore, and what came of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.content import Content
from likewise.core.results import INTERRUPTED
from likewise.explore.findings import Finding
from likewise.explore.guided.passing import IsVacuous, Passing
from likewise.surface.help.reader import Flag


class Request(NamedTuple):
    """What to explore. `blank` has one empty step and the suite's defaults. `flags` come with their subcommand.

    The search ends after `seconds` or after `runs` comparisons. With `is_vacuous`, cases that prove new lines are kept.
    """

    blank: Case
    operands: tuple[str, ...] = ()
    samples: Mapping[str, Content] = {}
    flags: Sequence[tuple[tuple[str, ...], Flag]] = ()
    calls: Sequence[str] = ()
    seconds: float | None = None
    runs: int | None = None
    seed: int = 0
    jobs: int | None = None
    allow_same: bool = False
    contain: bool = True
    is_vacuous: IsVacuous | None = None


class Exploration(NamedTuple):
    """What was found. It is `exhausted` if nothing was left to try, and else `untried` says what was.

    `flags` has a state for each spelling, `inputs` the number behind each `same`, and `functions` each one's calls.
    """

    findings: list[Finding]
    compared: int
    flags: dict[str, str]
    inputs: dict[str, int]
    functions: dict[str, int]
    exhausted: bool
    untried: list[str]
    notes: list[str]
    contained: str
    passing: Passing
    seed: int
    runs: int | None
    interrupted: bool

    @property
    def exit_status(self) -> int:
        return INTERRUPTED if self.interrupted else int(bool(self.findings))
