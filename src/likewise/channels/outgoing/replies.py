"""Which of its replies a stand-in gives, for commands and services alike."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeVar

from likewise.core.case import HttpReply, StubReply
from likewise.core.patterns import compile_pattern, seconds_allowed
from likewise.core.text import visible

Reply = TypeVar("Reply", StubReply, HttpReply)


class ReplyChooser:
    """Counts each stub's replies, and keeps the first reason why the run is no evidence."""

    def __init__(self, noun: str) -> None:
        self._noun = noun  # what a side makes: a call or a request
        self._answered = Counter[tuple[str, int]]()
        self.fault: str | None = None

    def choose(self, name: str, replies: Sequence[Reply], line: str) -> Reply | None:
        """The first reply that fits the line and is not used up."""
        for at, reply in enumerate(replies):
            if self._answered[name, at] != reply.times and self._fits(reply.when, line):
                self._answered[name, at] += 1
                return reply
        return None

    def restart_changed(self, before: Mapping[str, object], now: Mapping[str, object]) -> None:
        """Count afresh for each stub whose replies the next step changes."""
        for name, at in list(self._answered):
            if before.get(name) != now.get(name):
                del self._answered[name, at]

    def note_fault(self, fault: str) -> None:
        self.fault = self.fault or fault

    def _fits(self, pattern: str | None, line: str) -> bool:
        if pattern is None or self.fault:
            return pattern is None
        try:
            return bool(compile_pattern(pattern).search(line, timeout=seconds_allowed(line)))
        except TimeoutError:
            self.fault = f"made a {self._noun} on which the pattern {visible(pattern)} timed out; simplify it"
            return False
