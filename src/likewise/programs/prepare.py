"""From a side as it is written to a program that is built, found, checked and stamped."""

import contextlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from likewise.core.atomic import locked
from likewise.core.errors import LikewiseError
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.suite import Command, Program, Side, Suite
from likewise.observe.launch import Setup
from likewise.programs.checkout import checkout_of, root_of
from likewise.programs.fingerprint import stamped
from likewise.programs.query import Imported, ask, run_tool, setup_of
from likewise.programs.resolve import resolve_command, resolve_interpreter
from likewise.programs.secrets import secrets_hidden
from likewise.workers.pool import Pool


def prepare_programs(sides: Sequence[Side], suite: Suite, pool: Pool) -> list[Program]:
    for side in sides:
        checkout_of(side, suite.root, restore=True)  # an earlier run may have changed its files
    for side in sides:
        if side.build:
            _build(side, suite, pool)
    programs = find_programs(sides, suite, pool)
    for program in programs:
        if program.side.version:
            _check_version(program, suite, pool)
    return programs


def find_programs(sides: Sequence[Side], suite: Suite, pool: Pool, setup: Setup | None = None) -> list[Program]:
    """The sides as they are now, without running their `build`."""
    setup, found, problems = setup or setup_of(suite), [], list[str]()
    for side in sides:
        try:
            with secrets_hidden(suite):
                found.append(find_program(side, suite, setup, pool))
        except LikewiseError as error:
            problems += error.problems
    if problems:
        raise LikewiseError(*problems)
    return [_independent(each, found, suite, setup, pool) if each.side.independent else each for each in found]


def _independent(port: Program, found: list[Program], suite: Suite, setup: Setup, pool: Pool) -> Program:
    """The port with what is hidden from it. A reference that will not run is hidden as far as it is here."""
    ref = next((program for program in found if program.side.name == "ref"), Program(suite.ref))
    if not ref.runtime:
        with contextlib.suppress(LikewiseError):
            ref = find_program(suite.ref, suite, setup, pool, build_environment=False)
    from likewise.programs.hidden import hidden_from

    return port._replace(hidden=hidden_from(port, ref, suite))


def _build(side: Side, suite: Suite, pool: Pool) -> None:
    root = root_of(side, suite.root)
    with locked(root):  # two runs at once would build into the same files
        run_tool(pool, side.build, root, dict(os.environ), suite, f"{side.place}: the build of the {side.title}")


def find_program(side: Side, suite: Suite, setup: Setup, pool: Pool, *, build_environment: bool = True) -> Program:
    side = side.as_written
    if checkout := checkout_of(side, suite.root):
        side = side._replace(root=checkout.root, written_env=side.env)
    python = None
    if side.python:
        side, python = _with_python(side, suite, setup, pool, build_environment)
    command, probe, server, reset = (
        resolve_command(words, side, suite, setup) if words else None
        for words in (side.command, side.probe, side.server, side.reset_command)
    )
    if checkout:
        started = [each for each in (command, probe, server, python) if each]
        from likewise.programs.editable import past_editable_installs

        side = past_editable_installs(side, checkout, started, setup.path)
    imported = Imported()
    if python and side.module:
        from likewise.programs.python import python_probe

        probe, imported = python_probe(python, side, suite, setup, pool)
    elif side.node:
        from likewise.programs.node import node_probe

        probe, imported = node_probe(side, suite, setup, pool)
    names_a_python = any(each.python and (each.python.interpreter or each.requires) for each in (suite.ref, suite.port))
    environment = None
    if python and names_a_python:
        from likewise.programs.environment import describe

        environment = describe(python, side, setup, pool)
    program = Program(
        side=side,
        command=command,
        probe=probe,
        server=server,
        reset=reset,
        checkout=checkout,
        environment=environment,
        module_file=imported.origin,
        named_modules=imported.origins,
        slow_imports=imported.slow,
    )
    _require_its_own_code(program, suite)
    return stamped(program, suite.root, imported.files, imported.further)


def _with_python(side: Side, suite: Suite, setup: Setup, pool: Pool, build: bool) -> tuple[Side, Command]:
    """The side with any environment of its own first on PATH, and its Python."""
    python = resolve_interpreter(side, suite, setup)
    if side.requires:
        from likewise.programs.environment import own_environment

        scripts = own_environment(side, suite, setup, pool, build=build) / "bin"
        python = Command(f"{scripts}/python", (f"{scripts}/python", *python.argv[1:]))
        path = f"{scripts}:{side.env.get('PATH') or '{path}'}"
        side = side._replace(env=side.env | {"PATH": path}, written_env=side.as_written.env)
    return side, python


def _require_its_own_code(program: Program, suite: Suite) -> None:
    """Refuse a side that would run other code than its revision or its requirements say."""
    side, checkout, environment = program.side, program.checkout, program.environment
    who, origin = f"{side.place}: the {side.title}", Path(program.module_file)
    is_required = bool(side.requires and environment and origin.is_relative_to(environment.folder))
    if checkout and side.module and not (origin.is_relative_to(checkout.top) or is_required):
        cure = "; name its folder in python.path" if side.python else ""
        raise LikewiseError(f"{who}'s {side.module} is not from {side.git}: {origin} was imported{cure}")
    is_installed_too = side.requires and environment and side.module.partition(".")[0] in environment.modules
    if is_installed_too and not (is_required or suite.config):  # a config's `path` is the user's own choice
        cure = "run this from another folder, or say which in a config"
        raise LikewiseError(f"{who}'s {side.module} is both in this folder and among its requirements; {cure}")
    for case in suite.cases if side.requires and (side.command or side.serve) else ():
        if any("PATH" in step.env for step in case.steps):
            cure = "set it in the env of [ref] and [port]"
            raise LikewiseError(f"{case.place}: PATH would hide the {side.title}'s environment; {cure}")


def _check_version(program: Program, suite: Suite, pool: Pool) -> None:
    side = program.side
    assert side.version
    text, wanted = ask(pool, suite, setup_of(suite), program, side.version.argv), side.version.matches
    if wanted not in text and not compile_pattern(wanted).search(text, timeout=seconds_allowed(text)):
        asked = shlex.join(side.command + side.version.argv)
        heading = f"{side.place}: the {side.title} is the wrong program: `{asked}` does not print {wanted!r}"
        raise LikewiseError(heading, *(f"  {line}" for line in text.splitlines()[:3]))
