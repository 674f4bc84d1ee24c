"""Users' text in GitHub Markdown, shown as it was written."""

import re
from collections.abc import Iterable, Sequence

from likewise.core.text import visible

_MARKUP = re.compile(
    r"""[\\`*\[\]<>|~&$#]
    | (?<![^\W_])_ | _(?![^\W_])  # inside a word it is no emphasis
    | :(?=//) | (?<=www)\.        # a bare address
    | ^[-+=]""",
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)(?=[.)]( |$))")
# GitHub finds mentions, issue numbers and emoji after it has read the escapes, so only a zero-width space stops it.
_SHORTCUT = re.compile(r"@(?=[\w.-])|#(?=\d)|:(?=[\w+-]+:)")


def text(plain: str) -> str:
    """One line that is safe in a paragraph, a heading, a list or a table cell."""
    line = _LIST_NUMBER.sub(r"\1\\", _escaped(visible(plain)))
    line = _SHORTCUT.sub(r"\g<0>&#8203;", line)
    return re.sub(r"^ | $", "&#32;", line)


def code(plain: str) -> str:
    """An inline code span that reads the same inside a table cell and outside one."""
    line = visible(plain)
    if not line:
        return ""
    if "|" in line:  # between backticks, only a table would take the backslash off `\|`
        return f"<code>{_escaped(line)}</code>"
    fence = _fence(line, 1)
    padding = " " if line.strip() and (line[0] in "` " or line[-1] in "` ") else ""
    return f"{fence}{padding}{line}{padding}{fence}"


def block(plain: str, language: str = "") -> str:
    """A fenced block, without a final newline. Tabs stay, and other control characters are spelt out."""
    lines = ["\t".join(map(visible, line.split("\t"))) for line in plain.removesuffix("\n").split("\n")]
    fence = _fence(plain, 3)
    return "\n".join([fence + language, *lines, fence])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """The lines of a table whose cells are already escaped."""
    return [_row(header), "|" + "---|" * len(header), *map(_row, rows)]


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escaped(line: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", line)


def _fence(content: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", content))])
