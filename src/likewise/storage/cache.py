"""The reference's newest observation of each case, kept under `.likewise/cache/` for `run --cached`.

An entry is a file of two lines: a header with the key and a hash of the second line, and then the observation.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from likewise.core.atomic import write_atomically
from likewise.core.content import MB, Content, read_content, sha256_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation, without_large_rows
from likewise.core.project_files import STORE_FOLDER
from likewise.core.text import to_bytes
from likewise.storage import codec

FORMAT = 1
LARGEST_ENTRY, MOST_BYTES = 16 * MB, 512 * MB
_UNSTABLE = ".unstable"  # an empty file, which outlasts its case's entries


class _TooLarge(Exception):
    pass


class Cache(NamedTuple):
    """Nothing here raises: an entry that cannot be read or written only costs a run of the reference."""

    root: Path

    @property
    def folder(self) -> Path:
        return self.root / STORE_FOLDER / "cache"

    def load(self, id: str, key: str) -> Observation | None:
        with contextlib.suppress(OSError, ValueError), open(self._path_of(id), "rb") as file:
            header, body = file.readline(MB), file.read(LARGEST_ENTRY)
            if header == _header(key, body) and not self.was_unstable(id):
                return codec.decode(Observation, json.loads(body), lambda _: "")
        return None

    def save(self, id: str, key: str, seen: Observation) -> None:
        """Replace the case's entry, or only remove it if this one cannot be kept."""
        self.forget(id)
        with contextlib.suppress(_TooLarge, OSError, LikewiseError):
            if not self.was_unstable(id):
                body = _encoded(seen)
                write_atomically(self._path_of(id), [_header(key, body), body])

    def forget(self, id: str) -> None:
        _remove([self._path_of(id)])

    def clear(self) -> None:
        _remove(self._entries())

    def mark_unstable(self, id: str) -> None:
        self.forget(id)
        with contextlib.suppress(LikewiseError):
            write_atomically(self._path_of(id).with_suffix(_UNSTABLE), [])

    def was_unstable(self, id: str) -> bool:
        return self._path_of(id).with_suffix(_UNSTABLE).exists()

    def trim(self, ids: Iterable[str]) -> None:
        """Remove the entries of other cases than these, and then the largest until the rest fit."""
        wanted, sizes = set(map(_name_of, ids)), {}
        for path in self._entries():
            with contextlib.suppress(OSError):  # another run may have removed it
                if path.name in wanted:
                    sizes[path] = path.stat().st_size
                else:
                    path.unlink()
        total = 0
        for path in sorted(sizes, key=sizes.__getitem__):
            if (total := total + sizes[path]) > MOST_BYTES:
                _remove([path])

    def _path_of(self, id: str) -> Path:
        return self.root.joinpath(STORE_FOLDER, "cache", _name_of(id))

    def _entries(self) -> list[Path]:
        with contextlib.suppress(OSError):
            return [path for path in self.folder.iterdir() if not path.name.endswith(_UNSTABLE)]
        return []


def _name_of(id: str) -> str:
    return hashlib.sha256(to_bytes(id)).hexdigest()[:32]


def _header(key: str, body: bytes) -> bytes:
    return json.dumps({"format": FORMAT, "kind": "cached", "key": key, "sha256": sha256_of(body)}).encode() + b"\n"


def _encoded(seen: Observation) -> bytes:
    room = LARGEST_ENTRY

    def in_place(content: Content) -> Content:
        nonlocal room
        if (room := room - len(content)) < 0:
            raise _TooLarge
        return content if isinstance(content, bytes) else read_content(content)

    if without_large_rows(seen) != seen:
        raise _TooLarge
    body = json.dumps(codec.encode(seen, in_place), separators=(",", ":")).encode() + b"\n"
    if len(body) > LARGEST_ENTRY:
        raise _TooLarge
    return body


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()
