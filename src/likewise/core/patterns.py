"""Users' regular expressions: one dialect, and never without a time limit."""

from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str, dotall: bool = False) -> "regex.Pattern[str]":
    """Compile a pattern in which `^` and `$` match at each line. Raises ValueError with the cause."""
    import regex

    try:
        return regex.compile(pattern, regex.MULTILINE | (regex.DOTALL if dotall else 0))
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(str(error)) from None


def seconds_allowed(text: str) -> float:
    """The `timeout=` of every search: generous for a linear scan, and short for runaway backtracking."""
    return 3 + len(text) / 1e6


def find_all(pattern: str, text: str) -> list[str]:
    """The first group of each match, or the match if there is no group. A terminal's CRLF counts as a newline."""
    compiled = compile_pattern(pattern)
    matches = compiled.finditer(text.replace("\r\n", "\n"), timeout=seconds_allowed(text))
    return [name for match in matches if (name := match[min(compiled.groups, 1)])]
