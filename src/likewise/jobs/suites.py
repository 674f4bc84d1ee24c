"""Loading and running a suite."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from likewise.core.case import Case
from likewise.core.results import Results
from likewise.core.suite import Suite
from likewise.report.stage import Stage
from likewise.report.terminal.progress import progress
from likewise.report.wording import summary
from likewise.run.plan import Options
from likewise.run.runner import run_cases
from likewise.run.selection import cases_in_shard
from likewise.table import case_keys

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


def run_with_progress(suite: Suite, cases: Sequence[Case], options: Options) -> Results:
    with progress(len(cases_in_shard(cases, *options.shard) if options.shard else cases)) as advance:
        return run_cases(suite, cases, options, advance)


def run_stage(results: Results) -> Stage:
    return Stage("run", results.exit_status, summary(results), subject=results)
