"""A folder of large contents, each in a file named by its hash."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from likewise.core.atomic import write_atomically
from likewise.core.content import Blob, Content, chunks_of, content_of_file, sha256_of

_MENTION = re.compile(rb'"sha256": ?"([0-9a-f]{64})"')


def blobs_named_in(stored: bytes) -> set[str]:
    return {name.decode() for name in _MENTION.findall(stored)}


def is_intact(content: Content) -> bool:
    """Whether the content can still be read as it was."""
    try:
        return not isinstance(content, Blob) or BlobFolder(Path(content.path).parent).holds(content.sha256)
    except OSError:
        return False


class BlobFolder(NamedTuple):
    path: Path

    def blob_for(self, content: Content) -> Blob:
        name = sha256_of(content)
        return Blob(name, len(content), str(self.path / name))

    def put(self, content: Content) -> Blob:
        blob = self.blob_for(content)
        if not self.holds(blob.sha256):
            write_atomically(self.path / blob.sha256, chunks_of(content))
        return blob

    def holds(self, name: str) -> bool:
        """Whether the blob is here, and unchanged."""
        return (self.path / name).is_file() and sha256_of(content_of_file(self.path / name)) == name

    def files(self) -> list[Path]:
        return [file for file in self.path.glob("*") if re.fullmatch("[0-9a-f]{64}", file.name)]

    def keep_only_named_in(self, stored: Iterable[bytes]) -> None:
        if files := self.files():
            used = {name for data in stored for name in blobs_named_in(data)}
            for file in files:
                if file.name not in used:
                    file.unlink()
