"""What the last complete run showed, if it still holds."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from likewise.core.case import Case
from likewise.core.declaration import Declaration
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.project_files import read_stored
from likewise.core.suite import Program, Suite
from likewise.core.text import some_of
from likewise.core.verdict import Status
from likewise.run.guards.cases import expects_failure
from likewise.run.guards.programs import what_is_shared
from likewise.run.guards.staleness import changes_since_run
from likewise.storage import results as results_file
from likewise.storage.verdicts import Store, stamps_of
from likewise.surface.routes import Route, route_of, routes_of


class CaseEvidence(NamedTuple):
    """What one case showed. `symbols` include those found in its output; `declared` is set if it is `known`."""

    status: Status
    symbols: tuple[str, ...]
    declared: Declaration | None = None
    no_proof: str = ""
    ref_failed: bool = False

    @property
    def passes(self) -> bool:
        return self.status in (Status.SAME, Status.HOLDS) and not self.no_proof

    @property
    def fails(self) -> bool:
        """Whether it shows a fault of the port's, declared as a gap or not."""
        return bool(self.status.exit_status or (self.declared and self.declared.kind == "gap"))


class Evidence(NamedTuple):
    """Each case's outcome, or why the run is `stale`. `doubts` are reasons why the outcomes prove nothing."""

    outcomes: dict[str, CaseEvidence] = {}
    stale: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()

    @property
    def passing(self) -> list[str]:
        return [id for id, outcome in self.outcomes.items() if outcome.passes]


def read_evidence(suite: Suite, ref: Program, port: Program) -> Evidence:
    path = Store(suite.root).folder / "results.json"
    if not path.exists():
        return Evidence(stale=("no run of the whole suite has finished",))
    shown = os.path.relpath(path)
    results = read_stored(path, shown, "results", results_file.FORMAT)
    try:
        ran = {case["id"]: case for case in results["cases"]}
        if stale := _staleness(results, ran, suite, [ref, port]):
            return Evidence(stale=stale)
        routes = routes_of(suite)
        outcomes = {case.id: _outcome(case, _with_routes(ran[case.id], routes), suite) for case in suite.cases}
        return Evidence(outcomes, doubts=tuple(_doubts(results, suite, ref, port)))
    except (KeyError, TypeError, ValueError) as error:
        raise LikewiseError(f"{shown}: is damaged ({error!r}); `likewise run` writes it again") from None


def _staleness(results: dict[str, Any], ran: dict[str, Any], suite: Suite, programs: list[Program]) -> tuple[str, ...]:
    if results["complete"] is not True:
        return ("the results are of a partial run",)
    reasons = list(changes_since_run(results, suite, programs))
    if changed := [case.id for case in suite.cases if case.id in ran and ran[case.id]["digest"] != digest_of(case)]:
        reasons.append(f"cases have changed since the run: {some_of(changed)}")
    if added := [case.id for case in suite.cases if case.id not in ran]:
        reasons.append(f"cases were added since the run: {some_of(added)}")
    ids = {case.id for case in suite.cases}
    if removed := [id for id in ran if id not in ids]:
        reasons.append(f"cases were removed since the run: {some_of(removed)}")
    return tuple(reasons or _failed_since(ran, suite, programs))


def _failed_since(ran: dict[str, Any], suite: Suite, programs: list[Program]) -> list[str]:
    """The cases that a later partial run saw fail, which shows that something outside the fingerprints changed."""
    store = Store(suite.root)
    failing = {id for id, status in store.statuses().items() if status.exit_status and id in ran}
    newest = store.load({id for id in failing if not Status(ran[id]["status"]).exit_status})
    stamps = stamps_of(*programs)
    ids = [id for id, past in newest.items() if (past.digest, past.stamps) == (ran[id]["digest"], stamps)]
    return [f"cases have failed since the run: {some_of(ids)}"] if ids else []


def _doubts(results: dict[str, Any], suite: Suite, ref: Program, port: Program) -> Iterator[str]:
    """Why the run may have shown nothing, though its cases passed."""
    yield from results.get("undecided", ())
    meant = {case.id for case in suite.cases if expects_failure(case)}
    ran = [case for case in results["cases"] if case["status"] != Status.SKIPPED and case["id"] not in meant]
    if ran and all(case["ref_failed"] for case in ran) and not results.get("undecided"):
        yield "the reference failed at every step of every case"
    if what_is_shared(ref, port, suite):
        yield "both sides are the same program"


def _with_routes(result: dict[str, Any], routes: list[Route]) -> dict[str, Any]:
    """A case's result, which also claims the routes that its requests matched."""
    matched = filter(None, (route_of(request, routes) for request in result.get("requests", ())))
    return result | {"symbols": [*result["symbols"], *dict.fromkeys(f"route:{route}" for route in matched)]}


def _outcome(case: Case, result: dict[str, Any], suite: Suite) -> CaseEvidence:
    outcome = CaseEvidence(Status(result["status"]), tuple(result["symbols"]), no_proof=result.get("no_proof", ""))
    outcome = outcome._replace(ref_failed=result["ref_failed"])
    if outcome.status is not Status.KNOWN:
        return outcome
    # A pin is no part of its case, so it may have been edited or removed since.
    pin = suite.pins.get(case.id)
    declared = (
        (pin.declaration if pin.digest in (result["pin"], result.get("first_pin")) else None)
        if pin
        else case.expected_fail
    )
    return outcome._replace(declared=declared) if declared else outcome._replace(status=Status.DIFFERS)
