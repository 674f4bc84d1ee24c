"""The words that mutants are made of, by where they came from."""

import random
import re
from collections.abc import Iterable

from likewise.explore.mutation.patterns import text_matching

HOLE = "\0"  # in a phrase from a manual, where a value belongs
TOKEN = re.compile(r"\\.|[A-Za-z_]+|[0-9]+(?:\.[0-9]+)?|.", re.DOTALL)
NUMBER = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]{1,30})?")

# How often each origin is drawn from. What is `changed` comes from source lines that only one side has.
_WEIGHTS = {"seeds": 4, "manual": 6, "help": 1, "messages": 1}
_WEIGHTS |= {"literals": 3, "patterns": 2, "changed literals": 4, "changed patterns": 2}
_LONGEST, _MOST = 200, 20_000


class Words:
    """Words by origin, in the order in which they came. `numbers` has those that are numbers."""

    def __init__(self) -> None:
        self._lists: dict[str, list[str]] = {}
        self._known: set[tuple[str, str]] = set()
        self.numbers: list[str] = []

    def add(self, origin: str, words: Iterable[str]) -> None:
        for word in words:
            is_new = 0 < len(word) <= _LONGEST and (origin, word) not in self._known
            if is_new and len(self._lists.get(origin, ())) < _MOST:
                self._known.add((origin, word))
                self._lists.setdefault(origin, []).append(word)
                if NUMBER.fullmatch(word):
                    self.numbers.append(word)

    def pick(self, chance: random.Random) -> str:
        """A word, a phrase with its holes filled, or a text that one of the sources' patterns matches."""
        if not self._lists:
            return "a"
        (origin,) = chance.choices(list(self._lists), [_WEIGHTS[origin] for origin in self._lists])
        word = chance.choice(self._lists[origin])
        if origin.endswith("patterns"):
            return text_matching(word, chance)
        if origin != "manual":
            return word
        fillers = (["0", "1", "2", "3"], self._lists.get("seeds", ["a"]))
        return re.sub(HOLE, lambda _: chance.choice(chance.choice(fillers)), word)
