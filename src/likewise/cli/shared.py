"""What several commands have in common."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from likewise.core.atomic import write_atomically
from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.results import Results
from likewise.core.suite import Suite
from likewise.report.progress import progress
from likewise.report.terminal import print_results
from likewise.run.results_file import results_json
from likewise.run.runner import Options, run_cases

config_option = click.option(
    "-c",
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The config. By default, likewise.toml in this folder or the nearest one above it.",
)
ref_option = click.option("--ref", required=True, metavar="CMD", help="The original's command.")
port_option = click.option("--port", required=True, metavar="CMD", help="The replacement's command.")
case_files_argument = click.argument("case_files", nargs=-1, metavar="[CASE_FILE]...")
filter_option = click.option(
    "-k", "--filter", "text", metavar="TEXT", help="Only ids that hold TEXT, or match it as a glob."
)
no_sampled_option = click.option("--no-sampled", "--no-llm", is_flag=True, help="Skip sampled cases.")
replay_option = click.option("--replay", is_flag=True, help="Use recordings in place of the reference.")
allow_skipped_option = click.option(
    "--allow-skipped", is_flag=True, help="With --replay, skip cases that need the live reference."
)
jobs_option = click.option("-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Cases to run at once.")
keep_option = click.option("--keep", is_flag=True, help="Leave both sides' sandboxes, and say where.")
allow_same_option = click.option("--allow-same", is_flag=True, help="Let both sides be the same program.")
json_option = click.option("--json", "json_file", metavar="FILE", help="Write the results as JSON; - is stdout.")


def open_suite(config: Path | None, *, with_cases: bool = True) -> Suite:
    from likewise.judge.comparators import comparator_options
    from likewise.suite.config import find_config
    from likewise.suite.load import load_suite

    return load_suite(find_config(config), comparator_options(), with_cases=with_cases)


def run_and_report(suite: Suite, cases: Sequence[Case], options: Options, json_file: str | None) -> Results:
    if json_file not in (None, "-"):
        _check_json_target(str(json_file), suite)
    with progress(len(cases)) as advance:
        results = run_cases(suite, cases, options, advance)
    if json_file == "-":
        sys.stdout.buffer.writelines(results_json(results))
    elif json_file is not None:
        write_atomically(Path(json_file), results_json(results))
    print_results(results, sys.stderr if json_file == "-" else sys.stdout)
    return results


def _check_json_target(file: str, suite: Suite) -> None:
    """`likewise run --json cases/a.json` is an easy slip, and would replace the cases with their results."""
    if os.path.isdir(file or "."):
        raise LikewiseError(f"--json {file}: is a folder")
    inputs = {case.place.file for case in suite.cases} | {pin.declaration.place.file for pin in suite.pins.values()}
    inputs |= {str(suite.root / word) for word in (str(suite.config), *suite.ref.command, *suite.port.command)}
    if os.path.isfile(file) and os.path.realpath(file) in map(os.path.realpath, inputs):
        raise LikewiseError(f"--json {file}: is part of the suite, and would be overwritten")
