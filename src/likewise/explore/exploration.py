"""What came of exploring."""

from typing import NamedTuple

from likewise.core.results import INTERRUPTED
from likewise.explore.findings import Finding
from likewise.explore.guided.passing import Passing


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
    allow_same: bool
    interrupted: bool

    @property
    def exit_status(self) -> int:
        return INTERRUPTED if self.interrupted else int(bool(self.findings))
