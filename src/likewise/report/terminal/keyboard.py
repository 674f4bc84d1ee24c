"""Asking a person at the terminal, which is left as it was found however the asking ends."""

import contextlib
import io
import os
import shutil
import signal
import sys
import termios
import tty
from collections.abc import Iterator, Mapping
from typing import NoReturn

from likewise.core.text import visible

_ENDINGS = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_END_OF_INPUT = (b"", b"\x04")
_PROMPT = " > "


def choose(choices: Mapping[str, str]) -> str | None:
    """Wait for one of these keys. None at the end of input."""
    with _terminal_restored():
        tty.setcbreak(sys.stdin)  # this drops keys pressed before the question, which must decide nothing
        print("\n" + _menu(choices), end=_PROMPT, flush=True)
        try:
            # An arrow key or a paste arrives as several bytes at once, and so matches no choice.
            while (pressed := os.read(sys.stdin.fileno(), 4096)) not in _END_OF_INPUT:
                if (key := pressed.decode(errors="replace")) in choices:
                    print(key, end="")
                    return key
            return None
        finally:
            with contextlib.suppress(OSError):  # the terminal may be gone
                print(flush=True)


def ask(question: str) -> str:
    """A line of text, empty at the end of input. The arrow keys edit it, and bring back earlier answers."""
    with contextlib.suppress(ImportError):  # Python may be built without it
        import readline  # noqa: F401
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    with _terminal_restored(), contextlib.suppress(EOFError):
        return input(question).strip()
    return ""


def _menu(choices: Mapping[str, str]) -> str:
    """The choices in lines that fit the terminal, so that none is broken in two."""
    width, lines = shutil.get_terminal_size().columns - len(_PROMPT) - 1, list[str]()
    for entry in (f"[{key}] {visible(text)}" for key, text in choices.items()):
        if lines and len(joined := f"{lines[-1]}  {entry}") <= width:
            lines[-1] = joined
        else:
            lines.append(entry)
    return "\n".join(lines)


@contextlib.contextmanager
def _terminal_restored() -> Iterator[None]:
    saved = termios.tcgetattr(sys.stdin)
    handlers = {number: signal.signal(number, _leave) for number in _ENDINGS}
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # the terminal may be gone
            termios.tcsetattr(sys.stdin, termios.TCSANOW, saved)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _leave(number: int, _: object) -> NoReturn:
    raise SystemExit(128 + number)
