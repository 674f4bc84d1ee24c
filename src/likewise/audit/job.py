"""Auditing cases in passes, so that one wait sets the runs of them all a second apart."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

from likewise.audit.baseline import Baseline, agree, run_reference
from likewise.audit.blind import why_any_answer_passes
from likewise.audit.broad_masks import broad_masks
from likewise.audit.broad_openings import broad_openings
from likewise.audit.broad_tolerances import broad_tolerances
from likewise.audit.findings import Audit, Remark
from likewise.audit.idle_claims import Tracing, idle_claims, tracing_for
from likewise.audit.idle_flags import idle_flags
from likewise.audit.noise import noise
from likewise.audit.vacuous import vacuous
from likewise.core.case import Case, rounds_of
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.core.verdict import Status
from likewise.coverage.measurement import Measurement, Visit
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Options, Plan, plan_of
from likewise.run.trial import against_itself, redacted_verdict
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost

_SECONDS_APART = 1.05


class _Dossier(NamedTuple):
    """All that is known of a case so far. Its large content stays in the workspaces until the audit ends."""

    case: Case
    visit: Visit | None = None
    runs: tuple[Baseline, ...] = ()
    remarks: tuple[Remark, ...] = ()
    wavers: bool = False
    blind: str = ""

    def plus(self, *remarks: Remark) -> "_Dossier":
        return self._replace(remarks=(*self.remarks, *remarks))

    @property
    def failed(self) -> bool:
        return any(remark.kind == "error" for remark in self.remarks)


_Task = Callable[[Workspace, _Dossier], _Dossier]


def audit(suite: Suite, cases: Sequence[Case], jobs: int | None, measured: Measurement | None = None) -> Audit:
    """What has just been `measured` of the cases is not found out again."""
    jobs = jobs or suite.jobs or usable_cores()
    visits = measured.visits if measured else {}
    dossiers = {case.id: _Dossier(case, visit=visits.get(case.id)) for case in cases}
    with Pool(suite.root) as pool:  # builds are not contained
        plan = plan_of(suite, Options(allow_same=True), pool)
    tracing = tracing_for(suite, plan, cases, measured.listed if measured else {})
    with Pool(suite.root, contain=suite.contain) as pool:

        def sweep(task: _Task, ids: list[str], jobs: int) -> None:
            for chosen, width in rounds_of([dossiers[id].case for id in ids if not dossiers[id].failed], jobs):
                due = [dossiers[case.id] for case in chosen]
                for at, result in pool.map(partial(_guarded, task), due, width):
                    dossier = due[at].plus(Remark("error", result.reason)) if isinstance(result, Lost) else result
                    dossiers[dossier.case.id] = dossier

        sweep(partial(_run_again, plan), list(dossiers), jobs)
        sweep(partial(_examine, plan, tracing), list(dossiers), jobs)
        # Both sides of a real run share a sandbox, so what only its path changes is no noise: one worker does these.
        wavering = [name for name, dossier in dossiers.items() if dossier.wavers]
        sweep(partial(_run_again, plan), wavering, 1)
        sweep(partial(_explain_noise, plan), wavering, 1)
    hide = plan.redaction.hide.in_text if plan.redaction else str
    return Audit(
        cases=[(case, [Remark(kind, hide(text)) for kind, text in dossiers[case.id].remarks]) for case in cases],
        blind={id: dossier.blind for id, dossier in dossiers.items() if dossier.blind},
    )


def _guarded(task: _Task, workspace: Workspace, dossier: _Dossier) -> _Dossier:
    try:
        return task(workspace, dossier)
    except (LikewiseError, OSError) as error:
        return dossier.plus(Remark("error", str(error)))


def _run_again(plan: Plan, workspace: Workspace, dossier: _Dossier) -> _Dossier:
    case = dossier.case
    if dossier.runs:
        time.sleep(max(0, dossier.runs[-1].ended + _SECONDS_APART - time.monotonic()))
    run = run_reference(plan, workspace, case)
    verdict = against_itself(case, run.attempts, run.attempts)
    if verdict.status in (Status.SAME, Status.HOLDS):
        return dossier._replace(runs=(*dossier.runs, run))
    if plan.redaction:
        shown = [plan.redacted(seen, workspace) for seen in run.attempts]
        verdict = redacted_verdict(verdict, against_itself(case, shown, shown))
    raise LikewiseError(verdict.reason or verdict.differences[0].summary)


def _examine(plan: Plan, tracing: Tracing | None, workspace: Workspace, dossier: _Dossier) -> _Dossier:
    case = dossier.case
    if not case.sampled:
        dossier = _run_again(plan, workspace, dossier)
        dossier = dossier._replace(wavers=not agree(case, *(run.seen for run in dossier.runs)))
    first, last = dossier.runs[0], dossier.runs[-1]
    visit = dossier.visit if dossier.visit and not dossier.visit.unknown else None
    remarks = [] if visit and not visit.vacuous else list(vacuous(plan, workspace, case, last))
    if case.rules and not case.sampled:
        remarks += broad_masks(case, plan.redacted(last.seen, workspace), plan.redacted(first.seen, workspace))
    if not case.sampled:
        remarks += broad_tolerances(case, plan.redacted(last.seen, workspace))
    remarks += broad_openings(plan, workspace, case, last.seen)
    if not remarks and (why := why_any_answer_passes(case, last)):
        dossier = dossier._replace(blind=why).plus(Remark("note", f"it is blind, as {why}"))
    remarks += idle_flags(plan, workspace, case, last)
    return dossier.plus(*remarks, *idle_claims(tracing, workspace, case, last, visit))


def _explain_noise(plan: Plan, workspace: Workspace, dossier: _Dossier) -> _Dossier:
    runs = _run_again(plan, workspace, dossier).runs
    pairs = [(a.seen, b.seen) for a, b in combinations(runs, 2) if a.sandbox == b.sandbox]
    return dossier.plus(*noise(dossier.case, pairs, partial(plan.redacted, workspace=workspace)))
