"""From a side as it is written to a program that is built, found, checked and stamped."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from likewise.core.atomic import locked
from likewise.core.errors import LikewiseError
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.suite import Command, Program, Side, Suite
from likewise.core.text import to_text
from likewise.observe.helper import Helper, run_helper
from likewise.observe.launch import Setup
from likewise.programs.fingerprint import stamped
from likewise.programs.query import ask
from likewise.programs.resolve import resolve_command
from likewise.workers.pool import Pool

_OUTPUT_LINES_SHOWN = 30


class _Found(NamedTuple):
    """`origin` is the file that a `python` side imports."""

    program: Program
    origin: str | None = None


def prepare_programs(suite: Suite, setup: Setup, pool: Pool, *, allow_same: bool) -> tuple[Program, Program]:
    ref, port = _prepare([suite.ref, suite.port], suite, setup, pool)
    return _distinct(ref, port, suite, allow_same)


def unstamped_programs(suite: Suite, setup: Setup, *, allow_same: bool) -> tuple[Program, Program]:
    """Two plain commands whose verdict is not stored, so that hashing them would only cost time."""
    ref, port = (_Found(Program(it, resolve_command(it.command, it, suite, setup))) for it in (suite.ref, suite.port))
    return _distinct(ref, port, suite, allow_same)


def _distinct(ref: _Found, port: _Found, suite: Suite, allow_same: bool) -> tuple[Program, Program]:
    if not allow_same and (shared := _what_is_shared(ref, port, suite)):
        raise LikewiseError(
            f"{suite.port.place}: the reference and the port {shared},"
            " so nothing could differ; pass --allow-same if that is what you want"
        )
    return ref.program, port.program


def prepare_sides(sides: Sequence[Side], suite: Suite, setup: Setup, pool: Pool) -> list[Program]:
    return [found.program for found in _prepare(sides, suite, setup, pool)]


def find_programs(sides: Sequence[Side], suite: Suite, setup: Setup, pool: Pool) -> list[Program]:
    """The sides as they are now, without building them."""
    return [found.program for found in _find(sides, suite, setup, pool)]


def _prepare(sides: Sequence[Side], suite: Suite, setup: Setup, pool: Pool) -> list[_Found]:
    for side in sides:
        if side.build:
            _build(side, suite, pool)
    found = _find(sides, suite, setup, pool)
    for program, _ in found:
        if program.side.version:
            _check_version(program, suite, setup, pool)
    return found


def _find(sides: Sequence[Side], suite: Suite, setup: Setup, pool: Pool) -> list[_Found]:
    found, problems = [], list[str]()
    for side in sides:
        try:
            found.append(_resolve(side, suite, setup, pool))
        except LikewiseError as error:
            problems += error.problems
    if problems:
        raise LikewiseError(*problems)
    return found


def _build(side: Side, suite: Suite, pool: Pool) -> None:
    with locked(suite.root):  # two runs at once would build into the same files
        output = pool.call(
            run_helper, Helper(side.build, str(suite.root), dict(os.environ), suite.limits.max_build_seconds)
        )
    if output.failure:
        limit = " (max_build_seconds)" if output.failure.startswith("timed out") else ""
        heading = f"{side.place}: the build of the {side.title} {output.failure}{limit}"
        raise LikewiseError(heading, *_quoted(output.stdout), *_quoted(output.stderr))


def _quoted(output: bytes) -> list[str]:
    return ["  " + line.expandtabs() for line in to_text(output).splitlines()[-_OUTPUT_LINES_SHOWN:]]


def _resolve(side: Side, suite: Suite, setup: Setup, pool: Pool) -> _Found:
    command, probe = (resolve_command(it, side, suite, setup) if it else None for it in (side.command, side.probe))
    if not side.python:
        return _Found(stamped(Program(side, command, probe), suite.root))
    from likewise.programs.python import python_probe

    probe, imported = python_probe(side, suite, setup, pool)
    return _Found(stamped(Program(side, command, probe), suite.root, imported.files), imported.origin)


def _what_is_shared(ref: _Found, port: _Found, suite: Suite) -> str | None:
    """Sides that differ in their probes may share a command, if no case rests on it alone."""
    old, new = ref.program, port.program
    if old.side.env != new.side.env:
        return None
    if ref.origin and ref.origin == port.origin:
        return f"import the same file ({ref.origin})"
    if old.probe and new.probe and _identity(old.probe) == _identity(new.probe):
        return f"are the same program ({shlex.join(new.side.probe)})"
    only_prepares = old.probe and all(any(step.call for step in case.steps) for case in suite.cases)
    if old.command and new.command and _identity(old.command) == _identity(new.command) and not only_prepares:
        return f"are the same program ({shlex.join(new.side.command)})"
    return None


def _identity(command: Command) -> tuple[object, ...]:
    # A link's own name counts: busybox goes by it, and so does a virtual environment's python.
    folder, name = os.path.split(command.executable)
    words = [os.path.normpath(word) if os.path.isabs(word) else word for word in command.argv[1:]]
    return os.path.realpath(folder), name, words


def _check_version(program: Program, suite: Suite, setup: Setup, pool: Pool) -> None:
    side = program.side
    assert side.version
    text, wanted = ask(pool, suite, setup, program, side.version.argv), side.version.matches
    if wanted not in text and not compile_pattern(wanted).search(text, timeout=seconds_allowed(text)):
        asked = shlex.join(side.command + side.version.argv)
        heading = f"{side.place}: the {side.title} is the wrong program: `{asked}` does not print {wanted!r}"
        raise LikewiseError(heading, *(f"  {line}" for line in text.splitlines()[:3]))
