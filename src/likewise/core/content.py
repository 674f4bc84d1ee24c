"""Bytes of any size: small ones in memory, large ones on disk under their hash."""

import hashlib
import io
import os
from collections.abc import Iterator
from typing import BinaryIO

MB = 1024 * 1024
MEMORY_LIMIT = 2 * MB
_LONGEST_LINE = 500


class Blob:
    """Content that stays in the file at `path`. It equals any content with the same bytes."""

    __slots__ = ("path", "sha256", "size")

    def __init__(self, sha256: str, size: int, path: str) -> None:
        self.sha256, self.size, self.path = sha256, size, path

    def __len__(self) -> int:
        return self.size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Blob | bytes) and len(other) == self.size and sha256_of(other) == self.sha256

    def __hash__(self) -> int:
        """Not that of the equal bytes, which would mean reading it: a set may hold both."""
        return hash(self.sha256)

    def __repr__(self) -> str:
        return f"Blob({self.sha256[:12]}, {self.size} bytes)"


Content = bytes | Blob


def sha256_of(content: Content) -> str:
    return content.sha256 if isinstance(content, Blob) else hashlib.sha256(content).hexdigest()


def open_content(content: Content) -> BinaryIO:
    return open(content.path, "rb") if isinstance(content, Blob) else io.BytesIO(content)


def read_content(content: Content, most: int = -1) -> bytes:
    with open_content(content) as file:
        return file.read(most)


def chunks_of(content: Content) -> Iterator[bytes]:
    with open_content(content) as file:
        while chunk := file.read(MB):
            yield chunk


def line_with(content: Content, start: bytes) -> bytes:
    """The first line that holds `start`, from there on and cut short if it is long. Empty if there is none."""
    data = b""
    for chunk in chunks_of(content):
        data = data[-len(start) :] + chunk
        if (at := data.find(start)) >= 0:
            return data[at : at + _LONGEST_LINE].partition(b"\n")[0]
    return b""


def content_of_file(path: str | os.PathLike[str]) -> Content:
    """A user's file, read if it is small and otherwise left where it is."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if size <= MEMORY_LIMIT:
            return file.read()
        return Blob(hashlib.file_digest(file, "sha256").hexdigest(), size, os.path.abspath(path))
