"""Asking a side something outside any case, such as its version or its help."""

import shlex
from collections.abc import Sequence
from functools import partial

from likewise.core.case import Case, Compare, Step
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.core.suite import Program, Suite
from likewise.core.text import to_bytes, to_text
from likewise.observe.launch import Setup
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.workers.pool import Pool


def ask(pool: Pool, suite: Suite, setup: Setup, program: Program, argv: Sequence[str], stdin: str = "") -> str:
    """Its stdout and then its stderr, whatever its exit status. It runs in a sandbox, as a case would."""
    side = program.side
    if not program.command:
        raise LikewiseError(f"{side.place}: the {side.title} has no `command` here to run with {shlex.join(argv)}")
    step = Step(tuple(argv), stdin=to_bytes(stdin), timeout=setup.limits.default_timeout)
    pass_env = tuple(sorted({name for case in suite.cases for name in case.pass_env}))
    case = Case("", side.place, (step,), Compare(files=False, databases=False), pass_env=pass_env)
    return pool.call(partial(_answer, setup, program), case)


def _answer(setup: Setup, program: Program, workspace: Workspace, case: Case) -> str:
    seen = observe(workspace, setup, program, case)
    if failure := seen.fault or (seen.cutoff and seen.cutoff.reason):
        side = program.side
        raise LikewiseError(f"{side.place}: run with {shlex.join(case.steps[0].argv)}, the {side.title} {failure}")
    streams = [read_content(seen.steps[0].stdout), read_content(seen.steps[0].stderr)]
    workspace.drop_blobs()
    return to_text(b"\n".join(filter(None, streams)))
