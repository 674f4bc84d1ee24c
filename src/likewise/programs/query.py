"""Running a side once outside any case, to learn something such as its version or its help."""

import json
import os
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.case import Case, Compare, Step
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.core.suite import Program, Side, Suite
from likewise.core.text import to_bytes, to_text
from likewise.observe.helper import Helper, run_helper
from likewise.observe.launch import Setup
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.table import TABLES
from likewise.workers.pool import Pool

_STREAMS_ONLY = Compare(files=False, databases=False)
_OUTPUT_LINES_SHOWN = 30


class Imported(NamedTuple):
    """A module's real file, and its package's files by names that hold wherever it is installed.

    `origins` has the real file of each module that a case names, and `further` the files that only those load.
    """

    origin: str = ""
    files: dict[str, Path] = {}
    origins: dict[str, str] = {}
    further: tuple[Path, ...] = ()
    slow: tuple[str, ...] = ()  # the large packages that it loads, if preloading them would help


def setup_of(suite: Suite) -> Setup:
    names = {name for case in suite.cases for name in case.pass_env + case.secret_env}
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    return Setup(
        TABLES, root=str(suite.root), path=os.environ.get("PATH", os.defpath), inherited=inherited, limits=suite.limits
    )


def run_once(pool: Pool, setup: Setup, program: Program, step: Step, failing: str) -> tuple[bytes, bytes]:
    """A side's stdout and stderr in a sandbox, with the inherited variables. A refusal starts with `failing`."""
    case = Case("", program.side.place, (step,), compare=_STREAMS_ONLY, pass_env=tuple(setup.inherited))
    return pool.call(partial(_streams, setup, program._replace(hidden=()), failing), case)


def ask(pool: Pool, suite: Suite, setup: Setup, program: Program, argv: Sequence[str], stdin: str = "") -> str:
    """What a side prints for these arguments, stdout first, whatever its exit status."""
    side, words = program.side, shlex.join(argv)
    if not program.command:
        raise LikewiseError(f"{side.place}: the {side.title} has no `command` here to run with {words}")
    step = Step(tuple(argv), stdin=to_bytes(stdin), timeout=setup.limits.default_timeout)
    passed = {name for case in suite.cases for name in case.pass_env}  # no secret may reach the answer
    setup = setup._replace(inherited={name: value for name, value in setup.inherited.items() if name in passed})
    streams = run_once(pool, setup, program, step, f"{side.place}: run with {words}, the {side.title}")
    return to_text(b"\n".join(filter(None, streams)))


def report_of(pool: Pool, setup: Setup, program: Program, step: Step, failing: str) -> Any:
    """The report of a script of likewise's own. It is JSON in hex on the last line, safe from what imports print."""
    stdout, stderr = run_once(pool, setup, program, step, failing)
    try:
        report = json.loads(bytes.fromhex(stdout.split(b"\n")[-1].decode()))
    except ValueError:
        last_words = to_text(stderr).strip().split("\n")[-1]
        raise LikewiseError(f"{failing} {last_words or 'its interpreter ended early'}") from None
    if version := report.get("too_old"):
        side = program.side
        raise LikewiseError(f"{side.place}: the {side.title} runs on Python {version}, and `python` needs 3.8 or later")
    return report


def importing_step(side: Side, suite: Suite) -> Step:
    """A step that lists the modules that cases name. It has the first call's variables and files, for the imports."""
    from likewise.steps.call.renaming import modules_named

    step = Step(stdin=to_bytes("\n".join(modules_named(side, suite.cases))), timeout=suite.limits.default_timeout)
    calls = ((case, call) for case in suite.cases for call in case.steps if call.call)
    return next((step._replace(env=call.env, fixtures=case.steps[0].fixtures) for case, call in calls), step)


def run_tool(pool: Pool, argv: tuple[str, ...], folder: Path, env: dict[str, str], suite: Suite, what: str) -> None:
    """Run a part of a build, outside any sandbox. If it fails, the refusal starts with `what` and quotes its output."""
    output = pool.call(run_helper, Helper(argv, str(folder), env=env, timeout=suite.limits.max_build_seconds))
    if output.failure:
        limit = " (max_build_seconds)" if output.timed_out else ""
        raise LikewiseError(f"{what} {output.failure}{limit}", *_quoted(output.stdout), *_quoted(output.stderr))


def _quoted(output: bytes) -> list[str]:
    return ["  " + line.expandtabs() for line in to_text(output).splitlines()[-_OUTPUT_LINES_SHOWN:]]


def _streams(setup: Setup, program: Program, failing: str, workspace: Workspace, case: Case) -> tuple[bytes, bytes]:
    seen = observe(workspace, setup, program, case)
    if failure := seen.fault or (seen.cutoff and seen.cutoff.reason):
        raise LikewiseError(f"{failing} {failure}")
    streams = read_content(seen.steps[0].stdout), read_content(seen.steps[0].stderr)
    workspace.drop_blobs()
    return streams
