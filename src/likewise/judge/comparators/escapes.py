"""Vetting terminal output for the emulator, which drops in silence what it does not know."""

import unicodedata
from collections.abc import Iterator

import regex

from likewise.core.text import visible

_MARK = r"[\p{Mn}\p{Me}\p{Cf}\u1160-\u11ff]"
_PIECE = regex.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?"
    rf"|[^\x1b]{{1,2000}}{_MARK}*"
)
# What the emulator would misplace or refuse: marks, which take no cell, invalid bytes, and the stand-ins themselves.
_NEEDS_STAND_IN = regex.compile(
    rf"[^\x00-\x1f\x7f-\x9f]{_MARK}+|{_MARK}|[\x80-\x9f\udc80-\udcff\U00038000-\U0003ffff\U00100000-\U0010ffff]"
)
_NARROW_STAND_INS, _WIDE_STAND_INS, _MOST_STAND_INS = 0x100000, 0x38000, 0x7000
_DRAWN = regex.compile(
    r"\x1b(?:[78DEHMc]|#8|[()][0B]|\[(?:[0-9]{0,4}(?:;[0-9]{0,4})?[@A-MPSTXZ`abdefgr]|[su]|!p|(?:4|20)[hl]))"
)
# Keypad and keyboard modes, queries, the stack of titles, and notices for the terminal's own use.
_INVISIBLE = regex.compile(
    r"\x1b(?:[=>\\]|\[(?:[?>=]?[0-9;]*[cn]|>[0-9;]*[mq]|[<=>?][0-9;]*u|\??[0-9]*\$p|(?:1[4689]|2[23])[0-9;]*t)"
    r"|\](?:(?:7|133|633);[^\x07\x1b]*|[0-9;]+;\?)(?:\x07|\x1b\\))"
)
_MODES = regex.compile(r"\x1b\[\?([0-9;]+)([hl])")
_ALTERNATE_MODES = {"47", "1047", "1049"}
_DRAWN_MODES = _ALTERNATE_MODES | {"6", "7", "25", "1048"}
_INVISIBLE_MODES = {str(mode) for mode in (1, 4, 8, 9, 12, *range(1000, 1007), 1015, 1034, 1036, 2004, 2026)}
_TITLE = regex.compile(r"\x1b\][02];([^\x07\x1b]*)(?:\x07|\x1b\\)")
_CURSOR_SHAPE = regex.compile(r"\x1b\[([0-6]?) q")
_STYLES = regex.compile(r"\x1b\[([0-9;:]*)m")
_BYTE = r"(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]{1,2})"
_STYLE = regex.compile(
    rf"([34]8(?:;5;{_BYTE}|:5:{_BYTE}|;2(?:;{_BYTE}){{3}}|:2:?(?::{_BYTE}){{3}})"
    r"|0*(?:[1-579]|2[2-57-9]|[34][0-79]|5[59]|(?:9|10)[0-7]|10)?);"
)


class Escapes:
    """The state of one output. `undrawn` is the first thing in it that a terminal may show, and the emulator not."""

    def __init__(self) -> None:
        self.undrawn = ""
        self.facts: dict[str, str] = {}
        self.on_alternate_screen = self.has_styles = False
        self._intensities: set[str] = set()
        self._stand_ins: dict[str, str] = {}
        self._originals: dict[int, str] = {}

    def pieces_of(self, text: str) -> Iterator[str]:
        """What to feed the emulator: each piece is a short run of text, or one sequence."""
        for match in _PIECE.finditer(text):
            piece = match[0]
            if piece[0] == "\x1b":
                yield self._vetted(piece)
            else:
                piece = piece.replace("\x7f", "")
                yield piece if piece.isascii() else _NEEDS_STAND_IN.sub(self._stand_in, piece)

    def restored(self, text: str) -> str:
        return text.translate(self._originals) if self._originals else text

    def _stand_in(self, match: "regex.Match[str]") -> str:
        """One spare character, as wide as the cluster that it replaces."""
        cluster = match[0]
        if cluster not in self._stand_ins:
            if regex.match(rf"{_MARK}|[\x80-\x9f]", cluster) or len(self._stand_ins) >= _MOST_STAND_INS:
                return self._left_out(cluster.encode("ascii", "backslashreplace").decode())
            wide = unicodedata.east_asian_width(cluster[0]) in "WF"
            code = (_WIDE_STAND_INS if wide else _NARROW_STAND_INS) + len(self._stand_ins)
            self._stand_ins[cluster], self._originals[code] = chr(code), cluster
        return self._stand_ins[cluster]

    def _vetted(self, sequence: str) -> str:
        if match := _STYLES.fullmatch(sequence):
            return "".join(self._styles(match[1] + ";", sequence))
        if _DRAWN.fullmatch(sequence):
            if sequence == "\x1bc":
                self.on_alternate_screen = False
            return sequence
        if match := _MODES.fullmatch(sequence):
            modes = set(match[1].split(";"))
            if modes & _ALTERNATE_MODES:
                self.on_alternate_screen = match[2] == "h"
            harmless = _DRAWN_MODES | _INVISIBLE_MODES | ({"3", "5", "69"} if match[2] == "l" else set())
            return sequence if modes <= harmless else self._left_out(sequence) + sequence
        if match := _TITLE.fullmatch(sequence):
            self.facts["title"] = match[1]
        elif match := _CURSOR_SHAPE.fullmatch(sequence):
            self.facts["cursor shape"] = match[1].strip("0")
        elif not _INVISIBLE.fullmatch(sequence):
            self._left_out(sequence)
        return ""

    def _styles(self, parameters: str, sequence: str) -> Iterator[str]:
        """One sequence for each style, since the emulator reads only so many parameters."""
        position = 0
        while position < len(parameters):
            if not (match := _STYLE.match(parameters, position)):
                yield self._left_out(sequence)
                return
            style, position = match[1].lstrip("0"), match.end()
            if style in ("", "22"):
                self._intensities.clear()
            elif style in ("1", "2"):
                self._intensities.add(style)
                if len(self._intensities) > 1:
                    self._left_out("bold and faint at once")
            self.has_styles |= bool(style)
            yield f"\x1b[{style}m"

    def _left_out(self, what: str) -> str:
        self.undrawn = self.undrawn or visible(what[:40])
        return ""
