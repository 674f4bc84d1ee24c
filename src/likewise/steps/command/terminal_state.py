"""The effect `terminal`: how the settings and the screen's state are left, in the names of `stty` and of xterm."""

import re
import termios

_FLAGS = (
    "ignbrk brkint ignpar parmrk inpck istrip inlcr igncr icrnl ixon ixany ixoff imaxbel",
    "opost onlcr ocrnl onocr onlret",
    "cstopb parodd hupcl clocal",
    "isig icanon iexten echo echoe echok echonl echoctl echoprt echoke noflsh tostop",
)
_KEYS = "intr quit erase kill eof eol eol2 start stop susp reprint werase lnext discard"
_MODES = {
    1: "application-arrows",
    5: "reverse-video",
    7: "wrap",
    25: "cursor",
    47: "alternate-screen",
    1004: "focus-reports",
    2004: "bracketed-paste",
} | {number: f"mouse-{number}" for number in (9, 1000, 1002, 1003, 1005, 1006, 1015)}
_ON_AT_FIRST = {7, 25}
_ALTERNATE_SCREENS = {47, 1047, 1049}
_STYLES = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 5: "blink", 7: "reverse", 8: "hidden", 9: "struck"}
_COLOURS = {3: "foreground", 4: "background", 5: "underline-colour", 9: "foreground", 10: "background"}
_SEQUENCE = (
    rb"\x1b(?:\[([?>]?)([0-9;:]{0,200})([hlr%s]|!p| q)|(\(.|[=>c78])|\](\d{1,3})(;[^\a\x1b]{0,200})?(?:\a|\x1b\\))"
)
_ANY, _ANY_BUT_STYLES = re.compile(_SEQUENCE % b"m"), re.compile(_SEQUENCE % b"")
_LONGEST_SEQUENCE = 256


def settings_of(terminal: int) -> dict[str, str]:
    """Each setting of a terminal, with the words for its value."""
    *flags, _, _, keys = termios.tcgetattr(terminal)
    settings = {
        name: name if bits & getattr(termios, name.upper(), 0) else f"-{name}"
        for bits, names in zip(flags, _FLAGS, strict=True)
        for name in names.split()
    }
    named = _KEYS.split() + (["min", "time"] if settings["icanon"] == "-icanon" else [])
    for name in named:
        key = keys[getattr(termios, f"V{name.upper()}")]
        settings[name] = f"{name}={key if isinstance(key, int) else ord(key)}"
    return settings | {"size": "size={}x{}".format(*termios.tcgetwinsize(terminal))}


class ScreenState:
    """Follows what is printed, and keeps only the state that outlasts it."""

    def __init__(self, lines: int) -> None:
        self._lines = lines
        self._modes: dict[str, str] = {}
        self._pen: dict[str, str] = {}
        self._saved_pen: dict[str, str] = {}
        self._tail = b""

    @property
    def has_application_arrows(self) -> bool:
        return bool(self._modes.get("1"))

    def words(self) -> list[str]:
        """What is not as it was at first."""
        return sorted(filter(None, [*self._modes.values(), *self._pen.values()]))

    def add(self, data: bytes) -> None:
        data, done = self._tail + data, 0
        # Colourful output has many styles, and those before a reset count only if they were saved.
        reset = max(data.rfind(b"\x1b[0m"), data.rfind(b"\x1b[m"), 0)
        if b"\x1b7" in data or b"1049" in data:
            reset = 0
        for match in (*_ANY_BUT_STYLES.finditer(data, 0, reset), *_ANY.finditer(data, reset)):
            self._follow(*(part.decode("latin-1") for part in match.groups(b"")))
            done = match.end()
        self._tail = data[max(done, len(data) - _LONGEST_SEQUENCE) :]

    def _follow(self, private: str, parameters: str, final: str, short: str, command: str, value: str) -> None:
        numbers = [int(part.partition(":")[0] or 0) for part in parameters.split(";")]
        if short:
            self._short(short)
        elif command:
            self._palette(int(command), value)
        elif final in "hl" and private == "?":
            for number in numbers:
                self._private_mode(number, final == "h")
        elif private:
            return
        elif final in "hl":
            self._modes |= {f"ansi-{number}": f"ansi-mode-{number}" if final == "h" else "" for number in numbers}
        elif final == "m":
            self._style(numbers, parameters.split(";"))
        elif final == "r":
            top, bottom = numbers[0] or 1, min([*numbers, 0][1] or self._lines, self._lines)
            self._modes["region"] = "" if (top, bottom) == (1, self._lines) else f"scroll-region={top}-{bottom}"
        elif final == " q":
            self._modes["shape"] = f"cursor-shape={numbers[0]}" if numbers[0] > 1 else ""
        else:  # a soft reset
            self._pen = {}
            self._modes |= dict.fromkeys(("1", "6", "7", "25", "ansi-4", "keypad", "region"), "")

    def _short(self, letters: str) -> None:
        if letters == "c":
            self._modes, self._pen, self._saved_pen = {}, {}, {}
        elif letters == "7":
            self._saved_pen = dict(self._pen)
        elif letters == "8":
            self._pen = dict(self._saved_pen)
        elif letters in "=>":
            self._modes["keypad"] = "application-keypad" if letters == "=" else ""
        else:
            self._pen["charset"] = "" if letters == "(B" else f"charset={letters[1]}"

    def _private_mode(self, number: int, on: bool) -> None:
        if number == 1049:
            self._short("7" if on else "8")
        number = 47 if number in _ALTERNATE_SCREENS else number
        name = _MODES.get(number, f"mode-{number}")
        self._modes[str(number)] = "" if on == (number in _ON_AT_FIRST) else name if on else f"-{name}"

    def _palette(self, command: int, value: str) -> None:
        """Follow a change to the terminal's own colours. A hundred more than such a command undoes it."""
        if command in (4, 10, 11, 12) and "?" not in value:
            index = value.split(";")[1] if command == 4 and value else ""
            self._modes[f"palette {command} {index}"] = f"palette={command}{value}"
        elif command in (104, 110, 111, 112):
            undone = tuple(f"palette {command - 100} {index}" for index in value.split(";")[1:] if index)
            every = (key for key in self._modes if key.startswith(f"palette {command - 100} "))
            self._modes |= dict.fromkeys(undone or every, "")

    def _style(self, numbers: list[int], parts: list[str]) -> None:
        at = 0
        while at < len(numbers):
            number, length = numbers[at], 1
            tens, units = divmod(number, 10)
            if number == 0:
                self._pen = {"charset": self._pen.get("charset", "")}
            elif number in _STYLES:
                self._pen[_STYLES[number]] = "" if parts[at] == "4:0" else _STYLES[number]
            elif tens == 2 and units > 1 and units in _STYLES:
                self._pen |= dict.fromkeys(("bold", "dim") if number == 22 else (_STYLES[units],), "")
            elif tens in _COLOURS and (tens != 5 or units > 7):
                if units == 8 and ":" not in parts[at]:
                    length = 3 if numbers[at + 1 : at + 2] == [5] else 5
                colour = parts[at] if ":" in parts[at] else ";".join(map(str, numbers[at : at + length]))
                self._pen[_COLOURS[tens]] = "" if units == 9 else f"{_COLOURS[tens]}={colour.replace(':', ';')}"
            at += length
