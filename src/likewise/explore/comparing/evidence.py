"""Whether a search that found nothing has shown anything."""

from collections import Counter
from collections.abc import Iterable

from likewise.core.case import Case
from likewise.explore.comparing.reading import Reading
from likewise.explore.mutation.cases import texts_of

ABOUT_ITSELF = ("--help", "--version")
_UNSTEADY = "the reference disagrees with itself; a mask under [defaults] can allow for that"


class Evidence:
    """A tally of readings. `faults` counts, by their reasons, those that say nothing about the port."""

    def __init__(self) -> None:
        self.compared = self.withheld = 0
        self.faults = Counter[str]()
        self.ref_succeeded = self.has_new_input = False
        self._about_itself, self._suites_own = set(ABOUT_ITSELF), set[str]()

    def discount(self, suites_own: Iterable[Case], about_itself: Iterable[str]) -> None:
        """Take the suite's own cases for nothing new, and a run with one of these flags for no work done."""
        self._suites_own.update(repr(case.steps) for case in suites_own)
        self._about_itself.update(about_itself)

    def add(self, case: Case, reading: Reading) -> None:
        if reading.withheld:
            self.withheld += 1
        elif reading.fault or reading.unstable:
            self.faults[reading.fault or _UNSTEADY] += 1
        else:
            self.compared += 1
            self.has_new_input = self.has_new_input or repr(case.steps) not in self._suites_own
            if reading.ref_ok and not self.ref_succeeded:
                self.ref_succeeded = self._about_itself.isdisjoint(texts_of(case))

    @property
    def commonest_fault(self) -> str:
        return max(self.faults, key=self.faults.__getitem__, default="")

    def what_is_lacking(self, why_idle: str) -> str | None:
        """Why agreement in these readings means nothing. `why_idle` says why there were no more of them."""
        if not self.compared:
            return self.commonest_fault or why_idle
        if not self.ref_succeeded and _UNSTEADY in self.faults:
            return f"wherever it does not fail, {_UNSTEADY}"
        if not self.ref_succeeded:
            return (
                "the reference failed in every run that asked for more than its help;"
                " give it a case to start from, operands after --, or input with --sample"
            )
        if not self.has_new_input:
            return f"only the suite's own cases ran: {self.commonest_fault or why_idle}"
        return None
