"""`likewise show`."""

import sys
from pathlib import Path

import click

from likewise.cli import shared
from likewise.jobs.past_verdicts import newest_result
from likewise.jobs.suites import open_suite
from likewise.report.terminal.results import print_case


@click.command("show")
@click.argument("id", shell_complete=shared.case_ids)
@shared.config_option
def command(id: str, config: Path | None) -> int:
    """Print a case's input and newest verdict, with whole diffs."""
    results, observations, status = newest_result(open_suite(config), id)
    print_case(results.cases[0], results, observations, sys.stdout)
    return status
