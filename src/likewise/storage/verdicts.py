"""Each case's newest verdict and observations, kept under `.likewise/` for `show`, `accept` and `--failed`.

`verdicts.jsonl` has a header line and then a line per case. Large content is in `blobs/`, named by its hash.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from likewise.core.atomic import locked, write_atomically
from likewise.core.content import Blob, Content, chunks_of, sha256_of
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.file_names import STORE_FOLDER
from likewise.core.observation import Observation
from likewise.core.project_files import checked_header
from likewise.core.suite import Program
from likewise.core.verdict import Status, Verdict
from likewise.storage import codec

FORMAT = 1
_LARGEST_IN_PLACE = 4096
_BLOB_NAME = re.compile(rb'\{"sha256":"([0-9a-f]{64})"')
_ID_START = len('{"id":')
_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Stored(NamedTuple):
    """`digest` is the case's and `stamps` are the programs', as they were in that run."""

    id: str
    digest: str
    stamps: str
    verdict: Verdict
    observations: dict[str, Observation]


def stamps_of(ref: Program, port: Program) -> str:
    return digest_of([ref.fingerprint, ref.runtime, port.fingerprint, port.runtime])


class Store:
    def __init__(self, root: Path) -> None:
        self.folder = root / STORE_FOLDER
        self._verdicts, self._blobs = self.folder / "verdicts.jsonl", self.folder / "blobs"

    def made(self) -> Path:
        try:
            self._blobs.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LikewiseError(f"{self.folder}: cannot be written: {error.strerror}") from None
        if not (self.folder / ".gitignore").exists():
            write_atomically(self.folder / ".gitignore", [b"*\n"])
        return self.folder

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Around a run. The last run to leave removes the blobs that no verdict names."""
        self.made()
        next(self._lines(), None)  # refuses another format before anything runs
        with locked(self._blobs, shared=True):
            yield
        with contextlib.suppress(OSError):
            self._remove_unused_blobs()

    def line_for(self, stored: Stored) -> bytes:
        """Called by workers. Large content is kept only where there is a difference to show."""

        def shelve(content: Content) -> Content:
            if isinstance(content, bytes) and len(content) <= _LARGEST_IN_PLACE:
                return content
            path = self._blobs / sha256_of(content)
            if stored.verdict.status != Status.SAME and not path.exists():
                write_atomically(path, chunks_of(content))
            return Blob(path.name, len(content), str(path))

        return _dump(codec.encode(stored, shelve)).encode() + b"\n"

    def save(self, lines: Mapping[str, bytes], *, keep_others: bool) -> None:
        with locked(self.folder):
            newest = dict(self._lines()) if keep_others else {}
            header = _dump({"format": FORMAT, "kind": "verdicts"}).encode() + b"\n"
            write_atomically(self._verdicts, [header, *(newest | dict(lines)).values()])

    def load(self, ids: set[str]) -> dict[str, Stored]:
        def locate(name: str) -> str:
            return str(self._blobs / name) if (self._blobs / name).exists() else ""

        with self._readable():
            return {id: codec.decode(Stored, json.loads(line), locate) for id, line in self._lines() if id in ids}

    def statuses(self) -> dict[str, Status]:
        with self._readable():
            return {id: Status(json.loads(line)["verdict"]["status"]) for id, line in self._lines()}

    def _lines(self) -> Iterator[tuple[str, bytes]]:
        read_value = json.JSONDecoder().raw_decode
        with self._readable(), contextlib.suppress(FileNotFoundError), open(self._verdicts, "rb") as file:
            checked_header(json.loads(file.readline()), str(self._verdicts), "verdicts", FORMAT)
            for line in file:
                yield read_value(line.decode(), _ID_START)[0], line

    @contextlib.contextmanager
    def _readable(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise LikewiseError(f"{self._verdicts}: cannot be read ({error}); remove it and run again") from None

    def _remove_unused_blobs(self) -> None:
        with locked(self._blobs, wait=False):
            if names := set(os.listdir(self._blobs)):
                used = {name.decode() for _, line in self._lines() for name in _BLOB_NAME.findall(line)}
                for name in names - used:
                    (self._blobs / name).unlink()
