"""Leaving out the findings that the suite has already declared."""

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
        self._causes: list[Cause] = []

    def learn(self, bench: Bench, met: list[Cause], allowance: Allowance, timeout: float) -> None:
        """Shrink the declared cases whose symptom the search has `met`, to learn what each stands for."""
        pins, groups = self._suite.pins, {cause[:2] for cause in met}
        cases = [case for case in self._suite.cases if (case.expected_fail or case.id in pins) and not case.sampled]
        cases = [hurried(unclaimed(case), timeout) for case in cases if met and not case.serial]
        suspects = []
        results = bench.map(partial(bench.reader.read_all, allowance.deadline), [[case] for case in cases])
        for case, readings in zip(cases, results, strict=True):
            for reading in () if isinstance(readings, Lost) else readings:
                holds = case.id not in pins or pins[case.id].digest in reading.pins
                if holds and reading.symptom and (cause := cause_of(case, reading, reading.symptom))[:2] in groups:
                    self._cases.append(case)
                    suspects += [] if reading.cut_off else [Suspect(case, cause)]
        share = allowance.share(len(suspects) / bench.jobs)
        shrunk = bench.map(partial(examined_suspect, bench.reader, share), suspects)
        self._cases += (each.case for each in shrunk if isinstance(each, Finding))
        self._causes = [each.cause for each in shrunk if isinstance(each, Finding)]

    @property
    def causes(self) -> list[Cause]:
        """Those that may stand for other cases. One with nothing remarkable in it stands only for itself."""
        return [cause for cause in self._causes if cause.features or cause.complaint]

    def covers(self, finding: Finding) -> bool:
        is_that_case = any(hurried(case, 0).steps == hurried(finding.case, 0).steps for case in self._declared(finding))
        return is_that_case or any(cause.explains(finding.cause) for cause in self.causes if not finding.offer)

    def _declared(self, finding: Finding) -> list[Case]:
        """The cases that still differ as declared, and those whose pin is that of this finding."""
        pinned = {id for id, pin in self._suite.pins.items() if pin.digest == finding.verdict.pin}
        return [*self._cases, *(case for case in self._suite.cases if case.id in pinned)]
