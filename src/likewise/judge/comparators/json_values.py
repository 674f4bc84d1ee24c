"""Comparing JSON by value, less the ignored paths and within a tolerance."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import zip_longest
from typing import Any, NamedTuple

from likewise.core.case import Tolerance
from likewise.core.collector import collector_paused
from likewise.core.content import Content
from likewise.core.declaration import Declaration
from likewise.core.text import visible
from likewise.judge.comparators.compared import Compared, Ignores, Options, parse_sides, unparsed
from likewise.judge.comparators.json_paths import Multiset, selected, without_ignored
from likewise.judge.comparators.json_text import key_text, parse, parse_spelt, scalar_text, spelt
from likewise.judge.comparators.tolerance import within

Steps = tuple[str | int, ...]

_ABSENT = object()
FIRST_DIFFERS = "first differs"  # a summary is this, and then the place
_MOST_STRAYS = 300


class Reader(NamedTuple):
    """Turns bytes into documents: `exact` ones as `parse` gives them, or `quick` ones as `parse_spelt` does.

    `part` is what one of several documents is called.
    """

    exact: Callable[[bytes], list[Any]]
    quick: Callable[[bytes], list[Any]] | None = None
    part: str = ""


def _records(data: bytes) -> list[bytes]:
    return [line for line in data.split(b"\n") if line.strip(b" \t\r")]


_DOCUMENT = Reader(lambda data: [parse(data)], lambda data: [parse_spelt(data)])
_LINES = Reader(
    lambda data: list(map(parse, _records(data))), lambda data: list(map(parse_spelt, _records(data))), "record"
)


def compare_document(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    return compare_values(ref, port, options, ignores, _DOCUMENT)


def compare_lines(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    return compare_values(ref, port, options, ignores, _LINES)


def check_document(content: Content, options: Options, ignores: Ignores) -> Compared:
    return _check(content, ignores, _DOCUMENT)


def check_lines(content: Content, options: Options, ignores: Ignores) -> Compared:
    return _check(content, ignores, _LINES)


@collector_paused()
def _check(content: Content, ignores: Ignores, reader: Reader) -> Compared:
    used: set[Declaration] = set()
    paths = tuple(ignore for ignore in ignores if ignore.what == "json")
    sides, causes = parse_sides(content, content, reader.exact if paths or not reader.quick else reader.quick)
    for document in sides[0] if sides and paths else ():
        without_ignored(document, paths, used)
    return (unparsed(b"", b"", causes) if causes else Compared(b"", b""))._replace(used=frozenset(used))


@collector_paused()
def compare_values(ref: Content, port: Content, options: Options, ignores: Ignores, reader: Reader) -> Compared:
    used: set[Declaration] = set()
    paths, unordered = tuple(ignore for ignore in ignores if ignore.what == "json"), options.get("unordered", [])
    idle = dict.fromkeys(unordered)

    def read(data: bytes) -> list[Any]:
        if reader.quick and not (paths or unordered):
            return reader.quick(data)
        return [selected(document, paths, unordered, used, idle) for document in reader.exact(data)]

    sides, causes = parse_sides(ref, port, read)
    if causes:
        return unparsed(ref, port, causes)._replace(used=frozenset(used))
    walk = _Walk(options["tolerance"])
    pairs = enumerate(zip_longest(sides[0], sides[-1], fillvalue=_ABSENT))
    texts = [walk.texts(old, new, "", (at,)) for at, (old, new) in pairs]
    sides.clear()
    summary = ""
    if walk.first:
        several = reader.part == "record" or len(texts) > 1
        part = f" of {reader.part} {int(walk.first[0]) + 1}" if several else ""
        summary = f"{FIRST_DIFFERS} at {_json_path(walk.first[1:])}{part}"
        summary += "".join(f"; unordered finds no array at {visible(path)}" for path in idle)
    old, new = (
        "\n".join([*(pair[side] for pair in texts if pair[side]), ""]).encode("utf-8", "backslashreplace")
        for side in (0, 1)
    )
    return Compared(old, new, summary=summary, used=frozenset(used))


class _Walk:
    """Writes two documents side by side, so that what they share is written once. `first` is where they part."""

    def __init__(self, tolerance: Tolerance | None) -> None:
        self._tolerance = tolerance
        self.first: Steps | None = None

    def texts(self, ref: Any, port: Any, indent: str, steps: Steps) -> tuple[str, str]:
        """Both texts. The port's has the reference's numbers where they are close, and an absent value has none.

        Containers that differ are emptied.
        """
        if ref == port or self._are_close(ref, port):
            text = spelt(ref, indent=indent)
            return text, text
        inner, old, new = indent + "  ", [], []
        members: Iterator[tuple[Any, Any]]
        if isinstance(ref, dict) and isinstance(port, dict):
            members = ((key, (ref.get(key, _ABSENT), port.get(key, _ABSENT))) for key in sorted(ref | port))
        elif isinstance(ref, list) and isinstance(port, list):
            if self._tolerance and isinstance(ref, Multiset) and isinstance(port, Multiset):
                port = self._paired(ref, port)
            members = enumerate(zip_longest(ref, port, fillvalue=_ABSENT))
        else:
            self.first = self.first or steps
            a, b = ("" if value is _ABSENT else spelt(value, indent=indent) for value in (ref, port))
            return a, b
        for key, (ours, theirs) in members:
            head = inner if isinstance(key, int) else f"{inner}{key_text(key)}: "
            a, b = self.texts(ours, theirs, inner, (*steps, key))
            line = head + a
            if a:
                old.append(line)
            if b:
                new.append(line if a is b else head + b)
        ref.clear()  # room for the texts: a document takes many times their memory
        port.clear()
        opening, closing = "{}" if isinstance(ref, dict) else "[]"
        a, b = ("\n".join([opening, *lines, indent + closing]) if lines else opening + closing for lines in (old, new))
        return a, b

    def _are_close(self, ref: Any, port: Any) -> bool:
        if not (self._tolerance and isinstance(ref, bytes) and isinstance(port, bytes)):
            return False
        return within(self._tolerance, Decimal(ref.decode()), Decimal(port.decode()))

    def _agree(self, ref: Any, port: Any) -> bool:
        if isinstance(ref, dict) and isinstance(port, dict):
            return ref.keys() == port.keys() and all(self._agree(ref[key], port[key]) for key in ref)
        if isinstance(ref, list) and isinstance(port, list):
            return len(ref) == len(port) and all(map(self._agree, ref, port))
        return bool(ref == port) or self._are_close(ref, port)

    def _paired(self, ref: list[Any], port: list[Any]) -> list[Any]:
        """The port's members, each at the place of one that it is close to. Sorting alone can part close ones."""
        port = list(port)
        strays = [at for at in range(min(len(ref), len(port))) if not self._agree(ref[at], port[at])]
        for at in list(strays) if len(strays) <= _MOST_STRAYS else ():
            partner = next((other for other in strays if self._agree(ref[at], port[other])), None)
            if partner is not None:
                port[at], port[partner] = port[partner], port[at]
                strays.remove(at)
        return port


def _json_path(steps: Steps) -> str:
    parts = (f".{step}" if str(step).isidentifier() else f"[{scalar_text(step)}]" for step in steps)
    return visible("$" + "".join(parts))
