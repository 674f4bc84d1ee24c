"""What `likewise record` tells."""

import os
from collections import Counter
from typing import TextIO

from likewise.core.results import RecordOutcome
from likewise.core.suite import Suite
from likewise.core.text import counted
from likewise.core.verdict import Status
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.report.terminal.results import print_verdict


def print_recorded(recorded: RecordOutcome, suite: Suite, out: TextIO) -> None:
    printer, written = Printer(out), set(recorded.written)
    counts, skipped = Counter[str](), []
    for result in recorded.cases:
        case, verdict = result.case, result.verdict
        if verdict.status is Status.SAME:
            counts["recorded" if case.id in written else "unchanged"] += 1
        elif verdict.status is Status.SKIPPED:
            counts["skipped"] += 1
            skipped.append(f"{case.id}: {verdict.reason}")
        else:
            counts[f"{verdict.status} and not recorded"] += 1
            print_verdict(printer, result, suite, suite.limits.max_diff_lines)
    printer.section("contained", [recorded.contained] if recorded.contained else [])
    printer.section("for the ledger", list(recorded.for_ledger))
    printer.section("skipped", skipped)
    printer.section("recordings whose case is gone: remove them", list(map(os.path.relpath, recorded.orphans)))
    printer.gap()
    summary = ", ".join(f"{count:,} {what}" for what, count in counts.items())
    printer.line((f"{counted(len(recorded.cases), 'case')}: {summary}", STATUS_STYLES[recorded.exit_status]))
