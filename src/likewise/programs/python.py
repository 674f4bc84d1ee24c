"""A `python` side: how its probe starts, and what that imports."""

import os
from pathlib import Path

from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.suite import Command, Program, Side, Suite
from likewise.observe.launch import Setup, expand
from likewise.programs.query import Imported, importing_step, report_of
from likewise.workers.pool import Pool

_PROBE = str(Path(__file__).parent.parent / "steps/call/python_probe.py")
_SLOW_IMPORT_SECONDS = 0.15  # of CPU
_MANY_CASES = 10


def python_probe(python: Command, side: Side, suite: Suite, setup: Setup, pool: Pool) -> tuple[Command, Imported]:
    assert side.python
    module = side.python.module
    (executable, interpreter), root = python, side.root or suite.root
    folders = [os.path.normpath(root / expand(each, {"root": str(root)})) for each in side.python.path]
    for written, folder in zip(side.python.path, folders, strict=True):
        if not os.path.exists(folder):  # an installed module of that name would be taken in its place
            raise NotInstalled(f"{side.place}: the {side.title}'s python path {written} does not exist")
    hook = [f"--encode={side.python.encode}:{suite.root}"] if side.python.encode else []
    serve, locate = (
        Command(executable, (*interpreter, "-B", _PROBE, action, module, *hook, *folders))
        for action in ("serve", "locate")
    )
    failing = f"{side.place}: the {side.title} cannot import {module}:"
    step, bad_preload = importing_step(side, suite), f"{side.place}: the {side.title}'s python.preload cannot be used:"
    if own := [package for package in side.preload if f"{package}.".startswith(f"{module}.")]:
        raise LikewiseError(f"{bad_preload} {own[0]} is under test, and must be imported afresh for each case")
    if side.preload:
        step = step._replace(env=step.env | {"LIKEWISE_PRELOAD": ",".join(side.preload)})
    found = report_of(pool, setup, Program(side, locate), step, failing)
    if cause := found.get("bad_encode"):
        raise LikewiseError(f"{side.place}: the {side.title}'s python.encode cannot be used: {cause}")
    if "missing" in found:
        raise NotInstalled(f"{failing} {found['missing']}")
    if cause := found["bad_preload"]:
        raise LikewiseError(f"{bad_preload} importing {module} {cause}")
    if folders and not any(Path(found["origin"]).is_relative_to(folder) for folder in folders):
        where = ", ".join(side.python.path)
        raise LikewiseError(
            f"{side.place}: the {side.title}'s {module} is not in {where}: {found['origin']} was imported"
        )
    files = {name: file for package, places in found["places"].items() for name, file in _files(package, places)}
    further = tuple(file for package, places in found["further"].items() for _, file in _files(package, places))
    origins = {name: os.path.realpath(file) for name, file in found["origins"].items() if file}
    imported = Imported(origin=os.path.realpath(found["origin"]), files=files, origins=origins, further=further)
    seconds, large = found["import_cost"]
    is_repeated = sum(any(each.call for each in case.steps) for case in suite.cases) >= _MANY_CASES
    would_help = seconds >= _SLOW_IMPORT_SECONDS and is_repeated and not side.preload
    return serve, imported._replace(slow=tuple(large) if would_help else ())


def _files(package: str, places: list[str]) -> list[tuple[str, Path]]:
    """A package's files, each under a name that is the same wherever the package lies."""
    files = []
    for place in map(Path, places):
        if not place.is_dir():  # a module, or something inside an archive
            files += [(package, path) for path in (place, *place.parents) if path.is_file()]
        for folder, subfolders, names in os.walk(place, followlinks=False):
            subfolders[:] = [name for name in subfolders if name != "__pycache__" and not name.startswith(".")]
            paths = (Path(folder, name) for name in names if not name.startswith("."))
            files += [(f"{package}/{path.relative_to(place)}", path) for path in paths if path.is_file()]
    return files
