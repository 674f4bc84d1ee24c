"""Taking a suite's coverage, by measuring or from a recording, and holding the share to its floor."""

from pathlib import Path

from likewise.core.atomic import write_atomically
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.core.text import some_of
from likewise.coverage.measurement import LATEST, measurement_json
from likewise.coverage.meter import meter_of
from likewise.jobs.measuring import measure
from likewise.ledger.evidence import read_evidence
from likewise.ledger.ledger import waives_source
from likewise.ledger.measured import coverage_of, read_coverage
from likewise.programs.origin import program_if_installed
from likewise.programs.secrets import secrets_hidden
from likewise.report.coverage_view import CoverageView
from likewise.report.stage import Stage
from likewise.run.plan import Options, plan_for
from likewise.storage.verdicts import Store
from likewise.workers.pool import Pool


def take_coverage(suite: Suite, options: Options) -> CoverageView:
    """The coverage of a suite that has just run. Nothing is built again, since the run speaks of these programs."""
    settings = suite.ledger.coverage
    assert settings
    with Pool(suite.root) as pool:
        ref, port = (program_if_installed(side, suite, pool) for side in (suite.ref, suite.port))
    evidence = read_evidence(suite, ref, port)
    if evidence.stale:
        raise LikewiseError(*(f"coverage is unknown, since {cause}" for cause in evidence.stale))
    coverage, lack = read_coverage(suite, ref, port, evidence, replay=True) if options.replay else (None, "")
    if not (coverage or ref.runtime):
        cure = "run `likewise check --publish` where it is installed, which records its coverage"
        raise LikewiseError(f"{settings.place}: coverage is unknown: {lack}, and the reference is not here; {cure}")
    with secrets_hidden(suite) as redaction:
        plan = plan_for(suite, Options(allow_same=True), ref, port)._replace(redaction=redaction)
        meter = meter_of(suite, plan.setup, settings) if ref.runtime else None
    if not coverage:
        assert meter
        (suite.root / LATEST).unlink(missing_ok=True)  # it must not speak for a pass that fails
        measurement = measure(suite, evidence, plan, meter, options.jobs)
        Store(suite.root).made()
        write_atomically(suite.root / LATEST, measurement_json(measurement))
        coverage = coverage_of(measurement, suite, evidence)
    paths = {name: Path(path) for path, name in meter.files.items()} if meter else {}
    return CoverageView(
        coverage, {name: paths.get(name, suite.root / name) for name in coverage.files}, evidence.doubts
    )


def coverage_stage(suite: Suite, options: Options) -> Stage:
    view, floor = take_coverage(suite, options), suite.ledger.check.min_coverage
    share, waivers = view.coverage.lines, suite.ledger.waivers
    doubts = [f"no line is proven, as {doubt}" for doubt in view.doubts]
    if floor:
        doubts += [
            f"min_coverage cannot be decided, as the coverage of {file} is unknown;"
            f' a waiver of "source:{file}" accepts that'
            for file in view.coverage.measurement.unmeasured
            if not any(waives_source(waiver, file) for waiver in waivers)
        ]
    if doubts:
        return Stage("coverage", 2, view.summary, details=tuple(doubts), subject=view)
    if floor and share.proven * 100 < floor * share.of:
        summary = f"{view.summary}; min_coverage asks for {floor:g}%"
        if idle := [*view.coverage.vacuous, *view.coverage.blind]:
            summary += f"; vacuous or blind, and so no proof: {some_of(idle)}"
        return Stage("coverage", 1, summary, subject=view)
    return Stage("coverage", 0, view.summary, subject=view)
