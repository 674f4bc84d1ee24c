"""Exploring a config's sides, as a command and as a stage of `check`."""

import json
import random
import tempfile
import time
from pathlib import Path

from likewise.audit.baseline import Baseline
from likewise.audit.vacuous import vacuous
from likewise.core.case import Case, Step
from likewise.core.errors import LikewiseError, Place
from likewise.core.suite import Suite
from likewise.explore.job import explore
from likewise.explore.settings import Settings
from likewise.jobs.suites import open_config, open_suite
from likewise.observe.sandbox.workspace import Workspace
from likewise.report.stage import Stage
from likewise.report.terminal.exploration import ExplorationView, exploration_summary
from likewise.run.plan import Options, Plan
from likewise.run.reference import attempts_of
from likewise.suite.formats.document import shown
from likewise.suite.load import blank_case
from likewise.table import case_keys, is_command_line

_SEEDS = 1_000_000


def open_for_exploring(config: Path | None) -> tuple[Suite, Case]:
    """A suite that may have no cases yet, and a case of one step that has nothing but the config's defaults."""
    suite = open_suite(config, with_cases=False)
    blank, has_cases = blank_case(suite, case_keys())
    step = blank.steps[0]
    if blank.steps[1:] or not is_command_line(step):  # only what any step may have is left
        step = Step(env=step.env, fixtures=step.fixtures, timeout=step.timeout, stubs=step.stubs)
    blank = blank._replace(
        steps=(step,), checks=(), symbols=(), expected_fail=None, sampled=False, attempts=1, min_pass=1
    )
    return open_suite(config) if has_cases else suite, blank


def suite_of_one_case(config: Path | None, text: str) -> Suite:
    """The config's sides with the case that is written in `text`, and no other. Its results are not stored."""
    try:
        case = {"id": "explore"} | json.loads(text)
    except (ValueError, TypeError, RecursionError):
        raise LikewiseError('--case: should be a case in JSON, such as {"argv": ["-n"]}') from None
    opened = open_config(config)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        print(json.dumps({"cases": [case]}), file=file, flush=True)
        read = opened.read and (opened.read[0], opened.read[1] | {"cases": [file.name]})
        try:
            suite = open_suite(opened._replace(read=read))
        except LikewiseError as error:
            place = str(Place(shown(Path(file.name)), 1))
            raise LikewiseError(*(each.replace(place, "--case") for each in error.problems)) from None
    cases = tuple(each._replace(place=Place("--case")) for each in suite.cases)
    return suite._replace(config=None, cases=cases, pins={})


def is_vacuous(plan: Plan, workspace: Workspace, case: Case) -> bool:
    """Whether a port that does nothing would pass the case, which then proves no line."""
    started = time.monotonic()
    runs = attempts_of(workspace, plan.setup, plan.ref, case)
    baseline = Baseline(runs, workspace.sandbox, seconds=time.monotonic() - started, ended=time.monotonic())
    found = any(vacuous(plan, workspace, case, baseline))
    workspace.drop_blobs()
    return found


def explore_stage(config: Path, options: Options, seconds: float, seed: int | None) -> Stage:
    """Explore with inputs that nobody has seen, unless `seed` asks for those of an earlier run."""
    if options.replay:
        raise LikewiseError("--explore needs the live reference to answer its inputs; drop --replay")
    suite, blank = open_for_exploring(config)
    seed = random.SystemRandom().randrange(_SEEDS) if seed is None else seed
    exploration = explore(
        suite, Settings(blank, seconds=seconds, seed=seed, jobs=options.jobs, allow_same=options.allow_same)
    )
    view = ExplorationView(exploration, suite)
    again = (
        f"`likewise explore --seconds {seconds:g} --seed {seed} --save FILE` tries these inputs again, and keeps them"
    )
    details = (*view.headings, again) if exploration.findings else ()
    summary = f"{exploration_summary(exploration)}; seed {seed}"
    return Stage("explore", exploration.exit_status, summary, details=details, subject=view)
