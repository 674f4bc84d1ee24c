"""The ledger on a terminal."""

from collections import Counter
from typing import NamedTuple

from likewise.core.text import counted, some_of
from likewise.ledger.ledger import Ledger, Line, Proof
from likewise.ledger.published import Change
from likewise.report.terminal.printer import Printer

COLUMNS = (Proof.VERIFIED, "parse only", Proof.WAIVED, Proof.FAILING, Proof.NAME_ONLY, Proof.MISSING)
MEANINGS = {
    Proof.VERIFIED: "a passing case proves it, and no case that names it fails",
    Proof.FAILING: "a case that names it or runs it fails, or is accepted only as a gap",
    Proof.NAME_ONLY: "the port has its name, but no passing case proves it",
    Proof.MISSING: "no passing case proves it, and its name was not found in the port",
}
_MOST_LISTED = 15


class LedgerView(NamedTuple):
    """A ledger and its `changes` since the committed one. Under a `ratchet`, an open symbol fails nothing."""

    ledger: Ledger
    changes: list[Change] = []
    ratchet: bool = False


def progress_table(ledger: Ledger) -> list[list[str]]:
    """A header, a row for each kind, and the totals."""
    progress = ledger.progress
    total = sum(progress.values(), Counter[str]())
    columns = [column for column in COLUMNS if column != "parse only" or total[column]]
    rows = [*progress.items(), ("all", total)] if len(progress) > 1 else progress.items()
    figures = ([kind, f"{counts.total():,}", *(f"{counts[column]:,}" for column in columns)] for kind, counts in rows)
    return [["kind", "symbols", *columns], *figures]


def ledger_summary(ledger: Ledger) -> str:
    total = sum(ledger.progress.values(), Counter[str]())
    parts = ", ".join(f"{total[column]:,} {column}" for column in COLUMNS if total[column])
    faults = ["the evidence is stale"] if ledger.evidence.stale else []
    if ledger.doubts:
        faults.append(f"{counted(len(ledger.doubts), 'doubt')}: {ledger.doubts[0]}")
    return "; ".join([f"{counted(len(ledger.lines), 'symbol')}: {parts}", *faults])


def share_text(line: Line) -> str:
    if not line.share:
        return ""
    return f"{line.share} ({line.share.proven:,} of {line.share.of:,})" if line.share.of else "unknown"


def _described(line: Line) -> str:
    share = f"  lines proven: {share_text(line)}" if line.share else ""
    return f"{line.symbol}{share}" + (f"  ({some_of(line.cases)})" if line.cases else "")


def print_ledger(printer: Printer, view: LedgerView) -> None:
    ledger = view.ledger
    printer.table(progress_table(ledger))
    for status in (Proof.FAILING, Proof.NAME_ONLY, Proof.MISSING):
        lines = [line for line in ledger.lines if line.status is status]
        printer.section(f"{status}: {MEANINGS[status]}", list(map(_described, lines)), most=_MOST_LISTED)
    claimed = [line for line in ledger.lines if line.status is Proof.VERIFIED and line.is_partly_proven]
    printer.section("verified by a claim, and only partly proven", list(map(_described, claimed)), most=_MOST_LISTED)
    printer.section("changed since the committed ledger", list(map(str, view.changes)), most=_MOST_LISTED)
    printer.section("take care", ledger.notes, "bold yellow", most=_MOST_LISTED)
    printer.section("doubts, which leave the ledger unproven", ledger.doubts, "bold red", most=_MOST_LISTED)
    idle = [f"{waiver.place}: {waiver.subject} ({waiver.why})" for waiver in ledger.idle_waivers]
    printer.section("waivers that match nothing: remove them", idle, "bold red")
    cure = "likewise coverage" if ledger.suite.ledger.coverage else "likewise run"
    printer.section(f"stale, so nothing is verified until `{cure}`", list(ledger.evidence.stale), "bold yellow")
