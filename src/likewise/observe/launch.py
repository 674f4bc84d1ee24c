"""What exactly a step starts: its executable, its arguments and its environment."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from likewise.core.case import LOCALE_VARIABLES, Case, Step
from likewise.core.step_kind import Tables
from likewise.core.suite import Command, Limits, Program, Side
from likewise.observe.processes.supervisor import Launch
from likewise.observe.sandbox.workspace import Workspace

_PLACEHOLDER = re.compile(r"\{(root|cwd|home|tmp|path)\}")
_ASSIGNED = re.compile(r"\b(LANG|LC_(?!ALL)[A-Z]+)=")


class Setup(NamedTuple):
    """What observing needs beside a program and a case.

    `inherited` holds only the variables that cases name. `programs` has both sides by name, for steps with `by`.
    """

    tables: Tables
    root: str
    path: str
    inherited: dict[str, str] = {}
    limits: Limits = Limits()
    programs: dict[str, Program] = {}


def expand(text: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text) if "{" in text else text


def find_on_path(name: str, path: str) -> str | None:
    """The file that a shell would find: one that can be run, or else one that cannot."""
    candidates = [os.path.abspath(os.path.join(folder, name)) for folder in path.split(os.pathsep)]
    files = [candidate for candidate in candidates if os.path.isfile(candidate)]
    return next((file for file in files if os.access(file, os.X_OK)), files[0] if files else None)


def launch_of(command: Command, step: Step, case: Case, side: Side, setup: Setup, workspace: Workspace) -> Launch:
    cwd, home, tmp = workspace.cwd, workspace.home, workspace.tmp
    values = {"root": setup.root, "path": setup.path, "cwd": cwd, "home": home, "tmp": tmp}
    env = {
        "PATH": setup.path,
        "HOME": home,
        "TMPDIR": tmp,
        "XDG_CACHE_HOME": tmp + "/cache",
        "TZ": "UTC",
        "TERM": "xterm-256color" if step.mode == "pty" else "dumb",
        "COLUMNS": "80",
        "LINES": "24",
    }
    inherited = {name: setup.inherited[name] for name in case.pass_env + case.secret_env if name in setup.inherited}
    own = side.env | step.env
    asked = [name for name, value in (inherited | own).items() if value]
    asked += _ASSIGNED.findall(" ".join((*command.argv, step.shell or "")))  # such as `LANG=C subject`
    env["LC_ALL" if LOCALE_VARIABLES.isdisjoint(asked) else "LANG"] = "C.UTF-8"  # LC_ALL would override them
    env |= inherited
    for name, value in own.items():
        if value is None:
            env.pop(name, None)
        else:
            env[name] = expand(value, values)
    argv = [expand(word, values) for word in _with_fixtures_first(command.argv, case, side, setup.root)]
    return Launch(executable=expand(command.executable, values), argv=argv + list(step.argv), env=env, cwd=cwd)


def _with_fixtures_first(argv: tuple[str, ...], case: Case, side: Side, root: str) -> Sequence[str]:
    """The arguments, with a word as it was written if it names a fixture, and not the project's file of that name."""
    given = {fixture.path for step in case.steps for fixture in step.fixtures} if argv[1:] else None
    if not given:
        return argv
    words = (word for word in (*side.command, *side.probe) if os.path.normpath(f"cwd/{word}") in given)
    written = {str(Path(root, word)): word for word in words if not os.path.isabs(word)}
    return [argv[0], *(written.get(word, word) for word in argv[1:])]
