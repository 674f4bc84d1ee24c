"""Putting a name such as `<sandbox>` in place of a value that belongs to one machine, or that is secret."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from likewise.core.content import Blob, Content, chunks_of
from likewise.core.observation import Observation
from likewise.core.step_kind import Tables
from likewise.core.text import to_bytes, to_text
from likewise.observe.processes.spool import spooled
from likewise.observe.sandbox.workspace import SHELL

_LITERAL = b" (literal)"
_SHORT = 64  # bytes, below which the pattern is quicker than the test for what may occur


class Substitution:
    """Replaces each match of `pattern`, which must be a key of `replacements`."""

    _last_unchanged: Observation | None = None

    def __init__(self, pattern: bytes, replacements: dict[bytes, bytes]) -> None:
        self._pattern, self._replacements = re.compile(pattern), replacements
        self._reach = max(map(len, replacements)) + len(_LITERAL)

    def in_bytes(self, data: bytes) -> bytes:
        return self._pattern.sub(self._replacement, data) if len(data) < _SHORT or self._may_occur_in(data) else data

    def in_text(self, text: str) -> str:
        return to_text(self.in_bytes(to_bytes(text)))

    def in_observation(self, tables: Tables, seen: Observation, blobs: str) -> Observation:
        if seen == self._last_unchanged:  # the port has usually done what the reference did
            return seen
        rewritten = tables.rewritten(seen, _Everywhere(self, blobs))
        # A large table's rows are read to compare them, and may be gone by the next call.
        self._last_unchanged = seen if not seen.databases and rewritten == seen else None
        return rewritten

    def _may_occur_in(self, data: bytes) -> bool:
        """Whether the pattern could match: on long data a far quicker test, and nearly always false."""
        return any(map(data.__contains__, self._replacements))

    def _replacement(self, match: re.Match[bytes]) -> bytes:
        return self._replacements[match[0]]

    def in_blob(self, blob: Blob, blobs: str) -> Content:
        tail = b""
        for chunk in chunks_of(blob):
            if self._may_occur_in(tail + chunk):
                return spooled(self._in_chunks(blob), blobs)
            tail = chunk[-self._reach :]
        return blob

    def _in_chunks(self, blob: Blob) -> Iterator[bytes]:
        data = b""
        for chunk in chunks_of(blob):
            data += chunk
            done, undecided = 0, len(data) - self._reach
            for match in self._pattern.finditer(data) if self._may_occur_in(data) else ():
                if match.start() >= undecided:
                    break
                yield data[done : match.start()] + self._replacement(match)
                done = match.end()
            yield data[done : max(done, undecided)]
            data = data[max(done, undecided) :]
        yield self.in_bytes(data)


class _Everywhere(NamedTuple):
    """A substitution as a text map. Large content that it changes goes to the folder `blobs`."""

    substitution: Substitution
    blobs: str

    def content(self, content: Content, on: tuple[str, ...] = (), where: str = "") -> Content:
        if isinstance(content, Blob):
            return self.substitution.in_blob(content, self.blobs)
        return content and self.substitution.in_bytes(content)

    def text(self, text: str, on: tuple[str, ...] = (), where: str = "") -> str:
        return self.substitution.in_text(text)


def naming(values: Mapping[str, bytes], boundary: bytes = b"", more: Mapping[bytes, bytes] = {}) -> Substitution:
    """The substitution of `<name>` for each value. `boundary` is a pattern that must hold right after one.

    Different bytes stay different: where a program itself prints `<name>`, that becomes `<name (literal)>`.
    `more` has further values, each with what replaces it.
    """
    openings = [b"<" + to_bytes(name) for name in values]
    names = {value: b"<%s>" % to_bytes(name) for name, value in reversed(list(values.items()))} | dict(more)
    patterns = [b"%s(?=>|%s)" % (re.escape(opening), re.escape(_LITERAL)) for opening in openings]
    patterns += [re.escape(value) + boundary for value in sorted(names, key=len, reverse=True)]
    return Substitution(b"|".join(patterns), {opening: opening + _LITERAL for opening in openings} | names)


def unnaming(values: Mapping[str, bytes]) -> Substitution:
    """The substitution that undoes `naming`."""
    replacements = {b"<%s>" % to_bytes(name): value for name, value in values.items()}
    replacements |= {b"<" + to_bytes(name) + _LITERAL: b"<" + to_bytes(name) for name in values}
    return Substitution(b"|".join(map(re.escape, replacements)), replacements)


@lru_cache(maxsize=8)
def path_substitution(sandbox: str, root: str) -> Substitution:
    values = {"sandbox": to_bytes(sandbox)} | ({"root": to_bytes(root)} if root != "/" else {})
    return naming(values, boundary=rb"(?![\w-])", more={to_bytes(f"{sandbox}/{SHELL}"): b"/bin/sh"})
