"""The only way that text reaches a terminal: made visible first, and coloured where that is welcome."""

import os
from collections.abc import Sequence
from typing import TextIO

from likewise.core.text import visible, width_of
from likewise.core.verdict import DiffLine
from likewise.report.wording import at_most

STATUS_STYLES = {0: "bold green", 1: "bold red", 2: "bold yellow", 130: "bold yellow"}
_CODES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36", "reverse": "7"}
_SIGN_STYLES = {"-": "red", "+": "green", "!": "yellow", "@": "cyan", " ": "dim"}


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class Printer:
    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._colour = is_terminal(out) and not os.environ.get("NO_COLOR")
        self._encoding = getattr(out, "encoding", None) or "utf-8"
        self._started = self._gap = False

    def gap(self) -> None:
        """Leave a blank line, if there is text on both sides of it."""
        self._gap = self._started

    def line(self, *parts: str | tuple[str, str]) -> None:
        """Write one line. A part is text, or text and the names of its styles."""
        styled = ((part, "") if isinstance(part, str) else part for part in parts)
        line = "".join(self._paint(text, style) for text, style in styled)
        self._out.write(f"\n{line}\n" if self._gap else f"{line}\n")
        self._started, self._gap = True, False

    def section(self, title: str, lines: Sequence[str], style: str = "bold", most: int | None = None) -> None:
        """Write a title and its first `most` lines; or nothing, if there are none."""
        if lines:
            self.gap()
            self.line((title, style))
            for line in at_most(lines, most):
                self.line("  ", line)

    def table(self, rows: Sequence[Sequence[str]]) -> None:
        """Write a header and its rows. The first column is set left, and the others right."""
        widths = [max(map(self._width, column)) for column in zip(*rows, strict=True)]
        self.gap()
        for at, row in enumerate(rows):
            pads = [" " * (width - self._width(cell)) for cell, width in zip(row, widths, strict=True)]
            cells = [row[0] + pads[0], *(pad + cell for cell, pad in zip(row[1:], pads[1:], strict=True))]
            self.line(("  ".join(cells), "" if at else "dim"))

    def diff_line(self, line: DiffLine, indent: str) -> None:
        style = _SIGN_STYLES[line.sign]
        parts, carets, done = [(f"{line.sign} " if line.text else line.sign, style)], "", 0
        for start, end in line.marks:
            same, changed = line.text[done:start], line.text[start:end]
            parts += [(same, style), (changed, f"{style} reverse")]
            carets += " " * self._width(same) + "^" * max(1, self._width(changed))
            done = end
        self.line(indent, *parts, (line.text[done:], style))
        if carets and not self._colour:
            self.line(f"{indent}  {carets}")

    def _writable(self, text: str) -> str:
        return visible(text).encode(self._encoding, "backslashreplace").decode(self._encoding)

    def _paint(self, text: str, style: str) -> str:
        text = self._writable(text)
        if not (self._colour and style and text):
            return text
        return f"\x1b[{';'.join(_CODES[name] for name in style.split())}m{text}\x1b[0m"

    def _width(self, text: str) -> int:
        return width_of(self._writable(text))
