"""Going back to the verdicts of earlier runs: to show one, or to accept its difference."""

from collections.abc import Sequence
from pathlib import Path

from likewise.core.case import Case
from likewise.core.declaration import Declaration, Pin
from likewise.core.errors import LikewiseError, Place, did_you_mean
from likewise.core.observation import Observation
from likewise.core.project_files import KNOWN_NAME
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Program, Suite
from likewise.core.text import some_of
from likewise.core.verdict import Status
from likewise.judge.known import apply_declarations
from likewise.programs.origin import program_if_installed
from likewise.run.guards.staleness import stale_verdict
from likewise.run.trial import explained
from likewise.storage.verdicts import PastVerdict, Store
from likewise.suite.known import save_pins
from likewise.workers.pool import Pool


def newest_verdicts(suite: Suite, ids: Sequence[str]) -> list[tuple[Case, PastVerdict]]:
    cases = {case.id: case for case in suite.cases}
    stored = Store(suite.root).load(set(ids))
    problems = [
        f"{id}: has not run yet; `likewise run` runs it" if id in cases else f"{id}: no such case{_near(id, cases)}"
        for id in ids
        if id not in cases or id not in stored
    ]
    if problems:
        raise LikewiseError(*problems)
    return [(cases[id], stored[id]) for id in dict.fromkeys(ids)]


def _near(id: str, cases: dict[str, Case]) -> str:
    holding = [other for other in cases if id in other]
    return f" (did you mean {holding[0]}?)" if holding else did_you_mean(id, cases)


def current_programs(suite: Suite) -> tuple[Program, Program]:
    with Pool(suite.root) as pool:
        return program_if_installed(suite.ref, suite, pool), program_if_installed(suite.port, suite, pool)


def newest_result(suite: Suite, id: str) -> tuple[Results, dict[str, Observation], int]:
    """A case's newest verdict with whole diffs, what the sides did, and the exit status that it calls for."""
    ((case, stored),) = newest_verdicts(suite, [id])
    ref, port = current_programs(suite)
    verdict = apply_declarations(stored.verdict, case, suite.pins.get(id))  # it may have been accepted since
    verdict = explained(verdict, case, ref, port, None)
    if stale := stale_verdict(stored, case, ref, port):
        verdict = verdict._replace(notes=(*verdict.notes, f"this verdict is stale: {stale}"))
    results = Results(suite, ref, port, cases=(CaseResult(case, stored.digest, verdict),), selected=1)
    return results, stored.observations, verdict.status.exit_status or (2 if stale else 0)


def members_of(suite: Suite, group: str) -> list[str]:
    """The cases that differ for this cause, by their newest verdicts."""
    stored = Store(suite.root).load({case.id for case in suite.cases}).values()
    groups = {
        one.id: one.verdict.group.id for one in stored if one.verdict.group and one.verdict.status is Status.DIFFERS
    }
    if group not in groups.values():
        raise LikewiseError(f"{group}: no case that differs is in this group{did_you_mean(group, groups.values())}")
    members = [id for id, its_group in groups.items() if its_group == group]
    if any(one.verdict.group and one.verdict.group.vague for one in stored if one.id in members):
        raise LikewiseError(
            f"{group}: its cases have no common cause that likewise can see ({some_of(members)});"
            " look at each with `likewise show`, and accept it by its id"
        )
    return members


def accept(suite: Suite, ids: Sequence[str], kind: str, why: str) -> Path:
    """Pins the difference of each case, or of none. Returns the file that holds the pins."""
    ref, port = current_programs(suite)
    declaration = Declaration(kind, why, Place(KNOWN_NAME))
    pins, problems = [], []
    for case, stored in newest_verdicts(suite, ids):
        status, digest = stored.verdict.status, stored.verdict.pin
        if stale := stale_verdict(stored, case, ref, port):
            problems.append(f"{case.id}: its verdict is stale: {stale}; `likewise run` renews it")
        elif status in (Status.ERROR, Status.UNSTABLE):
            problems.append(f"{case.id}: is {status}, which nothing excuses: {stored.verdict.reason}")
        elif digest is None:
            problems.append(f"{case.id}: has no difference to accept")
        else:
            pins.append(Pin(declaration, case.id, digest))
    if problems:
        raise LikewiseError(*problems)
    return save_pins(suite.root, pins)
