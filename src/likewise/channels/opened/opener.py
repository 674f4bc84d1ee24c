"""Turning one output into the entries that are compared in its place."""

from collections.abc import Callable
from importlib import import_module
from itertools import count

from likewise.channels.files.scope import comparator_at, containers_of
from likewise.core.case import Comparator, Format
from likewise.core.content import Content, sha256_of
from likewise.core.observation import Entry
from likewise.core.text import to_bytes
from likewise.judge.comparators.packed.opening import OPENED, Refused, Room, Unreadable, comparator_for, format_of

MOST_DEPTH = 8
_ARCHIVE = Comparator("archive")


class Opener:
    """Opens one side's outputs. `convert` runs a `through`. With `has_secrets`, nothing packed is kept as it is."""

    def __init__(
        self, formats: tuple[Format, ...], room: Room, convert: Callable[[str, Content], Content], has_secrets: bool
    ) -> None:
        self._formats, self._room, self._convert, self._has_secrets = formats, room, convert, has_secrets
        self._link_groups = count(-1, -1)  # those of the sandbox's own files count upwards

    def opened(self, path: str, entry: Entry, comparator: Comparator) -> dict[str, Entry]:
        """The entry in its opened form, and its members under its path. A refusal is kept for the judge."""
        try:
            return self._opened(path, entry, comparator, 0)
        except Refused as refusal:
            return {path: entry._replace(content=to_bytes(str(refusal)), form="refused")}

    def _opened(self, path: str, entry: Entry, comparator: Comparator, depth: int) -> dict[str, Entry]:
        if entry.kind != "file" or not entry.content:
            return {path: entry}
        if comparator.through:
            entry = entry._replace(content=self._convert(comparator.through.subject, entry.content))
        if comparator.name not in OPENED:
            return {path: entry}
        try:
            if comparator.name == "archive":
                return self._unpacked(path, entry, depth)
            module = import_module(f"likewise.judge.comparators.packed.{comparator.name}")
            return {path: entry._replace(content=module.opened(entry.content, self._room), form=comparator.name)}
        except Unreadable:
            if self._has_secrets and format_of(entry.content):  # a secret could lie in it, beyond reach
                entry = entry._replace(content=to_bytes(f"bytes with the SHA-256 {sha256_of(entry.content)}\n"))
            return {path: entry}

    def _unpacked(self, path: str, entry: Entry, depth: int) -> dict[str, Entry]:
        from likewise.judge.comparators.packed.archive import unpacked

        label, members = unpacked(entry.content, path.rpartition("/")[2], self._room)
        if depth >= MOST_DEPTH:
            raise Refused(f"has archives more than {MOST_DEPTH} deep")
        groups = {group: next(self._link_groups) for group in {member.link_group for _, member in members} - {0}}
        tree = dict[str, Entry]()
        apart = _kept_apart([name for name, _ in members])
        for (name, member), own in zip(members, apart, strict=True):
            nested = _ARCHIVE if member.kind == "file" and comparator_for(member.content) == "archive" else Comparator()
            member = member._replace(link_group=groups.get(member.link_group, 0))
            comparator = comparator_at(self._formats, f"{path}/{name}") or nested
            tree |= self._opened(f"{path}/{own}", member, comparator, depth + 1)
        if any(any(containers_of(f"{path}/{own}", tree)) for own in apart):  # it would pass for an inner one's member
            raise Unreadable
        return {path: entry._replace(content=label, form="archive")} | tree


def _kept_apart(names: list[str]) -> list[str]:
    """The names, with a number after each that is repeated. Their order counts, since the last one wins."""
    taken, latest, apart = set(names), dict[str, int](), []
    for name in names:
        number = latest.get(name, 0) + 1
        while number > 1 and f"{name} ({number})" in taken:
            number += 1
        latest[name] = number
        apart.append(f"{name} ({number})" if number > 1 else name)
    return apart
