"""Two sides from the options of `try`, `init` and `explore`."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from likewise.core.errors import LikewiseError, Place
from likewise.core.suite import PythonModule, Side
from likewise.suite.formats.document import Mistakes
from likewise.suite.schema import constraints


class SideOptions(NamedTuple):
    ref: str | None = None
    port: str | None = None
    python: str | None = None
    ref_requires: tuple[str, ...] = ()
    port_requires: tuple[str, ...] = ()
    ref_git: str | None = None


def sides_of(options: SideOptions, folder: Path, mistakes: Mistakes) -> tuple[Side, Side]:
    if (options.ref is None) != (options.port is None) or (options.ref is None and options.python is None):
        raise LikewiseError("give both --ref and --port, or --python MODULE")
    if options.python is not None and not all(part.isidentifier() for part in options.python.split(".")):
        mistakes.add(Place("--python"), "should be a module's name as it is imported, such as shop or shop.tax")
    if options.ref_git is not None and not options.ref_git.strip():
        mistakes.add(Place("--ref-git"), "should not be empty")

    def side(name: str, command: str | None, requires: tuple[str, ...]) -> Side:
        if not all(map(str.strip, requires)):
            mistakes.add(Place(f"--{name}-requires"), "should not be empty")
        plain = Side(name, Place("--python"), ()) if command is None else side_of(name, command, mistakes)
        module = options.python or ""
        python = PythonModule(module, _path_to(module, folder, requires), requires=requires)
        return plain._replace(python=python) if module or requires else plain

    ref, port = side("ref", options.ref, options.ref_requires), side("port", options.port, options.port_requires)
    return ref._replace(git=options.ref_git or ""), port


def side_of(name: str, command: str, mistakes: Mistakes, dashes: str = "--") -> Side:
    """The side that `--ref` or `--port` names, or without `dashes` an argument of that name."""
    place = Place(dashes + name)
    try:
        constraints.no_nul(command)
        constraints.command_line(command)
    except ValueError as error:
        mistakes.add(place, str(error))
        return Side(name, place, ())
    return Side(name, place, tuple(shlex.split(command)))


def options_for(ref: Side, port: Side) -> list[str]:
    """The words that name these sides again."""
    words = ["--ref", shlex.join(ref.command), "--port", shlex.join(port.command)] if ref.command else []
    words += ["--python", ref.module] if ref.module else []
    for side in (ref, port):
        words += [word for requirement in side.requires for word in (f"--{side.name}-requires", requirement)]
    return words + (["--ref-git", ref.git] if ref.git else [])


def _path_to(module: str, folder: Path, requires: tuple[str, ...]) -> tuple[str, ...]:
    """The folder that has the module. There is none if the side requires a release of it: that one is meant."""
    top = module.partition(".")[0]
    required = {
        re.split(r"[^\w.-]|-\d", each.rpartition("/")[2] if each.endswith(".whl") else each)[0] for each in requires
    }
    if not top or top.lower() in {re.sub("[-.]", "_", name).lower() for name in required}:
        return ()
    for pattern in (f"{top}/__init__.py", f"{top}.py", f"{top}.*so", f"{top}/*.py"):
        for place in (".", "src"):
            if top.isidentifier() and any((folder / place).glob(pattern)):
                return (place,)
    return ()
