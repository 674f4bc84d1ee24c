"""The looks of values that change from run to run."""

from typing import NamedTuple


class Look(NamedTuple):
    """A sort of volatile value, and its mask. An id's is numbered, so that one used twice must still be the same."""

    what: str
    pattern: str
    replace: str
    numbered: bool = False


_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"

# Narrowest first. A placeholder for a number is a number, so that JSON still parses.
LOOKS = (
    Look("a UUID", r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b", "<UUID>", numbered=True),
    Look("a timestamp", rf"\d{{4}}[-/]\d\d[-/]\d\d[T ]{_CLOCK}", "<TIME>"),
    Look("a timestamp", rf"\b[A-Z][a-z]{{2}} [A-Z][a-z]{{2}} [ \d]?\d {_CLOCK}(?: [A-Z]+)? \d{{4}}", "<TIME>"),
    Look("a timestamp", rf"\b[A-Z][a-z]{{2}}, \d\d? [A-Z][a-z]{{2}} \d{{4}} {_CLOCK}", "<TIME>"),
    Look("a timestamp", r"(?<!\d)20\d{6}[T_-]?\d{6}(?!\d)", "0"),
    Look("a timestamp", rf"\b{_CLOCK}", "<TIME>"),
    Look("a timestamp", r"(?<![\w.])[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b", "0"),
    Look("a pid", r"(?<=\b(?i:pid|process)\W{1,3})\d+\b", "0"),
    Look("a duration", r"\b\d+(?:\.\d+)?(?:e-\d+)?(?= ?(?:[nuµm]?s|secs?|(?:milli)?seconds?)\b)", "0"),
    Look("a temporary name", r"(?<=\btmp\.?)\w{6,10}\b", "<NAME>", numbered=True),
    Look("an address", r"\b0x[0-9a-f]{6,16}\b", "<ADDRESS>", numbered=True),
)
