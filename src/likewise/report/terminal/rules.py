"""A rule change on a terminal."""

import json

from likewise.core.text import counted, some_of, to_bytes
from likewise.core.verdict import DiffLine
from likewise.explain.diff import diff_lines
from likewise.report.stage import Stage
from likewise.report.terminal.printer import Printer
from likewise.report.wording import at_most, shortened
from likewise.rules.canonical import canonicalize
from likewise.rules.findings import BUCKETS, Divergence, ParityReport
from likewise.rules.job import RulesVerdict

_MOST_LISTED = 20
_MOST_PROBLEMS = 10


def bucket_counts(report: ParityReport) -> dict[str, int]:
    return {bucket: len(getattr(report, bucket)) for bucket in BUCKETS}


def rules_stage(verdict: RulesVerdict) -> Stage:
    report = verdict.report
    shifted = len(report.old_admit_new_reject) + len(report.old_reject_new_admit)
    counts = {
        "with other mutations": len(report.both_admit_diverge),
        "shifted out of scope": len(report.out_of_scope),
        "shifted as declared": shifted - len(report.out_of_scope),
        "unchanged": len(report.both_admit_same) + len(report.both_reject),
    }
    parts = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    summary = f"{counted(sum(counts.values()), 'event')}: {parts}{'; undecided' if report.undecided else ''}"
    problems = tuple(report.undecided[-_MOST_PROBLEMS:])
    return Stage("rules", verdict.exit_status, summary, details=problems, subject=verdict)


def group_title(group: Divergence) -> str:
    label = "DECLARED" if group.in_scope else "DIVERGES" if group.bucket == "both_admit_diverge" else "OUT OF SCOPE"
    return f"{label} {group.bucket}, {counted(len(group.events), 'event')}"


def reasons_of(group: Divergence) -> list[str]:
    """Why a group's events may shift: each reason in the scope, with the entries that give it."""
    subjects: dict[str, list[str]] = {}
    for entry in group.declared:
        subjects.setdefault(entry.why or "no reason is given", []).append(entry.subject)
    return [f"{why} (in scope by {some_of(entries)})" for why, entries in subjects.items()]


def example_text(group: Divergence) -> str:
    event = group.example
    fields = {name: event[name] for name in event.__dataclass_fields__ if event[name]}
    return shortened(json.dumps(fields, ensure_ascii=False, default=dict))


def mutation_diff(group: Divergence) -> list[DiffLine]:
    old, new = ("".join(f"{canonicalize(mutation)}\n" for mutation in side.mutations) for side in group.details[:2])
    return [line for line in diff_lines(to_bytes(old), to_bytes(new), _MOST_LISTED) if line.kind != "position"]


def remarks(verdict: RulesVerdict) -> dict[str, list[str]]:
    report = verdict.report
    return {
        "rules whose outcome changed for events that stayed in their bucket": [
            f"{rule or 'the reasons'}: {counted(len(ids), 'event')} ({some_of(ids)})"
            for rule, ids in report.changed_rules.items()
        ],
        "rules that changed while no event's outcome did, so the corpus does not test the change": [
            f"{rule} ({edit})" for rule, edit in report.untested_changes.items()
        ],
        "policies that may decide otherwise with Cedar's schema; give it with --schema or the key schema": [
            f"{need.side}: {need.rule} {need.why}" for need in report.needs_schema
        ],
        "rules that never admitted an event, so the corpus does not test them": [
            f"{side}: {', '.join(rules)}" for side, rules in report.never_admitted.items() if rules
        ],
        "scope entries that nothing used": [f"{entry.place}: {entry.subject}" for entry in verdict.unused_scope],
        "allowed errors that never occurred": verdict.idle_allowances,
        "engine errors": [
            f"{side}: {reason} ({counted(count, 'time')}{', allowed' if reason in verdict.allowed else ''})"
            for side, errors in report.errors.items()
            for reason, count in errors.items()
        ],
    }


def print_rules(printer: Printer, verdict: RulesVerdict) -> None:
    report = verdict.report
    printer.line(("- old: ", "red"), verdict.settings.old, (f"  {report.old_version_hash[:19]}", "dim"))
    printer.line(("+ new: ", "green"), verdict.settings.new, (f"  {report.new_version_hash[:19]}", "dim"))
    printer.table([["bucket", "events"], *([name, f"{count:,}"] for name, count in bucket_counts(report).items())])
    for group in report.divergences[:_MOST_LISTED]:
        printer.gap()
        printer.line((group_title(group), "bold green" if group.in_scope else "bold red"), f": {some_of(group.events)}")
        for cause in group.cause:
            printer.line("  ", (cause, "yellow"))
        for reason in at_most(reasons_of(group), _MOST_LISTED):
            printer.line("  ", ("why: ", "dim"), reason)
        printer.line("  ", ("example: ", "dim"), example_text(group))
        for line in mutation_diff(group):
            printer.diff_line(line, "    ")
    rest = [f"{group_title(group)}: {'; '.join(group.cause)}" for group in report.divergences[_MOST_LISTED:]]
    printer.section("more divergences", rest, most=10 * _MOST_LISTED)
    for title, lines in remarks(verdict).items():
        printer.section(title, lines, "bold yellow", most=_MOST_LISTED)
