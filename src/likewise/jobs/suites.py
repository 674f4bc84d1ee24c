"""Loading and running a suite."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.results import Results
from likewise.core.suite import Suite
from likewise.report.stage import Stage
from likewise.report.terminal.progress import progress
from likewise.report.wording import summary
from likewise.run.plan import Options
from likewise.run.runner import run_cases
from likewise.run.selection import cases_in_shard
from likewise.table import case_keys, is_command_line

if TYPE_CHECKING:
    from likewise.suite.discovery import Config


def open_config(config: Path | None) -> "Config":
    from likewise.suite.discovery import find_config
    from likewise.suite.load import load_config

    return load_config(find_config(config), case_keys())


def open_suite(config: "Path | Config | None", *, with_cases: bool = True) -> Suite:
    from likewise.suite.discovery import Config, find_config
    from likewise.suite.load import load_suite

    return load_suite(config if isinstance(config, Config) else find_config(config), case_keys(), with_cases=with_cases)


def open_for_exploring(config: Path | None) -> tuple[Suite, Case]:
    """A suite that may have no cases yet, and a case of one step that has nothing but the config's defaults."""
    from likewise.suite.load import blank_case

    suite = open_suite(config, with_cases=False)
    blank, has_cases = blank_case(suite, case_keys())
    if blank.steps[1:] or not is_command_line(blank.steps[0]):
        raise LikewiseError(f"{blank.place}: these defaults leave no plain command line to explore")
    blank = blank._replace(checks=(), symbols=(), expected_fail=None, sampled=False, attempts=1, min_pass=1)
    return open_suite(config) if has_cases else suite, blank


def run_with_progress(suite: Suite, cases: Sequence[Case], options: Options) -> Results:
    with progress(len(cases_in_shard(cases, *options.shard) if options.shard else cases)) as advance:
        return run_cases(suite, cases, options, advance)


def run_stage(results: Results) -> Stage:
    return Stage("run", results.exit_status, summary(results), subject=results)
