"""What a harvest came to."""

from pathlib import Path
from typing import NamedTuple

from likewise.harvest.uses import Cause


class Dropped(NamedTuple):
    """The distinct uses that were dropped for one cause, with the shortest as an example."""

    cause: Cause
    uses: int
    example: str
    detail: str = ""
    test: str = ""


class Harvest(NamedTuple):
    """`seen`, `distinct`, `kept` and `left_out` count uses; the last are the kept ones that `--most` passed over.

    `added` has the ids of the new cases. `unreached` says why nothing may have been seen.
    `variables` are those that the cases take credentials from, each with the place of its value in the capture.
    """

    side: str
    tests_status: int
    file: Path
    seen: int
    distinct: int
    kept: int
    left_out: int
    dropped: list[Dropped]
    added: list[str]
    unreached: list[str]
    notes: list[str]
    variables: dict[str, str]
    is_from_capture: bool

    @property
    def exit_status(self) -> int:
        return 0 if self.kept else 2
