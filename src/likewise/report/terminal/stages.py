"""What `likewise check` prints."""

from collections.abc import Sequence
from typing import TextIO

from likewise.core.results import Results
from likewise.layers.job import LayersVerdict
from likewise.report.coverage_view import CoverageView
from likewise.report.stage import Stage
from likewise.report.terminal.coverage import print_coverage
from likewise.report.terminal.layers import print_layers
from likewise.report.terminal.ledger import LedgerView, print_ledger
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.report.terminal.results import print_results
from likewise.report.terminal.rules import print_rules
from likewise.rules.job import RulesVerdict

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
    printer.line()


def print_outcomes(stages: Sequence[Stage], out: TextIO) -> None:
    printer = Printer(out)
    width = max(len(OUTCOMES[stage.exit_status]) for stage in stages)
    for stage in stages:
        word = OUTCOMES[stage.exit_status].ljust(width)
        printer.line((word, STATUS_STYLES[stage.exit_status]), f"  {stage.name}: {stage.summary}")
        for detail in stage.details if stage.subject else ():
            printer.line(" " * (width + 4), detail)
