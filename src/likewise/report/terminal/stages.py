"""What `likewise check` prints."""

from collections.abc import Sequence
from typing import TextIO

from likewise.audit.findings import Audit
from likewise.core.results import Results
from likewise.core.text import counted, some_of
from likewise.layers.job import LayersVerdict
from likewise.report.coverage_view import CoverageView
from likewise.report.loosening import Loosening, SinceRevision
from likewise.report.stage import Stage
from likewise.report.terminal.audit import print_audit
from likewise.report.terminal.coverage import print_coverage
from likewise.report.terminal.exploration import ExplorationView, print_findings
from likewise.report.terminal.layers import print_layers
from likewise.report.terminal.ledger import LedgerView, print_ledger
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.report.terminal.results import print_results
from likewise.report.terminal.rules import print_rules
from likewise.report.wording import at_most
from likewise.rules.job import RulesVerdict

_MOST_LISTED = 20
OUTCOMES = {0: "ok", 1: "FAILED", 2: "UNDECIDED", 130: "INTERRUPTED"}


def print_stage(stage: Stage, out: TextIO) -> None:
    """Print what a stage produced. One that has only a summary appears in the closing list alone."""
    if stage.subject is None:
        return
    printer = Printer(out)
    printer.line((f"== {stage.name}", "bold"))
    if isinstance(stage.subject, Results):
        print_results(stage.subject, out)
    elif isinstance(stage.subject, LedgerView):
        print_ledger(printer, stage.subject)
    elif isinstance(stage.subject, CoverageView):
        print_coverage(printer, stage.subject, stretches=3 if stage.exit_status else 0)
    elif isinstance(stage.subject, RulesVerdict):
        print_rules(printer, stage.subject)
    elif isinstance(stage.subject, LayersVerdict):
        print_layers(printer, stage.subject)
    elif isinstance(stage.subject, ExplorationView):
        print_findings(printer, stage.subject)
    elif isinstance(stage.subject, Audit):
        print_audit(stage.subject, out)
    elif isinstance(stage.subject, SinceRevision):
        _print_loosenings(Printer(out), stage.subject, stage.summary)
    printer.line()


def print_outcomes(stages: Sequence[Stage], closing: str, out: TextIO) -> None:
    printer = Printer(out)
    width = max(len(OUTCOMES[stage.exit_status]) for stage in stages)
    for stage in stages:
        word = OUTCOMES[stage.exit_status].ljust(width)
        printer.line((word, STATUS_STYLES[stage.exit_status]), f"  {stage.name}: {stage.summary}")
        if stage.subject and not isinstance(stage.subject, SinceRevision | Audit):  # theirs were printed in full
            for detail in stage.details:
                printer.line(" " * (width + 4), detail)
    if closing:
        printer.line((closing, "dim"))


def findings_of(stage: Stage) -> list[str]:
    """Why a stage failed, a line for each thing, where it can be told so."""
    if isinstance(stage.subject, SinceRevision):
        return ["; ".join([_title(group), *group[0].changes]) for group in stage.subject.grouped]
    if isinstance(stage.subject, LedgerView):
        ledger = stage.subject.ledger
        unsettled = [f"{line.status} {line.symbol}" for line in ledger.lines if not line.status.settled]
        return [*stage.details, *ledger.evidence.stale, *ledger.doubts, *unsettled]
    return [] if isinstance(stage.subject, CoverageView) and stage.exit_status == 1 else list(stage.details)


def _title(group: Sequence[Loosening]) -> str:
    first = group[0]
    if not group[1:]:
        return str(first)
    return f"each of {counted(len(group), first.kind)} ({some_of([each.name for each in group])}) {first.reason}"


def _print_loosenings(printer: Printer, since: SinceRevision, summary: str) -> None:
    for group in since.grouped:
        first = group[0]
        printer.gap()
        printer.line((_title(group), "bold red"), (f"  {first.place}" if first.place.file else "", "dim"))
        for change in at_most(first.changes, _MOST_LISTED):
            printer.line("  ", ("changed: ", "dim"), change)
        for line in at_most(first.evidence, _MOST_LISTED):
            printer.line("  ", line)
        if group[1:]:
            printer.line("  ", ("all of them: ", "dim"), ", ".join(each.name for each in group))
    printer.section(since.harmless_title, since.harmless, most=_MOST_LISTED)
    printer.gap()
    printer.line(summary)
