"""`likewise check`: every stage that is configured, each run even if one before it failed."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.project_files import LEDGER_NAME
from likewise.core.results import INTERRUPTED
from likewise.core.suite import Suite
from likewise.core.text import counted
from likewise.jobs.coverage import coverage_stage
from likewise.jobs.ledger import Survey, publish, survey
from likewise.jobs.suites import open_suite, run_stage, run_with_progress
from likewise.layers.job import judge_layers
from likewise.ledger.evidence import Evidence
from likewise.ledger.published import Committed, changes_since, read_committed, setbacks_since, share_has_moved
from likewise.ledger.surface import RecordedSurface, Surface
from likewise.programs.origin import program_if_installed
from likewise.report.stage import Stage, refused_stage
from likewise.report.terminal.layers import layers_summary
from likewise.report.terminal.ledger import LedgerView, ledger_summary
from likewise.report.terminal.rules import rules_stage
from likewise.rules.job import judge_rules
from likewise.run.plan import Options
from likewise.suite.discovery import Config
from likewise.suite.sections.layer_settings import LayersSettings
from likewise.workers.pool import Pool

_NO_RUN = Evidence(stale=("the suite could not be run",))
_Stages = Iterator[tuple[str, Callable[[], Stage | None]]]


class Gate(NamedTuple):
    publish: bool = False
    ratchet: bool = False


def check(config: Config, options: Options, gate: Gate) -> Iterator[Stage]:
    for name, stage in _stages(config, options, gate):
        try:
            outcome = stage()
        except LikewiseError as refusal:
            outcome = refused_stage(name, refusal)
        if outcome:
            yield outcome
            if outcome.exit_status == INTERRUPTED:
                return


def _stages(config: Config, options: Options, gate: Gate) -> _Stages:
    if config.has_sides:
        yield from _suite_stages(config.path, options, gate)
    if config.rules:
        rules = config.rules._replace(allow_same=config.rules.allow_same or options.allow_same)
        yield "rules", lambda: rules_stage(judge_rules(rules, with_details=False))
    if config.layers:
        yield "layers", partial(_layers, config.layers)


def _suite_stages(config: Path, options: Options, gate: Gate) -> _Stages:
    try:
        bare = open_suite(config, with_cases=False)
        if bare.generate:
            yield "generate", partial(_generate, bare, options)
        suite = open_suite(config)
    except LikewiseError as refusal:
        yield "run", partial(refused_stage, "run", refusal)
        return
    runs: list[Stage] = []
    yield "run", partial(_run, suite, options, runs)
    if suite.ledger.coverage and runs:
        yield "coverage", partial(coverage_stage, suite, options)
    if suite.ledger.configured or gate.publish or gate.ratchet or (suite.root / LEDGER_NAME).exists():
        taken = partial(survey, suite, replay=options.replay)
        surveyed = cache(lambda: taken() if runs else taken()._replace(evidence=_NO_RUN, coverage=None))
        if suite.ledger.tests or any(case.tests for case in suite.cases):
            yield "test map", lambda: _test_map(surveyed())
        yield "ledger", lambda: _ledger(surveyed(), gate)


def _generate(suite: Suite, options: Options) -> Stage:
    from likewise.ledger.generate import is_fresh
    from likewise.surface.parser import parser_of

    assert suite.generate
    with Pool(suite.root) as pool:
        ref = Surface(suite.ref, suite, pool)
        if options.replay:
            ref = RecordedSurface(program_if_installed(suite.ref, suite, pool), suite, pool)
        if is_fresh(suite, parser_of(ref.parser())):
            return Stage("generate", 0, f"{suite.generate.output} is up to date")
    return Stage("generate", 1, f"{suite.generate.output} is stale; run `likewise generate`")


def _run(suite: Suite, options: Options, runs: list[Stage]) -> Stage:
    runs.append(run_stage(run_with_progress(suite, suite.cases, options)))
    return runs[0]


def _layers(settings: LayersSettings) -> Stage:
    verdict = judge_layers(settings)
    return Stage("layers", verdict.exit_status, layers_summary(verdict), details=verdict.problems, subject=verdict)


def _test_map(surveyed: Survey) -> Stage | None:
    test_map = surveyed.test_map()
    return test_map and Stage(
        "test map", 0, f"passing cases claim {test_map.claimed:,} of {counted(test_map.tests, 'test')}"
    )


def _ledger(surveyed: Survey, gate: Gate) -> Stage:
    ledger, committed = surveyed.ledger(), read_committed(surveyed.suite.root)
    if gate.ratchet and not (committed or gate.publish):
        raise LikewiseError(
            f"--ratchet needs a committed {LEDGER_NAME}; start with `likewise check --ratchet --publish`"
        )
    changes = changes_since(committed, ledger) if committed else []
    setbacks = setbacks_since(committed or Committed(), ledger) if gate.ratchet else []
    details = [f"lost since {LEDGER_NAME}: {setback}" for setback in setbacks]
    holds = not (setbacks or ledger.evidence.stale or ledger.idle_waivers) if gate.ratchet else ledger.proven
    if gate.publish and (setbacks or ledger.evidence.stale):
        details.append("nothing was published; `likewise ledger --publish` would do it all the same")
    elif gate.publish:
        details += [f"wrote {path.relative_to(surveyed.suite.root)}" for path in publish(ledger, surveyed.test_map())]
    elif changes:
        holds = holds and gate.ratchet
        details.append(f"{LEDGER_NAME} is out of date for {counted(len(changes), 'symbol')}; run with --publish")
    elif committed and share_has_moved(committed, ledger):
        holds = holds and gate.ratchet
        details.append(f"{LEDGER_NAME} is out of date for the share of proven lines; run with --publish")
    view = LedgerView(ledger, changes, gate.ratchet)
    return Stage("ledger", 0 if holds else 1, ledger_summary(ledger), details=tuple(details), subject=view)
