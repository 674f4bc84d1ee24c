"""Each kind of stage as a section of the shared view."""

import json
from collections import Counter

from likewise.audit.findings import Audit
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Suite
from likewise.core.text import counted, some_of
from likewise.core.verdict import Cause, Status
from likewise.layers.job import LayersVerdict, LayerVerdict
from likewise.ledger.ledger import Ledger, Line
from likewise.observe.substitution import Substitution
from likewise.programs.secrets import secrets_hidden
from likewise.report.commands import nested_ids, next_commands, reproducing_command, suite_command
from likewise.report.costs import cost_table
from likewise.report.coverage_view import CoverageView, coverage_remarks, coverage_table
from likewise.report.export.view import Block, Dispute, Item, Section
from likewise.report.loosening import SinceRevision
from likewise.report.stage import Stage
from likewise.report.terminal import layers, rules
from likewise.report.terminal.ledger import MEANINGS, LedgerView, progress_table, share_text
from likewise.report.wording import alerts, case_notes, heading, remarks
from likewise.rules.findings import Divergence
from likewise.rules.job import RulesVerdict

_UNDECLARED = {"both_admit_diverge": "diverges"}
_PARSE_ONLY = "cases show that it is parsed alike, but not that its effect is alike"
_GAP_SIGNS = "After a gap, * means that its interval leaves zero out, and o that it includes zero."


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
    elif isinstance(subject, SinceRevision):
        section = _loosenings(section, subject)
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
    with secrets_hidden(suite) as secrets:
        hide = secrets.hide if secrets else None
    return section._replace(
        items=[_case(result, suite, nested, hide) for result in results.cases],
        noun="case",
        accept=suite_command(suite, "accept"),
        hide=hide,
        sides=(" ".join(suite.ref.words), " ".join(suite.port.words)),
        bars={"cases": {str(status): count for status, count in results.counts.items()}},
        tables={"time and peak memory": cost_table(results)},
        remarks=remarks(results),
        alerts=alerts(results),
    )


def _case(result: CaseResult, suite: Suite, nested: set[str], hide: Substitution | None) -> Item:
    case, verdict = result.case, result.verdict
    blocks = tuple(
        Block(heading(each, case), each.summary, diff=each.diff, hint=each.hint, pictures=each.pictures)
        for each in verdict.differences
    )
    reproduce = show = accept = None
    if verdict.status is not Status.SAME:
        reproduce = reproducing_command(case, suite, replay=result.replayed, nested=nested)
    if verdict.status is Status.DIFFERS:
        accept = next(iter(next_commands(result, suite, show=False)), None)
    if any(block.is_cut for block in blocks):
        show = _showing_command(result, suite)
    if hide:
        reproduce, show = (command and hide.in_text(command) for command in (reproduce, show))
    return Item(
        id=case.id,
        status=str(verdict.status),
        exit_status=verdict.status.exit_status,
        excused=verdict.status in (Status.KNOWN, Status.SKIPPED),
        place=case.place,
        reason=verdict.reason or (verdict.declared.why if verdict.declared else ""),
        notes=tuple(filter(None, [case.doc.strip(), *(f"{label}: {text}" for label, text in case_notes(result))])),
        blocks=blocks,
        reproduce=reproduce,
        causes=verdict.causes if verdict.status.exit_status else (),
        hidden=verdict.hidden,
        costs=result.costs,
        case=case,
        show=show,
        accept=accept,
    )


def _showing_command(result: CaseResult, suite: Suite) -> str | None:
    """The command that prints a case's whole diffs. `likewise try` stores nothing, so it has to run again."""
    if suite.config:
        return next(iter(next_commands(result, suite)), None)
    whole = suite._replace(options=(*suite.options, "--full"))
    return reproducing_command(result.case, whole) or "add --full to the command that wrote this report"


def _symbol(line: Line, ledger: Ledger, *, ratchet: bool) -> Item:
    outcomes = ledger.evidence.outcomes
    failing = [id for id in line.cases if id in outcomes and outcomes[id].fails]
    cases = dict.fromkeys([*failing, *line.cases])
    notes = [f"failed by {some_of(failing)}"] if failing else []
    if line.share:
        notes.append(f"lines proven: {share_text(line)}")
    if not line.status.settled:
        notes += [f"the evidence is stale: {reason}" for reason in ledger.evidence.stale[:1]]
    return Item(
        id=str(line.symbol),
        status=str(line.status),
        exit_status=int(not line.status.settled and not ratchet),
        excused=not line.status.settled and ratchet,
        reason=line.why or (_PARSE_ONLY if line.parse_only else MEANINGS[line.status]),
        notes=tuple(notes),
        cases=tuple((id, str(outcomes[id].status) if id in outcomes else "not run") for id in cases),
    )


def _ledger(section: Section, view: LedgerView) -> Section:
    ledger = view.ledger
    return section._replace(
        items=[_symbol(line, ledger, ratchet=view.ratchet) for line in ledger.lines],
        noun="symbol",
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


def _loosenings(section: Section, since: SinceRevision) -> Section:
    items = [
        Item(
            id=each.name,
            status="loosened",
            exit_status=1,
            place=each.place,
            reason=str(each),
            notes=(*(f"changed: {change}" for change in each.changes), *each.evidence),
            causes=(Cause("", f"{each.kind} {each.reason}"),),
        )
        for group in since.grouped
        for each in group
    ]
    return section._replace(items=items, remarks={since.harmless_title: since.harmless})


def _audit(section: Section, audit: Audit) -> Section:
    items = [
        Item(case.id, remark.kind, 2 if remark.kind == "error" else 1, place=case.place, reason=remark.detail)
        for case, remark in [*audit.findings, *audit.of_kind("error")]
    ]
    return section._replace(items=items)


def _events(group: Divergence) -> Item:
    blocks = (Block("mutations", diff=diff),) if (diff := tuple(rules.mutation_diff(group))) else ()
    reasons = [f"why: {reason}" for reason in rules.reasons_of(group)]
    notes = [*group.cause, *reasons, f"example: {rules.example_text(group)}"]
    events = f"{counted(len(group.events), 'event')} ({some_of(group.events)})"
    if any(block.is_cut for block in blocks):
        notes.append("The diff is cut: `likewise rules --json FILE` writes every mutation of every event.")
    return Item(
        id=f"{group.bucket}/{group.events[0]}",
        status="declared" if group.in_scope else _UNDECLARED.get(group.bucket, "out of scope"),
        exit_status=int(not group.in_scope),
        excused=group.in_scope,
        reason=f"{events}; {reasons[0]}" if reasons else f"{rules.group_title(group)}: {some_of(group.events)}",
        notes=tuple(notes),
        blocks=blocks,
        causes=(Cause("", "; ".join(group.cause) or group.bucket),),
        events=group.events,
    )


def _rules(section: Section, verdict: RulesVerdict) -> Section:
    counts, items = rules.bucket_counts(verdict.report), list(map(_events, verdict.report.divergences))
    by_status = Counter(unchanged=counts["both_admit_same"] + counts["both_reject"])
    for item in items:
        by_status[item.status] += item.size
    return section._replace(
        items=items,
        sides=(verdict.settings.old, verdict.settings.new),
        bars={"events": by_status},
        tables={"buckets": [["bucket", "events"], *([name, f"{count:,}"] for name, count in counts.items())]},
        remarks=rules.remarks(verdict),
    )


def _layers(section: Section, verdict: LayersVerdict) -> Section:
    items = []
    for each in verdict.layers:
        layer = each.layer
        notes = [f"{title}: {line}" for title, lines in layers.findings(each).items() for line in lines]
        status = layers.STATUS_WORDS[each.exit_status]
        items.append(
            Item(layer.name, status, each.exit_status, reason=layers.layer_title(each), notes=(*each.problems, *notes))
        )
        if layer.table:
            intervals = [interval for row in layer.table.values() for interval in row.values()]
            section = section._replace(
                tables={"recomputed table": layers.gap_table(layer)},
                intervals=layer.table,
                disputes=_disputes(each),
                legend=_GAP_SIGNS if any(interval.text.endswith((" *", " o")) for interval in intervals) else "",
            )
    return section._replace(items=items, noun="layer")


def _disputes(verdict: LayerVerdict) -> dict[tuple[str, str], Dispute]:
    def published(value: object) -> str:
        return "not published" if value is None else f"published {json.dumps(value, ensure_ascii=False)}"

    resolved = {
        (entry.subject, entry.measure): Dispute("resolved", f"{published(entry.published)}; {entry.declaration.why}")
        for entry in verdict.resolved
        if entry.measure
    }
    gaps = {(gap.subject, gap.measure): Dispute("disagrees", published(gap.published)) for gap in verdict.layer.gaps}
    return resolved | gaps
