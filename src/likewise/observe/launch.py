"""What exactly a step starts: its executable, its arguments and its environment."""

import errno
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from likewise.core.case import LOCALE_VARIABLES, Case, Step
from likewise.core.channel import Provision
from likewise.core.step_kind import Tables
from likewise.core.suite import Command, Limits, Program, Side
from likewise.observe.processes.supervisor import Launch

if TYPE_CHECKING:
    from likewise.channels.databases.postgres.address import Server
    from likewise.observe.side import SideRun

_PLACEHOLDER = re.compile(r"\{([\w.-]+)\}")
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
    postgres: "Server | None" = None
    reuses_servers: bool = False
    preloads: bool = False  # whether `python.preload` is heeded


class Provisions(dict[str, Provision]):
    """What the channels have set up for one side's run, by their names."""

    def begin(self, run: "SideRun", step: int) -> None:
        for channel in run.setup.tables.channels if step == 0 else ():
            if provision := channel.prepare(run):
                self[channel.name] = provision
        for provision in self.values():
            provision.begin(step)


def expand(text: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text) if "{" in text else text


def find_on_path(name: str, path: str) -> str | None:
    """The file that a shell would find: one that can be run, or else one that cannot."""
    candidates = [os.path.abspath(os.path.join(folder, name)) for folder in path.split(os.pathsep)]
    files = [candidate for candidate in candidates if os.path.isfile(candidate)]
    return next((file for file in files if os.access(file, os.X_OK)), files[0] if files else None)


def launch_of(command: Command, step: Step, run: "SideRun", more: Mapping[str, str] = {}) -> Launch:
    doer, setup, workspace = run.doer(step), run.setup, run.workspace
    side = doer.side
    root = str(side.root or setup.root)
    values = {"root": root, "path": setup.path, "cwd": workspace.cwd, "home": workspace.home, "tmp": workspace.tmp}
    for provision in run.provisions.values():
        values |= provision.placeholders
    values |= more
    argv = [expand(word, values) for word in _with_fixtures_first(command.argv, run.case, side, root)]
    env = _environment(command, step, run, side.env | step.env, values)
    launch = Launch(expand(command.executable, values), [*argv, *step.argv], env=env, cwd=workspace.cwd)
    workspace.hidden = doer.hidden
    return launch if side.argv0 is None or step.call or step.request else _named(launch, side.argv0, step, setup.path)


def _environment(
    command: Command, step: Step, run: "SideRun", own: Mapping[str, str | None], values: Mapping[str, str]
) -> dict[str, str]:
    """The fixed variables, under those that the case inherits, under the side's and the step's `own`."""
    case, setup, tmp = run.case, run.setup, run.workspace.tmp
    env = {
        "PATH": setup.path,
        "HOME": run.workspace.home,
        "TMPDIR": tmp,
        "XDG_CACHE_HOME": tmp + "/cache",
        "TZ": "UTC",
        "TERM": "xterm-256color" if step.mode == "pty" else "dumb",
        "COLUMNS": "80",
        "LINES": "24",
    }
    names = case.pass_env + case.secret_env
    inherited = {name: setup.inherited[name] for name in names if name in setup.inherited} if names else {}
    asked = [name for name, value in {**inherited, **own}.items() if value] if inherited or own else []
    if "=" in (words := " ".join((*command.argv, step.shell or ""))):
        asked += _ASSIGNED.findall(words)  # such as `LANG=C subject`
    env["LC_ALL" if LOCALE_VARIABLES.isdisjoint(asked) else "LANG"] = "C.UTF-8"  # LC_ALL would override them
    env |= inherited
    for name, value in own.items():
        if value is None:
            env.pop(name, None)
        else:
            env[name] = expand(value, values)
    for provision in reversed(run.provisions.values()):
        if provision.path:
            env["PATH"] = os.pathsep.join([*provision.path, env.get("PATH", os.defpath)])
    return env


def _named(launch: Launch, argv0: str, step: Step, path: str) -> Launch:
    """The launch of a program that is told another name than its own. Raises OSError where it cannot be told."""
    with open(launch.executable, "rb") as file:
        if file.read(2) == b"#!":
            raise OSError(errno.ENOEXEC, "argv0 never reaches a script that starts with #!", launch.executable)
    if step.shell is None:
        return launch._replace(argv=[argv0, *launch.argv[1:]])
    bash = find_on_path("bash", path + os.pathsep + os.defpath)  # a plain sh cannot choose the name
    if bash is None:
        raise OSError(errno.ENOENT, "argv0 in a shell step needs bash, which is not on PATH")
    renaming = [bash, "--norc", "-pc", 'exec -a "$0" "$@"', argv0, launch.executable]
    return launch._replace(executable=bash, argv=[*renaming, *launch.argv[1:]])


def _with_fixtures_first(argv: tuple[str, ...], case: Case, side: Side, root: str) -> Sequence[str]:
    """The arguments, with a word as it was written if it names a fixture, and not the project's file of that name."""
    given = {fixture.path for step in case.steps for fixture in step.fixtures} if argv[1:] else None
    if not given:
        return argv
    words = (word for word in side.started_words if os.path.normpath(f"cwd/{word}") in given)
    written = {str(Path(root, word)): word for word in words if not os.path.isabs(word)}
    return [argv[0], *(written.get(word, word) for word in argv[1:])]
