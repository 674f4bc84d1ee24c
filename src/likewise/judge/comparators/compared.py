"""What a comparator returns, and how another package offers one. Both types are public."""

from collections.abc import Callable
from typing import Any, NamedTuple

from likewise.core.content import Content
from likewise.core.declaration import Declaration, Ignore

Options = dict[str, Any]
Ignores = tuple[Ignore, ...]


class Compared(NamedTuple):
    """Two outputs as a comparator sees them. They agree if they are equal, or else are diffed under `summary`.

    `note` follows the output's name in a sentence. `used` is for the built-in comparators: the ignores that matched.
    """

    ref: Content
    port: Content
    summary: str = ""
    note: str = ""
    used: frozenset[Declaration] = frozenset()


class ComparatorPlugin(NamedTuple):
    """What an entry point in `likewise.comparators` names. `compare` gets both outputs and the options that are set."""

    compare: Callable[[bytes, bytes, dict[str, Any]], Compared]
    options: tuple[str, ...] = ()
