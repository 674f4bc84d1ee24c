"""What several commands have in common."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import click

from likewise.cli.report_files import paths_in, report_files
from likewise.core.errors import LikewiseError
from likewise.core.project_files import KNOWN_NAME, LEDGER_NAME, PAGE_NAME, RECORDINGS_FOLDER
from likewise.core.suite import Suite
from likewise.core.text import visible

config_option = click.option(
    "-c",
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The config. By default, likewise.toml in this folder or the nearest one above it.",
)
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
brief_option = click.option("--brief", is_flag=True, help="Print at most 60 lines: counts, news, the largest causes.")
json_option = click.option("--json", "json_file", metavar="FILE", help="Write the results as JSON; - is stdout.")
publish_option = click.option("--publish", "publishing", is_flag=True, help="Write likewise.ledger.json and PARITY.md.")


def report_stream(json_file: str | None) -> TextIO:
    return sys.stderr if json_file == "-" else sys.stdout


def print_problems(problems: Iterable[str]) -> None:
    for problem in problems:
        print(visible(problem), file=sys.stderr)


def write_json(json_file: str | None, chunks: Iterable[bytes], *, failed: bool = False) -> None:
    """Write what --json asked for. Unless it tells that something `failed`, a later refusal removes it again."""
    if json_file is not None:
        report_files.write(json_file, chunks, failed=failed)


def files_of(suite: Suite) -> Iterator[str | Path]:
    """The inputs of a suite that loading it may not have read."""
    yield from {case.place.file for case in suite.cases}
    globs = []
    if suite.config:
        yield from (suite.root / name for name in (suite.config.name, KNOWN_NAME, LEDGER_NAME))
        globs += [PAGE_NAME, RECORDINGS_FOLDER, *suite.ledger.tests]
        globs += [glob for extractor in suite.ledger.extractors for glob in extractor.files]
    words = [suite.generate.parser.rpartition(":")[0]] if suite.generate else []
    for side in (suite.ref, suite.port):
        words += [*side.started_words, *side.build, *(word for each in side.requires for word in each.split())]
        words += [side.node.module] if side.node else []
        globs += [*side.sources, *(f"{folder}/**/*.py" for folder in (side.python.path if side.python else ()))]
    yield from (suite.root / path.replace("{root}", str(suite.root)) for path in paths_in(words))
    yield from report_files.among(suite.root, globs)


def refuse_overwriting(json_file: str | None, inputs: Iterable[str | Path]) -> None:
    """Refuse a slip such as `--json cases/a.json`, and remove an earlier report. Call it before the work starts."""
    report_files.claim([json_file], inputs)


def case_ids(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    """For shell completion."""
    from likewise.jobs.suites import open_suite

    try:
        return [case.id for case in open_suite(context.params.get("config")).cases if case.id.startswith(start)]
    except LikewiseError:
        return []
