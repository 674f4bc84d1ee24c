"""The table of comparators. Each turns two contents into two texts, which are equal only if the contents agree."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from likewise.core.case import Case, Comparator
from likewise.core.content import Blob, Content, read_content
from likewise.core.declaration import Declaration, Ignore
from likewise.core.text import counted, to_text, visible
from likewise.judge.comparators.compared import Compared
from likewise.judge.masks.masker import UNSPELL, Tagged

Options = dict[str, Any]
Ignores = tuple[Ignore, ...]


class Method(NamedTuple):
    function: Callable[[Content, Content, Options, Ignores], Compared]
    options: tuple[str, ...] = ()


def _bytes(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    return Compared(ref, port)


def _json(ref: Content, port: Content, options: Options, ignores: Ignores, *, lines: bool = False) -> Compared:
    from likewise.judge.comparators.json_values import compare_json

    return Compared(*compare_json(ref, port, options["tolerance"], ignores, lines=lines))


def _unordered(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    return Compared(_sorted_lines(read_content(ref)), _sorted_lines(read_content(port)))


def _sorted_lines(data: bytes) -> bytes:
    if data.endswith(b"\n"):
        return b"\n".join(sorted(data[:-1].split(b"\n"))) + b"\n"
    return b"\n".join(sorted(data.split(b"\n")))


def _presence(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    sizes = [counted(len(content), "byte") if content else "empty" for content in (ref, port)]
    start = visible(to_text(read_content(ref or port, 80))) if bool(ref) != bool(port) else ""
    summary = f"{sizes[0]} in the reference, {sizes[1]} in the port: {start}"
    return Compared(b"(not empty)\n" if ref else b"", b"(not empty)\n" if port else b"", summary)


def _screen(ref: Content, port: Content, options: Options, ignores: Ignores) -> Compared:
    from likewise.judge.comparators.screen import screen_of

    size = options.get("columns", 80), options.get("lines", 24)
    old = screen_of(ref, *size)
    new = old if ref == port else screen_of(port, *size)
    undrawn = old.undrawn or new.undrawn
    note = f"was compared as bytes, since a screen cannot show {undrawn}" if undrawn and ref != port else ""
    return Compared(old.encoded(), new.encoded(), note=note)


_BUILT_IN = {
    "bytes": Method(_bytes),
    "json": Method(_json, ("tolerance",)),
    "jsonl": Method(partial(_json, lines=True), ("tolerance",)),
    "unordered": Method(_unordered),
    "presence": Method(_presence),
    "screen": Method(_screen),
}


def _method(name: str) -> Method:
    """A comparator by name. Built-in ones come first: finding plugins is slow, and none may replace one."""
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    from likewise.judge.comparators import plugins

    return Method(partial(plugins.compare, name), tuple(plugins.load(name).options))


class _OptionNames(Mapping[str, tuple[str, ...]]):
    def __getitem__(self, name: str) -> tuple[str, ...]:
        if name not in _BUILT_IN and name not in _all_names():
            raise KeyError(name)
        return _method(name).options

    def __iter__(self) -> Iterator[str]:
        return iter(_all_names())

    def __len__(self) -> int:
        return len(_all_names())


def _all_names() -> list[str]:
    from likewise.judge.comparators import plugins

    return list(_BUILT_IN | plugins.installed())


def comparator_options() -> Mapping[str, tuple[str, ...]]:
    """Each comparator's options. Looking a plugin up loads it, which may raise a LikewiseError."""
    return _OptionNames()


def takes_tolerance(comparator: Comparator) -> bool:
    return "tolerance" in _method(comparator.name).options


class Comparison:
    """A case's `compare` at work. It collects the rules that matched and the notes for the reader."""

    def __init__(self, case: Case) -> None:
        self.case, self.compare = case, case.compare
        self.used: set[Declaration] = set()
        self.notes: list[str] = []
        self.json_ignores = tuple(ignore for ignore in case.compare.ignore if ignore.what == "json")

    def mismatch(self, comparator: Comparator, ref: Content, port: Content, name: str) -> Compared | None:
        if isinstance(ref, Blob) and not self.json_ignores and ref == port:
            return None
        compared = self._run(comparator, ref, port)
        if compared.note:
            self.notes.append(f"{visible(name)} {compared.note}")
        return None if compared.ref == compared.port else compared

    def canonical(self, comparator: Comparator, content: Content) -> Content:
        """One side's content, without what the comparator disregards."""
        return self._run(comparator, content, content).ref

    def tagged_texts(self, comparator: Comparator, content: Content) -> list[str]:
        """The parts of content with tags that count, as its comparator sees them: JSON has its keys sorted, for one."""
        if not isinstance(content, Tagged):
            return []
        if comparator.name == "bytes":
            return [content.text]
        if comparator.name == "unordered":
            return content.text.split("\n")
        return [to_text(read_content(self.canonical(comparator, bytes(content)))).translate(UNSPELL)]

    def ignores(self, what: str, applies: Callable[[str], bool]) -> bool:
        """Whether an ignore of this sort has a target that `applies`. Those that do count as used."""
        hits = [ignore.declaration for ignore in self.compare.ignore if ignore.what == what and applies(ignore.target)]
        self.used.update(hits)
        return bool(hits)

    def _run(self, comparator: Comparator, ref: Content, port: Content) -> Compared:
        options = {"tolerance": self.compare.tolerance} | comparator.options
        compared = _method(comparator.name).function(ref, port, options, self.json_ignores)
        self.used |= compared.used
        return compared
