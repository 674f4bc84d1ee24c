"""From the words of a command to something that can start on this machine."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.log import log
from likewise.core.suite import Command, Side, Suite
from likewise.core.text import to_text
from likewise.observe.launch import Setup, expand, find_on_path
from likewise.programs.files import SCRIPT_NAME

_SANDBOX_PLACEHOLDER = re.compile(r"\{(cwd|home|tmp)\}")


def resolve_command(words: Sequence[str], side: Side, suite: Suite, setup: Setup) -> Command:
    suite = suite._replace(root=side.root or suite.root)
    values = {"root": str(suite.root), "path": setup.path}
    argv = [anchored(expand(word, values), suite.root) for word in words]
    name = argv[0]
    if _SANDBOX_PLACEHOLDER.search(name):
        return Command(name, tuple(argv))
    path = expand(side.env.get("PATH") or setup.path, values)
    executable = str(suite.root / name) if "/" in name else find_on_path(name, path)
    if executable is None:
        beside = f" (for the file in this folder, write ./{name})" if os.path.isfile(suite.root / name) else ""
        cause: str | None = f"{name} is not on PATH{beside}"
    elif flaw := _why_it_cannot_run(executable, path):
        cause = f"{words[0]} {flaw}"
    else:
        cause = _missing_script(argv, suite)
    if cause or executable is None:
        is_broken = executable and os.path.isfile(executable) and _flaw_in(executable)
        who = f"the {side.title}, at {side.git}," if side.git else f"the {side.title}"
        raise (LikewiseError if is_broken else NotInstalled)(f"{side.place}: {who} cannot start: {cause}")
    log(f"the {side.title}'s %s is %s, run as %s", words, [executable], argv)
    return Command(executable, tuple(argv))


def resolve_interpreter(side: Side, suite: Suite, setup: Setup) -> Command:
    """The Python that a side names. One such as `.venv/bin/python` is in no revision, so is the working tree's."""
    words = (side.python and side.python.interpreter) or (sys.executable,)
    if side.root and not os.path.exists(side.root / expand(words[0], {"root": str(side.root)})):
        side = side._replace(root=None, git="")
    return resolve_command(words, side, suite, setup)


def anchored(word: str, root: Path) -> str:
    """The word as an absolute path if it names a file of the project, since programs start in a sandbox."""
    names_a_file = ("/" in word or "." in word) and os.path.isfile(root / word)
    return str(root / word) if names_a_file and not os.path.isabs(word) else word


def _why_it_cannot_run(executable: str, path: str) -> str | None:
    if not os.path.isfile(executable):
        return "is not a file" if os.path.exists(executable) else "does not exist"
    if flaw := _flaw_in(executable):
        return flaw
    if not (head := _head_of(executable)).startswith(b"#!"):
        return None
    interpreter, *arguments = to_text(head[2:].partition(b"\n")[0]).split() or [""]
    if not os.access(interpreter, os.X_OK):
        return f"needs the interpreter {interpreter}, which is missing"
    by_name = interpreter.endswith("/env") and len(arguments) == 1 and not arguments[0].startswith("-")
    if by_name and not _SANDBOX_PLACEHOLDER.search(path) and not find_on_path(arguments[0], path):
        return f"needs the interpreter {arguments[0]}, which is not on PATH"
    return None


def _flaw_in(executable: str) -> str | None:
    """What is wrong with the file itself, as opposed to what this machine lacks."""
    if not os.access(executable, os.X_OK):
        return "is not executable (chmod +x, or name its interpreter)"
    if not os.access(executable, os.R_OK):
        return "cannot be read"
    if not (head := _head_of(executable)).startswith(b"#!"):
        return None if b"\0" in head else "is a script that does not start with #!"
    return "has Windows line endings in its #! line" if head.partition(b"\n")[0].endswith(b"\r") else None


def _head_of(executable: str) -> bytes:
    with open(executable, "rb") as file:
        return file.read(256)


def _missing_script(argv: list[str], suite: Suite) -> str | None:
    """Why the command's script is not there: `python3 new.py` starts without it, and would fail in every case."""
    script = next((word for word in argv[1:] if not word.startswith("-")), "")
    if not SCRIPT_NAME.fullmatch(script) or os.path.exists(suite.root / script) or "{" in script or "-m" in argv:
        return None
    given = (fixture.path for case in suite.cases for step in case.steps for fixture in step.fixtures)
    return None if os.path.normpath(f"cwd/{script}") in given else f"{script} does not exist"
