"""A pseudo-terminal, and what its settings make of each typed byte."""

import contextlib
import os
import re
import signal
import termios
from collections.abc import Mapping

from likewise.observe import linux
from likewise.steps.command.readiness import has_input
from likewise.steps.command.terminal_state import ScreenState, settings_of

_LINE_LIMIT = 4095 if linux.IS_LINUX else 1000  # past this, line editing drops bytes in silence
_SIGNAL_KEYS = {termios.VINTR: signal.SIGINT, termios.VQUIT: signal.SIGQUIT, termios.VSUSP: signal.SIGTSTP}
_ARROW = re.compile(rb"\x1b\[[A-D]")


class Terminal:
    """A new terminal, whose ends the caller closes. The `slave` is held open, so that the program may reopen it."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.master, self.slave = os.openpty()
        self.path = os.ttyname(self.slave)
        os.set_blocking(self.master, False)
        os.set_blocking(self.slave, False)
        termios.tcsetwinsize(self.slave, (_size(env, "LINES", 24), _size(env, "COLUMNS", 80)))
        settings = termios.tcgetattr(self.slave)
        settings[0] |= linux.IUTF8
        termios.tcsetattr(self.slave, termios.TCSANOW, settings)
        self._line_length = 0
        self._quoting = False
        self._first_settings = self._last_settings = settings_of(self.master)
        self._screen = ScreenState(_size(env, "LINES", 24))

    def note_output(self, data: bytes) -> None:
        self._screen.add(data)

    def note_settings(self) -> None:
        """Note how the program has left the settings, while the terminal is still open."""
        self._last_settings = settings_of(self.master)

    def changes(self) -> str:
        """What is not as it was, of the noted settings and the screen's state."""
        changed = [words for name, words in self._last_settings.items() if words != self._first_settings.get(name)]
        return " ".join([*changed, *self._screen.words()])

    def as_sent(self, key: bytes) -> bytes:
        """The bytes that a key sends now: full-screen programs ask for the arrows in another form."""
        return key.replace(b"[", b"O") if self._screen.has_application_arrows and _ARROW.fullmatch(key) else key

    @property
    def is_raw(self) -> bool:
        """Whether it neither edits nor echoes lines, so the moment of typing leaves no trace."""
        return not self._has(termios.ICANON | termios.ECHO)

    def end_of_file(self) -> bytes:
        """The keys that end the input. After a partial line, the first one only hands that line over."""
        key = self._key(termios.VEOF) or b"\x04"
        return key * 2 if self._line_length and self._has(termios.ICANON) else key

    def signal_of(self, key: bytes) -> signal.Signals | None:
        if self._quoting or not self._has(termios.ISIG):
            return None
        return next((number for index, number in _SIGNAL_KEYS.items() if key == self._key(index)), None)

    def type(self, data: bytes) -> int:
        """Type the start of `data`, up to the first key that may wake the program. Gives the number of bytes typed."""
        try:
            if number := self.signal_of(data[:1]):
                self._interrupt(data[:1], number)
                return 1
            return self._write(data)
        except BlockingIOError:
            return 0
        finally:
            has_input(self.slave)

    def _write(self, data: bytes) -> int:
        editing = self._has(termios.ICANON)
        line_ends = b"\n" + self._key(termios.VEOF) + self._key(termios.VEOL)
        signal_keys = b"".join(map(self._key, _SIGNAL_KEYS)) if self._has(termios.ISIG) else b""
        quote = self._key(termios.VLNEXT) if editing and self._has(termios.IEXTEN) else b""
        return_ends_line = termios.tcgetattr(self.master)[0] & (termios.ICRNL | termios.IGNCR) == termios.ICRNL
        ending = line_ends + b"\r" if return_ends_line else line_ends
        length, quoting, count = self._line_length if editing else 0, self._quoting, 0
        for byte in data:
            ends_line = byte in ending and not quoting
            if (byte in signal_keys and not quoting) or (length >= _LINE_LIMIT and not ends_line):
                break
            count += 1
            quoting = byte in quote and not quoting
            length = 0 if ends_line or not editing else length + 1
            if byte in line_ends or byte == ord("\r"):
                break
        if length >= _LINE_LIMIT and not count:  # hand the full line over as it is; that adds no byte and no echo
            if not (end := self._key(termios.VEOF)):
                raise OSError(0, f"its terminal cannot take a line of more than {_LINE_LIMIT:,} bytes")
            os.write(self.master, end)
            self._line_length = 0
            return 0
        count = os.write(self.master, data[:count])
        self._line_length, self._quoting = length, quoting
        return count

    def _interrupt(self, key: bytes, number: signal.Signals) -> None:
        """Act on a signal key. The kernel would signal before it echoes, in a race, and drop output under way."""
        if termios.tcgetattr(self.master)[0] & termios.IXON:
            os.write(self.master, self._key(termios.VSTART))
        if self._has(termios.ECHO):
            spelt = self._has(termios.ECHOCTL) and not key.decode("latin-1").isprintable()
            os.write(self.slave, bytes([ord("^"), key[0] ^ 0x40]) if spelt else key)
        if not self._has(termios.NOFLSH):
            termios.tcflush(self.slave, termios.TCIFLUSH)
            self._line_length = 0
        with contextlib.suppress(OSError):  # the group may have just ended
            if (group := os.tcgetpgrp(self.master)) > 0:
                os.killpg(group, number)

    def _has(self, flags: int) -> bool:
        return bool(termios.tcgetattr(self.master)[3] & flags)

    def _key(self, index: int) -> bytes:
        """The key of a terminal function, or no bytes if it has none."""
        key: bytes = termios.tcgetattr(self.master)[6][index]
        return b"" if key in (b"\0", b"\xff") else key


def _size(env: Mapping[str, str], name: str, default: int) -> int:
    text = env.get(name, "")
    return int(text) if re.fullmatch(r"[0-9]{1,5}", text) and 0 < int(text) < 65536 else default
