"""`likewise run`."""

from pathlib import Path

import click

from likewise.cli import shared
from likewise.run.runner import Options
from likewise.run.selection import select_cases


@click.command("run")
@click.argument("case_files", nargs=-1, metavar="[CASE_FILE]...")
@click.option("-k", "--filter", "text", metavar="TEXT", help="Only ids that hold TEXT, or match it as a glob.")
@click.option("--failed", is_flag=True, help="Only the cases that failed when they last ran.")
@shared.jobs_option
@shared.keep_option
@shared.allow_same_option
@shared.json_option
@shared.config_option
def command(
    case_files: tuple[str, ...],
    text: str | None,
    failed: bool,
    jobs: int | None,
    keep: bool,
    allow_same: bool,
    json_file: str | None,
    config: Path | None,
) -> int:
    """Run both sides on the suite's cases, and report where they differ."""
    suite = shared.open_suite(config)
    cases = select_cases(suite, case_files, text, failed=failed)
    return shared.run_and_report(suite, cases, Options(jobs, keep, allow_same), json_file).exit_status
