"""Asking a person at a terminal, which is left as it was found however the asking ends."""

import contextlib
import os
import signal
import termios
import tty
from collections.abc import Mapping
from typing import Any, NoReturn, TextIO

from likewise.core.text import visible

_ENDINGS = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_END_OF_INPUT = (b"", b"\x04")


class Keyboard:
    def __init__(self, descriptor: int, out: TextIO) -> None:
        self._descriptor, self._out = descriptor, out

    def choose(self, choices: Mapping[str, str]) -> str | None:
        """Wait for one of these keys. None at the end of input."""
        saved = termios.tcgetattr(self._descriptor)
        handlers = {number: signal.signal(number, _leave) for number in _ENDINGS}
        try:
            tty.setcbreak(self._descriptor)  # this drops keys pressed before the question, which must decide nothing
            self._write("\n" + "  ".join(f"[{key}] {visible(text)}" for key, text in choices.items()) + " > ")
            # An arrow key or a paste arrives as several bytes at once, and so matches no choice.
            while (pressed := os.read(self._descriptor, 4096)) not in _END_OF_INPUT:
                if (key := pressed.decode(errors="replace")) in choices:
                    self._write(key)
                    return key
            return None
        finally:
            self._restore(saved)
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def ask(self, question: str) -> str:
        """A line of text, which the terminal lets the user edit."""
        self._write(question)
        return os.read(self._descriptor, 65536).decode(errors="replace").strip()

    def _restore(self, saved: list[Any]) -> None:
        with contextlib.suppress(termios.error, OSError):  # the terminal may be gone
            termios.tcsetattr(self._descriptor, termios.TCSANOW, saved)
            self._write("\n")

    def _write(self, text: str) -> None:
        self._out.write(text)
        self._out.flush()


def _leave(number: int, _: object) -> NoReturn:
    raise SystemExit(128 + number)
