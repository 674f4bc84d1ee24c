"""The suite of `likewise try`, made from its options. It imports no parser and no validator, to start quickly."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from likewise.core.case import Case, Fixture, Step
from likewise.core.content import Content
from likewise.core.errors import Place
from likewise.core.suite import Limits, Side, Suite
from likewise.core.text import visible
from likewise.suite.cases.copying import copy_of, parents_of, sandbox_path
from likewise.suite.cases.each import find_each
from likewise.suite.formats.document import Mistakes
from likewise.suite.schema import constraints

_Copies = dict[str, tuple[Fixture, str]]  # by sandbox path: the fixture, and the path that it was copied from


def adhoc_suite(
    ref: str,
    port: str,
    argv: Sequence[str],
    stdin: Content,
    files: Sequence[str],
    each: str | None,
    timeout: float | None,
    *,
    pty: bool = False,
) -> Suite:
    mistakes, limits, root = Mistakes(), Limits(), Path.cwd()
    sides = side_of("ref", ref, mistakes), side_of("port", port, mistakes)
    if timeout is not None and not 0 < timeout <= limits.max_timeout:
        mistakes.add(Place("--timeout"), f"should be more than 0 and at most {limits.max_timeout:g} s (max_timeout)")
    step = Step(tuple(argv), stdin=stdin, timeout=timeout or Step().timeout, mode="pty" if pty else "pipe")
    shared: _Copies = {}
    for path in files:
        _copy(path, shared, Place("--file"), mistakes)
    steps = {"try": step._replace(fixtures=_fixtures(shared))} if each is None else {}
    try:
        matches = [] if each is None else find_each(root, each)
    except ValueError as error:
        mistakes.add(Place("--each"), str(error))
        matches = []
    for match in matches:
        copies = dict(shared)
        name = _copy(match.path, copies, Place("--each"), mistakes)
        last = f"./{name}" if name.startswith("-") else name
        steps[visible(match.path)] = step._replace(argv=(*argv, last), fixtures=_fixtures(copies))
    mistakes.raise_any()
    return Suite(root, None, *sides, tuple(Case(name, Place(""), (one,)) for name, one in steps.items()))


def side_of(name: str, command: str, mistakes: Mistakes) -> Side:
    """The side that `--ref` or `--port` names."""
    place = Place(f"--{name}")
    try:
        constraints.no_nul(command)
        constraints.command_line(command)
    except ValueError as error:
        mistakes.add(place, str(error))
        return Side(name, place, ())
    return Side(name, place, tuple(shlex.split(command)))


def _copy(source: str, copies: _Copies, option: Place, mistakes: Mistakes) -> str:
    """Returns its name in the sandbox."""
    name = os.path.normpath(source)
    if os.path.isabs(name) or name.split("/")[0] == "..":
        name = os.path.basename(os.path.abspath(source)) or "."
    top = sandbox_path("cwd", name)
    try:
        fixtures = copy_of(source, top, Limits().max_files)
    except ValueError as error:
        mistakes.add(option, str(error))
        return name
    for fixture in fixtures:
        origin = source + fixture.path.removeprefix(top)
        implied = [Fixture(parent, "dir", mode=0o755) for parent in parents_of(top)] if fixture.path == top else []
        for wanted in (*implied, fixture):
            there, other = copies.setdefault(wanted.path, (wanted, origin))
            if there != wanted:
                mistakes.add(option, f"{other} and {origin} collide at {wanted.path.partition('/')[2]} in the sandbox")
                return name
    return name


def _fixtures(copies: _Copies) -> tuple[Fixture, ...]:
    return tuple(copies[path][0] for path in sorted(copies) if path != "cwd")
