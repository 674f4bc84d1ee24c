"""What a terminal shows after some output. This is the only module that knows the emulator."""

import json
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from likewise.core.content import MB, Content, read_content, sha256_of
from likewise.core.errors import LikewiseError
from likewise.core.text import to_text
from likewise.judge.comparators.compared import Compared, Ignores, Options
from likewise.judge.comparators.escapes import Escapes

if TYPE_CHECKING:
    from avt._avt import Cell, Color, Line

_MOST_BYTES, _MOST_CELLS = 4 * MB, 20_000_000
_COLOURS = ("black", "red", "green", "yellow", "blue", "magenta", "cyan", "white")
_ATTRIBUTES = ("bold", "faint", "italic", "underline", "strikethrough", "blink", "inverse")


class Row(NamedTuple):
    """A line of a screen. Each of `styles` is a first column, a last one and words such as `bold red on blue`."""

    text: str = ""
    styles: tuple[tuple[int, int, str], ...] = ()


class Screen(NamedTuple):
    """What a terminal shows, scrollback first. If something is `undrawn`, `facts` has a hash of the output."""

    rows: tuple[Row, ...]
    facts: dict[str, str]
    undrawn: str = ""

    def encoded(self) -> bytes:
        """The screen as JSON lines. Pins digest them, so they must not change."""
        return "".join(json.dumps(line) + "\n" for line in (self.facts, *self.rows)).encode()

    @staticmethod
    def decoded(content: Content) -> "Screen":
        facts, *rows = map(json.loads, read_content(content).splitlines())
        return Screen(tuple(Row(text, tuple(map(tuple, styles))) for text, styles in rows), facts)


def screen_of(output: Content, columns: int, lines: int) -> Screen:
    if len(output) > _MOST_BYTES:
        screen = Screen((), {}, f"more than {_MOST_BYTES // MB} MB of output")
    elif columns < 2:  # the emulator aborts on a wide character that cannot fit
        screen = Screen((), {}, "a single column")
    else:
        screen = _draw(to_text(read_content(output)), columns, lines)
    if screen.undrawn:
        screen.facts["not drawn"] = f"{screen.undrawn} (in bytes with the SHA-256 {sha256_of(output)})"
    return screen


def _draw(text: str, columns: int, lines: int) -> Screen:
    try:
        import avt
    except ImportError:
        raise LikewiseError("the screen comparator needs pyavt: install likewise with its `screen` extra") from None
    too_large = Screen((), {}, f"more than {_MOST_CELLS:,} cells")
    if columns * lines > _MOST_CELLS:
        return too_large
    emulator, escapes = avt.Vt(columns, lines, 0), Escapes()  # type: ignore[attr-defined]
    scrollback: list[Row] = []
    for piece in escapes.pieces_of(text):
        scrollback += [_row(line, escapes) for line in emulator.feed_str(piece)[1]]
        if piece in ("\x1b[3J", "\x1bc"):
            scrollback.clear()
        if len(scrollback) * columns > _MOST_CELLS:
            return too_large
    cursor, alternate = emulator.cursor, []
    if escapes.on_alternate_screen:  # what it hides comes back later, so both count
        alternate = [_row(line, escapes) for line in emulator.view()]
        scrollback += [_row(line, escapes) for line in emulator.feed_str("\x1b[?1047l")[1]]
    rows = scrollback + [_row(line, escapes) for line in emulator.view()] + alternate
    while rows and rows[-1] == Row():
        rows.pop()
    top = len(scrollback) + (lines if alternate else 0)
    place = f"row {top + cursor.row + 1}, column {min(cursor.col + 1, columns)}"
    facts = {"cursor": place if cursor.visible else f"{place}, hidden"}
    facts |= {name: value for name, value in sorted(escapes.facts.items()) if value}
    if scrollback:
        facts["rows of scrollback"] = str(len(scrollback))
    if alternate:
        facts["alternate screen"] = f"from row {top + 1}"
    return Screen(tuple(rows), facts, escapes.undrawn)


def _row(line: "Line", escapes: Escapes) -> Row:
    text = escapes.restored(line.text.rstrip(" "))
    if not escapes.has_styles:
        return Row(text)
    styles, column = [], 1
    for style, cells in groupby(map(_style, line.cells)):
        width = len(list(cells))
        if style:
            styles.append((column, column + width - 1, style))
        column += width
    return Row(text, tuple(styles))


def _style(cell: "Cell") -> str:
    pen = cell.pen
    if pen.is_default():
        return ""
    words = []
    if cell.char != " " or pen.underline or pen.strikethrough or pen.inverse:  # else only the background shows
        words = [name for name in _ATTRIBUTES if getattr(pen, name)]
        words += [] if pen.foreground is None else [_colour(pen.foreground)]
    return " ".join(words if pen.background is None else [*words, "on", _colour(pen.background)])


def _colour(colour: "Color") -> str:
    from avt import Color  # type: ignore[attr-defined]

    if isinstance(colour, Color.RGB):
        return f"#{colour[0]:02x}{colour[1]:02x}{colour[2]:02x}"
    assert isinstance(colour, Color.Indexed)
    index = colour[0]
    return f"colour {index}" if index > 15 else f"bright {_COLOURS[index - 8]}" if index > 7 else _COLOURS[index]


def compare(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    size = options.get("columns", 80), options.get("lines", 24)
    old = screen_of(ref, *size)
    new = old if ref == port else screen_of(port, *size)
    undrawn = old.undrawn or new.undrawn
    note = f"was compared as bytes, since a screen cannot show {undrawn}" if undrawn and ref != port else ""
    return Compared(old.encoded(), new.encoded(), note=note)
