"""`likewise record`."""

import sys
from pathlib import Path

import click

from likewise.cli import shared
from likewise.jobs.record import record
from likewise.jobs.suites import open_suite
from likewise.report.terminal.progress import progress
from likewise.report.terminal.record import print_recorded
from likewise.run.selection import select_cases


@click.command("record")
@shared.case_files_argument
@shared.filter_option
@shared.jobs_option
@shared.config_option
def command(case_files: tuple[str, ...], texts: tuple[str, ...], jobs: int | None, config: Path | None) -> int:
    """Store what the reference does, for `run --replay`."""
    suite = open_suite(config)
    cases = select_cases(suite, case_files, texts, failed=False)
    with progress(len(cases)) as advance:
        recorded = record(suite, cases, jobs, advance)
    print_recorded(recorded, suite, sys.stdout)
    return recorded.exit_status
