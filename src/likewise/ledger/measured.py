"""The stored coverage, if it still holds, read in the light of the last run."""

from likewise.core.case import Case
from likewise.core.suite import Program, Suite
from likewise.core.verdict import Status
from likewise.coverage.measurement import LATEST, RECORDED, Measurement, read_measurement, why_stale
from likewise.coverage.proof import Coverage
from likewise.ledger.evidence import Evidence


def cases_that_ran(suite: Suite, evidence: Evidence) -> list[Case]:
    return [case for case in suite.cases if evidence.outcomes[case.id].status is not Status.SKIPPED]


def coverage_of(measurement: Measurement, suite: Suite, evidence: Evidence) -> Coverage:
    """No case proves a line while the run as a whole is in doubt."""
    passing = set() if evidence.doubts else set(evidence.passing)
    return Coverage(measurement, cases_that_ran(suite, evidence), passing)


def read_coverage(
    suite: Suite, ref: Program, port: Program, evidence: Evidence, *, replay: bool
) -> tuple[Coverage | None, str]:
    """The coverage, or else why there is none. The recorded one stands in where the reference is not run."""
    causes = []
    for name in [LATEST, RECORDED] if replay or not ref.runtime else [LATEST]:
        if measurement := read_measurement(suite.root / name):
            causes.append(why_stale(measurement, suite, cases_that_ran(suite, evidence), ref, port))
            if not causes[-1]:
                return coverage_of(measurement, suite, evidence), ""
    return None, causes[-1] if causes else "coverage has not been measured"
