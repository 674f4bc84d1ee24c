"""What a coverage tool tells of one run."""

from typing import NamedTuple


class Marks(NamedTuple):
    """Parts of one file. A branch is its line and a name for its way out; a function is its first line."""

    lines: frozenset[int] = frozenset()
    branches: frozenset[tuple[int, str]] = frozenset()
    functions: frozenset[int] = frozenset()

    def plus(self, *others: "Marks") -> "Marks":
        return Marks(*(ours.union(*theirs) for ours, *theirs in zip(self, *others, strict=True)))

    def less(self, other: "Marks") -> "Marks":
        return Marks(self.lines - other.lines, self.branches - other.branches, self.functions - other.functions)


class Reach(NamedTuple):
    """What `ran` of each file, out of what the tool `listed`. Where there is no data, `unknown` says why."""

    ran: dict[str, Marks] = {}
    listed: dict[str, Marks] = {}
    unknown: str = ""


class Counts:
    """Gathers how often each part of one file ran. A tool may tell of a part many times, as for a template."""

    def __init__(self) -> None:
        self._lines: dict[int, bool] = {}
        self._branches: dict[tuple[int, str], bool] = {}
        self._functions: dict[tuple[int, str], bool] = {}

    def line(self, number: int, count: float) -> None:
        self._lines[number] = count > 0 or self._lines.get(number, False)

    def branch(self, line: int, name: str, count: float) -> None:
        self._branches[line, name] = count > 0 or self._branches.get((line, name), False)

    def function(self, line: int, name: str, count: float) -> None:
        self._functions[line, name] = count > 0 or self._functions.get((line, name), False)

    def listed(self) -> Marks:
        return Marks(frozenset(self._lines), frozenset(self._branches), frozenset(at for at, _ in self._functions))

    def ran(self) -> Marks:
        """Functions that start on one line count as entered only if all of them were."""
        idle = {line for (line, _), entered in self._functions.items() if not entered}
        return Marks(
            frozenset(line for line, ran in self._lines.items() if ran),
            frozenset(branch for branch, ran in self._branches.items() if ran),
            frozenset(line for line, _ in self._functions) - idle,
        )
