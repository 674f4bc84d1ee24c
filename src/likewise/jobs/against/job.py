"""The stage `against`, which follows those that judge the project by its own word."""

from collections import Counter
from collections.abc import Iterator, Mapping

from likewise.core.errors import LikewiseError
from likewise.core.results import Results
from likewise.core.suite import Suite
from likewise.core.text import counted
from likewise.jobs.against.added import weigh_added
from likewise.jobs.against.cases import successors_of, weigh_cases
from likewise.jobs.against.ledger import weigh_ledger
from likewise.jobs.against.revision import Revision, open_revision
from likewise.jobs.against.sections import weigh_layers, weigh_rules
from likewise.jobs.against.shares import weigh_shares
from likewise.jobs.against.terms import shared_changes
from likewise.report.coverage_view import CoverageView
from likewise.report.loosening import Loosening, SinceRevision
from likewise.report.stage import Stage
from likewise.report.terminal.ledger import LedgerView
from likewise.run.plan import Options
from likewise.suite.discovery import Config


def against_stage(name: str, config: Config, options: Options, done: Mapping[str, Stage]) -> Stage:
    found = list(_weigh(open_revision(name, config.path), config, options, done))
    loosenings = [each for each in found if isinstance(each, Loosening)]
    named = {change for each in loosenings for change in each.changes}
    since = SinceRevision(
        name, loosenings, harmless=[each for each in found if isinstance(each, str) and each not in named]
    )
    if not loosenings:
        return Stage("against", 0, f"nothing passes only because of what changed since {name}", subject=since)
    counts = ", ".join(counted(count, kind) for kind, count in Counter(each.kind for each in loosenings).items())
    details = tuple("; ".join([str(each), *each.changes]) for each in loosenings)
    return Stage("against", 1, f"loosened since {name}: {counts}", details=details, subject=since)


def _weigh(
    revision: Revision, config: Config, options: Options, done: Mapping[str, Stage]
) -> Iterator[Loosening | str]:
    then = revision.config
    if (old := revision.suite) and not config.has_sides:
        yield from (Loosening("case", case.id, "is gone") for case in old.cases)
    elif old:
        yield from _weigh_suite(revision, old, options, done)
    for name in ("rules", "layers"):
        if getattr(then, name) and not getattr(config, name):
            yield Loosening("setting", f"[{name}]", "is gone")
    if then.rules and config.rules and not done["rules"].exit_status:
        yield from weigh_rules(revision, then.rules, config.rules)
    if then.layers and config.layers and not done["layers"].exit_status:
        yield from weigh_layers(revision, then.layers, config.layers)


def _weigh_suite(
    revision: Revision, old: Suite, options: Options, done: Mapping[str, Stage]
) -> Iterator[Loosening | str]:
    run, measured, surveyed = (done[name].subject if name in done else None for name in ("run", "coverage", "ledger"))
    if not isinstance(run, Results):
        raise LikewiseError(f"--against {revision.name}: today's suite could not be run")
    coverage = measured.coverage if isinstance(measured, CoverageView) else None
    ledger = surveyed.ledger if isinstance(surveyed, LedgerView) else None
    shared, successors = shared_changes(revision, old, run.suite), successors_of(old, run)
    found = list(weigh_cases(revision, old, shared, run, options))
    yield from found
    named = {each.name for each in found if isinstance(each, Loosening)}
    rest = run._replace(cases=tuple(result for result in run.cases if result.case.id not in named))
    predecessors = {successors[case.id].case.id: case for case in old.cases if case.id in successors}
    yield from weigh_added(
        revision, old, shared, rest, options, predecessors=predecessors, coverage=coverage, ledger=ledger
    )
    yield from weigh_shares(revision, old, shared, run, options, coverage)
    if ledger or "ledger" not in done:  # one that was refused has failed the check already
        yield from weigh_ledger(revision, old, run.suite, shared, ledger, replay=options.replay)
