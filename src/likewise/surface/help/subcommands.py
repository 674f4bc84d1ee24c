"""The subcommands that help lists."""

import re
from collections.abc import Iterator

from likewise.surface.help.options import indent_of

_NAME = r"[A-Za-z0-9][\w:.-]*"
_HEADING = re.compile(r"\b(?:sub-?)?commands(?: are| \([^()]*\))?:?$", re.IGNORECASE)
_SENTENCE = re.compile(r"\b(?:sub-?)?commands\b", re.IGNORECASE)
_ROW = re.compile(rf"({_NAME}?):?\*?(?:, {_NAME})*(?: \([\w, -]+\))?(?:$|  |\t| - )")
_ALIASES = re.compile(rf"{_NAME} \(([\w, -]+)\)(?:$|  )")
_SET = re.compile(r"\{([\w:.,-]+)\}\s+\.\.\.(?!\])")


def subcommands(lines: list[str], usage: str) -> tuple[str, ...]:
    """The names of the subcommands, without those that the text shows to be aliases."""
    in_usage = [name for names in _SET.findall(usage) for name in names.split(",") if name]
    aliases = {alias for line in lines if (row := _ALIASES.match(line.strip())) for alias in row[1].split(", ")}
    return tuple(dict.fromkeys([*(name for name in in_usage if name not in aliases), *_listed(lines, usage)]))


def _listed(lines: list[str], usage: str) -> Iterator[str]:
    has_subparsers = usage.endswith((" ...", "\n..."))
    # A sentence about commands heads a list of them only if the program takes one.
    pattern = _SENTENCE if "command" in usage.lower() else _HEADING
    inside = False
    heading = 0
    rows: int | None = None  # the indent of this section's rows
    nested: int | None = None  # the indent of rows under a placeholder such as COMMAND
    for line in filter(None, lines):
        text, indent = line.strip(), indent_of(line)
        row = _ROW.match(text)
        if has_subparsers and indent == 2 and not text.startswith("-") and " " not in text.partition("  ")[0]:
            nested = indent + 2
        elif indent == nested:
            if row:
                yield row[1]
        elif indent <= heading or (not inside and text.endswith(":")):
            nested = None
            if text.endswith(":") or text.isupper():
                inside = bool(pattern.search(text)) and not re.search(r"example|option|flag", text, re.IGNORECASE)
                heading, rows = indent, None
        elif inside and row and indent == (rows := rows or indent):
            yield row[1]
