"""`likewise harvest`."""

import os
from pathlib import Path
from typing import Any

import click

from likewise.cli import shared
from likewise.cli.report_files import paths_in
from likewise.core.errors import LikewiseError
from likewise.harvest.case_file import list_beside
from likewise.jobs.harvest import Request, harvest, open_for_harvesting
from likewise.report.terminal.harvest import harvest_json, print_harvest


@click.command("harvest", context_settings={"allow_interspersed_args": False})
@click.option("--command", metavar="NAME", help="Record the side's command, which the tests know by this name.")
@click.option("--python", "module", metavar="MODULE", help="Record the calls of this module.")
@click.option("--har", type=click.Path(path_type=Path), metavar="FILE", help="Take a capture's requests, not tests.")
@click.option("--host", "hosts", multiple=True, metavar="HOST", help="The service's host in the capture; repeatable.")
@click.option("--side", type=click.Choice(["ref", "port"]), default="ref", help="Whose tests they are; ref by default.")
@click.option("--env", "variables", multiple=True, metavar="NAME", help="A variable to record; repeatable.")
@click.option("--with", "test_requires", multiple=True, metavar="REQ", help="A package for the tests only; repeatable.")
@click.option("--most", type=click.IntRange(min=1), metavar="N", help="At most N for each function or set of flags.")
@click.option("--save", type=click.Path(path_type=Path), metavar="FILE", help="By default, cases/harvested.yaml.")
@click.option("--no-contain", is_flag=True, help="Let the replays write anywhere and use the network.")
@shared.config_option
@shared.jobs_option
@shared.json_option
@click.argument("tests", nargs=-1, metavar="-- TESTS...")
def command(
    tests: tuple[str, ...],
    save: Path | None,
    no_contain: bool,
    config: Path | None,
    json_file: str | None,
    **wanted: Any,  # the options that are fields of Request as they are
) -> int:
    """Run your tests, and save what they ask of the program as cases."""
    har = wanted["har"]
    if har and (tests or any(wanted[key] for key in ("command", "module", "variables", "test_requires", "most"))):
        raise LikewiseError("--har takes no tests, and none of --command, --python, --env, --with and --most")
    if not (har or tests):
        raise LikewiseError("name the tests to run, as in `likewise harvest -- make check`, or a capture with --har")
    if wanted["hosts"] and not har:
        raise LikewiseError("--host needs --har")
    if (name := wanted["command"]) is not None and ("/" in name or name in ("", ".", "..")):
        raise LikewiseError(f"--command {name}: should be a name on PATH, without a folder")
    if odd := [name for name in wanted["variables"] if not name or "=" in name]:
        raise LikewiseError(f"--env {odd[0].partition('=')[0]}: takes only a name; the value is the one in the tests")
    suite, blank = open_for_harvesting(config)
    save = save or suite.root / "cases/harvested.yaml"
    if json_file and os.path.realpath(json_file) in map(os.path.realpath, (save, list_beside(save))):
        raise LikewiseError(f"{json_file}: cannot take both the cases and --json")
    shared.refuse_overwriting(json_file, [*shared.files_of(suite), *paths_in([str(har)] if har else tests)])
    request = Request(tests, save, contain=not no_contain, tests_to_stderr=json_file == "-", **wanted)
    outcome = harvest(suite, blank, request)
    shared.write_json(json_file, harvest_json(outcome), failed=bool(outcome.exit_status))
    print_harvest(outcome, shared.report_stream(json_file))
    return outcome.exit_status
