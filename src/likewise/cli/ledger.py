"""`likewise ledger`."""

import os
from pathlib import Path

import click

from likewise.cli import shared
from likewise.core.project_files import LEDGER_NAME, STORE_FOLDER
from likewise.core.text import counted
from likewise.jobs.ledger import publish, survey
from likewise.jobs.suites import open_suite
from likewise.ledger.published import ledger_json
from likewise.report.terminal.ledger import LedgerView, ledger_summary, print_ledger
from likewise.report.terminal.printer import STATUS_STYLES, Printer


@click.command("ledger")
@shared.publish_option
@click.option("--check", is_flag=True, help="Exit 1 while anything is neither verified nor waived, or is stale.")
@shared.json_option
@shared.config_option
def command(publishing: bool, check: bool, json_file: str | None, config: Path | None) -> int:
    """List what the reference has, and what is proven of each."""
    suite = open_suite(config)
    inputs = (file for file in shared.files_of(suite) if file != suite.root / LEDGER_NAME)  # that one is this JSON
    shared.refuse_overwriting(json_file, [*inputs, suite.root / STORE_FOLDER / "results.json"])
    surveyed = survey(suite)
    ledger, test_map = surveyed.ledger(), surveyed.test_map()
    written = publish(ledger, test_map) if publishing else []
    shared.write_json(json_file, ledger_json(ledger))
    printer = Printer(shared.report_stream(json_file))
    print_ledger(printer, LedgerView(ledger))
    printer.gap()
    if test_map:
        page = os.path.relpath(suite.root / STORE_FOLDER / "test-map.md")
        printer.line(f"passing cases claim {test_map.claimed:,} of {counted(test_map.tests, 'test')}: see {page}")
    for path in written:
        printer.line(f"wrote {os.path.relpath(path)}")
    printer.line((ledger_summary(ledger), STATUS_STYLES[0 if ledger.proven else 1]))
    return int(not ledger.proven if check else bool(ledger.idle_waivers))
