"""Going back to the verdicts of earlier runs: to show one, or to accept its difference."""

from collections.abc import Sequence
from pathlib import Path

from likewise.core.case import Case
from likewise.core.declaration import Declaration, Pin
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError, Place, did_you_mean
from likewise.core.file_names import KNOWN_NAME
from likewise.core.suite import Program, Suite
from likewise.core.verdict import Status
from likewise.programs.origin import program_if_installed
from likewise.storage.verdicts import Store, Stored, stamps_of
from likewise.suite.known import save_pins
from likewise.workers.pool import Pool


def newest_verdicts(suite: Suite, ids: Sequence[str]) -> list[tuple[Case, Stored]]:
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


def staleness(case: Case, stored: Stored, ref: Program, port: Program) -> str | None:
    if stored.digest != digest_of(case):
        return "the case has changed since it ran"
    if stored.stamps != stamps_of(ref, port):
        return "a program has changed since the case ran"
    return None


def members_of(suite: Suite, group: str) -> list[str]:
    """The cases that differ for this cause, by their newest verdicts."""
    stored = Store(suite.root).load({case.id for case in suite.cases}).values()
    groups = {it.id: it.verdict.group.id for it in stored if it.verdict.group and it.verdict.status is Status.DIFFERS}
    if group not in groups.values():
        raise LikewiseError(f"{group}: no case that differs is in this group{did_you_mean(group, groups.values())}")
    return [id for id, its_group in groups.items() if its_group == group]


def accept(suite: Suite, ids: Sequence[str], kind: str, why: str) -> Path:
    """Pins the difference of each case, or of none. Returns the file that holds the pins."""
    ref, port = current_programs(suite)
    declaration = Declaration(kind, why, Place(KNOWN_NAME))
    pins, problems = [], []
    for case, stored in newest_verdicts(suite, ids):
        status, digest = stored.verdict.status, stored.verdict.pin
        if stale := staleness(case, stored, ref, port):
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
