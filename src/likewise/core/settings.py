"""The config's tables that are about more than running cases."""

from typing import Any, NamedTuple

from likewise.core.declaration import Declaration
from likewise.core.errors import Place

CODE_KINDS = ("class", "function", "method")


class Extractor(NamedTuple):
    """Finds the symbols of one kind in `files`, or else in what the reference prints for `argv`."""

    place: Place
    kind: str
    pattern: str
    files: tuple[str, ...] = ()
    argv: tuple[str, ...] = ()
    stdin: str = ""


class Rename(NamedTuple):
    place: Place
    symbol: str
    name: str


class LedgerSettings(NamedTuple):
    """`kinds` are those to list, narrowed or not; `left_out` are the others. A waiver's `subject` is its glob."""

    place: Place = Place("")
    configured: bool = False
    kinds: tuple[str, ...] = CODE_KINDS
    left_out: tuple[str, ...] = ()
    help: bool = False
    tests: tuple[str, ...] = ()
    extractors: tuple[Extractor, ...] = ()
    renames: tuple[Rename, ...] = ()
    waivers: tuple[Declaration, ...] = ()


class GenerateSettings(NamedTuple):
    """`defaults` are case keys, as they were written."""

    place: Place
    parser: str
    interpreter: tuple[str, ...] = ()
    output: str = "cases/generated.json"
    skip: tuple[str, ...] = ()
    defaults: dict[str, Any] = {}
