"""`likewise shrink`."""

from pathlib import Path

import click

from likewise.cli import shared
from likewise.core.errors import LikewiseError
from likewise.core.project_files import json_by_line
from likewise.explore.shrinking.failure import shrink_failure
from likewise.jobs.past_verdicts import no_such_case
from likewise.jobs.suites import open_suite
from likewise.report.terminal.printer import Printer
from likewise.report.terminal.shrink import print_shrunk
from likewise.storage.case_files import CASES_HEADER, case_as_data, write_cases


@click.command("shrink")
@click.argument("id", shell_complete=shared.case_ids)
@click.option("--seconds", type=click.FloatRange(min=0), default=60, show_default=True, help="When to stop trying.")
@click.option("--save", type=click.Path(path_type=Path), metavar="FILE", help="Add the small case to this case file.")
@shared.json_option
@shared.config_option
def command(id: str, seconds: float, save: Path | None, json_file: str | None, config: Path | None) -> int:
    """Cut a failing case down to what makes it fail."""
    suite = open_suite(config)
    shared.refuse_overwriting(json_file, shared.files_of(suite))
    cases = {case.id: case for case in suite.cases}
    if id not in cases:
        raise LikewiseError(no_such_case(id, suite))
    shrinking = shrink_failure(suite, cases[id], seconds)
    print_shrunk(Printer(shared.report_stream(json_file)), cases[id], shrinking, suite)
    shared.write_json(json_file, json_by_line(CASES_HEADER, cases=[case_as_data(shrinking.result.case)]))
    if save:
        write_cases(save, [shrinking.result.case], append=True)
    return 1
