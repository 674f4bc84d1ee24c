"""Loading and running a suite."""

from collections.abc import Sequence
from pathlib import Path

from likewise.core.case import Case
from likewise.core.results import Results
from likewise.core.settings import Config
from likewise.core.suite import Suite
from likewise.judge.comparators.table import comparator_options
from likewise.report.stage import Stage
from likewise.report.terminal.progress import progress
from likewise.report.wording import summary
from likewise.run.runner import Options, run_cases


def open_config(config: Path | None) -> Config:
    from likewise.suite.discovery import find_config
    from likewise.suite.load import load_config

    return load_config(find_config(config), comparator_options())


def open_suite(config: Path | None, *, with_cases: bool = True) -> Suite:
    from likewise.suite.discovery import find_config
    from likewise.suite.load import load_suite

    return load_suite(find_config(config), comparator_options(), with_cases=with_cases)


def run_with_progress(suite: Suite, cases: Sequence[Case], options: Options) -> Results:
    total = len(cases)
    if options.shard:
        from likewise.run.shards import cases_in_shard

        total = len(cases_in_shard(cases, *options.shard))
    with progress(total) as advance:
        return run_cases(suite, cases, options, advance)


def run_stage(results: Results) -> Stage:
    return Stage("run", results.exit_status, summary(results), subject=results)
