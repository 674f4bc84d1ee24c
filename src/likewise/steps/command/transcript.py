"""The output that a step's `wait` keys search."""

import codecs
import time

from likewise.core.patterns import compile_pattern, seconds_allowed


class Transcript:
    """The output that follows the last match. It keeps none once all `waits` have matched."""

    def __init__(self, waits: int) -> None:
        self._waits = waits
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._text, self._position = "", 0
        self._fresh: list[bytes] = []
        self._searched = False
        self._next_search = 0.0

    def add(self, data: bytes) -> None:
        if self._waits:
            self._fresh.append(data)
            self._searched = False

    def is_due(self) -> bool:
        """Whether to search now. A match may span any length, so each search starts over: rests keep that linear."""
        return not self._searched and time.monotonic() >= self._next_search

    def advance_past(self, pattern: str) -> bool:
        """Move past the next match, or give False if there is none yet. Raises TimeoutError."""
        compiled, started = compile_pattern(pattern), time.monotonic()
        if self._fresh:
            dropped = max(self._position - 1, 0)  # `^` and `\b` look at the character before
            self._text = self._text[dropped:] + self._decoder.decode(b"".join(self._fresh))
            self._position -= dropped
            self._fresh.clear()
        match = compiled.search(self._text, self._position, timeout=seconds_allowed(self._text))
        self._searched = match is None
        self._next_search = 0 if match else started + 5 * (time.monotonic() - started)
        if match:
            self._position, self._waits = match.end(), self._waits - 1
        return match is not None
