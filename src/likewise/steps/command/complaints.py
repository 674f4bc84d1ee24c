"""Finding what the shell says is wrong with a step's script. Both sides would be broken alike by it."""

import os
import re

from likewise.core.content import content_of_file, line_with, read_content
from likewise.core.observation import StepOutput
from likewise.core.text import to_bytes, to_text
from likewise.observe.processes.supervisor import EarlyEnd, Launch, Supervisor
from likewise.observe.sandbox.workspace import Workspace

_SECONDS_ALLOWED = 10
_JOB_NOTICE = re.compile(rb"line \d+: +\d+ ")  # how bash tells of a program that a signal ended
_REDIRECTS_STDERR = re.compile(r"2>|&>|\|&")
_STDERR_FILE = re.compile(r"2>>?[ \t]*([\w.-]+)")
_LOOKING_OR_DEFINING = {"command", "type", "which", "hash", "alias", "eval", "source", "."}
_MOVING = {"cd", "mv", "rm"}
_HERE_DOCUMENT = re.compile(r"""<<[^\n]*<<.*|<<-?[ \t]*['"\\]?(\w+)([^\n]*\n).*?(?:^\t*\1$|\Z)""", re.S | re.M)
_TEXT = r"\\.|\$\{[^}]*\}|\$?\(\(.*?\)\)"
_IN_QUOTES = re.compile(rf"(?P<text>{_TEXT}|(?!\$\()[^\"])|\$\(|\"", re.S)
_IN_CODE = re.compile(rf"(?P<text>{_TEXT}|'[^']*'|(?<![^\s;(])#[^\n]*|\[\[ .*? \]\])|.", re.S)
_CASE_PATTERN = re.compile(r"(?:\bcase\s[^\n]*?\sin\b|;;)[\s%]*+(?!esac\b)[^)\n]*\)")
_COMMAND = re.compile(
    r"(?:^|[\n;]|(?<!=)\(\)?|(?<![<>])[|&])[ \t]*(?:(?:if|then|elif|else|while|until|do|[!{]|\w+=[^\s(;|&]*)[ \t]+)*+"
    r"((?:\d*[A-Za-z]|\.{0,2}/)[\w./+-]*|\.)(?=[\s;|&<>)]|$)"
)
# The script comes on stdin, since some shells run what `-c` gives them in spite of `-n`.
_EXAMINE = 'for name do command -v "$name" >/dev/null || echo "$0: $name: not found" >&2; done; exec /bin/sh -n'


def complaint(workspace: Workspace, launch: Launch, script: str, output: StepOutput, *, is_last: bool) -> str | None:
    """The shell's first complaint of a script that has run, without the shell's name."""
    name = to_bytes(f"{workspace.shell}: ")
    logs = (f"{workspace.cwd}/{file}" for file in _STDERR_FILE.findall(script))
    readable = (log for log in logs if os.path.isfile(log) and not os.path.islink(log) and os.access(log, os.R_OK))
    for stream in (output.stderr, output.stdout, *map(content_of_file, readable)):
        if (said := line_with(stream, name)) and not _JOB_NOTICE.match(said, len(name)):
            return _without_name(said)
    if not _REDIRECTS_STDERR.search(script):
        return None
    names = helpers_of(script)
    if not is_last or not _MOVING.isdisjoint(names):  # a relative path may have led elsewhere at the time
        names = [name for name in names if name.find("/") <= 0]
    return _examined(workspace, launch, script, names)


def _examined(workspace: Workspace, launch: Launch, script: str, names: list[str]) -> str | None:
    """A missing helper or a syntax error, as the shell finds them without running the script."""
    supervisor = Supervisor(workspace.reaper, workspace.blobs, 1)
    argv = ["/bin/sh", "-c", _EXAMINE, "/bin/sh", *names]
    try:
        supervisor.run(launch._replace(argv=argv), to_bytes(script), _SECONDS_ALLOWED)
    except (EarlyEnd, OSError):  # the script has removed its own folder, say
        return None
    finally:
        outputs, _ = supervisor.finish()
    return _without_name(read_content(outputs[0].stderr).partition(b"\n")[0]) or None


def _without_name(line: bytes) -> str:
    return to_text(line).partition("sh: ")[2].strip()


def helpers_of(script: str) -> list[str]:
    """The names that the script plainly runs as commands, unless it looks for commands or may define them unseen."""
    code = _code_of(_HERE_DOCUMENT.sub(r"%\2", script).replace("\\\n", ""))
    names = dict.fromkeys(_COMMAND.findall(re.sub(r"`([^`]*)`", r"$(\1)", _CASE_PATTERN.sub(";", code))))
    if names.keys() & _LOOKING_OR_DEFINING or re.search(r"\bPATH=", code):
        return []
    functions = re.findall(r"(?<![\w.+-])([\w.+-]+)[ \t]*\([ \t]*\)", code)
    return [name for name in names if name not in functions]


def _code_of(script: str) -> str:
    """The script with a % for whatever is quoted, a comment or arithmetic. What `"$(…)"` runs is code."""
    code, opened, at = [], [""], 0
    while token := (_IN_QUOTES if opened[-1] == '"' else _IN_CODE).match(script, at):
        at, word = token.end(), "%" if token["text"] else token[0]
        if (opened[-1], word) in (('"', '"'), ("(", ")")):
            opened.pop()
        elif word in ('"', "(", "$("):
            opened.append(word[-1])
        code.append("%" if word == '"' else word)
    return "".join(code)
