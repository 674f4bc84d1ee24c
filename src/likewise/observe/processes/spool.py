"""Collecting bytes of unknown length without holding many in memory."""

import hashlib
import os
from collections.abc import Iterable
from typing import BinaryIO

from likewise.core.content import MEMORY_LIMIT, Blob, Content


class Spool:
    """Collects bytes. Past `memory_limit` they go to a file in `folder`, which ends up named by their hash."""

    def __init__(self, folder: str, memory_limit: int = MEMORY_LIMIT) -> None:
        self._folder, self._memory_limit = folder, memory_limit
        self._chunks: list[bytes] = []
        self._file: BinaryIO | None = None
        self.size = 0

    def write(self, data: bytes) -> None:
        self.size += len(data)
        self._chunks.append(data)
        if self.size <= self._memory_limit:
            return
        if self._file is None:
            os.makedirs(self._folder, exist_ok=True)
            self._file = open(f"{self._folder}/{os.urandom(8).hex()}.draft", "xb")  # noqa: SIM115
            self._hash = hashlib.sha256()
        for chunk in self._chunks:
            self._file.write(chunk)
            self._hash.update(chunk)
        self._chunks.clear()

    def finish(self) -> Content:
        if self._file is None:
            return b"".join(self._chunks)
        self._file.close()
        name = self._hash.hexdigest()
        os.replace(self._file.name, f"{self._folder}/{name}")
        return Blob(name, self.size, f"{self._folder}/{name}")


def spooled(chunks: Iterable[bytes], folder: str, memory_limit: int = MEMORY_LIMIT) -> Content:
    spool = Spool(folder, memory_limit)
    for chunk in chunks:
        spool.write(chunk)
    return spool.finish()
