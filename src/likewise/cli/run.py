"""`likewise run`."""

from pathlib import Path

import click

from likewise.cli import shared
from likewise.run.runner import Options
from likewise.run.selection import select_cases


@click.command("run")
@shared.case_files_argument
@shared.filter_option
@click.option("--failed", is_flag=True, help="Only the cases that failed when they last ran.")
@shared.no_sampled_option
@shared.replay_option
@shared.allow_skipped_option
@shared.jobs_option
@shared.keep_option
@shared.allow_same_option
@shared.json_option
@shared.config_option
def command(
    case_files: tuple[str, ...],
    text: str | None,
    failed: bool,
    no_sampled: bool,
    replay: bool,
    allow_skipped: bool,
    jobs: int | None,
    keep: bool,
    allow_same: bool,
    json_file: str | None,
    config: Path | None,
) -> int:
    """Run both sides on the suite's cases, and report where they differ."""
    suite = shared.open_suite(config)
    cases = select_cases(suite, case_files, text, failed=failed)
    options = Options(jobs, keep, allow_same, no_sampled=no_sampled, replay=replay, allow_skipped=allow_skipped)
    return shared.run_and_report(suite, cases, options, json_file).exit_status
