"""The suite of one case that `likewise.compare` is given as Python values."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from likewise.core.case import Case, Fixture, Step
from likewise.core.errors import Place
from likewise.core.suite import Limits, Suite
from likewise.core.text import to_bytes
from likewise.suite.adhoc import side_of
from likewise.suite.cases.copying import sandbox_path
from likewise.suite.formats.document import Mistakes
from likewise.suite.schema import constraints

Command = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Data = str | bytes


def given_suite(
    ref: Command,
    port: Command,
    argv: Sequence[str | os.PathLike[str]],
    stdin: Data,
    files: Mapping[str, Data],
    env: Mapping[str, str | None],
    timeout: float,
) -> Suite:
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
    if not 0 < timeout <= Limits().max_timeout:
        mistakes.add(Place("timeout"), f"should be more than 0 and at most {Limits().max_timeout:g} s")
    sides = [
        side_of(name, _line(it), mistakes)._replace(place=Place(name)) for name, it in (("ref", ref), ("port", port))
    ]
    mistakes.raise_any()
    fixtures = sorted(Fixture(sandbox_path("cwd", name), content=_bytes(data)) for name, data in files.items())
    step = Step(words, stdin=_bytes(stdin), env=dict(env), fixtures=tuple(fixtures), timeout=float(timeout))
    return Suite(Path.cwd(), None, sides[0], sides[1], (Case("compare", Place(""), (step,)),))


def _line(command: Command) -> str:
    if isinstance(command, str):
        return command
    return shlex.join(map(str, [command] if isinstance(command, os.PathLike) else command))


def _bytes(data: Data) -> bytes:
    return to_bytes(data) if isinstance(data, str) else bytes(memoryview(data))
