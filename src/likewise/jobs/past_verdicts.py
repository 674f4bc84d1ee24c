"""Going back to the verdicts of earlier runs: to show one, to list the failures, or to accept differences."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.declaration import Declaration, Pin
from likewise.core.errors import LikewiseError, Place, did_you_mean
from likewise.core.observation import Observation
from likewise.core.project_files import KNOWN_NAME
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Program, Suite
from likewise.core.text import some_of
from likewise.core.verdict import Cause, Status, Verdict
from likewise.explain.groups import causes_of, group_of, side_cut_short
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
        f"{id}: has not run yet; `likewise run` runs it" if id in cases else no_such_case(id, suite)
        for id in ids
        if id not in cases or id not in stored
    ]
    if problems:
        raise LikewiseError(*problems)
    return [(cases[id], stored[id]) for id in dict.fromkeys(ids)]


def no_such_case(id: str, suite: Suite) -> str:
    return f"{id}: no such case{_near(id, suite)}"


def _near(id: str, suite: Suite) -> str:
    """What the user may have meant by an id that no case has."""
    if members := [case.id for case, past in open_failures(suite) if id in (cause.id for cause in past.verdict.causes)]:
        return f"; it is a group ({some_of(members)}), which `likewise accept` takes after --group"
    ids = [case.id for case in suite.cases]
    holding = [other for other in ids if id in other]
    return f" (did you mean {holding[0]}?)" if holding else did_you_mean(id, ids)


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


class Members(NamedTuple):
    """The cases of some groups: the `ids` that have no other cause, and the other causes of those `left`."""

    ids: list[str]
    left: dict[str, list[Cause]]


def open_failures(suite: Suite) -> list[tuple[Case, PastVerdict]]:
    """The cases that fail by their newest verdicts, and have not been accepted since."""
    stored = Store(suite.root).load({case.id for case in suite.cases})
    found = []
    for case in suite.cases:
        if (past := stored.get(case.id)) and past.verdict.status.exit_status:
            verdict = apply_declarations(past.verdict, case, suite.pins.get(case.id))
            if verdict.status.exit_status:
                found.append((case, past._replace(verdict=_with_causes(verdict, case))))
    return found


def _with_causes(verdict: Verdict, case: Case) -> Verdict:
    """A verdict with all its causes. The first release stored one, which stands only if there is no other."""
    if not verdict.group or verdict.group.causes or not verdict.differences:
        return verdict
    differences = tuple(
        each._replace(causes=causes_of(each, case), cut_short=side_cut_short(each)) for each in verdict.differences
    )
    group = group_of(verdict._replace(differences=differences), case)
    return verdict._replace(group=group if group.causes[1:] else verdict.group._replace(vague=group.vague))


def members_of(suite: Suite, groups: Sequence[str]) -> Members:
    """The cases that differ for these causes, by their newest verdicts."""
    differing = (past for _, past in open_failures(suite) if past.verdict.status is Status.DIFFERS)
    causes = {past.id: past.verdict.causes for past in differing}
    by_id = {cause.id: cause for each in causes.values() for cause in each}
    for group in groups:
        if group not in by_id:
            raise LikewiseError(f"{group}: no case that differs is in this group{did_you_mean(group, by_id)}")
        if by_id[group].vague:
            ids = [id for id, each in causes.items() if any(cause.id == group for cause in each)]
            raise LikewiseError(
                f"{group}: its cases have no common cause that likewise can see ({some_of(ids)});"
                " look at each with `likewise show`, and accept it by its id"
            )
    others = {id: [cause for cause in each if cause.id not in groups] for id, each in causes.items()}
    members = [id for id in causes if len(others[id]) < len(causes[id])]
    return Members([id for id in members if not others[id]], {id: others[id] for id in members if others[id]})


def accept(suite: Suite, ids: Sequence[str], kind: str, why: str, seen: Mapping[str, str | None] = {}) -> Path:
    """Pins the difference of each case, or of none. Returns the file that holds the pins.

    `seen` has the digests of the differences that the user was shown, which another run may have replaced since.
    """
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
        elif seen.get(case.id, digest) != digest:
            problems.append(f"{case.id}: has run again since it was shown, and differs in another way")
        else:
            pins.append(Pin(declaration, case.id, digest))
    if problems:
        raise LikewiseError(*problems)
    return save_pins(suite.root, pins)
