"""The reference's argparse parser, click command or Typer app, as a child process describes it."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.case import Fixture, Step
from likewise.core.errors import LikewiseError
from likewise.core.suite import Command, Program, Suite
from likewise.observe.launch import expand
from likewise.programs.checkout import root_of
from likewise.programs.environment import own_environment
from likewise.programs.query import report_of, setup_of
from likewise.programs.resolve import resolve_command
from likewise.programs.secrets import secrets_hidden
from likewise.workers.pool import Pool

_INSPECTOR = str(Path(__file__).with_name("parser_inspector.py"))

# The values for arguments that must name something that exists, each with its content in a case's `files`.
SAMPLE_FILES: dict[str, Any] = {"sample.txt": "", "sample-folder": {"dir": True}}


class Argument(NamedTuple):
    """A flag, or a positional if it has no `spellings`.

    `sample` is a fitting word for each value (none for a switch), or None if nothing fitted. `refused` has values that
    do not fit, by the name of their mistake. A `greedy` argument takes more words than its sample, if they follow.
    """

    name: str
    spellings: list[str]
    sample: list[str] | None
    needs_value: bool = False
    greedy: bool = False
    required: bool = False
    prompts: bool = False
    exits: bool = False
    choices: list[str] = []
    refused: dict[str, list[str]] = {}


class Exclusive(NamedTuple):
    """Arguments that exclude each other, as indexes into the parser's."""

    members: list[int]
    required: bool


class Parser(NamedTuple):
    """A command or subcommand. `names` are its name, then its aliases. `interspersed` flags may follow positionals."""

    library: str
    names: list[str]
    arguments: list[Argument]
    exclusive: list[Exclusive]
    commands: list["Parser"]
    needs_command: bool
    prefix_chars: str
    abbreviates: bool
    interspersed: bool
    refuses_unknown: bool


def inspect_parser(suite: Suite, pool: Pool) -> Parser:
    return parser_of(parser_report(suite, pool))


def parser_report(suite: Suite, pool: Pool) -> Any:
    """The parser as JSON values."""
    settings = suite.generate
    assert settings
    setup, side = setup_of(suite), suite.ref._replace(place=settings.place)
    python = resolve_command(settings.interpreter or (sys.executable,), side, suite, setup)
    setup = setup._replace(root=str(root_of(side, suite.root)))
    if side.requires and not settings.interpreter:
        own = own_environment(side._replace(root=Path(setup.root)), suite, setup, pool, build=True) / "bin/python"
        python = Command(str(own), (str(own),))
    folders = [expand(folder, {"root": setup.root}) for folder in side.python.path] if side.python else []
    step = Step(
        argv=("-B", _INSPECTOR, setup.root, settings.parser, *folders),
        timeout=suite.limits.default_timeout,
        fixtures=(Fixture("cwd/sample.txt", content=b""), Fixture("cwd/sample-folder/.keep", content=b"")),
    )
    failing = f"{settings.place}: cannot inspect {settings.parser}:"
    with secrets_hidden(suite):
        report = report_of(pool, setup, Program(side, python), step, failing)
    if "failure" in report:
        cause = report["failure"].replace(setup.root + os.sep, "")
        raise LikewiseError(f"{failing} {cause}")
    return report


def flag_names(parser: Parser) -> list[str]:
    """The name of each spelling of a flag, after the path of its subcommand: `-v`, `remote/add/--force`."""
    return list(dict.fromkeys(_flag_names(parser, "")))


def _flag_names(parser: Parser, path: str) -> Iterator[str]:
    yield from (path + spelling for argument in parser.arguments for spelling in argument.spellings)
    for command in parser.commands:
        yield from _flag_names(command, f"{path}{command.names[0]}/")


def parser_of(report: dict[str, Any]) -> Parser:
    return Parser(**report)._replace(
        arguments=[Argument(**each) for each in report["arguments"]],
        exclusive=[Exclusive(**each) for each in report["exclusive"]],
        commands=[parser_of(each) for each in report["commands"]],
    )
