"""Users' regular expressions: one dialect, and never without a time limit."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

_MOST_CHARACTERS = 500_000
_PIECE = r"(?s)\\.|\[\^?\]?(?:\\.|[^]\\])*+\]?|\{\s*+(\d[\d\s]*+)(?:,[\d\s]*+)?\}|."


@lru_cache(maxsize=1024)
def compile_pattern(pattern: str, dotall: bool = False) -> "regex.Pattern[str]":
    """Compile a pattern in which `^` and `$` match at each line. Raises ValueError with the cause."""
    import regex

    refuse_huge(pattern)
    try:
        return regex.compile(pattern, regex.MULTILINE | (regex.DOTALL if dotall else 0))
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(str(error)) from None


def refuse_huge(pattern: str) -> None:
    """Raise ValueError for a pattern that would fill the memory: `regex` writes out every repeat that must match."""
    groups, last = [0], 0  # the size so far of each open group, and of what a quantifier would repeat
    folds = re.search(r"\(\?\w{0,20}(f|V1)", pattern)  # full case folding makes a hundred branches of a set
    for piece in re.finditer(_PIECE, pattern):
        if piece[0] == "(":
            groups.append(0)
            last = added = 0
        elif piece[0] == ")" and len(groups) > 1:
            last = added = groups.pop() + 1
        elif piece[0] == "+" or piece[1]:
            added, last = last * int("".join((piece[1] or "1").split())[:12]), 0
        else:
            added = 100 + len(piece[0]) if folds and piece[0][0] == "[" else len(piece[0])
            last = max(last, 1) if piece[0].isspace() else added  # with (?x), a quantifier reaches over a space
        groups[-1] += added
        if groups[-1] > _MOST_CHARACTERS:
            raise ValueError(f"with its repeats written out, it has more than {_MOST_CHARACTERS:,} characters")


def escaped(text: str) -> str:
    """A pattern that matches just this text. It is for users to read, so spaces and dashes get no backslash."""
    return re.sub(r"[][\\.^$*+?{}|()]", r"\\\g<0>", text)


def seconds_allowed(text: str) -> float:
    """The `timeout=` of every search: generous for a linear scan, and short for runaway backtracking."""
    return 3 + len(text) / 1e6


def find_all(pattern: str, text: str) -> list[str]:
    """The first group of each match, or the match if there is no group. A terminal's CRLF counts as a newline."""
    compiled = compile_pattern(pattern)
    matches = compiled.finditer(text.replace("\r\n", "\n"), timeout=seconds_allowed(text))
    return [name for match in matches if (name := match[min(compiled.groups, 1)])]
