"""Claims of functions and methods that the reference never entered."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from likewise.audit.baseline import Baseline, claims_of
from likewise.audit.findings import Remark
from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.settings import CoverageSettings
from likewise.core.suite import Suite
from likewise.core.text import some_of
from likewise.coverage.measurement import Span
from likewise.coverage.meter import Meter, Trace, meter_of, project_meter
from likewise.coverage.python_lines import listed_in
from likewise.coverage.reach import Reach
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
    """The meter, and what the sources define. Without `sources`, only the files that a case runs are read."""

    meter: Meter
    functions: list[_Function] | None


def tracing_for(suite: Suite, plan: Plan, cases: Sequence[Case]) -> Tracing | None:
    """None if no case claims a function. A reference without `coverage` is tried as Python."""
    if not any(claims_of(case, *_KINDS) for case in cases):
        return None
    if not (suite.ref.sources or suite.ledger.coverage):
        return Tracing(project_meter(suite, plan.setup), None)
    meter = meter_of(suite, plan.setup, suite.ledger.coverage or CoverageSettings(suite.ref.place, "python"))
    return Tracing(meter, list(_functions_in(meter.files.items())))


def idle_claims(tracing: Tracing | None, workspace: Workspace, case: Case, baseline: Baseline) -> Iterator[Remark]:
    claims = list(dict.fromkeys((kind, name) for kind, name, _ in claims_of(case, *_KINDS)))
    if not (tracing and claims):
        return
    meter, functions = tracing
    reach, paths = _reach(meter, workspace, case, baseline), {name: path for path, name in meter.files.items()}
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
