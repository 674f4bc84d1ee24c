"""Which lines are proven: those that a passing case ran, if that case is neither vacuous nor blind."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from likewise.core.case import Case, Comparator, Compare, Step
from likewise.coverage.measurement import Measurement
from likewise.coverage.reach import Marks


class Share(NamedTuple):
    proven: int = 0
    of: int = 0

    def __str__(self) -> str:
        """Rounded down, so that only the whole is 100%."""
        return f"{self.proven * 1000 // self.of / 10:g}%" if self.of else "unknown"

    def is_below(self, other: "Share") -> bool:
        return self.proven * other.of < other.proven * self.of if self.of else bool(other.proven)


def total_of(shares: Iterable[Share]) -> Share:
    return Share(*map(sum, zip(*shares, strict=True)))


class FileProof(NamedTuple):
    """One file's parts by status, and the `cases` that ran it, grouped by what they ran."""

    proven: Marks
    failing: Marks
    unreached: Marks
    cases: dict[Marks, list[str]]

    @property
    def lines(self) -> Share:
        return Share(len(self.proven.lines), sum(len(marks.lines) for marks in self[:3]))

    @property
    def branches(self) -> Share:
        return Share(len(self.proven.branches), sum(len(marks.branches) for marks in self[:3]))

    @property
    def statuses(self) -> dict[str, Marks]:
        return {"proven": self.proven, "failing": self.failing, "unreached": self.unreached}


class FunctionProof(NamedTuple):
    """A function's `share`, the cases that `entered` it, and those of them that ran a line which is not proven."""

    share: Share
    entered: frozenset[str]
    beyond: frozenset[str]


class Coverage:
    """A measurement, read in the light of which cases pass. `loose` cases check an answer, and do not compare it."""

    def __init__(self, measurement: Measurement, ran: Sequence[Case], passing: Collection[str]) -> None:
        self.measurement = measurement
        visits = {case.id: measurement.visits[case.id] for case in ran}
        self.unknown = {id: visit.unknown for id, visit in visits.items() if visit.unknown}
        self.vacuous = [id for id, visit in visits.items() if visit.vacuous and id in passing]
        self.blind = {id: visit.blind for id, visit in visits.items() if visit.blind and id in passing}
        self.proving = {id for id, visit in visits.items() if id in passing and not (visit.vacuous or visit.blind)}
        self.loose = {case.id for case in ran if case.id in self.proving and _is_loose(case)}
        cases: dict[str, dict[Marks, list[str]]] = defaultdict(lambda: defaultdict(list))
        for id, visit in visits.items():
            for file, marks in visit.ran.items():
                cases[file][marks].append(id)
        listed = sorted(measurement.listed.items())
        self.files = {file: self._file(marks, dict(cases[file])) for file, marks in listed if marks.lines}

    def _file(self, listed: Marks, cases: dict[Marks, list[str]]) -> FileProof:
        proven = Marks().plus(*(marks for marks, ids in cases.items() if not self.proving.isdisjoint(ids)))
        ran = Marks().plus(*cases)
        return FileProof(proven=proven, failing=ran.less(proven), unreached=listed.less(ran), cases=cases)

    @property
    def lines(self) -> Share:
        return total_of(file.lines for file in self.files.values())

    @property
    def branches(self) -> Share:
        return total_of(file.branches for file in self.files.values())

    def proven_only_by(self, cases: set[str]) -> Iterator[tuple[str, frozenset[int], list[str]]]:
        """Each file with lines that no other case proves, those lines, and the ones among `cases` that prove them."""
        ours, others = self.proving & cases, self.proving - cases
        for name, file in self.files.items() if ours else ():
            firm = (marks.lines for marks, ids in file.cases.items() if not others.isdisjoint(ids))
            if lines := file.proven.lines.difference(*firm):
                yield (
                    name,
                    lines,
                    [id for ran, ids in file.cases.items() if ran.lines & lines for id in ids if id in ours],
                )

    def stretches(self) -> Iterator[tuple[str, list[int]]]:
        """Each run of unreached lines that no reached one interrupts, with its file."""
        for name, file in self.files.items():
            for is_unreached, lines in groupby(
                sorted(self.measurement.listed[name].lines), file.unreached.lines.__contains__
            ):
                if is_unreached:
                    yield name, list(lines)

    def of_function(self, symbol: str) -> FunctionProof | None:
        """None if the tool tells nothing of it. A line counts only for a case that entered the function."""
        spans = [span for span in self.measurement.functions.get(symbol, ()) if span.file in self.files]
        shares, entered, beyond = [], set[str](), set[str]()
        for span in spans:
            body, cases = span.part_of(self.measurement.listed[span.file]), self.files[span.file].cases
            inside = [
                (ran.lines.intersection(body.lines), ids) for ran, ids in cases.items() if body.is_entered_by(ran)
            ]
            proven = set[int]().union(*(ran for ran, ids in inside if not self.proving.isdisjoint(ids)))
            shares.append(Share(len(proven), len(body.lines)))
            entered.update(id for _, ids in inside for id in ids)
            beyond.update(id for ran, ids in inside if ran - proven for id in ids)
        share = total_of(shares)
        return FunctionProof(share, frozenset(entered), frozenset(beyond)) if share.of or entered else None


def _is_loose(case: Case) -> bool:
    """Whether it is sampled, or the answer to a step of its own is compared only for its presence, or not at all."""
    answers = (how for step in case.steps if not step.by for how in _answers_compared(step, case.compare_of(step)))
    return case.sampled or any(not how or (isinstance(how, Comparator) and how.name == "presence") for how in answers)


def _answers_compared(step: Step, compare: Compare) -> list[object]:
    if step.call:
        return [compare.result, compare.stdout]
    return [compare.response if step.request else compare.stdout]
