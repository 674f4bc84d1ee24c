"""One case from start to finish, as a worker does it: observe both sides, judge, explain and encode."""

import re
import time
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.declaration import Pin
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation
from likewise.core.results import Cost
from likewise.core.suite import Program
from likewise.core.verdict import Status, Verdict
from likewise.explain.groups import group_of
from likewise.judge.known import apply_declarations
from likewise.judge.symbols import with_found_symbols
from likewise.judge.verdict import judge
from likewise.observe.launch import Setup
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.run.secrets import Redaction, redacted_verdict
from likewise.storage.recordings import Origin, Recordings, outdated
from likewise.storage.verdicts import Store, Stored


class Replay(NamedTuple):
    recordings: Recordings
    reference: Origin


class Plan(NamedTuple):
    """What all the cases of a run share. `keep_in` is the folder for sandboxes that are to stay."""

    setup: Setup
    ref: Program
    port: Program
    stamps: str
    diff_lines: int | None
    redaction: Redaction | None = None
    store: Store | None = None
    keep_in: str | None = None
    replay: Replay | None = None


class Trial(NamedTuple):
    """Redacted, and before declarations. Its large content lasts until the workspace drops its blobs."""

    verdict: Verdict
    ref_runs: list[Observation]
    port_runs: list[Observation]
    costs: tuple[Cost, Cost]


class Outcome(NamedTuple):
    """`line` is the case's entry for the store."""

    digest: str
    verdict: Verdict
    costs: tuple[Cost, Cost] = (Cost(), Cost())
    kept: str | None = None
    line: bytes = b""


def try_case(plan: Plan, workspace: Workspace, case: Case, kept: str | None = None) -> Trial:
    """Raises LikewiseError if a recording cannot be used."""
    workspace.reaper.take_peak_memory()
    started = time.perf_counter()
    ref_runs = [_recorded(plan.replay, case)] if plan.replay else _runs(plan, workspace, plan.ref, case, kept)
    between = time.perf_counter()
    ref_cost = Cost() if plan.replay else Cost(between - started, *workspace.reaper.take_peak_memory())
    undecidable = ref_runs[-1].fault or (ref_runs[-1].cutoff and not case.sampled)
    port_runs = [] if undecidable else _runs(plan, workspace, plan.port, case, kept)
    costs = ref_cost, Cost(time.perf_counter() - between, *workspace.reaper.take_peak_memory())
    if plan.redaction and plan.replay:
        ref_runs = [plan.redaction.reveal.in_observation(seen, workspace.blobs) for seen in ref_runs]
    verdict = judge(case, ref_runs, port_runs)
    if verdict.status == Status.DIFFERS and not (case.sampled or plan.replay):
        ref_runs += _runs(plan, workspace, plan.ref, case, None)
        verdict = judge(case, ref_runs, port_runs)
    if plan.redaction:
        hide = plan.redaction.hide
        ref_runs = [hide.in_observation(seen, workspace.blobs) for seen in ref_runs]
        port_runs = [hide.in_observation(seen, workspace.blobs) for seen in port_runs]
        verdict = redacted_verdict(verdict, case, ref_runs, port_runs)
    return Trial(verdict, ref_runs, port_runs, costs)


def run_case(plan: Plan, workspace: Workspace, task: tuple[Case, Pin | None]) -> Outcome:
    case, pin = task
    digest = digest_of(case)
    kept = plan.keep_in and f"{plan.keep_in}/{_folder_name(case, digest)}"
    try:
        verdict, ref_runs, port_runs, costs = try_case(plan, workspace, case, kept)
    except LikewiseError as error:
        return outcome_without_running(plan, case, Verdict(Status.ERROR, reason=str(error)))
    if case.symbols_from_stdout:
        verdict = with_found_symbols(verdict, case, ref_runs, port_runs)
    verdict = apply_declarations(verdict, case, pin)
    shown = explained(verdict, case, plan.ref, plan.port, plan.diff_lines) if verdict.differences else verdict
    if verdict.differences or verdict.status is Status.ERROR:
        group = group_of(shown, case)
        verdict, shown = verdict._replace(group=group), shown._replace(group=group)
    line = b""
    if plan.store:
        observations = {"ref": ref_runs[0]}
        if port_runs and port_runs[0] != ref_runs[0]:
            observations["port"] = port_runs[0]
        line = plan.store.line_for(Stored(case.id, digest, plan.stamps, verdict, observations))
    workspace.drop_blobs()
    return Outcome(digest, shown, costs, kept, line)


def _runs(plan: Plan, workspace: Workspace, program: Program, case: Case, kept: str | None) -> list[Observation]:
    """One for each attempt, or up to one that is no evidence. Only the first one's sandbox is kept."""
    runs = [observe(workspace, plan.setup, program, case, kept and f"{kept}/{program.side.name}")]
    while len(runs) < case.attempts and not runs[-1].fault:
        runs.append(observe(workspace, plan.setup, program, case))
    return runs


def _recorded(replay: Replay, case: Case) -> Observation:
    try:
        recording = replay.recordings.load(case.id)
    except LikewiseError as error:
        raise LikewiseError(f"{error}; `likewise record` makes it again") from None
    cause = outdated(recording, case, replay.reference) if recording else "it has no recording"
    if cause or not recording:
        raise LikewiseError(f"{cause}; run `likewise record` where the reference is installed")
    return recording.observation


def outcome_without_running(plan: Plan, case: Case, verdict: Verdict) -> Outcome:
    digest = digest_of(case)
    line = plan.store.line_for(Stored(case.id, digest, plan.stamps, verdict, {})) if plan.store else b""
    return Outcome(digest, verdict, line=line)


def explained(verdict: Verdict, case: Case, ref: Program, port: Program, limit: int | None) -> Verdict:
    """Each difference with its diff and hint, in place of the two values, which may be huge."""
    from likewise.explain.differences import explain

    differences = (explain(each, case, ref, port, limit)._replace(ref=b"", port=b"") for each in verdict.differences)
    return verdict._replace(differences=tuple(differences))


def _folder_name(case: Case, digest: str) -> str:
    return re.sub(r"[^\w.-]+", "_", case.id, flags=re.ASCII).lstrip(".")[:80] + "-" + digest[-8:]
