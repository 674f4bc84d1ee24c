"""Symbols, and finding the one that a user's shorter name means."""

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from likewise.core.errors import Place, did_you_mean
from likewise.core.globs import has_wildcard
from likewise.core.settings import CODE_KINDS

INFORMING = ("-h", "--help", "--version")  # flags that make a program speak of itself, and do no work
_SEPARATORS = {**dict.fromkeys(CODE_KINDS, "."), "flag": "/"}


class Symbol(NamedTuple):
    """One thing that the reference has. `name` is qualified; `local` lacks its module or subcommand.

    Where two files would give the same name, each `name` starts with its file's path, and `shared` is that same name.
    """

    kind: str
    name: str
    local: str
    shared: str = ""

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}"

    @property
    def own_name(self) -> str:
        """What the port would call it."""
        return self.local.rpartition(".")[2] if self.kind in CODE_KINDS else self.local

    def matches(self, glob: str) -> bool:
        names = filter(None, (self.name, self.shared, self.local, self.own_name))
        return any(fnmatchcase(f"{self.kind}:{name}", glob) for name in names)

    def short_forms(self) -> set[str]:
        separator = _SEPARATORS.get(self.kind)
        names = [self.name, f".{self.shared}"] if self.shared else [self.name]
        return {f"{self.kind}:{name[at + 1 :]}" for name in names for at, char in enumerate(name) if char == separator}


class SymbolIndex:
    """Symbols by any name that a user may write. `problems` gathers the names that could not be resolved."""

    def __init__(self, symbols: Iterable[Symbol]) -> None:
        self.problems: list[str] = []
        self._qualified = {str(symbol): symbol for symbol in symbols}
        self._short: dict[str, list[Symbol]] = defaultdict(list)
        for symbol in self._qualified.values():
            for form in sorted(symbol.short_forms()):
                self._short[form].append(symbol)

    def named(self, name: str) -> list[Symbol]:
        return [self._qualified[name]] if name in self._qualified else self._short.get(name, [])

    def resolve(self, name: str, place: Place) -> Symbol | None:
        found = self.named(name)
        if len(found) == 1:
            return found[0]
        if found:
            self.problems.append(f"{place}: {name} is ambiguous: write {' or '.join(map(str, found[:4]))}")
        else:
            forms = [*self._qualified, *self._short]
            other_kind = [form for form in forms if form.partition(":")[2] == (name.partition(":")[2] or name)]
            hint = f" (did you mean {other_kind[0]}?)" if other_kind else did_you_mean(name, forms)
            self.problems.append(f"{place}: unknown symbol {name}{hint}")
        return None

    def matching(self, glob: str) -> list[Symbol]:
        if not has_wildcard(glob) or glob in self._qualified:
            return self.named(glob)
        return [symbol for symbol in self._qualified.values() if symbol.matches(glob)]
