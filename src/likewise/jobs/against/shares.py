"""Whatever raises the share of proven lines without proving one."""

import os
from collections.abc import Iterator

from likewise.core.globs import find_files
from likewise.core.results import Results
from likewise.core.suite import Suite
from likewise.coverage.meter import meter_of
from likewise.coverage.proof import Coverage
from likewise.jobs.against.changes import changes_between
from likewise.jobs.against.revision import Revision, files_line
from likewise.jobs.against.terms import SharedChanges, files_of, plan_at
from likewise.jobs.measuring import measure
from likewise.ledger.evidence import read_evidence
from likewise.ledger.measured import coverage_of
from likewise.programs.checkout import root_of
from likewise.report.loosening import Loosening
from likewise.run.plan import Options
from likewise.workers.pool import Pool


def weigh_shares(
    revision: Revision, old: Suite, shared: SharedChanges, run: Results, options: Options, coverage: Coverage | None
) -> Iterator[Loosening]:
    """`coverage` is today's, if it is known."""
    new, settings = run.suite, old.ledger.coverage
    if not settings:
        return
    # A build or a tool of the user's may read any file. Python's lines follow from the sources alone.
    causes = tuple(shared.certain or ([] if settings.tool == "python" else shared.possible))
    if changes := changes_between(settings, new.ledger.coverage, "ref.coverage"):
        yield Loosening("setting", "ref.coverage", "no longer measures as it did", tuple(changes))
    elif changes := _files_left_out(old, new):
        yield Loosening("setting", "ref.coverage", "measures fewer files", tuple(changes))
    elif options.replay:
        if shared.reference or changes_between(old.ref, new.ref):
            yield Loosening("setting", "ref.coverage", "is of another reference, and a replay measures none", causes)
    elif coverage and causes and (rises := _rises(_coverage_at(revision, old, shared, run, options), coverage)):
        reason = f"is higher only because of what changed since {revision.name}"
        yield Loosening("setting", "ref.coverage", reason, causes, evidence=tuple(rises))


def _files_left_out(old: Suite, new: Suite) -> list[str]:
    roots = [root_of(suite.ref, new.root) if suite.ref.git else suite.root for suite in (old, new)]
    then, now = files_of(old.ref, roots[0]), files_of(new.ref, roots[1])
    words = set(old.ref.started_words)  # most of which are no files
    tests_then, tests_now = (
        {os.path.relpath(path, roots[1]) for glob in suite.ledger.tests for path in find_files(roots[1], glob)}
        for suite in (old, new)
    )
    changes = files_line(then - now - words, "no longer among its sources")
    return changes + files_line(now & (tests_now - tests_then), "now among ledger.tests")


def _coverage_at(revision: Revision, old: Suite, shared: SharedChanges, run: Results, options: Options) -> Coverage:
    """What today's cases prove of the revision's reference."""
    assert old.ledger.coverage
    suite, evidence = old._replace(cases=run.suite.cases), read_evidence(run.suite, run.ref, run.port)
    with Pool(run.suite.root) as pool:
        plan = plan_at(revision, suite, shared, run, options, pool)
    if old.ref.git or not shared.has_files:  # then its files are not those of the checkout
        suite = suite._replace(root=run.suite.root)
    meter = meter_of(suite, plan.setup, old.ledger.coverage)
    return coverage_of(measure(suite, evidence, plan, meter, options.jobs), suite, evidence)


def _rises(then: Coverage, now: Coverage) -> list[str]:
    """A line for the whole if its share has risen, and one for each function that only now is proven in full."""
    shares = {"the reference": (then.lines, now.lines)}
    for name in then.measurement.functions:
        before, after = then.of_function(name), now.of_function(name)
        if before and after and after.share.proven == after.share.of:
            shares[name] = before.share, after.share
    return [
        f"today's cases prove {after} of {name}, but {before} of it as it was"
        for name, (before, after) in shares.items()
        if before.is_below(after)
    ]
