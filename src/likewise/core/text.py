"""Between bytes and text, without losing a byte and without letting one act on a terminal."""

import json
import os
import signal
import unicodedata
from collections.abc import Sequence

from likewise.core.errors import LikewiseError

_NAMED_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def to_text(data: bytes) -> str:
    """Bytes as text, without loss: a byte that is not UTF-8 becomes a lone surrogate, which `to_bytes` turns back."""
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def visible(text: str) -> str:
    """One printable line: control characters, invisible ones and invalid bytes are spelt as escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape(char) for char in text)


def _escape(char: str) -> str:
    code = ord(char)
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    if code < 0x80:
        return _NAMED_ESCAPES.get(char, f"\\x{code:02x}")
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def width_of(text: str) -> int:
    """How many cells of a terminal the text takes."""
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")


def exit_text(status: int | None) -> str:
    if status is None or status >= 0:
        return str(status)
    try:
        return f"killed by {signal.Signals(-status).name}"
    except ValueError:
        return f"killed by signal {-status}"


def ended(status: int) -> str:
    """How a program ended, in words that follow its name."""
    return f"exited with {status}" if status >= 0 else f"was {exit_text(status)}"


def read_user_text(path: str | os.PathLike[str], shown: str) -> str:
    """A file that a person saved, with any byte order mark and any line ending, as text with plain newlines."""
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise LikewiseError(f"{shown}: cannot be read: {error.strerror}") from None
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LikewiseError(f"{shown}:{line}: not valid {error.encoding.upper()}; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
