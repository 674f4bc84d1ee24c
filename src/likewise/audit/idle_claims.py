"""Claims that nothing bears out: of functions that the reference never entered, and by cases that are blind."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from likewise.audit.baseline import Baseline, claims_of
from likewise.audit.findings import Audit, Remark
from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.settings import CoverageSettings
from likewise.core.suite import Suite
from likewise.core.text import some_of
from likewise.coverage.measurement import Span, Visit
from likewise.coverage.meter import Meter, Trace, meter_of, project_meter
from likewise.coverage.python_lines import listed_in
from likewise.coverage.reach import Marks, Reach
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.run.plan import Plan
from likewise.surface.source.definitions import outline_of

_KINDS = ("function", "method")


class _Function(NamedTuple):
    """`dotted` is its file's whole path and then its name, so that any ending of it may be claimed."""

    kind: str
    dotted: str
    span: Span


class Tracing(NamedTuple):
    """The meter, and what the sources define. Without `sources`, only the files that a case runs are read.

    `listed` is all that could run of each file, if coverage has been measured.
    """

    meter: Meter
    functions: list[_Function] | None
    listed: dict[str, Marks] = {}


def tracing_for(suite: Suite, plan: Plan, cases: Sequence[Case], listed: dict[str, Marks]) -> Tracing | None:
    """None if no case claims a function. A reference without `coverage` is tried as Python."""
    if not any(claims_of(case, *_KINDS) for case in cases):
        return None
    if not (suite.ref.sources or suite.ledger.coverage):
        return Tracing(project_meter(suite, plan.setup), None)
    meter = meter_of(suite, plan.setup, suite.ledger.coverage or CoverageSettings(suite.ref.place, "python"))
    return Tracing(meter, list(_functions_in(meter.files.items())), listed)


def idle_claims(
    tracing: Tracing | None, workspace: Workspace, case: Case, baseline: Baseline, visit: Visit | None
) -> Iterator[Remark]:
    """The case is traced, unless its `visit` already tells what it ran."""
    claims = list(dict.fromkeys((kind, name) for kind, name, _ in claims_of(case, *_KINDS)))
    if not (tracing and claims):
        return
    meter, functions = tracing.meter, tracing.functions
    reach = Reach(visit.ran, tracing.listed) if visit else _reach(meter, workspace, case, baseline)
    paths = {name: path for path, name in meter.files.items()}
    if functions is None:
        functions = list(_functions_in((paths[file], file) for file in reach.ran))

    def is_entered(span: Span) -> bool:
        listed = span.file in reach.ran and (reach.listed.get(span.file) or listed_in(paths[span.file]))
        return bool(listed and span.part_of(listed).is_entered_by(reach.ran[span.file]))

    watched = {meter.files[path] for path in meter.python} if meter.settings.tool == "python" else set(reach.listed)
    untraced = []
    for kind, name in claims:
        meant = [each.span for each in functions if each.kind == kind and each.dotted.endswith(f".{name}")]
        if reach.unknown or not meant or not all(span.file in watched for span in meant):
            untraced.append(f"{kind}:{name}")
        elif not any(map(is_entered, meant)):
            yield Remark("idle-claim", f"it claims {kind}:{name}, which the reference never executed")
    if untraced:
        why = reach.unknown or "not found in the sources that are measured"
        yield Remark("note", f"{some_of(untraced)} could not be traced: {why}")


def with_blind_claims(audit: Audit, proofs: Mapping[str, Sequence[str]]) -> Audit:
    """The audit with a finding for each blind case that a symbol rests on. `proofs` has the cases of each symbol."""
    resting: dict[str, list[str]] = {}
    for symbol, ids in proofs.items():
        for id in ids if all(id in audit.blind for id in ids) else ():
            resting.setdefault(id, []).append(symbol)
    found = {
        id: [Remark("idle-claim", f"only blind cases verify {some_of(symbols)}: {audit.blind[id]}")]
        for id, symbols in resting.items()
    }
    return audit._replace(cases=[(case, [*remarks, *found.get(case.id, ())]) for case, remarks in audit.cases])


def _functions_in(files: Iterable[tuple[str, str]]) -> Iterator[_Function]:
    for path, file in files:
        try:
            outline = outline_of(Path(path), file)
        except LikewiseError:  # its claims get a note
            continue
        module = os.path.splitext(path)[0].removesuffix("/__init__").replace("/", ".")
        for (kind, name, _), first, last in outline.extents if outline else ():
            yield _Function(kind, f"{module}.{name}", Span(file, first, last))


def _reach(meter: Meter, workspace: Workspace, case: Case, baseline: Baseline) -> Reach:
    if meter.settings.tool == "python" and not meter.python:
        return Reach(unknown="the reference is not Python, and has no `coverage`")
    trace = Trace(meter, workspace)
    seen = observe(workspace, meter.setup, meter.ref, trace.instrumented(case))
    if not case.sampled and [step.exit for step in seen.steps] != [step.exit for step in baseline.seen.steps]:
        return Reach(unknown="the reference's exit is not the same when it is measured")
    return trace.read(seen)
