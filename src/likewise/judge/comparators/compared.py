"""What a comparator returns, and how another package offers one. Both types are public."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from likewise.core.content import Content, read_content
from likewise.core.declaration import Declaration, Ignore
from likewise.core.text import visible

Options = dict[str, Any]
Ignores = tuple[Ignore, ...]
Parsed = TypeVar("Parsed")


class Compared(NamedTuple):
    """Two outputs as a comparator sees them. They agree if they are equal, or else are diffed under `summary`.

    `note` follows the output's name in a sentence. The rest is for the built-in comparators: `used` has the ignores
    that matched, and `detail` tells how closely outputs agree.
    """

    ref: Content
    port: Content
    summary: str = ""
    note: str = ""
    used: frozenset[Declaration] = frozenset()
    detail: str = ""


class ComparatorPlugin(NamedTuple):
    """What an entry point in `likewise.comparators` names. `compare` gets both outputs and the options that are set."""

    compare: Callable[[bytes, bytes, dict[str, Any]], Compared]
    options: tuple[str, ...] = ()


def parse_sides(ref: Content, port: Content, parse: Callable[[bytes], Parsed]) -> tuple[list[Parsed], dict[str, str]]:
    """What `parse` makes of each side, and the ValueError of each that it refuses. Equal sides are parsed once."""
    sides, causes = [], {}
    for side, content in [("both sides", ref)] if ref == port else [("the reference", ref), ("the port", port)]:
        try:
            sides.append(parse(read_content(content)))
        except ValueError as error:
            causes[side] = str(error)
    return sides, causes


def unparsed(ref: Content, port: Content, causes: dict[str, str]) -> Compared:
    why = "; ".join(f"{side}: {cause}" for side, cause in causes.items())
    return Compared(ref, port, note=f"did not parse ({visible(why)}) and was compared as bytes")
