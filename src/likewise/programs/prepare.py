"""From a side as it is written to a program that is built, found, checked and stamped."""

import os
import shlex
from collections.abc import Sequence

from likewise.core.atomic import locked
from likewise.core.errors import LikewiseError
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.suite import Program, Side, Suite
from likewise.core.text import to_text
from likewise.observe.helper import Helper, run_helper
from likewise.observe.launch import Setup
from likewise.programs.fingerprint import stamped
from likewise.programs.query import ask, setup_of
from likewise.programs.resolve import resolve_command
from likewise.programs.secrets import secrets_hidden
from likewise.workers.pool import Pool

_OUTPUT_LINES_SHOWN = 30


def prepare_programs(sides: Sequence[Side], suite: Suite, pool: Pool) -> list[Program]:
    for side in sides:
        if side.build:
            _build(side, suite, pool)
    programs = find_programs(sides, suite, pool)
    for program in programs:
        if program.side.version:
            _check_version(program, suite, pool)
    return programs


def find_programs(sides: Sequence[Side], suite: Suite, pool: Pool, setup: Setup | None = None) -> list[Program]:
    """The sides as they are now, without building them."""
    setup, found, problems = setup or setup_of(suite), [], list[str]()
    for side in sides:
        try:
            with secrets_hidden(suite):
                found.append(find_program(side, suite, setup, pool))
        except LikewiseError as error:
            problems += error.problems
    if problems:
        raise LikewiseError(*problems)
    return found


def _build(side: Side, suite: Suite, pool: Pool) -> None:
    with locked(suite.root):  # two runs at once would build into the same files
        output = pool.call(
            run_helper,
            Helper(side.build, str(suite.root), env=dict(os.environ), timeout=suite.limits.max_build_seconds),
        )
    if output.failure:
        limit = " (max_build_seconds)" if output.timed_out else ""
        heading = f"{side.place}: the build of the {side.title} {output.failure}{limit}"
        raise LikewiseError(heading, *_quoted(output.stdout), *_quoted(output.stderr))


def _quoted(output: bytes) -> list[str]:
    return ["  " + line.expandtabs() for line in to_text(output).splitlines()[-_OUTPUT_LINES_SHOWN:]]


def find_program(side: Side, suite: Suite, setup: Setup, pool: Pool) -> Program:
    command, probe = (
        resolve_command(words, side, suite, setup) if words else None for words in (side.command, side.probe)
    )
    if not side.python:
        return stamped(Program(side, command, probe), suite.root)
    from likewise.programs.python import python_probe

    probe, imported = python_probe(side, suite, setup, pool)
    return stamped(Program(side, command, probe, module_file=imported.origin), suite.root, imported.files)


def _check_version(program: Program, suite: Suite, pool: Pool) -> None:
    side = program.side
    assert side.version
    text, wanted = ask(pool, suite, setup_of(suite), program, side.version.argv), side.version.matches
    if wanted not in text and not compile_pattern(wanted).search(text, timeout=seconds_allowed(text)):
        asked = shlex.join(side.command + side.version.argv)
        heading = f"{side.place}: the {side.title} is the wrong program: `{asked}` does not print {wanted!r}"
        raise LikewiseError(heading, *(f"  {line}" for line in text.splitlines()[:3]))
