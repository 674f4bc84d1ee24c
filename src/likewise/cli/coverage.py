"""`likewise coverage`."""

import sys
from pathlib import Path

import click

from likewise.cli import shared
from likewise.cli.report_files import report_files
from likewise.core.errors import LikewiseError
from likewise.core.project_files import STORE_FOLDER
from likewise.core.results import INTERRUPTED
from likewise.core.text import to_bytes
from likewise.coverage.measurement import LATEST
from likewise.jobs.coverage import take_coverage
from likewise.jobs.suites import open_suite, run_with_progress
from likewise.report.pages.coverage_files import coverage_json, coverage_lcov
from likewise.report.terminal.coverage import print_coverage
from likewise.report.terminal.printer import Printer
from likewise.report.wording import summary
from likewise.run.plan import Options

_STRETCHES_SHOWN = 8


@click.command("coverage")
@shared.json_option
@click.option("--lcov", metavar="FILE", help="Write lcov, in which only proven lines count as covered.")
@click.option("--html", metavar="FILE", help="Write the source, with the cases that prove each line.")
@shared.no_sampled_option
@shared.replay_option
@shared.allow_skipped_option
@shared.jobs_option
@shared.config_option
def command(
    json_file: str | None,
    lcov: str | None,
    html: str | None,
    no_sampled: bool,
    replay: bool,
    allow_skipped: bool,
    jobs: int | None,
    config: Path | None,
) -> int:
    """Measure which of the reference's lines passing cases run."""
    suite, reports = open_suite(config), [json_file, lcov, html]
    stored = [suite.root / LATEST, suite.root / STORE_FOLDER / "results.json"]
    report_files.claim(reports, [*shared.files_of(suite), *stored])
    if not suite.ledger.coverage:
        forms = '"python", "gcov" or { env = …, report = … }'
        raise LikewiseError(f"{suite.ref.place}: say how to measure the reference: under [ref], coverage = {forms}")
    options = Options(jobs, no_sampled=no_sampled, replay=replay, allow_skipped=allow_skipped)
    results = run_with_progress(suite, suite.cases, options)
    if results.exit_status == INTERRUPTED:
        return INTERRUPTED
    view = take_coverage(suite, options)
    shared.write_json(json_file, coverage_json(view))
    if lcov:
        report_files.write(lcov, coverage_lcov(view), failed=False)
    if html:
        from likewise.report.pages.coverage import coverage_page

        report_files.write(html, [to_bytes(coverage_page(view))], failed=False)
    printer = Printer(sys.stderr if "-" in reports else sys.stdout)
    print_coverage(printer, view, stretches=_STRETCHES_SHOWN)
    printer.gap()
    printer.line(summary(results))
    printer.line((view.summary, "bold"))
    return 2 if view.doubts else 0
