"""What `check --against` finds."""

from typing import Literal, NamedTuple

from likewise.core.errors import Place


class Loosening(NamedTuple):
    """One thing that a revision demanded and today's project does not. `reason` follows `name` in a sentence.

    `changes` are the edits that bear on it, and `evidence` is what the revision's terms show.
    """

    kind: Literal["case", "symbol", "setting"]
    name: str
    reason: str
    changes: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    place: Place = Place("")

    def __str__(self) -> str:
        return f"{self.kind} {self.name} {self.reason}"


class SinceRevision(NamedTuple):
    """The `loosenings` since a revision. `harmless` are the other changes, for a reviewer to read."""

    revision: str
    loosenings: list[Loosening]
    harmless: list[str]

    @property
    def harmless_title(self) -> str:
        return f"also changed since {self.revision}, and not counted against it"

    @property
    def grouped(self) -> list[list[Loosening]]:
        """The loosenings that share their reason and their changes, the largest group first."""
        groups: dict[object, list[Loosening]] = {}
        for each in self.loosenings:
            groups.setdefault((each.kind, each.reason, each.changes), []).append(each)
        return sorted(groups.values(), key=len, reverse=True)
