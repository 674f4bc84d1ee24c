"""Which shifts between admitted and rejected were declared."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import translate

from likewise.core.declaration import Declaration
from likewise.core.errors import Place
from likewise.core.globs import has_wildcard
from likewise.core.settings import ScopeEntry, bare_scope_entry
from likewise.rules.language.ruleset import compile_condition
from likewise.rules.protocol import Event

Declared = str | re.Pattern[str] | Mapping[str, object]
_NAME = "declared_divergence_scope"


def entries_of(declared: Iterable[Declared]) -> list[ScopeEntry]:
    if isinstance(declared, str | Mapping):  # its letters would each be taken for a glob
        raise TypeError(f"{_NAME} takes a list of entries, not one entry")
    return [_entry(entry, number) for number, entry in enumerate(declared, 1)]


def _entry(entry: Declared, number: int) -> ScopeEntry:
    if isinstance(entry, str | re.Pattern):
        return bare_scope_entry(entry, Place(_NAME, number))
    from likewise.suite.sections.rules import scope_of

    pattern = entry.get("id") if isinstance(entry, Mapping) else None
    if isinstance(pattern, re.Pattern):
        return _entry({**entry, "id": pattern.pattern}, number)._replace(id=pattern)
    return scope_of([dict(entry) if isinstance(entry, Mapping) else entry], f"{_NAME}[{number - 1}]")[0]


class Scope:
    """The declared entries, and which of them no shift has used yet."""

    def __init__(self, entries: Sequence[ScopeEntry]) -> None:
        self._entries, self._unused = entries, dict(enumerate(entries))
        self._failures: dict[int, str] = {}  # for an entry whose condition failed, the first error
        self._by_id: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self._tests: list[tuple[int, str, Callable[[Event], object]]] = []
        for at, entry in enumerate(entries):
            if isinstance(entry.id, str):
                self._by_id[entry.id].append((at, entry.direction))
            if not isinstance(entry.id, str) or has_wildcard(entry.id):
                self._tests.append((at, entry.direction, self._test_of(at, entry)))

    def covering(self, event: Event, direction: str) -> list[Declaration]:
        """The entries that let the event shift in `direction`, which is what the new ruleset does: admit or reject."""
        allowed = ("any", direction)
        hits = [at for at, declared in self._by_id.get(event.id, ()) if declared in allowed]
        hits += [at for at, declared, test in self._tests if declared in allowed and test(event)]
        for at in hits:
            self._unused.pop(at, None)
        return [self._entries[at].declaration for at in hits]

    @property
    def unused(self) -> list[Declaration]:
        return [entry.declaration for entry in self._unused.values()]

    @property
    def unused_with_failures(self) -> list[Declaration]:
        """The unused entries as a report shows them: a condition that could not be evaluated says why."""
        return [
            declaration._replace(subject=f"{declaration.subject} (it failed: {self._failures[at]})")
            if at in self._failures
            else declaration
            for at, declaration in zip(self._unused, self.unused, strict=True)
        ]

    def _test_of(self, at: int, entry: ScopeEntry) -> Callable[[Event], object]:
        if entry.id is not None:
            matches = re.compile(translate(entry.id)).match if isinstance(entry.id, str) else entry.id.search
            return lambda event: matches(event.id)
        condition = compile_condition(entry.where or "", str(entry.declaration.place))

        def meets(event: Event) -> bool:
            result = condition(event)
            if not result.admitted and result.errors:
                self._failures.setdefault(at, result.errors[0])
            return result.admitted

        return meets
