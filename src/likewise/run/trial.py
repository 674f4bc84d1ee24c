"""One case's trial, as a worker does it: observe both sides, judge them, and hide the secrets."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.digest import digest_of
from likewise.core.observation import Observation
from likewise.core.results import Cost
from likewise.core.suite import Program
from likewise.core.verdict import Difference, Status, Verdict
from likewise.judge.checks import fit_for_redacted
from likewise.judge.verdict import judge
from likewise.observe.sandbox.workspace import Workspace
from likewise.run.plan import Plan
from likewise.run.reference import attempts_of
from likewise.table import TABLES

_ONLY_WHEN_REUSED = "it failed on reused servers and not on fresh ones, so serve.reset misses something"
_OUTDATED = (
    "the reference no longer does what was cached, so the cache was emptied; if it has changed, list all that it is"
    " made from in its `sources`"
)
_HIDDEN_REASON = "the cause lies in a secret's value, and is not shown"


class Trial(NamedTuple):
    """A verdict before declarations, and its redacted runs, whose large content lasts as long as the blobs do.

    `reused` tells that the reference's run is from the cache, `unsteady` that two of its runs disagreed, and
    `emptied_cache` that one of those two was from the cache.
    """

    verdict: Verdict
    ref_runs: list[Observation]
    port_runs: list[Observation]
    costs: tuple[Cost, Cost]
    reused: bool = False
    unsteady: bool = False
    emptied_cache: bool = False


def try_case(plan: Plan, workspace: Workspace, case: Case, kept: str | None = None) -> Trial:
    """Observe both sides and judge them. Raises LikewiseError if a recording cannot be used."""
    if kept or not any(side.serve and side.serve.reset for side in (plan.ref.side, plan.port.side)):
        return _try_once(plan, workspace, case, kept)
    from likewise.steps.http.reuse import can_share_a_server, end_idle_servers, has_idle_servers

    if not can_share_a_server(case):
        return _try_once(plan, workspace, case)
    was_fresh = not has_idle_servers()
    trial = _try_once(plan._replace(setup=plan.setup._replace(reuses_servers=True)), workspace, case)
    if not trial.verdict.status.exit_status:
        return trial
    end_idle_servers(workspace)
    confirmed = _try_once(plan, workspace, case)
    if confirmed.verdict.status.exit_status or was_fresh:
        return confirmed
    return confirmed._replace(verdict=confirmed.verdict._replace(notes=(*confirmed.verdict.notes, _ONLY_WHEN_REUSED)))


def _try_once(plan: Plan, workspace: Workspace, case: Case, kept: str | None = None) -> Trial:
    setup, reference = plan.setup, plan.reference
    remembered = None if kept else reference.remembered(workspace, setup, case)
    live_runs = partial(reference.runs, workspace, setup, case, kept)
    ref_runs, ref_cost = ([remembered], Cost()) if remembered else _with_cost(workspace, live_runs)
    cutoff = ref_runs[-1].cutoff
    undecidable = ref_runs[-1].fault or (cutoff and not case.sampled and case.steps[cutoff.step].by != "port")
    port_runs, port_cost = _with_cost(
        workspace, lambda: [] if undecidable else attempts_of(workspace, setup, plan.port, case, kept)
    )
    verdict = judge(setup.tables, case, ref_runs, port_runs)
    reused = bool(remembered) and verdict.status is Status.SAME
    if remembered and not reused:  # the port's run stands: a second try would let a flaky port pass
        ref_runs, ref_cost = _with_cost(workspace, live_runs)
        verdict = judge(setup.tables, case, ref_runs, port_runs)
    if verdict.status is Status.DIFFERS and not (case.sampled or setup.reuses_servers):
        reruns = reference.rerun(workspace, setup, case)
        if reruns:
            ref_runs += reruns
            verdict = judge(setup.tables, case, ref_runs, port_runs)
    unsteady = verdict.status is Status.UNSTABLE or (not case.sampled and _disagree(case, ref_runs))
    costs = ref_cost if reference.is_live else Cost(), port_cost
    trial = Trial(verdict, ref_runs=ref_runs, port_runs=port_runs, costs=costs, reused=reused, unsteady=unsteady)
    if not reused:
        is_sound = not (unsteady or undecidable or verdict.status is Status.ERROR)
        if remembered and is_sound and _disagree(case, [ref_runs[0], remembered]):
            reference.forget_all(workspace)  # whatever changed may bear on other cases too
            verdict = verdict._replace(notes=(*verdict.notes, _OUTDATED))
            trial = trial._replace(verdict=verdict, unsteady=True, emptied_cache=True)
        reference.remember(workspace, setup, case, ref_runs[0] if is_sound and not trial.unsteady else None)
    return _without_secrets(plan, workspace, case, trial)


def _without_secrets(plan: Plan, workspace: Workspace, case: Case, trial: Trial) -> Trial:
    if not plan.redaction:
        return trial
    tables, real = plan.setup.tables, {"ref": trial.ref_runs, "port": trial.port_runs}
    redacted = {side: [plan.redacted(seen, workspace) for seen in runs] for side, runs in real.items()}
    shown = judge(tables, fit_for_redacted(tables, case, real, redacted), redacted["ref"], redacted["port"])
    verdict = plan.redaction.scrubbed(redacted_verdict(trial.verdict, shown), workspace.blobs)
    scrub = plan.redaction.scrub.in_text
    verdict = verdict._replace(details=tuple(map(scrub, verdict.details)), log=tuple(map(scrub, verdict.log)))
    return trial._replace(verdict=verdict, ref_runs=redacted["ref"], port_runs=redacted["port"])


def _with_cost(workspace: Workspace, runs_of: Callable[[], list[Observation]]) -> tuple[list[Observation], Cost]:
    workspace.reaper.take_peak_memory()
    started = time.perf_counter()
    runs = runs_of()
    return runs, Cost(time.perf_counter() - started, *workspace.reaper.take_peak_memory())


def _disagree(case: Case, ref_runs: Sequence[Observation]) -> bool:
    first, *others = ref_runs
    case = case._replace(postgres="optional")  # runs that never connect are no less steady for that
    return any(other != first and against_itself(case, [first], [other]).status is not Status.SAME for other in others)


def against_itself(case: Case, first: Sequence[Observation], second: Sequence[Observation]) -> Verdict:
    """The verdict on two runs of the reference. Both are held to its checks, and neither to the port's."""
    checks = tuple(check._replace(side=None) for check in case.checks if check.side != "port")
    return judge(TABLES, case._replace(checks=checks), first, second)


def redacted_verdict(verdict: Verdict, shown: Verdict) -> Verdict:
    """The status of the real observations, with the details of the verdict on the redacted ones.

    Redacting the details themselves would miss a secret that a mask or a parser has already altered. A difference
    that redaction removes is pinned by its place alone, since a digest of its values would let a secret be guessed.
    """
    differences: list[Difference] = []
    unseen = []
    for (channel, step), count in Counter((each.channel, each.step) for each in verdict.differences).items():
        details = [each for each in shown.differences if (each.channel, each.step) == (channel, step)]
        differences += details
        if count > len(details):
            differences.append(Difference(channel, step, summary="differs only where a secret is"))
            unseen.append([channel, step, count - len(details)])
    pin, first_pin = shown.pin, shown.first_pin
    if shown.status is Status.ERROR:  # it holds no values, and places alone would excuse any difference there
        pin, first_pin = verdict.pin, verdict.first_pin
    elif unseen:
        pin, first_pin = digest_of({"compared": shown.pin, "secret": unseen}), None
    return verdict._replace(
        differences=tuple(differences),
        reason=shown.reason if shown.status == verdict.status else verdict.reason and _HIDDEN_REASON,
        pin=verdict.pin and (pin or verdict.pin),
        first_pin=verdict.first_pin and first_pin,
        notes=shown.notes,
        details=shown.details,
        log=shown.log,
        hidden=shown.hidden,
        ref_failure=shown.ref_failure,
    )


def explained(verdict: Verdict, case: Case, ref: Program, port: Program, limit: int | None) -> Verdict:
    """Each difference with its diff and hint, in place of the two values, which may be huge."""
    from likewise.explain.differences import explain

    differences = (explain(each, case, ref, port, limit)._replace(ref=b"", port=b"") for each in verdict.differences)
    return verdict._replace(differences=tuple(differences))
