"""How likewise refuses."""

from collections.abc import Iterable
from typing import NamedTuple


class LikewiseError(Exception):
    """Nothing can be decided: bad input, or a side that cannot start. It holds one line per mistake."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)


class NotInstalled(LikewiseError):
    """A side that is absent from this machine, as opposed to one that is here and broken."""


class OtherFormat(LikewiseError):
    """A file that another release of likewise wrote. It is not damaged, and must not be replaced."""


class Place(NamedTuple):
    """Where the user wrote something. `file` is as it should be shown, relative to the caller's folder."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The tail of a message about an unknown name; empty if no choice is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(word, list(choices), n=1)
    return f" (did you mean {nearest[0]}?)" if nearest else ""
