"""What several commands have in common."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import click

from likewise.core.atomic import write_atomically
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.core.text import visible
from likewise.jobs.suites import open_suite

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
    "-k",
    "--filter",
    "texts",
    multiple=True,
    metavar="TEXT",
    help="Only ids that hold TEXT, or match it as a glob; repeatable.",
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
publish_option = click.option("--publish", "publishing", is_flag=True, help="Write likewise.ledger.json and PARITY.md.")


def report_stream(json_file: str | None) -> TextIO:
    return sys.stderr if json_file == "-" else sys.stdout


def print_problems(problems: Iterable[str]) -> None:
    for problem in problems:
        print(visible(problem), file=sys.stderr)


def write_json(json_file: str | None, chunks: Iterable[bytes]) -> None:
    if json_file == "-":
        sys.stdout.buffer.writelines(chunks)
    elif json_file is not None:
        write_atomically(Path(json_file), chunks)


def files_of(suite: Suite) -> Iterator[str | Path]:
    yield from {case.place.file for case in suite.cases}
    yield from {pin.declaration.place.file for pin in suite.pins.values()}
    yield from (suite.root / word for word in (str(suite.config), *suite.ref.words, *suite.port.words))


def refuse_overwriting(output: str | None, inputs: Iterable[str | Path]) -> None:
    """`likewise run --json cases/a.json` is an easy slip, and would replace the cases with their results."""
    if output is None or output == "-":
        return
    if os.path.isdir(output or "."):
        raise LikewiseError(f"{output or '.'}: is a folder, and cannot take a report")
    if os.path.isfile(output) and os.path.realpath(output) in map(os.path.realpath, inputs):
        raise LikewiseError(f"{output}: is part of the input, and would be overwritten")


def case_ids(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    """For shell completion."""
    try:
        return [case.id for case in open_suite(context.params.get("config")).cases if case.id.startswith(start)]
    except LikewiseError:
        return []
