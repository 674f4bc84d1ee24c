"""`likewise run`."""

import re
from pathlib import Path
from typing import Any

import click

from likewise.cli import shared
from likewise.cli.outputs import Outputs, output_options
from likewise.cli.running import run_and_report
from likewise.core.errors import LikewiseError
from likewise.core.results import INTERRUPTED
from likewise.jobs.suites import open_suite
from likewise.run.runner import Options
from likewise.run.selection import select_cases
from likewise.storage.verdicts import Store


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
@click.option("--shard", callback=_shard, metavar="I/N", help="Only the Ith of N parts of the suite.")
@click.option("--cluster", metavar="ADDRESS", help="Run the cases on this Dask cluster.")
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
    outputs: Outputs,
    config: Path | None,
    **options: Any,
) -> int:
    """Run both sides on the suite's cases, and report where they differ."""
    if watch and failed:
        raise click.UsageError("--failed does not go with --watch, which runs the failed cases first and then all")
    if watch:
        return _watch(config, case_files, texts, Options(**options), outputs)
    suite = open_suite(config)
    cases = select_cases(suite, case_files, texts, failed=failed)
    return run_and_report(suite, cases, Options(**options), outputs).exit_status


def _watch(
    config: Path | None, files: tuple[str, ...], texts: tuple[str, ...], options: Options, outputs: Outputs
) -> int:
    from likewise.jobs.watch import Watcher

    watcher = Watcher(open_suite(config), filter(None, outputs))
    while True:
        try:
            watcher.follow(suite := open_suite(config))
            cases, statuses = select_cases(suite, files, texts, failed=False), Store(suite.root).statuses()
            failed = [case for case in cases if case.id in statuses and statuses[case.id].exit_status]
            for round in [failed, cases] if 0 < len(failed) < len(cases) else [cases]:
                if run_and_report(suite, round, options, outputs).interrupted:
                    return INTERRUPTED
                outputs.stream.flush()
        except LikewiseError as refusal:  # the next save may mend it
            shared.print_problems(refusal.problems)
            outputs.report_refusal("run", refusal)
        print("\nwatching for changes; Ctrl-C stops", file=outputs.stream, flush=True)
        try:
            watcher.wait()
        except KeyboardInterrupt:  # no run was cut short, so the last one's reports stand
            return INTERRUPTED
