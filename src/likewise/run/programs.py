"""From a side as it is written to a program that is built, found, checked and stamped."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from likewise.core.atomic import locked
from likewise.core.case import Case, Compare, Step
from likewise.core.content import read_content
from likewise.core.errors import LikewiseError
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.suite import Command, Program, Side, Suite
from likewise.core.text import to_text
from likewise.observe.helper import Helper, run_helper
from likewise.observe.launch import Setting, expand, find_on_path
from likewise.observe.side import observe
from likewise.observe.workspace import Workspace
from likewise.run.fingerprint import stamped
from likewise.run.pool import Pool

_SCRIPT_NAME = re.compile(r"[^-\s]\S*\.(py|js|mjs|cjs|ts|sh|bash|rb|pl|php|lua|tcl|awk|jar|R)")
_SANDBOX_PLACEHOLDER = re.compile(r"\{(cwd|home|tmp)\}")
_OUTPUT_LINES_SHOWN = 30


def prepare_programs(suite: Suite, setting: Setting, pool: Pool, *, allow_same: bool) -> tuple[Program, Program]:
    ref, port = prepare_sides([suite.ref, suite.port], suite, setting, pool)
    if not allow_same and _identity(ref) == _identity(port):
        raise LikewiseError(
            f"{port.side.place}: the reference and the port are the same program ({shlex.join(port.side.command)}),"
            " so nothing could differ; pass --allow-same if that is what you want"
        )
    return ref, port


def prepare_sides(sides: Sequence[Side], suite: Suite, setting: Setting, pool: Pool) -> list[Program]:
    for side in sides:
        if side.build:
            _build(side, suite, pool)
    programs = find_programs(sides, suite, setting, pool)
    for program in programs:
        if program.side.version:
            pool.call(partial(_check_version, setting, suite.cases[0].pass_env), program)
    return programs


def find_programs(sides: Sequence[Side], suite: Suite, setting: Setting, pool: Pool) -> list[Program]:
    """The sides as they are now, without building them."""
    programs, problems = [], list[str]()
    for side in sides:
        try:
            programs.append(stamped(_resolve(side, suite, setting), suite.root))
        except LikewiseError as error:
            problems += error.problems
    if problems:
        raise LikewiseError(*problems)
    return programs


def _build(side: Side, suite: Suite, pool: Pool) -> None:
    with locked(suite.root):  # two runs at once would build into the same files
        output = pool.call(
            run_helper, Helper(side.build, str(suite.root), dict(os.environ), suite.limits.max_build_seconds)
        )
    if output.failure:
        limit = " (max_build_seconds)" if output.failure.startswith("timed out") else ""
        heading = f"{side.place}: the build of the {side.title} {output.failure}{limit}"
        raise LikewiseError(heading, *_quoted(output.stdout), *_quoted(output.stderr))


def _quoted(output: bytes) -> list[str]:
    return ["  " + line.expandtabs() for line in to_text(output).splitlines()[-_OUTPUT_LINES_SHOWN:]]


def _resolve(side: Side, suite: Suite, setting: Setting) -> Program:
    values = {"root": setting.root, "path": setting.path}
    argv = [_anchored(expand(word, values), suite.root) for word in side.command]
    name = argv[0]
    if _SANDBOX_PLACEHOLDER.search(name):
        return Program(side, Command(name, tuple(argv)))
    path = expand(side.env.get("PATH") or setting.path, values)
    executable = str(suite.root / name) if "/" in name else find_on_path(name, path)
    if executable is None:
        beside = f" (for the file in this folder, write ./{name})" if os.path.isfile(suite.root / name) else ""
        cause: str | None = f"{name} is not on PATH{beside}"
    elif flaw := _why_it_cannot_run(executable, path):
        cause = f"{side.command[0]} {flaw}"
    else:
        cause = _missing_script(argv, suite)
    if cause or executable is None:
        raise LikewiseError(f"{side.place}: the {side.title} cannot start: {cause}")
    return Program(side, Command(executable, tuple(argv)))


def _anchored(word: str, root: Path) -> str:
    names_a_file = ("/" in word or "." in word) and os.path.isfile(root / word)
    return str(root / word) if names_a_file and not os.path.isabs(word) else word


def _why_it_cannot_run(executable: str, path: str) -> str | None:
    if not os.path.isfile(executable):
        return "is not a file" if os.path.exists(executable) else "does not exist"
    if not os.access(executable, os.X_OK):
        return "is not executable (chmod +x, or name its interpreter)"
    if not os.access(executable, os.R_OK):
        return "cannot be read"
    with open(executable, "rb") as file:
        head = file.read(256)
    if not head.startswith(b"#!"):
        return None if b"\0" in head else "is a script that does not start with #!"
    line = to_text(head[2:].partition(b"\n")[0])
    if line.endswith("\r"):
        return "has Windows line endings in its #! line"
    interpreter, *arguments = line.split() or [""]
    if not os.access(interpreter, os.X_OK):
        return f"needs the interpreter {interpreter}, which is missing"
    by_name = interpreter.endswith("/env") and len(arguments) == 1 and not arguments[0].startswith("-")
    if by_name and not _SANDBOX_PLACEHOLDER.search(path) and not find_on_path(arguments[0], path):
        return f"needs the interpreter {arguments[0]}, which is not on PATH"
    return None


def _missing_script(argv: list[str], suite: Suite) -> str | None:
    """`python3 new.py` starts even without new.py, and would fail in every case."""
    script = next((word for word in argv[1:] if not word.startswith("-")), "")
    if not _SCRIPT_NAME.fullmatch(script) or os.path.exists(suite.root / script) or "{" in script or "-m" in argv:
        return None
    given = (fixture.path for case in suite.cases for step in case.steps for fixture in step.fixtures)
    return None if os.path.normpath(f"cwd/{script}") in given else f"{script} does not exist"


def _identity(program: Program) -> tuple[object, ...]:
    # A link's own name counts: busybox goes by it, and so does a virtual environment's python.
    folder, name = os.path.split(program.command.executable)
    words = [os.path.normpath(word) if os.path.isabs(word) else word for word in program.command.argv[1:]]
    return os.path.realpath(folder), name, words, program.side.env


def _check_version(setting: Setting, pass_env: tuple[str, ...], workspace: Workspace, program: Program) -> None:
    side = program.side
    assert side.version
    step = Step(side.version.argv, timeout=min(Step().timeout, setting.limits.max_timeout))
    case = Case("version", side.place, (step,), Compare(files=False, databases=False), pass_env=pass_env)
    seen = observe(workspace, setting, program, case)
    if failure := seen.fault or (seen.cutoff and seen.cutoff.reason):
        raise LikewiseError(f"{side.place}: asked for its version, the {side.title} {failure}")
    printed = read_content(seen.steps[0].stdout) + read_content(seen.steps[0].stderr)
    text, wanted = to_text(printed), side.version.matches
    if wanted not in text and not compile_pattern(wanted).search(text, timeout=seconds_allowed(text)):
        asked = shlex.join(side.command + side.version.argv)
        heading = f"{side.place}: the {side.title} is the wrong program: `{asked}` does not print {wanted!r}"
        raise LikewiseError(heading, *_quoted(b"\n".join(printed.split(b"\n")[:3])))
