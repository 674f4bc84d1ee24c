"""A `python` side: how its probe starts, and what that imports."""

import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import Case, Compare, Step
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.core.suite import Command, Program, Side, Suite
from likewise.core.text import to_text
from likewise.observe.launch import Setup, expand
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.programs.resolve import resolve_command
from likewise.workers.pool import Pool

_PROBE = str(Path(__file__).parent.parent / "steps/call/python_probe.py")


class Imported(NamedTuple):
    """`origin` is the module's real file. `files` has its package's, by names that hold wherever it is installed."""

    origin: str
    files: dict[str, Path]


def python_probe(side: Side, suite: Suite, setup: Setup, pool: Pool) -> tuple[Command, Imported]:
    assert side.python
    module = side.python.module
    executable, interpreter = resolve_command(side.python.interpreter or (sys.executable,), side, suite, setup)
    folders = [os.path.normpath(suite.root / expand(each, {"root": setup.root})) for each in side.python.path]
    for written, folder in zip(side.python.path, folders, strict=True):
        if not os.path.exists(folder):  # an installed module of that name would be taken in its place
            raise LikewiseError(f"{side.place}: the {side.title}'s python path {written} does not exist")
    serve, locate = (
        Command(executable, (*interpreter, "-B", _PROBE, action, module, *folders)) for action in ("serve", "locate")
    )
    found = json.loads(pool.call(_locate, (setup, Program(side, locate), _like_the_first_call(suite, side))))
    files = {name: file for package, places in found["places"].items() for name, file in _files(package, places)}
    return serve, Imported(os.path.realpath(found["origin"]), files)


def _like_the_first_call(suite: Suite, side: Side) -> Case:
    """Importing may need the variables and files that cases provide."""
    step = Step(timeout=suite.limits.default_timeout)
    compare = Compare(files=False, databases=False)
    for case in suite.cases:
        for call in (each for each in case.steps if each.call):
            step = step._replace(env=call.env, fixtures=case.steps[0].fixtures)
            return Case("import", side.place, (step,), compare, pass_env=case.pass_env, secret_env=case.secret_env)
    return Case("import", side.place, (step,), compare)


def _locate(workspace: Workspace, task: tuple[Setup, Program, Case]) -> bytes:
    setup, program, case = task
    side = program.side
    assert side.python
    seen = observe(workspace, setup, program, case)
    cause = seen.fault or (seen.cutoff and seen.cutoff.reason)
    if not cause:
        report = read_content(seen.steps[0].stdout).split(b"\n")[-1]
        if report and seen.steps[0].exit == 0 and not report.strip(b"0123456789abcdef"):
            return bytes.fromhex(report.decode())
        cause = to_text(read_content(seen.steps[0].stderr)).strip().split("\n")[-1] or "its interpreter ended early"
    for name in case.secret_env:
        if secret := setup.inherited.get(name):
            from likewise.run.secrets import redaction

            secrets = redaction({name: secret})
            cause = secrets.hide.in_text(cause) if secrets else cause
    raise LikewiseError(f"{side.place}: the {side.title} cannot import {side.python.module}: {cause}")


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
