"""A `node` side: how its probe starts, and what that imports."""

import os
from pathlib import Path

from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.suite import Command, Program, Side, Suite
from likewise.observe.launch import Setup, expand
from likewise.programs.files import files_under
from likewise.programs.query import Imported, importing_step, report_of
from likewise.programs.resolve import resolve_command
from likewise.workers.pool import Pool

_PROBE = str(Path(__file__).parent.parent / "steps/call/node_probe.mjs")


def node_probe(side: Side, suite: Suite, setup: Setup, pool: Pool) -> tuple[Command, Imported]:
    assert side.node
    root, module = str(side.root or suite.root), side.node.module
    executable, node = resolve_command(("node",), side, suite, setup)
    start = (*node, "--experimental-import-meta-resolve", _PROBE)  # which finds a package from the project's folder
    locate = Command(executable, (*start, "locate", root, expand(module, {"root": root})))
    failing = f"{side.place}: the {side.title} cannot import {module}:"
    found = report_of(pool, setup, Program(side, locate), importing_step(side, suite), failing)
    if "missing" in found:
        raise NotInstalled(f"{failing} {found['missing']}")
    if "failure" in found:
        raise LikewiseError(f"{failing} {found['failure']}")
    origin = found["origin"]
    folder = os.path.dirname(origin)
    own = [Path(file) for file in found["files"] if "node_modules" not in Path(os.path.relpath(file, folder)).parts]
    if "/node_modules/" in origin:  # an installed package may load the rest of itself later
        before, _, inside = origin.rpartition("/node_modules/")
        package = Path(before, "node_modules", *inside.split("/")[: 2 if inside.startswith("@") else 1])
        own = list(files_under(package)) or own
    files = {os.path.relpath(path, folder): path for path in (Path(origin), *own)}
    further = tuple(Path(file) for file in found["further"] if "/node_modules/" not in file)
    imported = Imported(origin=origin, files=files, origins=found["origins"], further=further)
    return Command(executable, (*start, "serve", root, origin, side.node.names)), imported
