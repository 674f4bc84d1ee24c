"""Masks for the ids and times that a service makes up. Each is for one spelling, so a port's other one still shows."""

from collections.abc import Iterator

from likewise.core.declaration import Declaration, Mask
from likewise.core.errors import Place

_DATE, _CLOCK = r"\d{4}-\d\d-\d\d", r"\d\d:\d\d:\d\d(?:\.\d+)?"
_IDS = (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", r"\b[0-9a-f]{16,}\b")
_TIMES = {
    f"{_DATE}T{_CLOCK}": "<DATE>T<TIME>",
    f"{_DATE} {_CLOCK}": "<DATE> <TIME>",
    r"[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d": "<TIME>",
    r"(?<![\w.])1\d{9}(?:\.\d+)?\b": "1000000000",  # seconds since 1970; a number, so that JSON still parses
    r"(?<![\w.])1\d{12}\b": "1000000000000",
}


def usual_masks(channel: str) -> Iterator[Mask]:
    """An id's mask is numbered, so that one used twice must still be the same."""
    yield from (proposed_mask(channel, "the time varies", *each, numbered=False) for each in _TIMES.items())
    yield from (proposed_mask(channel, "ids are random", pattern, "<ID>") for pattern in _IDS)


def proposed_mask(channel: str, why: str, pattern: str, replace: str, *, numbered: bool = True) -> Mask:
    declaration = Declaration("mask", why, Place(""), subject=pattern)
    return Mask(declaration, on=frozenset([channel]), pattern=pattern, replace=replace, numbered=numbered)
