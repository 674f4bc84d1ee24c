"""What to explore, and for how long."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.content import Content
from likewise.explore.guided.passing import IsVacuous
from likewise.surface.help.reader import Flag


class Settings(NamedTuple):
    """What to explore. `blank` has one empty step and the suite's defaults. `flags` come with their subcommand.

    The search ends after `seconds` or after `runs` comparisons. Agreeing cases that prove new lines are
    kept if `is_vacuous` is given, which tells those that prove nothing.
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
