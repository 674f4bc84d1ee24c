"""`likewise review`."""

import sys
from pathlib import Path

import click

from likewise.cli import shared
from likewise.jobs.review import review
from likewise.jobs.suites import open_suite
from likewise.report.terminal.printer import Printer


@click.command("review")
@shared.config_option
def command(config: Path | None) -> int:
    """Decide on the last run's failures, a cause at a time."""
    return review(open_suite(config), Printer(sys.stdout), can_ask=sys.stdin.isatty() and sys.stdout.isatty())
