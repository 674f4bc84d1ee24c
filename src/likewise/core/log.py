"""The log of what likewise decides and starts, which `--verbose` turns on. Until then `logging` is not imported."""

import shlex
from collections.abc import Callable, Sequence
from typing import NamedTuple

from likewise.core.text import visible


class Event(NamedTuple):
    """A line of the log. Each `%s` of `message` takes a list of words, kept apart so that secrets can be found."""

    message: str
    words: tuple[Sequence[str], ...]


class _Log:
    """A worker replaces `sink`, to send its events to likewise. `hide` redacts the secrets of the suite at hand."""

    sink: Callable[[Event], None] | None = None
    hide: Callable[[str], str] = str

    def __call__(self, message: str, *words: Sequence[str]) -> None:
        if self.sink:
            self.sink(Event(message, words))

    def start(self) -> None:
        import logging

        logger = logging.getLogger("likewise")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(handler := logging.StreamHandler())
        handler.setFormatter(logging.Formatter("likewise: %(message)s"))
        self.sink = lambda event: logger.debug(event.message, *map(self._shown, event.words))

    def _shown(self, words: Sequence[str]) -> str:
        return visible(shlex.join(map(self.hide, words))) or "none"


log = _Log()
