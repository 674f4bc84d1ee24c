"""The start of a text, for reports that have a limit on their size. Each cut says how much is missing."""

from likewise.core.text import counted, visible

_WIDTH = 400


def short_line(text: str) -> str:
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}… ({counted(len(text) - _WIDTH, 'more character')})"


def excerpt(text: str, most_lines: int) -> str:
    """Printable lines. The last one is always kept: for a case, it is the command that reproduces it."""
    lines = text.split("\n")
    if len(lines) > most_lines:
        lines[most_lines - 2 : -1] = [f"… ({counted(len(lines) - most_lines + 1, 'more line')})"]
    return "\n".join(short_line(visible(line)) for line in lines)
