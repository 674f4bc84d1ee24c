"""What `likewise audit` tells."""

from collections import Counter
from typing import TextIO

from likewise.audit.findings import Audit
from likewise.core.text import counted
from likewise.report.terminal.printer import STATUS_STYLES, Printer

_MOST_NOTES = 10


def print_audit(audit: Audit, out: TextIO) -> None:
    printer, errors = Printer(out), audit.of_kind("error")
    for case, remark in [*audit.findings, *errors]:
        printer.gap()
        style = STATUS_STYLES[2 if remark.kind == "error" else 1]
        printer.line((remark.kind, style), " ", (case.id, "bold"), "  ", (str(case.place), "dim"))
        for at, line in enumerate(remark.detail.split("\n")):
            printer.line("    " if at else "  ", line)
    printer.section("notes", [f"{case.id}: {note.detail}" for case, note in audit.of_kind("note")], most=_MOST_NOTES)
    counts = [f"{count:,} {kind}" for kind, count in Counter(found.kind for _, found in audit.findings).items()]
    if errors:
        counts.append(f"{len(errors):,} could not be audited")
    printer.gap()
    summary = ", ".join(counts) or "no findings"
    printer.line((f"{counted(len(audit.cases), 'case')}: {summary}", STATUS_STYLES[audit.exit_status]))
