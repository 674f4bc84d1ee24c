"""A `python` side: how its probe starts, and what that imports."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Step
from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.suite import Command, Program, Side, Suite
from likewise.observe.launch import Setup, expand
from likewise.programs.query import report_of
from likewise.programs.resolve import resolve_command
from likewise.workers.pool import Pool

_PROBE = str(Path(__file__).parent.parent / "steps/call/python_probe.py")


class Imported(NamedTuple):
    """A module's real file, and its package's files by names that hold wherever it is installed."""

    origin: str
    files: dict[str, Path]


def python_probe(side: Side, suite: Suite, setup: Setup, pool: Pool) -> tuple[Command, Imported]:
    assert side.python
    module = side.python.module
    executable, interpreter = resolve_command(side.python.interpreter or (sys.executable,), side, suite, setup)
    folders = [os.path.normpath(suite.root / expand(each, {"root": setup.root})) for each in side.python.path]
    for written, folder in zip(side.python.path, folders, strict=True):
        if not os.path.exists(folder):  # an installed module of that name would be taken in its place
            raise NotInstalled(f"{side.place}: the {side.title}'s python path {written} does not exist")
    serve, locate = (
        Command(executable, (*interpreter, "-B", _PROBE, action, module, *folders)) for action in ("serve", "locate")
    )
    failing = f"{side.place}: the {side.title} cannot import {module}:"
    found = report_of(pool, setup, Program(side, locate), _like_the_first_call(suite), failing)
    if "missing" in found:
        raise NotInstalled(f"{failing} {found['missing']}")
    if folders and not any(Path(found["origin"]).is_relative_to(folder) for folder in folders):
        where = ", ".join(side.python.path)
        raise LikewiseError(
            f"{side.place}: the {side.title}'s {module} is not in {where}: {found['origin']} was imported"
        )
    files = {name: file for package, places in found["places"].items() for name, file in _files(package, places)}
    return serve, Imported(os.path.realpath(found["origin"]), files)


def _like_the_first_call(suite: Suite) -> Step:
    """A step with the variables and files of the first call, since importing may need them."""
    step = Step(timeout=suite.limits.default_timeout)
    calls = ((case, call) for case in suite.cases for call in case.steps if call.call)
    return next((step._replace(env=call.env, fixtures=case.steps[0].fixtures) for case, call in calls), step)


def _files(package: str, places: list[str]) -> list[tuple[str, Path]]:
    files = []
    for place in map(Path, places):
        if not place.is_dir():  # a module, or something inside an archive
            files += [(package, path) for path in (place, *place.parents) if path.is_file()]
        for folder, subfolders, names in os.walk(place, followlinks=False):
            subfolders[:] = [name for name in subfolders if name != "__pycache__" and not name.startswith(".")]
            paths = (Path(folder, name) for name in names if not name.startswith("."))
            files += [(f"{package}/{path.relative_to(place)}", path) for path in paths if path.is_file()]
    return files
