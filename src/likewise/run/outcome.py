"""A case's outcome, as a worker makes it from a trial: declared, explained, and encoded for the store."""

import re
from functools import partial
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.declaration import Pin
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.results import CaseResult, Cost
from likewise.core.verdict import Status, Verdict
from likewise.judge.known import apply_declarations
from likewise.judge.symbols import with_found_symbols
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.guards.cases import IDLE_TOLERANCE, why_no_proof
from likewise.run.plan import Plan
from likewise.run.trial import Trial, explained, try_case
from likewise.storage.verdicts import PastVerdict
from likewise.workers.worker import Later


class Outcome(NamedTuple):
    """What a worker sends back of a case. `line` is its entry for the store."""

    digest: str
    verdict: Verdict
    costs: tuple[Cost, Cost] = (Cost(), Cost())
    kept: str | None = None
    line: bytes = b""
    contained: str = ""
    reused: bool = False
    unsteady: bool = False
    emptied_cache: bool = False

    def result(self, case: Case, plan: Plan) -> CaseResult:
        return CaseResult(
            case,
            self.digest,
            self.verdict,
            costs=self.costs,
            kept=self.kept,
            replayed=not plan.reference.is_live,
            contained=self.contained,
            reused=self.reused,
        )


def run_case(plan: Plan, workspace: Workspace, task: tuple[Case, Pin | None]) -> Outcome:
    outcome = run_in_batch(plan, workspace, task)
    return outcome.finish() if isinstance(outcome, Later) else outcome


def run_in_batch(plan: Plan, workspace: Workspace, task: tuple[Case, Pin | None]) -> Outcome | Later[Outcome]:
    """Run a case. Where it passes and has no large content, which would be dropped, its outcome can wait."""
    case, pin = task
    kept = plan.keep_in and f"{plan.keep_in}/{_folder_name(case)}"
    try:
        trial = try_case(plan, workspace, case, kept)
    except LikewiseError as error:
        return outcome_without_running(plan, case, Verdict(Status.ERROR, reason=str(error)))
    finish = partial(_outcome_of, plan, case, pin, trial, kept)
    is_plain = trial.verdict.status is Status.SAME and not (pin or case.expected_fail or kept)
    if is_plain and not workspace.has_blobs():
        return Later(finish)
    outcome = finish()
    workspace.drop_blobs()
    return outcome


def _outcome_of(plan: Plan, case: Case, pin: Pin | None, trial: Trial, kept: str | None) -> Outcome:
    digest, verdict, ref_runs, port_runs = digest_of(case), trial.verdict, trial.ref_runs, trial.port_runs
    if case.symbols_from_stdout:
        verdict = with_found_symbols(verdict, case, ref_runs, port_runs)
    if no_proof := why_no_proof(case, ref_runs, plan.setup.inherited):
        notes = (*verdict.notes, f"it verifies no symbol, since {no_proof}")
        says_so = case.symbols or case.symbols_from_stdout or case.tests or case.secret_env
        verdict = verdict._replace(no_proof=no_proof, notes=notes if says_so else verdict.notes)
    if verdict.idle_tolerance and verdict.differences:
        verdict = verdict._replace(notes=(*verdict.notes, IDLE_TOLERANCE))
    verdict = apply_declarations(verdict, case, pin)
    shown = explained(verdict, case, plan.ref, plan.port, plan.diff_lines) if verdict.differences else verdict
    if verdict.differences or verdict.status is Status.ERROR:
        from likewise.explain.groups import group_of

        group = group_of(shown, case)
        verdict, shown = verdict._replace(group=group), shown._replace(group=group)
    observations = {"ref": ref_runs[0]}
    if port_runs and port_runs[0] != ref_runs[0]:
        observations["port"] = port_runs[0]
    line = _line(plan, PastVerdict(case.id, digest, plan.stamps, verdict=verdict, observations=observations))
    return Outcome(
        digest,
        shown,
        costs=trial.costs,
        kept=kept,
        line=line,
        reused=trial.reused,
        unsteady=trial.unsteady,
        emptied_cache=trial.emptied_cache,
    )


def outcome_without_running(plan: Plan, case: Case, verdict: Verdict) -> Outcome:
    digest = digest_of(case)
    line = _line(plan, PastVerdict(case.id, digest, plan.stamps, verdict=verdict, observations={}))
    return Outcome(digest, verdict, line=line)


def _line(plan: Plan, verdict: PastVerdict) -> bytes:
    return plan.store.line_for(verdict) if plan.store else b""


def _folder_name(case: Case) -> str:
    return re.sub(r"[^\w.-]+", "_", case.id, flags=re.ASCII).lstrip(".")[:80] + "-" + digest_of(case)[-8:]
