"""Copies of the files that a use names, and of its working folder, as they are at that moment.

A copy is a list of (path, kind, mode, detail). The detail of a file is its name in the store, that of a link is its
target, and that of an `absent` path is the part of it that does not exist.
"""

from __future__ import annotations

import os
import stat
import time

TYPE_CHECKING = False  # importing `typing` would slow every use
if TYPE_CHECKING:
    from collections.abc import Iterable

    Copy = list[tuple[str, str, int, str]]

MOST_BYTES = 8 * 1024 * 1024
MOST_ENTRIES = 500
MOST_FOLDER_BYTES = 1024 * 1024
_SYSTEM = {"bin", "dev", "etc", "lib", "lib64", "proc", "sbin", "sys", "usr"}
_TOOLS_OWN = {".git", ".hg", ".svn", ".likewise", ".venv", ".tox", ".pytest_cache", "__pycache__", "node_modules"}
_SEPARATORS = str.maketrans(dict.fromkeys("\n\t'\"=,:;@<>()", " "))
_LONGEST_PATH = 1024
_CLOCK_TICK_NS = 50_000_000


def spellings_in(word: str) -> list[str]:
    """What may be a path in a command's argument: all of it, the value of `--x=PATH` or `-xPATH`, or else a part."""
    values = [word, word.partition("=")[2], word[2:] if word[:1] == "-" else ""]
    whole = [value for value in values if os.path.lexists(value)]
    return whole[:1] or (word.translate(_SEPARATORS).split() + values if len(word) < _LONGEST_PATH else [])


def named(spellings: Iterable[str], store: str, project: str) -> dict[str, Copy | None]:
    """A copy for each spelling that names something, or a place in a folder that exists. None if it is too large."""
    copies: dict[str, Copy | None] = {}
    for spelling in spellings:
        path = spelling.rstrip("/")
        if not path or path in copies or (path[0] == "/" and _is_the_systems(path, project)):
            continue
        if os.path.lexists(path):
            holds_the_caller = os.path.isdir(path) and (os.getcwd() + "/").startswith(os.path.realpath(path) + "/")
            copies[path] = [("", "dir", 0o755, "")] if holds_the_caller else _copy(path, store)
        elif "/" in path:
            folder = os.path.dirname(path)
            while folder.strip("/") and not os.path.isdir(folder):
                folder = os.path.dirname(folder)
            if folder.strip("/"):
                copies[path] = [("", "absent", 0, path[len(folder) :].lstrip("/"))]
    return copies


def working_folder(store: str) -> Copy:
    """As much of the working folder as the bounds allow, nearest files first."""
    copy, room = [], MOST_FOLDER_BYTES
    for inner, status in _walk(".")[1:]:
        if status.st_size <= min(room, MOST_FOLDER_BYTES // 4):
            room -= status.st_size if stat.S_ISREG(status.st_mode) else 0
            copy += _entry(".", inner, status, store)
    return copy


def _is_the_systems(path: str, project: str) -> bool:
    own = (project, os.getcwd(), os.environ.get("TMPDIR") or "/tmp")
    return path.split("/")[1] in _SYSTEM and not any(f"{path}/".startswith(f"{folder}/") for folder in own)


def _copy(path: str, store: str) -> Copy | None:
    found = _walk(path)
    if len(found) > MOST_ENTRIES or sum(status.st_size for _, status in found) > MOST_BYTES:
        return None
    return [entry for inner, status in found for entry in _entry(path, inner, status, store)]


def _walk(top: str) -> list[tuple[str, os.stat_result]]:
    """`top` and what is under it, level by level, up to just past the bound. Only `top` is followed if it is a link."""
    found = [("", os.stat(top) if os.path.exists(top) else os.lstat(top))]
    for inner, status in found:
        try:
            names = sorted(set(os.listdir(top + inner)) - _TOOLS_OWN) if stat.S_ISDIR(status.st_mode) else []
            for name in names[: MOST_ENTRIES + 1 - len(found)]:
                found.append((f"{inner}/{name}", os.lstat(f"{top}{inner}/{name}")))
        except OSError:  # it may be forbidden, or another job may have removed it
            continue
    return found


def _entry(top: str, inner: str, status: os.stat_result, store: str) -> Copy:
    """One entry; none for what a case cannot hold, such as a named pipe, which must not even be opened."""
    mode = stat.S_IMODE(status.st_mode)
    try:
        if stat.S_ISREG(status.st_mode):
            return [(inner, "file", mode, _stored(top + inner, status, store))]
        if stat.S_ISLNK(status.st_mode):
            target = os.readlink(top + inner)
            return [] if os.path.isabs(target) else [(inner, "link", 0o777, target)]
    except OSError:
        return []
    return [(inner, "dir", mode, "")] if stat.S_ISDIR(status.st_mode) else []


def _stored(path: str, status: os.stat_result, store: str) -> str:
    """Copy a file into the store, and give its name there. Its times identify it, unless it is too new for that."""
    name = f"{status.st_dev}-{status.st_ino}-{status.st_ctime_ns}-{status.st_size}"
    draft = os.urandom(8).hex()
    if time.time_ns() - status.st_ctime_ns < _CLOCK_TICK_NS:
        name = draft
    if not os.path.exists(f"{store}/{name}"):
        source = os.open(path, os.O_RDONLY)  # not `open`, which a test may have replaced
        try:
            append(f"{store}/{draft}", os.read(source, MOST_BYTES))
        finally:
            os.close(source)
        os.rename(f"{store}/{draft}", f"{store}/{name}")
    return name


def append(path: str, data: bytes) -> None:
    """Add to a file that only this user can read, whatever umask the tests have set."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        os.fchmod(descriptor, 0o600)
        os.write(descriptor, data)
    finally:
        os.close(descriptor)
