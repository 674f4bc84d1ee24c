"""`likewise check`."""

from collections.abc import Iterator
from pathlib import Path

import click

from likewise.cli import shared
from likewise.cli.outputs import Outputs, output_options
from likewise.core.project_files import KNOWN_NAME, LEDGER_NAME, PAGE_NAME, json_by_line
from likewise.jobs.check import Gate, Project, check, not_looked_at, open_project
from likewise.report.stage import exit_status_of
from likewise.report.terminal.brief import print_brief_check
from likewise.report.terminal.stages import print_outcomes, print_stage
from likewise.rules.loading import files_of_rules
from likewise.run.plan import Options
from likewise.storage.verdicts import Store

_KEPT_FILES = (KNOWN_NAME, LEDGER_NAME, PAGE_NAME)


@click.command("check")
@shared.publish_option
@click.option("--ratchet", is_flag=True, help="Let an unfinished port pass, as long as nothing proven is lost.")
@click.option("--strict", is_flag=True, help="Also audit the cases, and fail on symbols that are weakly proven.")
@click.option("--against", metavar="REV", help="Fail on what passes only because it was loosened since this revision.")
@click.option("--explore", type=click.FloatRange(0, 86_400, min_open=True), metavar="SECONDS", help="Also explore.")
@click.option("--seed", type=int, metavar="N", help="With --explore: the inputs of an earlier run.")
@shared.brief_option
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
    strict: bool,
    against: str | None,
    explore: float | None,
    seed: int | None,
    brief: bool,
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
    if seed is not None and explore is None:
        raise click.UsageError("--seed goes with --explore SECONDS")
    gate = Gate(publish=publishing, ratchet=ratchet, strict=strict, against=against, explore=explore, seed=seed)
    project = open_project(config)
    outputs.refuse_overwriting(_inputs(project))
    before = Store(project.suite.root).statuses() if brief and project.suite else {}
    out, stages = outputs.stream, []
    for stage in check(project, options, gate):
        stages.append(stage)
        if not brief:
            print_stage(stage, out)
            out.flush()
            shared.print_problems(() if stage.subject else stage.details)
    status = exit_status_of(stages)
    closing = "" if status else not_looked_at(project, gate)
    if brief:
        print_brief_check(stages, before, closing, out)
    else:
        print_outcomes(stages, closing, out)
    rows = ({key: value for key, value in stage._asdict().items() if key != "subject"} for stage in stages)
    shared.write_json(outputs.json_file, json_by_line({"format": 1, "kind": "check"}, stages=rows), failed=bool(status))
    outputs.write_reports(stages)
    return status


def _inputs(project: Project) -> Iterator[str | Path]:
    config = project.config
    yield from (config.path.with_name(name) for name in (config.path.name, *_KEPT_FILES))
    if config.rules:
        yield from files_of_rules(config.rules)
    if config.layers:
        yield from config.layers.files
    if project.suite:
        yield from shared.files_of(project.suite)
