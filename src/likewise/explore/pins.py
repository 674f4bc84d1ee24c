"""Leaving out the findings that the suite has already declared."""

from collections.abc import Sequence
from functools import partial

from likewise.core.case import Case
from likewise.core.suite import Suite
from likewise.explore.comparing.bench import Bench
from likewise.explore.findings import Cause, Finding, cause_of
from likewise.explore.guided.suspects import Suspect, examined_suspect
from likewise.explore.searches import hurried, unclaimed
from likewise.explore.shrinking.cases import Allowance
from likewise.workers.worker import Lost


class Declared:
    """The differences that are pinned or expected, and still as they were declared."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._cases: list[Case] = []
        self._shrunk: list[Finding] = []

    def learn(self, bench: Bench, met: Sequence[Cause], allowance: Allowance, timeout: float) -> None:
        """Shrink the declared cases whose symptom the search has `met`, to learn what each stands for."""
        if not met:
            return
        pins, groups = self._suite.pins, {cause._replace(situation="").group for cause in met}
        declared = (case for case in self._suite.cases if case.expected_fail or case.id in pins)
        cases = [hurried(unclaimed(case), timeout) for case in declared if not (case.sampled or case.serial)]
        suspects = []
        results = bench.map(partial(bench.reader.read_all, allowance.deadline), [[case] for case in cases])
        for case, readings in zip(cases, results, strict=True):
            for reading in () if isinstance(readings, Lost) else readings:
                holds = case.id not in pins or pins[case.id].digest in reading.pins
                if holds and reading.symptom and (cause := cause_of(case, reading, reading.symptom)).group in groups:
                    self._cases.append(case)
                    if not reading.cut_off:
                        suspects.append(Suspect(case, cause))
        share = allowance.share(len(suspects) / bench.jobs)
        shrunk = bench.map(partial(examined_suspect, bench.reader, share), suspects)
        self._shrunk = [each for each in shrunk if isinstance(each, Finding)]
        self._cases += (each.case for each in self._shrunk)

    def explains(self, cause: Cause) -> bool:
        """Whether a declared difference has this cause. One with nothing remarkable in it stands only for itself."""
        telling = (each for each in self._shrunk if each.cause.features or each.cause.complaint)
        return any(each.cause.explains(cause, is_smallest=each.is_smallest) for each in telling)

    def covers(self, finding: Finding) -> bool:
        if self._has_the_case_of(finding):
            return True
        if not finding.offer:
            return self.explains(finding.cause)
        # A port rejects every flag in the same words, so here the flag or the function itself must be the declared one.
        alike = [each.cause for each in self._shrunk if each.cause.group == finding.cause.group]
        if finding.offer == "rejected":
            return any(flag.rpartition("/")[2] in cause.features for cause in alike for flag in finding.flags)
        return finding.offer == "missing" and bool(alike)

    def _has_the_case_of(self, finding: Finding) -> bool:
        """Whether its case is one that still differs as declared, or one whose pin is that of this finding."""
        pinned = {id for id, pin in self._suite.pins.items() if pin.digest == finding.verdict.pin}
        cases = [*self._cases, *(case for case in self._suite.cases if case.id in pinned)]
        return any(hurried(case, 0).steps == hurried(finding.case, 0).steps for case in cases)
