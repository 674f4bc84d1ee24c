"""Running a suite's cases across workers, and keeping what came of it."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Suite
from likewise.observe.launch import Setting
from likewise.observe.workspace import private_path
from likewise.run.pool import Pool, usable_cores
from likewise.run.programs import prepare_programs
from likewise.run.results_file import save_results
from likewise.run.secrets import redaction
from likewise.run.store import Store, stamps_of
from likewise.run.trial import Outcome, Plan, lost_outcome, run_case
from likewise.run.worker import Lost


class Options(NamedTuple):
    jobs: int | None = None
    keep: bool = False
    allow_same: bool = False
    whole_diffs: bool = False


def run_cases(
    suite: Suite, cases: Sequence[Case], options: Options, on_result: Callable[[CaseResult], None] = lambda _: None
) -> Results:
    """After Ctrl-C this returns, and stores, the results so far."""
    store = Store(suite.root) if suite.config else None
    finished: dict[str, CaseResult] = {}
    lines: dict[str, bytes] = {}
    with store.writing() if store else contextlib.nullcontext():
        with Pool(suite.root) as pool:
            plan = _plan(suite, options, pool, store)
            with contextlib.suppress(KeyboardInterrupt):
                for case, outcome in _outcomes(plan, suite, cases, pool, options.jobs or suite.jobs or usable_cores()):
                    lines[case.id] = outcome.line
                    finished[case.id] = CaseResult(case, *outcome[:4])
                    on_result(finished[case.id])
        in_order = tuple(finished[case.id] for case in cases if case.id in finished)
        results = Results(suite, plan.ref, plan.port, in_order, len(cases))
        if store:
            store.save(lines, keep_others=not results.complete)
            save_results(results, store.folder)
    return results


def setting_of(suite: Suite) -> Setting:
    names = {name for case in suite.cases for name in case.pass_env + case.secret_env}
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    return Setting(str(suite.root), os.environ.get("PATH", os.defpath), inherited, suite.limits)


def _plan(suite: Suite, options: Options, pool: Pool, store: Store | None) -> Plan:
    setting = setting_of(suite)
    hide = redaction({name: setting.inherited.get(name, "") for case in suite.cases for name in case.secret_env})
    try:
        ref, port = prepare_programs(suite, setting, pool, allow_same=options.allow_same)
    except LikewiseError as refusal:  # it may quote a build's output
        raise LikewiseError(*map(hide.in_text if hide else str, refusal.problems)) from None
    keep_in = None
    if options.keep:
        os.mkdir(keep_in := private_path(suite.root), 0o700)
    diff_lines = None if options.whole_diffs else suite.limits.max_diff_lines
    return Plan(setting, ref, port, stamps_of(ref, port), diff_lines, hide, store, keep_in)


def _outcomes(plan: Plan, suite: Suite, cases: Sequence[Case], pool: Pool, jobs: int) -> Iterator[tuple[Case, Outcome]]:
    for serial in (False, True):
        tasks = [(case, suite.pins.get(case.id)) for case in cases if case.serial == serial]
        for index, outcome in pool.map(partial(run_case, plan), tasks, 1 if serial else jobs):
            case, _ = tasks[index]
            yield case, lost_outcome(plan, case, outcome.reason) if isinstance(outcome, Lost) else outcome
