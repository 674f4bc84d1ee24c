"""Reading from a shell script which programs it runs. It may miss one, but names none that the script does not run."""

import re
import shlex
from collections.abc import Iterator

_LOOKING_OR_DEFINING = {"command", "type", "which", "hash", "alias", "eval", "source", "."}
_HERE_DOCUMENT = re.compile(r"""<<[^\n]*<<.*|<<-?[ \t]*['"\\]?(\w+)([^\n]*\n).*?(?:^\t*\1$|\Z)""", re.S | re.M)
_TEXT = r"\\.|\$\{[^}]*\}|\$?\(\(.*?\)\)"
_IN_QUOTES = re.compile(rf"(?P<text>{_TEXT}|(?!\$\()[^\"])|\$\(|\"", re.S)
_IN_CODE = re.compile(rf"(?P<text>{_TEXT}|'[^']*'|(?<![^\s;(])#[^\n]*|\[\[ .*? \]\])|.", re.S)
_CASE_PATTERN = re.compile(r"(?:\bcase\s[^\n]*?\sin\b|;;)[\s%]*+(?!esac\b)[^)\n]*\)")
_NAME = r"((?:\d*[A-Za-z]|\.{0,2}/)[\w./+-]*|\.)(?=[\s;|&<>)]|$)"
_COMMAND = re.compile(
    r"(?:^|[\n;`]|(?<!=)\(\)?|(?<![<>])[|&])[ \t]*"
    r"(?:(?:if|then|elif|else|while|until|do|[!{]|\w+=[^\s(;|&`]*)[ \t]+)*+" + _NAME
)
_WORD = r"(?:\$\([^()]*\)|[^\s;|&<>()`])++"


def _after_options(with_value: str, also: str = "") -> re.Pattern[str]:
    """Finds the name after a launcher's options, of which the letters `with_value` take the next word."""
    takes_value = rf"-[0a-z]*[{with_value}][ \t]+"
    options = rf"{takes_value}{_WORD}|(?!{takes_value})-(?=\w){_WORD}|--[\w-]+={_WORD}|--null|--no-run-if-empty|--"
    return re.compile(rf"(?:[ \t]+(?:{options}{also})(?=[ \t]))*+[ \t]+{_NAME}")


# The programs that run another one, and how to find its name after theirs.
_LAUNCHERS = {
    "xargs": _after_options("adEILnPs"),
    "env": _after_options("uC", also=rf"|\w+=(?:{_WORD})?"),
    "timeout": _after_options("ks", also=r"|[\d.]+[smhd]?"),
    "nice": _after_options("n"),
    "stdbuf": _after_options("ioe"),
    **dict.fromkeys(("exec", "nohup", "setsid"), _after_options("a")),
    "find": re.compile(rf"[^\n;|&]*?[ \t]-exec[ \t]+{_NAME}"),
}
_SHELLS = ("sh", "dash", "bash")
_SCRIPT_ARGUMENT = re.compile(r"(?:[ \t]+-[eux]+)*[ \t]+-[eux]*c[ \t]+(%+)(?=[\s;|&<>)]|$)")
# What bash has built in, and /bin/sh may take for a missing program.
_BASH_ONLY = frozenset(
    {"builtin", "caller", "compgen", "coproc", "declare", "dirs", "disown", "enable", "function", "let", "mapfile"}
    | {"popd", "pushd", "readarray", "select", "shopt", "time", "typeset"}
)


def helpers_of(script: str) -> list[str]:
    """The names that the script plainly runs as commands, also through a launcher such as `xargs`, or in `sh -c`.

    There are none if it looks for commands, or may define them unseen.
    """
    script = _HERE_DOCUMENT.sub(r"%\2", script).replace("\\\n", "")
    code = _CASE_PATTERN.sub(lambda pattern: ";".ljust(len(pattern[0])), _code_of(script))
    code = re.sub(r"`([^`]*)`", r"`\1)", code)  # `code` stays as long as `script`, so positions carry over
    names = dict.fromkeys(name for command in _COMMAND.finditer(code) for name in _run_by(command, code, script))
    if names.keys() & _LOOKING_OR_DEFINING or re.search(r"\bPATH=", code):
        return []
    functions = re.findall(r"(?<![\w.+-])([\w.+-]+)[ \t]*\([ \t]*\)", code)
    return [name for name in names if name not in functions]


def _run_by(command: re.Match[str], code: str, script: str) -> Iterator[str]:
    """The name of one command, and those that it runs in turn."""
    yield command[1]
    while (launcher := _LAUNCHERS.get(_basename(command))) and (launched := launcher.match(code, command.end())):
        command = launched
        yield command[1]
    if _basename(command) in _SHELLS and (argument := _SCRIPT_ARGUMENT.match(code, command.end())):
        try:
            (inner,) = shlex.split(script[argument.start(1) : argument.end(1)])
        except ValueError:
            return
        yield from (name for name in helpers_of(inner) if name not in _BASH_ONLY)


def _basename(command: re.Match[str]) -> str:
    return command[1].rpartition("/")[2]


def _code_of(script: str) -> str:
    """The script with a % for each character of what is quoted, a comment or arithmetic. What `"$(…)"` runs is code."""
    code, opened, at = [], [""], 0
    while token := (_IN_QUOTES if opened[-1] == '"' else _IN_CODE).match(script, at):
        at, word = token.end(), "%" * len(token[0]) if token["text"] else token[0]
        if (opened[-1], word) in (('"', '"'), ("(", ")")):
            opened.pop()
        elif word in ('"', "(", "$("):
            opened.append(word[-1])
        code.append("%" if word == '"' else word)
    return "".join(code)
