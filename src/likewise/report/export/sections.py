"""Each kind of stage as a section of the shared view."""

from likewise.audit.findings import Audit
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Suite
from likewise.core.text import some_of
from likewise.core.verdict import Status
from likewise.layers.job import LayersVerdict
from likewise.report.commands import nested_ids, reproducing_command
from likewise.report.costs import cost_table
from likewise.report.coverage_view import CoverageView, coverage_remarks, coverage_table
from likewise.report.export.view import Block, Item, Section
from likewise.report.loosening import Review
from likewise.report.stage import Stage
from likewise.report.terminal import layers, rules
from likewise.report.terminal.ledger import LedgerView, progress_table
from likewise.report.wording import alerts, case_notes, cause_of, heading, remarks
from likewise.rules.job import RulesVerdict

_UNDECLARED = {"both_admit_diverge": "diverges"}


def section_of(stage: Stage) -> Section:
    section, subject = (
        Section(stage.name, stage.exit_status, stage.summary, leads=stage.name == "against"),
        stage.subject,
    )
    if isinstance(subject, Results):
        section = _run(section, subject)
    elif isinstance(subject, LedgerView):
        section = _ledger(section, subject)
    elif isinstance(subject, CoverageView):
        tables, remarks = {"lines": coverage_table(subject.coverage)}, {"take care": coverage_remarks(subject)}
        section = section._replace(tables=tables, remarks=remarks)
    elif isinstance(subject, RulesVerdict):
        section = _rules(section, subject)
    elif isinstance(subject, LayersVerdict):
        section = _layers(section, subject)
    elif isinstance(subject, Review):
        section = _review(section, subject)
    elif isinstance(subject, Audit):
        section = _audit(section, subject)
    section = section._replace(remarks={title: lines for title, lines in section.remarks.items() if lines})
    status = min(stage.exit_status, 2)
    if section.items and status <= max(item.exit_status for item in section.items):
        return section
    # A reader of items alone, such as a CI server, must not see a pass where the stage failed.
    notes = (
        *section.alerts,
        *stage.details,
        *(f"{title}: {some_of(lines)}" for title, lines in section.remarks.items()),
    )
    whole = Item(stage.name, ("ok", "failed", "error")[status], status, reason=stage.summary, notes=notes)
    return section._replace(items=[*section.items, whole])


def _run(section: Section, results: Results) -> Section:
    suite, nested = results.suite, nested_ids(results.suite)
    return section._replace(
        items=[_case(result, suite, nested) for result in results.cases],
        sides=(" ".join(suite.ref.words), " ".join(suite.port.words)),
        bars={"cases": {str(status): count for status, count in results.counts.items()}},
        tables={"time and peak memory": cost_table(results)},
        remarks=remarks(results),
        alerts=alerts(results),
    )


def _case(result: CaseResult, suite: Suite, nested: set[str]) -> Item:
    case, verdict = result.case, result.verdict
    passed = verdict.status is Status.SAME
    return Item(
        id=case.id,
        status=str(verdict.status),
        exit_status=verdict.status.exit_status,
        excused=verdict.status in (Status.KNOWN, Status.SKIPPED),
        place=case.place,
        reason=verdict.reason or (verdict.declared.why if verdict.declared else ""),
        notes=tuple(filter(None, [case.doc.strip(), *(f"{label}: {text}" for label, text in case_notes(result))])),
        blocks=tuple(
            Block(heading(each, case), each.summary, diff=each.diff, hint=each.hint, pictures=each.pictures)
            for each in verdict.differences
        ),
        reproduce=None if passed else reproducing_command(case, suite, replay=result.replayed, nested=nested),
        group=verdict.group and (verdict.group.id, cause_of(verdict.group)),
        hidden=verdict.hidden,
        costs=result.costs,
    )


def _ledger(section: Section, view: LedgerView) -> Section:
    ledger = view.ledger
    items = [
        Item(
            id=str(line.symbol),
            status=str(line.status),
            exit_status=int(not line.status.settled and not view.ratchet),
            excused=not line.status.settled and view.ratchet,
            reason=line.why or (f"named by {some_of(line.cases)}" if line.cases else "no case names it"),
        )
        for line in ledger.lines
    ]
    return section._replace(
        items=items,
        bars={
            kind: {str(status): count for status, count in counts.items()} for kind, counts in ledger.progress.items()
        },
        tables={"progress": progress_table(ledger)},
        remarks={
            "stale": list(ledger.evidence.stale),
            "take care": ledger.notes,
            "waivers that match nothing": [f"{waiver.place}: {waiver.subject}" for waiver in ledger.idle_waivers],
        },
        alerts=[f"cannot tell: {doubt}" for doubt in ledger.doubts],
        changes=list(map(str, view.changes)),
    )


def _review(section: Section, review: Review) -> Section:
    items = [
        Item(
            id=each.name,
            status="loosened",
            exit_status=1,
            place=each.place,
            reason=str(each),
            notes=(*(f"changed: {change}" for change in each.changes), *each.evidence),
            group=(f"loosened-{at}", f"{each.kind} {each.reason}"),
        )
        for at, group in enumerate(review.grouped)
        for each in group
    ]
    return section._replace(items=items, remarks={review.harmless_title: review.harmless})


def _audit(section: Section, audit: Audit) -> Section:
    items = [
        Item(case.id, remark.kind, 2 if remark.kind == "error" else 1, place=case.place, reason=remark.detail)
        for case, remark in [*audit.findings, *audit.of_kind("error")]
    ]
    return section._replace(items=items)


def _rules(section: Section, verdict: RulesVerdict) -> Section:
    counts = rules.bucket_counts(verdict.report)
    items = [
        Item(
            id=f"{group.bucket}/{group.events[0]}",
            status="declared" if group.in_scope else _UNDECLARED.get(group.bucket, "out of scope"),
            exit_status=int(not group.in_scope),
            excused=group.in_scope,
            reason=f"{rules.group_title(group)}: {some_of(group.events)}",
            notes=(*group.cause, f"example: {rules.example_text(group)}"),
            blocks=(Block("mutations", diff=diff),) if (diff := tuple(rules.mutation_diff(group))) else (),
        )
        for group in verdict.report.divergences
    ]
    return section._replace(
        items=items,
        sides=(verdict.settings.old, verdict.settings.new),
        bars={"events": counts},
        tables={"buckets": [["bucket", "events"], *([name, f"{count:,}"] for name, count in counts.items())]},
        remarks=rules.remarks(verdict),
    )


def _layers(section: Section, verdict: LayersVerdict) -> Section:
    items, tables, intervals = [], {}, {}
    for each in verdict.layers:
        layer = each.layer
        notes = [f"{title}: {line}" for title, lines in layers.findings(each).items() for line in lines]
        status = layers.STATUS_WORDS[each.exit_status]
        items.append(
            Item(layer.name, status, each.exit_status, reason=layers.layer_title(each), notes=(*each.problems, *notes))
        )
        if layer.table:
            tables["recomputed table"], intervals = layers.gap_table(layer), layer.table
    return section._replace(items=items, tables=tables, intervals=intervals)
