"""What exactly a step starts: its executable, its arguments and its environment."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from likewise.core.case import Case, Fixture, Step
from likewise.core.suite import Limits, Program
from likewise.core.text import to_bytes
from likewise.observe.processes.supervisor import Launch
from likewise.observe.sandbox.fixtures import write_fixtures
from likewise.observe.sandbox.workspace import Workspace

_PLACEHOLDER = re.compile(r"\{(root|cwd|home|tmp|path)\}")


class Setup(NamedTuple):
    """What observing needs beside a program and a case.

    `inherited` holds only the variables that cases name. `programs` has both sides by name, for steps with `by`.
    """

    root: str
    path: str
    inherited: dict[str, str] = {}
    limits: Limits = Limits()
    programs: dict[str, Program] = {}


def expand(text: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text) if "{" in text else text


def find_on_path(name: str, path: str) -> str | None:
    """Like a shell, prefer a file that can be run, and settle for one that cannot."""
    candidates = [os.path.abspath(os.path.join(folder, name)) for folder in path.split(os.pathsep)]
    files = [candidate for candidate in candidates if os.path.isfile(candidate)]
    return next((file for file in files if os.access(file, os.X_OK)), files[0] if files else None)


def launch_of(step: Step, case: Case, program: Program, setup: Setup, workspace: Workspace) -> Launch:
    """For a shell step, this also writes the `subject` command."""
    cwd, home, tmp = workspace.cwd, workspace.home, workspace.tmp
    values = {"root": setup.root, "path": setup.path, "cwd": cwd, "home": home, "tmp": tmp}
    env = {
        "PATH": setup.path,
        "HOME": home,
        "TMPDIR": tmp,
        "XDG_CACHE_HOME": tmp + "/cache",
        "LC_ALL": "C.UTF-8",
        "TZ": "UTC",
        "TERM": "xterm-256color" if step.mode == "pty" else "dumb",
        "COLUMNS": "80",
        "LINES": "24",
    }
    for name in case.pass_env + case.secret_env:
        if name in setup.inherited:
            env[name] = setup.inherited[name]
    for name, value in (program.side.env | step.env).items():
        if value is None:
            env.pop(name, None)
        else:
            env[name] = expand(value, values)
    command = program.probe if step.call else program.command
    assert command  # the loader has refused a case that needs what its side lacks
    argv = [expand(word, values) for word in command.argv]
    launch = Launch(expand(command.executable, values), argv + list(step.argv), env, cwd)
    if step.shell is None:
        return launch
    env["PATH"] = f"{workspace.sandbox}/bin{os.pathsep}{env.get('PATH', os.defpath)}"
    marker = os.devnull if step.by else start_marker(workspace)
    subject = Fixture("bin/subject", content=to_bytes(_subject_script(launch, marker)), mode=0o755)
    write_fixtures(workspace.sandbox, [subject], first_step=False)
    return Launch("/bin/sh", ["/bin/sh", "-c", step.shell], env, cwd)


def start_marker(workspace: Workspace) -> str:
    """A file that exists once a shell step has run `subject`, and is not empty if the program could not start."""
    return workspace.path + "/started"


def _subject_script(launch: Launch, marker: str) -> str:
    """A script rather than a shell function, so that `xargs subject` and `timeout 1 subject` work."""
    lines = ["#!/bin/sh", f"true >>{shlex.quote(marker)}", f"trap {shlex.quote(f'echo >>{shlex.quote(marker)}')} EXIT"]
    name, *arguments = launch.argv
    path = launch.env["PATH"]
    if "/" not in name and find_on_path(name, path) == launch.executable:  # sh keeps argv[0] only by a look-up
        lines.append(f'[ "$PATH" = {shlex.quote(path)} ] && exec {shlex.join(launch.argv)} "$@"')
    return "\n".join([*lines, f'exec {shlex.join([launch.executable, *arguments])} "$@"\n'])
