"""Running a suite's cases across workers, and keeping what came of it."""

import contextlib
import os
from collections.abc import Callable, Generator, Mapping, Sequence
from functools import partial
from pathlib import Path

from likewise.core.case import Case, rounds_of
from likewise.core.content import content_of_file
from likewise.core.declaration import Pin
from likewise.core.errors import LikewiseError
from likewise.core.results import CaseResult, Results, Shard
from likewise.core.suite import Suite
from likewise.core.verdict import Status, Verdict
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.sandbox.workspace import Workspace
from likewise.programs.fingerprint import project_files
from likewise.run.outcome import Outcome, outcome_without_running, run_case, run_in_batch
from likewise.run.plan import Options, Plan, RunGuard, plan_of
from likewise.run.selection import cases_in_shard
from likewise.storage.cache import Cache
from likewise.storage.results import last_seconds, save_results
from likewise.storage.verdicts import Store
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost

_SLOW_SECONDS = 0.05


def run_cases(
    suite: Suite, cases: Sequence[Case], options: Options, on_result: Callable[[CaseResult], None] = lambda _: None
) -> Results:
    """Run the cases and store their results. After Ctrl-C, those are the results so far."""
    _require_compatible(options)
    shard = None
    if options.shard:
        cases, shard = cases_in_shard(cases, *options.shard), Shard(*options.shard, _verdict_flags(options))
    store = Store(suite.root) if suite.config else None
    finished: dict[str, Outcome] = {}
    with store.writing() if store else contextlib.nullcontext():
        with Pool(suite.root) as pool, Pool(suite.root, contain=True) as contained:
            plan = plan_of(suite, options, pool, store)
            guard = RunGuard(plan, suite)
            if shard:
                found = (program for program in (plan.ref, plan.port) if program.runtime)
                shard = shard._replace(
                    files={name: hash for each in found for name, hash in project_files(each, suite.root).items()}
                )
            due = _slowest_first(cases, last_seconds(store.folder)) if store and _jobs(suite, options) > 1 else cases
            run = partial(outcomes_of, plan, suite, options=options, pool=contained if suite.contain else pool)
            with plan.reference.in_use(suite), contextlib.suppress(KeyboardInterrupt):
                with contextlib.closing(run(due)) as outcomes:
                    for case, outcome in outcomes:
                        finished[case.id] = outcome
                        on_result(outcome.result(case, plan))
                if any(outcome.emptied_cache for outcome in finished.values()):  # what it confirmed is in doubt too
                    finished = {id: outcome for id, outcome in finished.items() if not outcome.reused}
                    with contextlib.closing(run([case for case in due if case.id not in finished])) as outcomes:
                        finished.update((case.id, outcome) for case, outcome in outcomes)
        in_order = tuple(finished[case.id].result(case, plan) for case in cases if case.id in finished)
        results = guard.checked(Results(suite, plan.ref, plan.port, cases=in_order, selected=len(cases), shard=shard))
        if store:
            lines = {id: outcome.line for id, outcome in finished.items()}
            store.save(lines, keep_others=not results.complete, undecided=results.undecided)
            save_results(results, store.folder)
    return results


def _require_compatible(options: Options) -> None:
    if options.cluster is not None and options.keep:
        raise LikewiseError("--keep does not go with --cluster: the sandboxes would be on other machines")
    if options.cached and (cause := options.why_not_cached):
        raise LikewiseError(f"--cached does not go with {cause}")


def _jobs(suite: Suite, options: Options) -> int:
    return options.jobs or suite.jobs or usable_cores()


def _slowest_first(cases: Sequence[Case], seconds: Mapping[str, float]) -> list[Case]:
    """So that no worker starts a long case when the others are nearly done. Quick and serial cases keep their order."""
    slow = {id: took for id, took in seconds.items() if took > _SLOW_SECONDS}
    return sorted(cases, key=lambda case: 0 if case.serial else -slow.get(case.id, 0))


def outcomes_of(
    plan: Plan, suite: Suite, cases: Sequence[Case], options: Options, pool: Pool
) -> Generator[tuple[Case, Outcome], None, None]:
    """Each case's outcome, as they finish. What any run learns of the reference holds for later cached runs."""
    cache = Cache(suite.root)
    with contextlib.closing(_outcomes(plan, suite, cases, options, pool)) as outcomes:
        for case, outcome in outcomes:
            if plan.store and outcome.unsteady:
                cache.mark_unstable(case.id)
            elif plan.store and not options.cached and outcome.verdict.status not in (Status.SAME, Status.SKIPPED):
                cache.forget(case.id)
            yield case, outcome


def _outcomes(
    plan: Plan, suite: Suite, cases: Sequence[Case], options: Options, pool: Pool
) -> Generator[tuple[Case, Outcome], None, None]:
    plan, to_run = plan._replace(setup=plan.setup._replace(preloads=True)), []
    for case in cases:
        if verdict := _left_out(case, plan, options):
            yield case, outcome_without_running(plan, case, verdict)
        else:
            to_run.append(case)
    if options.cluster is not None:
        from likewise.run.cluster.dispatch import outcomes_on_cluster

        run = _run_contained if suite.contain else run_case
        yield from outcomes_on_cluster(options.cluster, run, plan, suite, to_run, options.jobs or suite.jobs)
        return
    task = partial(_run_contained if suite.contain else run_in_batch, plan)
    for due, jobs in rounds_of(to_run, _jobs(suite, options)):
        for index, outcome in pool.map(task, [(case, suite.pins.get(case.id)) for case in due], jobs):
            case = due[index]
            if isinstance(outcome, Lost):
                outcome = outcome_without_running(plan, case, Verdict(Status.ERROR, reason=outcome.reason))
            yield case, outcome


def _run_contained(plan: Plan, workspace: Workspace, task: tuple[Case, Pin | None]) -> Outcome:
    """Run a case where only the workspace can be written. What is to last is taken out once no program runs."""
    shelf = f"{workspace.path}/{os.urandom(8).hex()}"
    store = Store(Path(shelf))
    outcome = run_case(plan._replace(store=plan.store and store), workspace, task)

    def take_out() -> str | None:
        for blob in store.blobs.files():
            assert plan.store
            plan.store.blobs.put(content_of_file(blob))
        return outcome.kept if outcome.kept and os.path.isdir(outcome.kept) else None

    kept = workspace.uncontained(take_out)
    remove_tree(shelf)
    return outcome._replace(kept=kept, contained=workspace.containment.summary)


def _verdict_flags(options: Options) -> tuple[str, ...]:
    given = {"--no-sampled": options.no_sampled, "--replay": options.replay, "--allow-skipped": options.allow_skipped}
    return tuple(flag for flag, on in given.items() if on)


def _left_out(case: Case, plan: Plan, options: Options) -> Verdict | None:
    if case.sampled and options.no_sampled:
        return Verdict(Status.SKIPPED, reason="sampled, and --no-sampled was given")
    if not (why := plan.reference.why_not(case)):
        return None
    if options.allow_skipped:
        return Verdict(Status.SKIPPED, reason=f"needs the live reference: {why}")
    return Verdict(Status.ERROR, reason=f"needs the live reference: {why}; drop --replay, or add --allow-skipped")
