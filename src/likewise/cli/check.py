"""`likewise check`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import click

from likewise.cli import shared
from likewise.cli.outputs import Outputs, output_options
from likewise.core.errors import LikewiseError
from likewise.core.project_files import KNOWN_NAME, LEDGER_NAME, PAGE_NAME, json_by_line
from likewise.jobs.check import Gate, check
from likewise.jobs.suites import open_config, open_suite
from likewise.report.stage import exit_status_of
from likewise.report.terminal.stages import print_outcomes, print_stage
from likewise.rules.loading import files_of_rules
from likewise.run.plan import Options
from likewise.suite.discovery import Config

_KEPT_FILES = (KNOWN_NAME, LEDGER_NAME, PAGE_NAME)


@click.command("check")
@shared.publish_option
@click.option("--ratchet", is_flag=True, help="Let an unfinished port pass, as long as nothing proven is lost.")
@shared.no_sampled_option
@shared.replay_option
@shared.allow_skipped_option
@shared.jobs_option
@shared.allow_same_option
@output_options
@shared.config_option
def command(
    publishing: bool,
    ratchet: bool,
    no_sampled: bool,
    replay: bool,
    allow_skipped: bool,
    jobs: int | None,
    allow_same: bool,
    outputs: Outputs,
    config: Path | None,
) -> int:
    """The one gate for CI: run every stage that is configured."""
    options = Options(jobs, allow_same=allow_same, no_sampled=no_sampled, replay=replay, allow_skipped=allow_skipped)
    found = open_config(config)
    outputs.refuse_overwriting(_inputs(found))
    out, stages = outputs.stream, []
    for stage in check(found, options, Gate(publishing, ratchet)):
        stages.append(stage)
        print_stage(stage, out)
        out.flush()
        shared.print_problems(() if stage.subject else stage.details)
    print_outcomes(stages, out)
    status = exit_status_of(stages)
    rows = ({key: value for key, value in stage._asdict().items() if key != "subject"} for stage in stages)
    shared.write_json(outputs.json_file, json_by_line({"format": 1, "kind": "check"}, stages=rows), failed=bool(status))
    outputs.write_reports(stages)
    return status


def _inputs(config: Config) -> Iterator[str | Path]:
    yield from (config.path.with_name(name) for name in (config.path.name, *_KEPT_FILES))
    if config.rules:
        yield from files_of_rules(config.rules)
    if config.layers:
        yield from config.layers.files
    if config.has_sides:
        with contextlib.suppress(LikewiseError):  # the run stage tells of it
            yield from shared.files_of(open_suite(config.path, with_cases=False))
            yield from shared.files_of(open_suite(config.path))
