"""Suites with no config: that of `try`, and that of `likewise.compare`. No parser is imported, to start quickly."""

import json
import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from likewise.core.case import Call, Case, Fixture, Step
from likewise.core.content import Content
from likewise.core.errors import Place
from likewise.core.globs import parents_of
from likewise.core.suite import Limits, Side, Suite
from likewise.core.text import to_bytes, visible
from likewise.suite.cases.copying import copy_of, sandbox_path
from likewise.suite.cases.each import find_each
from likewise.suite.formats.document import Mistakes
from likewise.suite.schema import constraints
from likewise.suite.side_options import SideOptions, side_of, sides_of
from likewise.suite.warnings import with_warnings

CommandLine = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Data = str | bytes
_Copies = dict[str, tuple[Fixture, str]]  # by sandbox path: the fixture, and the path that it was copied from


def adhoc_suite(
    options: SideOptions,
    argv: Sequence[str],
    stdin: Content,
    files: Sequence[str],
    each: str | None,
    timeout: float | None,
    *,
    pty: bool = False,
    call: str | None = None,
) -> Suite:
    mistakes = Mistakes()
    sides = sides_of(options, Path.cwd(), mistakes)
    _check_timeout(Step().timeout if timeout is None else timeout, Place("--timeout"), mistakes)
    step = Step(tuple(argv), stdin=stdin, timeout=timeout or Step().timeout, mode="pty" if pty else "pipe")
    if call is not None:
        step = Step(timeout=step.timeout, call=_call_of(call, argv, mistakes))
    shared: _Copies = {}
    for path in files:
        _copy(path, shared, Place("--file"), mistakes)
    steps = {"try": step._replace(fixtures=_fixtures(shared))} if each is None else {}
    try:
        matches = [] if each is None else find_each(Path.cwd(), each)
    except ValueError as error:
        mistakes.add(Place("--each"), str(error))
        raise mistakes.as_error() from None
    for match in matches:
        copies = dict(shared)
        name = _copy(match.path, copies, Place("--each"), mistakes)
        last = f"./{name}" if name.startswith("-") else name
        steps[visible(match.path)] = step._replace(argv=(*argv, last), fixtures=_fixtures(copies))
    mistakes.raise_any()
    return _suite(sides, steps)


def _call_of(name: str, words: Sequence[str], mistakes: Mistakes) -> Call:
    """A call whose arguments are the words: each as it is written if that is JSON, and else as text."""

    def refuse(word: str) -> None:
        raise ValueError(word)

    def as_json(word: str) -> str:
        try:
            json.loads(word, parse_int=str, parse_constant=refuse)
        except (ValueError, RecursionError):
            return json.dumps(word)
        return word.replace("\n", " ").replace("\r", " ").strip()

    try:
        constraints.not_blank(name)
        constraints.one_line(name)
    except ValueError as error:
        mistakes.add(Place("--call"), str(error))
    return Call(name, args=f"[{','.join(map(as_json, words))}]")


def _check_timeout(timeout: float, place: Place, mistakes: Mistakes) -> None:
    if not 0 < timeout <= Limits().max_timeout:
        mistakes.add(place, f"should be more than 0 and at most {Limits().max_timeout:g} s (max_timeout)")


def _copy(source: str, copies: _Copies, option: Place, mistakes: Mistakes) -> str:
    """Add a file or folder to `copies`, and give its name in the sandbox."""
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


def suite_of_values(
    ref: CommandLine,
    port: CommandLine,
    argv: Sequence[str | os.PathLike[str]],
    stdin: Data,
    files: Mapping[str, Data],
    env: Mapping[str, str | None],
    timeout: float,
) -> Suite:
    """The suite of one case that `likewise.compare` is given."""
    if isinstance(argv, str | bytes):
        raise TypeError("argv is a list of arguments, not one string")
    mistakes, words = Mistakes(), tuple(map(os.fsdecode, argv))

    def check(argument: str, texts: Sequence[str], *tests: Callable[[str], object]) -> None:
        for text in texts:
            try:
                for test in (to_bytes, constraints.no_nul, *tests):
                    test(text)
            except ValueError as error:
                mistakes.add(Place(argument), f"{text}: {error}")

    check("argv", words)
    check("files", list(files), constraints.not_blank, constraints.inside_sandbox)
    check("env", list(env), constraints.variable_name)
    check("env", [value for value in env.values() if value])
    _check_timeout(timeout, Place("timeout"), mistakes)
    sides = side_of("ref", _line(ref), mistakes, ""), side_of("port", _line(port), mistakes, "")
    mistakes.raise_any()
    fixtures = sorted(Fixture(sandbox_path("cwd", name), content=_bytes(data)) for name, data in files.items())
    step = Step(words, stdin=_bytes(stdin), env=dict(env), fixtures=tuple(fixtures), timeout=float(timeout))
    return _suite(sides, {"compare": step})


def _suite(sides: tuple[Side, Side], steps: dict[str, Step]) -> Suite:
    cases = tuple(Case(name, Place(""), (step,)) for name, step in steps.items())
    return with_warnings(Suite(root=Path.cwd(), config=None, ref=sides[0], port=sides[1], cases=cases))


def _line(command: CommandLine) -> str:
    if isinstance(command, str):
        return command
    return shlex.join(map(str, [command] if isinstance(command, os.PathLike) else command))


def _bytes(data: Data) -> bytes:
    return to_bytes(data) if isinstance(data, str) else bytes(memoryview(data))
