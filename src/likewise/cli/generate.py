"""`likewise generate`."""

import sys
from pathlib import Path

import click

from likewise.cli import shared
from likewise.jobs.generate import generate
from likewise.jobs.suites import open_suite
from likewise.report.terminal.printer import Printer


@click.command("generate")
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if the file is stale.")
@shared.config_option
def command(check: bool, config: Path | None) -> int:
    """Write cases for the flags of the reference's parser."""
    stage = generate(open_suite(config, with_cases=False), check=check)
    Printer(sys.stdout).line(stage.summary)
    for note in stage.details:
        Printer(sys.stderr).line(f"note: {note}")
    return stage.exit_status
