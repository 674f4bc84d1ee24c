"""`likewise run`."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import click

from likewise.cli import shared
from likewise.cli.outputs import Outputs, output_options
from likewise.cli.running import run_and_report
from likewise.core.errors import LikewiseError
from likewise.jobs.suites import open_suite
from likewise.run.plan import Options
from likewise.run.selection import select_cases


def _shard(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise click.BadParameter("should be I/N with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


@click.command("run")
@shared.case_files_argument
@shared.filter_option
@click.option("--failed", is_flag=True, help="Only the cases that failed when they last ran.")
@click.option("--watch", is_flag=True, help="Run again whenever the port's sources or the cases change.")
@click.option("--cached/--no-cached", default=None, help="Reuse the reference's earlier runs. On with --watch.")
@click.option("--shard", callback=_shard, metavar="I/N", help="Only the Ith of N parts of the suite.")
@click.option("--cluster", metavar="ADDRESS", help="Run the cases on this Dask cluster.")
@shared.brief_option
@shared.no_sampled_option
@shared.replay_option
@shared.allow_skipped_option
@shared.jobs_option
@shared.keep_option
@shared.allow_same_option
@output_options
@shared.config_option
def command(
    case_files: tuple[str, ...],
    texts: tuple[str, ...],
    failed: bool,
    watch: bool,
    brief: bool,
    outputs: Outputs,
    config: Path | None,
    **options: Any,
) -> int:
    """Run both sides on the suite's cases, and report where they differ."""
    if options["cached"] is None:
        options["cached"] = watch and not Options(**options).why_not_cached
    if watch and failed:
        raise click.UsageError("--failed does not go with --watch, which runs the failed cases first and then all")
    if watch:
        from likewise.jobs.watch import watch_suite

        def refused(refusal: LikewiseError) -> None:
            shared.print_problems(refusal.problems)
            outputs.report_refusal("run", refusal)

        run = partial(run_and_report, options=Options(**options), outputs=outputs, brief=brief)
        choose = partial(select_cases, files=case_files, texts=texts, failed=False)
        return watch_suite(config, choose, run, refused, filter(None, outputs), outputs.stream)
    suite = open_suite(config)
    cases = select_cases(suite, case_files, texts, failed=failed)
    return run_and_report(suite, cases, Options(**options), outputs, brief=brief).exit_status
