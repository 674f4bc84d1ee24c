"""`likewise explore`."""

import os
from pathlib import Path
from typing import Any

import click

from likewise.cli import shared
from likewise.cli.report_files import refuse_target
from likewise.cli.side_options import side_options
from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.explore.flags.inputs import samples_of
from likewise.explore.flags.values import flag_by_hand
from likewise.explore.job import explore
from likewise.explore.settings import Settings
from likewise.jobs.explore import is_vacuous, open_for_exploring, suite_of_one_case
from likewise.jobs.suites import run_with_progress
from likewise.report.terminal.exploration import ExplorationView, exploration_json, print_exploration, print_one_case
from likewise.run.plan import Options
from likewise.storage.case_files import write_cases
from likewise.suite.adhoc import adhoc_suite
from likewise.suite.side_options import SideOptions

_DEFAULT_SECONDS, _LONGEST = 20, 86_400


@click.command("explore")
@side_options
@click.option("--sample", "samples", multiple=True, metavar="FILE", help="An input that the program understands.")
@click.option("--flag", "flags", multiple=True, metavar="FLAG", help="One that --help omits: -x, --width=N, add/-f.")
@click.option("--call", "calls", multiple=True, metavar="NAME", help="Explore only this function; repeatable.")
@click.option("--seconds", type=float, metavar="N", help="How long to take; 20 by default.")
@click.option("--runs", type=click.IntRange(min=0), metavar="N", help="Search for N comparisons, with no clock.")
@click.option("--seed", type=int, default=0, metavar="N", help="Another seed tries other inputs.")
@click.option("--save", metavar="FILE", help="Add the findings, as cases, to a YAML or JSON file.")
@click.option("--save-passing", metavar="FILE", help="Add small agreeing cases that prove new lines to such a file.")
@click.option("--case", metavar="JSON", help="Run only this case, as a finding prints it, and search for nothing.")
@click.option("--no-contain", is_flag=True, help="Let generated arguments write anywhere and use the network.")
@shared.config_option
@shared.jobs_option
@shared.allow_same_option
@shared.json_option
@click.argument("operands", nargs=-1, metavar="[-- OPERANDS]")
def command(
    sides: SideOptions,
    samples: tuple[str, ...],
    flags: tuple[str, ...],
    save: str | None,
    save_passing: str | None,
    case: str | None,
    no_contain: bool,
    config: Path | None,
    json_file: str | None,
    operands: tuple[str, ...],
    **search: Any,  # the options that are fields of Settings as they are
) -> int:
    """Find differences that nobody wrote a case for."""
    if case is not None:
        of_a_search = (*sides, samples, flags, save, save_passing, json_file, operands)
        if any((*of_a_search, search["calls"], search["seconds"], search["runs"], search["seed"])):
            raise LikewiseError("--case runs on the config's sides, and takes only -c, --no-contain and --allow-same")
        return _run_one(suite_of_one_case(config, case), contain=not no_contain, allow_same=search["allow_same"])
    if search["seconds"] is None and search["runs"] is None:
        search["seconds"] = _DEFAULT_SECONDS
    if search["seconds"] is not None and not 0 < search["seconds"] <= _LONGEST:
        raise LikewiseError(f"--seconds: should be more than 0 and at most {_LONGEST:,}")
    targets = {
        option: file for option, file in (("--save", save), ("--save-passing", save_passing)) if file is not None
    }
    for option, file in targets.items():
        if Path(file).suffix.lower() not in (".yaml", ".yml", ".json"):
            raise LikewiseError(f"{option} {file}: should end in .yaml, .yml or .json")
        if json_file and os.path.realpath(file) == os.path.realpath(json_file):
            raise LikewiseError(f"{file}: cannot take both {option} and --json")
    by_hand = [flag_by_hand(text) for text in flags]
    suite, blank = _what_to_explore(sides, config)
    shared.refuse_overwriting(json_file, [*shared.files_of(suite), *samples])
    for file in targets.values():
        refuse_target(file, samples)
    if save_passing and not suite.ledger.coverage:
        raise LikewiseError("--save-passing needs a config with `coverage` under [ref], to know which lines are new")
    settings = Settings(blank, operands, samples=samples_of(samples), flags=by_hand, contain=not no_contain, **search)
    exploration = explore(suite, settings._replace(is_vacuous=is_vacuous if save_passing else None))
    view, saved_in, passing_in = ExplorationView(exploration, suite), None, None
    shared.write_json(json_file, exploration_json(view), failed=bool(exploration.exit_status))
    try:
        if save and exploration.findings:
            cases = [case for finding in exploration.findings for case in (finding.case, *finding.other_cases)]
            write_cases(Path(save), cases, append=True)
            saved_in = save
        if save_passing and exploration.passing.cases:
            write_cases(Path(save_passing), exploration.passing.cases, append=True)
        passing_in = save_passing
    finally:
        print_exploration(view, saved_in, passing_in, shared.report_stream(json_file))
    return exploration.exit_status


def _run_one(suite: Suite, *, contain: bool, allow_same: bool) -> int:
    suite = suite._replace(contain=suite.contain or contain)
    results = run_with_progress(suite, suite.cases, Options(allow_same=allow_same))
    print_one_case(results, shared.report_stream(None))
    return results.exit_status


def _what_to_explore(sides: SideOptions, config: Path | None) -> tuple[Suite, Case]:
    if sides == SideOptions():
        return open_for_exploring(config)
    if config or (sides.ref is None) != (sides.port is None):
        raise LikewiseError("give both --ref and --port, or neither and a config")
    suite = adhoc_suite(sides, (), b"", (), None, None)
    return suite._replace(cases=()), suite.cases[0]
