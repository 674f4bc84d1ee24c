"""What opening any binary format needs: to know it by its first bytes, and to stay within limits."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator

from likewise.core.content import MB, Content, read_content
from likewise.core.suite import Limits
from likewise.judge.comparators.compared import Compared

# For each format, the comparator that opens it and how it starts.
_SIGNATURES = {
    "tar": ("archive", rb".{257}ustar"),
    "zip": ("archive", rb"PK(\x03\x04|\x05\x06)"),
    "gzip": ("archive", rb"\x1f\x8b\x08"),
    "bzip2": ("archive", rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
    "xz": ("archive", rb"\xfd7zXZ\0"),
    "npy": ("npy", rb"\x93NUMPY"),
    "parquet": ("parquet", rb"PAR1\x15"),
    "picture": ("image", rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|II\*\0|MM\0\*|RIFF....WEBP|BM.{4}\0{4}|P[1-6]\s+[\d#]"),
}
_NPZ = re.compile(rb"PK\x03\x04.{26}[^\0]*?\.npy", re.DOTALL)
_HEAD = 512
OPENED = frozenset(comparator for comparator, _ in _SIGNATURES.values())


class Unreadable(Exception):
    """Content is not of the format, or not all of it would be seen by opening it."""


class Refused(Exception):
    """Content can be neither opened nor compared as bytes. The message follows its name."""


@contextlib.contextmanager
def reading() -> Iterator[None]:
    """Makes Unreadable of a library's errors, which are of any kind when its input is damaged."""
    try:
        yield
    except Refused:
        raise
    except Exception as error:
        raise Unreadable from error


def format_of(content: Content) -> str | None:
    head = read_content(content, _HEAD)
    return next((name for name, (_, start) in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def comparator_for(content: Content) -> str | None:
    """The comparator that would open this content, to go by its first bytes."""
    if _NPZ.match(read_content(content, _HEAD)):
        return "npy"
    name = format_of(content)
    return _SIGNATURES[name][0] if name else None


class Room:
    """What one side's outputs may unpack to. `store` turns chunks into content, and is told how much came before."""

    def __init__(self, limits: Limits, store: Callable[[Iterable[bytes], int], Content]) -> None:
        self._limits, self._store = limits, store
        self._members = self._bytes = 0

    def count_member(self) -> None:
        self._members += 1
        if self._members > self._limits.max_files:
            raise Refused(f"unpacks to more than {self._limits.max_files:,} files (max_files)")

    def require(self, size: int) -> None:
        """Refuse one thing of this size, before it is made."""
        if size > self._limits.max_file_mb * MB:
            raise Refused(f"unpacks to more than {self._limits.max_file_mb:g} MB (max_file_mb)")
        if self._bytes + size > self._limits.max_total_mb * MB:
            raise Refused(f"unpacks to more than {self._limits.max_total_mb:g} MB in all (max_total_mb)")

    def keep(self, chunks: Iterable[bytes]) -> Content:
        size = 0

        def measured() -> Iterator[bytes]:
            nonlocal size
            for chunk in chunks:
                size += len(chunk)
                self.require(size)
                yield chunk

        try:
            return self._store(measured(), self._bytes)
        finally:
            self._bytes += size


def as_bytes(ref: Content, port: Content, what: str) -> Compared:
    """The comparison of contents of which one is not in the opened form."""
    note = f"could not be read as {what}, and was compared as bytes"
    return Compared(ref, port, note=note if ref or port else "")
