"""The coverage pass: each case is run on the reference, plainly and with the instrument on."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from likewise.audit.baseline import run_reference
from likewise.audit.blind import why_blind
from likewise.audit.vacuous import vacuous
from likewise.core.case import Case, rounds_of
from likewise.core.errors import LikewiseError
from likewise.core.results import CaseResult
from likewise.core.suite import Command, Program, Suite
from likewise.core.verdict import Verdict
from likewise.coverage.measurement import Measurement, Span, Visit, settings_digest, visit_digest
from likewise.coverage.meter import Meter, Trace
from likewise.coverage.python_lines import listed_in
from likewise.coverage.reach import Marks, Reach
from likewise.ledger.code import Code, distinct_symbols, read_code
from likewise.ledger.evidence import Evidence
from likewise.ledger.measured import cases_that_ran
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.programs.checkout import seen_from_reference
from likewise.programs.files import named_files, source_files
from likewise.programs.origin import origin_of
from likewise.report.terminal.progress import progress
from likewise.run.plan import Plan
from likewise.run.trial import against_itself
from likewise.surface.source.languages import language_of
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost

_UNTOUCHED_CHANNELS = ("exit", "stdout", "result", "response")  # an instrument may add files, or write to stderr
_NO_COMMAND = Command("/bin/sh", ("/bin/sh", "-c", ":"))
_CODE_ONLY_IN_FUNCTIONS = (None, "c", "cpp", "go", "java", "rust")


class _Measured(NamedTuple):
    """What the reference runs of itself that the port must do in its place, and whether the case could fail."""

    reach: Reach
    vacuous: bool = False
    blind: str = ""


def measure(suite: Suite, evidence: Evidence, plan: Plan, meter: Meter, jobs: int | None) -> Measurement:
    origin, cases = origin_of(suite, plan.ref), cases_that_ran(suite, evidence)
    code = read_code(seen_from_reference(suite)) if suite.ref.sources else Code()
    listed: dict[str, Marks] = {}
    if meter.settings.tool == "python":
        listed = {meter.files[path]: marks for path in meter.python if (marks := listed_in(path))}
    task, visits, shared = partial(_guarded, plan, meter, _other_side(suite, plan, meter)), {}, dict[Marks, Marks]()
    with Pool(suite.root, contain=suite.contain) as pool, progress(len(cases)) as advance:
        for chosen, width in rounds_of(cases, jobs or suite.jobs or usable_cores()):
            for at, result in pool.map(task, chosen, width):
                case = chosen[at]
                reach, is_vacuous, blind = (
                    _Measured(Reach(unknown=result.reason)) if isinstance(result, Lost) else result
                )
                listed |= {file: marks.plus(listed.get(file, marks)) for file, marks in reach.listed.items()}
                visits[case.id] = Visit(
                    digest=visit_digest(case, plan.port),
                    ran={file: shared.setdefault(marks, marks) for file, marks in reach.ran.items()},
                    unknown=plan.redaction.hide.in_text(reach.unknown) if plan.redaction else reach.unknown,
                    vacuous=is_vacuous,
                    blind=blind,
                )
                advance(CaseResult(case, "", Verdict(evidence.outcomes[case.id].status)))
    if not any(each.ran for each in visits.values()):
        causes = list(dict.fromkeys(each.unknown for each in visits.values() if each.unknown)) or ["no case ran"]
        raise LikewiseError(*(f"{meter.settings.place}: coverage is unknown: {cause}" for cause in causes[:3]))
    functions = _functions(code, meter)
    with_code = {span.file for spans in functions.values() for span in spans} | _scripts(meter)
    with_code = with_code.intersection(meter.files.values()) | set(code.unread)
    return Measurement(
        reference=origin,
        runtime=plan.ref.runtime,
        settings=settings_digest(suite),
        listed=listed,
        unmeasured=sorted(with_code - set(listed)),
        functions=functions,
        visits={case.id: visits[case.id] for case in cases},
    )


def _functions(code: Code, meter: Meter) -> dict[str, list[Span]]:
    return {
        str(symbol): list(dict.fromkeys(span._replace(file=meter.name_of(span.file)) for span in spans))
        for symbol, spans in distinct_symbols(code, Path(meter.root)).items()
        if spans
    }


def _scripts(meter: Meter) -> set[str]:
    """The reference's files that may do something even if they define nothing."""
    languages = {name: language_of(Path(path), name) for path, name in meter.files.items()}
    return {name for name, language in languages.items() if language not in _CODE_ONLY_IN_FUNCTIONS}


def _other_side(suite: Suite, plan: Plan, meter: Meter) -> Program:
    """What to try scripts with. A port with files of the reference's, as in an upgrade, rightly runs those itself."""
    port = plan.port
    own = [*named_files(port, suite.root), *source_files(port.side, suite.root), *filter(None, [port.module_file])]
    return (
        port
        if own and meter.files.keys().isdisjoint(map(os.path.realpath, own))
        else port._replace(command=_NO_COMMAND)
    )


def _guarded(plan: Plan, meter: Meter, other: Program, workspace: Workspace, case: Case) -> _Measured:
    try:
        return _visit(plan, meter, other, workspace, case)
    except (LikewiseError, OSError) as error:
        return _Measured(Reach(unknown=str(error)))
    finally:
        workspace.drop_blobs()


def _visit(plan: Plan, meter: Meter, other: Program, workspace: Workspace, case: Case) -> _Measured:
    baseline = run_reference(plan, workspace, case)
    plain = baseline.attempts
    if trouble := plain[-1].fault or (not case.sampled and plain[0].cutoff and plain[0].cutoff.reason):
        return _Measured(Reach(unknown=f"the reference {trouble}"))
    is_vacuous = any(vacuous(plan, workspace, case, baseline))
    trace = Trace(meter, workspace)
    seen = observe(workspace, meter.setup, meter.ref, trace.instrumented(case))
    differences = () if case.sampled else against_itself(case, plain, [seen]).differences
    if changed := [each.channel for each in differences if each.channel in _UNTOUCHED_CHANNELS]:
        return _Measured(Reach(unknown=f"the reference's {changed[0]} is not the same when it is measured"), is_vacuous)
    reach = trace.read(seen)
    if reach.ran and any(step.shell is not None for step in case.steps):
        shared = _run_by_scripts(meter, other, workspace, baseline.hurried(case))
        reach = reach._replace(ran={file: marks.less(shared.get(file, Marks())) for file, marks in reach.ran.items()})
    return _Measured(reach, is_vacuous, "" if is_vacuous else why_blind(plan, workspace, case, baseline, seen))


def _run_by_scripts(meter: Meter, other: Program, workspace: Workspace, case: Case) -> dict[str, Marks]:
    """What the case's scripts run of the reference even in the port's turn, as when they name it by its path."""
    trace = Trace(meter, workspace)
    pairs = zip(case.steps, trace.instrumented(case).steps, strict=True)
    steps = tuple(plain if plain.shell is None else traced for plain, traced in pairs)
    observe(workspace, meter.setup, other, case._replace(steps=steps))
    return trace.read().ran
