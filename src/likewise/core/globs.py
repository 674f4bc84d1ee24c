"""Globs of paths: `*`, `?` and `[…]` stay within a name, `**` spans folders, and dot files are not special."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

_WILDCARD = re.compile(r"[*?[]")


def has_wildcard(text: str) -> bool:
    return _WILDCARD.search(text) is not None


def glob_matches(glob: str, path: str) -> bool:
    """Whether the path matches. `**` may stand for no name, so `**/a` matches `a`, and so does `a/**`."""
    names = path.split("/")
    reached = {0}
    for part in glob.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif part not in ("", "."):
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return len(names) in reached


def parents_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def split_glob(glob: str) -> tuple[str, str]:
    """The leading folders that hold no wildcard, and the rest."""
    parts = glob.split("/")
    fixed = next((at for at, part in enumerate(parts) if has_wildcard(part)), len(parts) - 1)
    return "/".join(parts[:fixed]) or ("/" if glob.startswith("/") else "."), "/".join(parts[fixed:])


def find_files(folder: Path, glob: str) -> list[Path]:
    """The files that match, sorted. A folder that cannot be listed raises OSError; `**` enters no link."""
    base, rest = split_glob(glob)
    return sorted(set(_search(folder / base, rest.split("/"))), key=str)


def _search(path: Path, parts: list[str]) -> Iterator[Path]:
    if not parts:
        if path.is_file():
            yield path
    elif path.is_dir():
        part, rest = parts[0], parts[1:]
        if not has_wildcard(part):
            yield from _search(path / part, rest)
            return
        with os.scandir(path) as listing:
            entries = list(listing)
        if part == "**":
            yield from _search(path, rest or ["*"])
        for entry in entries:
            if part == "**":
                if entry.is_dir(follow_symlinks=False):
                    yield from _search(path / entry.name, parts)
            elif fnmatchcase(entry.name, part):
                yield from _search(path / entry.name, rest)
