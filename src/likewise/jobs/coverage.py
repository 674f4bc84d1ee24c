"""Measuring the reference case by case, in a pass of its own, and holding the share to its floor."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from likewise.core.atomic import write_atomically
from likewise.core.case import Case, rounds_of
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.coverage.measurement import (
    LATEST,
    Measurement,
    Visit,
    measurement_json,
    settings_digest,
    visit_digest,
)
from likewise.coverage.meter import Meter, meter_of
from likewise.coverage.python_lines import listed_in
from likewise.coverage.reach import Marks, Reach
from likewise.jobs.visit import visit
from likewise.ledger.code import Code, distinct_symbols, read_code
from likewise.ledger.evidence import read_evidence
from likewise.ledger.ledger import waives_source
from likewise.ledger.measured import cases_that_ran, coverage_of, read_coverage
from likewise.programs.checkout import seen_from_reference
from likewise.programs.origin import origin_of, program_if_installed
from likewise.programs.secrets import secrets_hidden
from likewise.report.coverage_view import CoverageView
from likewise.report.stage import Stage
from likewise.run.plan import Options, Plan, plan_for
from likewise.storage.verdicts import Store
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost


def take_coverage(suite: Suite, options: Options) -> CoverageView:
    """The coverage of a suite that has just run. Nothing is built again, since the run speaks of these programs."""
    settings = suite.ledger.coverage
    assert settings
    with Pool(suite.root, contain=suite.contain) as pool:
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
            jobs = options.jobs or suite.jobs or usable_cores()
            measurement = _measure(suite, cases_that_ran(suite, evidence), plan, meter, pool, jobs)
            Store(suite.root).made()
            write_atomically(suite.root / LATEST, measurement_json(measurement))
            coverage = coverage_of(measurement, suite, evidence)
    paths = {name: Path(path) for path, name in meter.files.items()} if meter else {}
    return CoverageView(
        coverage, {name: paths.get(name, suite.root / name) for name in coverage.files}, evidence.doubts
    )


def _measure(suite: Suite, cases: Sequence[Case], plan: Plan, meter: Meter, pool: Pool, jobs: int) -> Measurement:
    origin = origin_of(suite, plan.ref)
    code = read_code(seen_from_reference(suite)) if suite.ref.sources else Code()
    listed: dict[str, Marks] = {}
    if meter.settings.tool == "python":
        listed = {name: marks for path, name in meter.files.items() if (marks := listed_in(path))}
    visits, shared = {}, dict[Marks, Marks]()
    for chosen, width in rounds_of(cases, jobs):
        for at, result in pool.map(partial(visit, plan, meter), chosen, width):
            reach, vacuous = (Reach(unknown=result.reason), False) if isinstance(result, Lost) else result
            for file, marks in reach.listed.items():
                listed[file] = marks.plus(listed.get(file, marks))
            visits[chosen[at].id] = Visit(
                digest=visit_digest(chosen[at], plan.port),
                ran={file: shared.setdefault(marks, marks) for file, marks in reach.ran.items() if file in listed},
                unknown=plan.redaction.hide.in_text(reach.unknown) if plan.redaction else reach.unknown,
                vacuous=vacuous,
            )
    if not any(each.ran for each in visits.values()):
        causes = list(dict.fromkeys(each.unknown for each in visits.values() if each.unknown)) or ["no case ran"]
        raise LikewiseError(*(f"{meter.settings.place}: coverage is unknown: {cause}" for cause in causes[:3]))
    # A link and its target are one file, which the meter knows by one name.
    alias = {
        span.file: meter.files.get(os.path.realpath(path), span.file)
        for (_, path), spans in code.spans.items()
        for span in spans
    }
    functions = {
        str(symbol): list(dict.fromkeys(span._replace(file=alias[span.file]) for span in spans))
        for symbol, spans in distinct_symbols(code, Path(meter.root)).items()
        if spans
    }
    expected = {*alias.values(), *code.unread, *(name for name in meter.files.values() if name.endswith(".py"))}
    return Measurement(
        reference=origin,
        runtime=plan.ref.runtime,
        settings=settings_digest(suite),
        listed=listed,
        unmeasured=sorted(expected - set(listed)),
        functions=functions,
        visits={case.id: visits[case.id] for case in cases},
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
        return Stage("coverage", 1, view.summary, details=(f"min_coverage asks for {floor:g}%",), subject=view)
    return Stage("coverage", 0, view.summary, subject=view)
