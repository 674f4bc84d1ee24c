"""What `likewise merge` tells."""

from likewise.core.results import Results
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.report.terminal.results import print_alerts
from likewise.report.wording import ORPHANS, SUSPECTS, remarks, summary

_MOST_LISTED = 20


def print_merged(printer: Printer, results: Results) -> None:
    failing = [
        f"{result.verdict.status.upper()} {result.case.id}"
        + (f": {result.verdict.reason}" if result.verdict.reason else "")
        for result in results.cases
        if result.verdict.status.exit_status
    ]
    printer.section("failing cases", failing, "bold red", _MOST_LISTED)
    lines = remarks(results)
    for title, style in {ORPHANS: "bold red", SUSPECTS: "bold yellow"}.items():
        printer.section(title, lines[title], style, None)
    print_alerts(printer, results)
    printer.gap()
    printer.line((summary(results), STATUS_STYLES[results.exit_status]))
