"""`likewise check`: every stage that is configured, each run even if one before it failed."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.project_files import LEDGER_NAME
from likewise.core.results import INTERRUPTED
from likewise.core.suite import Suite
from likewise.core.text import counted
from likewise.jobs.coverage import coverage_stage
from likewise.jobs.ledger import Survey, publish, survey
from likewise.jobs.suites import open_config, open_suite, run_stage, run_with_progress
from likewise.layers.job import judge_layers
from likewise.ledger.evidence import Evidence
from likewise.ledger.ledger import weakly_proven
from likewise.ledger.published import Committed, changes_since, read_committed, setbacks_since, share_has_moved
from likewise.ledger.surface import RecordedSurface, Surface
from likewise.programs.origin import program_if_installed
from likewise.report.coverage_view import CoverageView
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
    """What the command line asks of `check`. `against` is a git revision, and `explore` a number of seconds."""

    publish: bool = False
    ratchet: bool = False
    strict: bool = False
    against: str | None = None
    explore: float | None = None
    seed: int | None = None


class Project(NamedTuple):
    """A config and its suite, each read once. After a `refusal`, `suite` has no cases, or is None."""

    config: Config
    suite: Suite | None = None
    refusal: LikewiseError | None = None


def open_project(path: Path | None) -> Project:
    config = open_config(path)
    if not config.has_sides:
        return Project(config)
    try:
        return Project(config, open_suite(config))
    except LikewiseError as refusal:
        with contextlib.suppress(LikewiseError):  # the cases that are missing may be the generated ones
            return Project(config, open_suite(config.path, with_cases=False), refusal)
        return Project(config, refusal=refusal)


def check(project: Project, options: Options, gate: Gate) -> Iterator[Stage]:
    done: dict[str, Stage] = {}
    for name, stage in _stages(project, options, gate, done):
        try:
            outcome = stage()
        except LikewiseError as refusal:
            outcome = refused_stage(name, refusal)
        if outcome:
            done[name] = outcome
            yield outcome
            if outcome.exit_status == INTERRUPTED:
                return


def not_looked_at(project: Project, gate: Gate) -> str:
    """The closing line of a check that passed: what it leaves open, each with the way to have it looked at."""
    left = []
    if suite := project.suite:
        looked = {
            "whether the cases can fail (--strict)": gate.strict or suite.ledger.check.strict,
            "how much of the reference they run ([ref] coverage)": suite.ledger.coverage,
            "side effects (compare.effects)": any(case.compare.effects for case in suite.cases),
            "whether the port uses the reference ([port] independent)": suite.port.independent,
        }
        left = [what for what, was in looked.items() if not was]
    left += ["what was loosened (--against REV)"] if gate.against is None else []
    return f"not looked at: {', '.join(left)}" if left else ""


def _stages(project: Project, options: Options, gate: Gate, done: Mapping[str, Stage]) -> _Stages:
    """Each stage's name and work. By the time that one is asked for, those before it are in `done`."""
    config, suite = project.config, project.suite
    if suite and suite.generate:
        yield "generate", partial(_generate, suite._replace(cases=()), options)
    if project.refusal:
        yield "run", partial(refused_stage, "run", project.refusal)
    elif suite:
        yield from _suite_stages(suite, options, gate._replace(strict=gate.strict or suite.ledger.check.strict), done)
    if gate.explore and not project.refusal:
        from likewise.jobs.explore import explore_stage

        yield "explore", partial(explore_stage, config.path, options, gate.explore, gate.seed)
    if config.rules:
        rules = config.rules._replace(allow_same=config.rules.allow_same or options.allow_same)
        yield "rules", lambda: rules_stage(judge_rules(rules, with_details=False))
    if config.layers:
        yield "layers", partial(_layers, config.layers)
    if gate.against is not None:
        from likewise.jobs.against.job import against_stage

        yield "against", partial(against_stage, gate.against, config, options, done)


def _suite_stages(suite: Suite, options: Options, gate: Gate, done: Mapping[str, Stage]) -> _Stages:
    yield "run", lambda: run_stage(run_with_progress(suite, suite.cases, options))
    has_run = done["run"].subject is not None
    if suite.ledger.coverage and has_run:
        yield "coverage", partial(coverage_stage, suite, options)
    if suite.ledger.configured or gate.publish or gate.ratchet or (suite.root / LEDGER_NAME).exists():
        taken = partial(survey, suite, replay=options.replay)
        surveyed = cache(lambda: taken() if has_run else taken()._replace(evidence=_NO_RUN, coverage=None))
        if suite.ledger.tests or any(case.tests for case in suite.cases):
            yield "test map", lambda: _test_map(surveyed())
        yield "ledger", lambda: _ledger(surveyed(), gate)
    if gate.strict and has_run:
        yield "audit", partial(_audit, suite, options, done)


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


def _audit(suite: Suite, options: Options, done: Mapping[str, Stage]) -> Stage:
    from likewise.audit.idle_claims import with_blind_claims
    from likewise.audit.job import audit

    cases = [case for case in suite.cases if not (case.sampled and options.no_sampled)]
    covered = done["coverage"].subject if "coverage" in done and not options.replay else None  # or it is only recorded
    try:
        audited = audit(
            suite, cases, options.jobs, covered.coverage.measurement if isinstance(covered, CoverageView) else None
        )
    except NotInstalled as lack:
        raise LikewiseError(*lack.problems, "a strict check audits the reference itself, not its recordings") from None
    if "ledger" in done and isinstance(view := done["ledger"].subject, LedgerView):
        audited = with_blind_claims(audited, {str(line.symbol): line.proofs for line in view.ledger.lines})
    remarks = [*audited.findings, *audited.of_kind("error")]
    counts = [f"{count:,} {kind}" for kind, count in Counter(remark.kind for _, remark in remarks).items()]
    summary = f"{counted(len(cases), 'case')}: {', '.join(counts) or 'no findings'}"
    details = tuple(f"{remark.kind} {case.id}: {remark.detail.splitlines()[0]}" for case, remark in remarks)
    return Stage("audit", audited.exit_status, summary, details=details, subject=audited)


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
    if gate.strict and (weak := weakly_proven(ledger)):
        holds = False
        details += [f"{symbol} is too weakly proven for a strict check: {why}" for symbol, why in weak.items()]
    summary, view = ledger_summary(ledger), LedgerView(ledger, changes, gate.ratchet)
    if holds and (unproven := sum(not line.status.settled for line in ledger.lines)):
        summary += f"; --ratchet lets {unproven:,} stay unproven"
    return Stage("ledger", 0 if holds else 1, summary, details=tuple(details), subject=view)
