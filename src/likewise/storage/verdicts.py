"""Each case's newest verdict and observations, kept under `.likewise/` for `show`, `accept` and `--failed`.

`verdicts.jsonl` has a header line and then a line per case. Large content is in `blobs/`, named by its hash.
"""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from likewise.core.atomic import locked, write_atomically
from likewise.core.content import Content
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation, without_large_rows
from likewise.core.project_files import STORE_FOLDER, checked_header
from likewise.core.suite import Program
from likewise.core.verdict import Status, Verdict
from likewise.storage import codec
from likewise.storage.blobs import BlobFolder, is_intact

FORMAT = 1
_LARGEST_IN_PLACE = 4096
_ID_START = len('{"id":')
_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class PastVerdict(NamedTuple):
    """A case's newest verdict, with the case's `digest` and the programs' `stamps` as they were in that run.

    `undecided` says why that run as a whole showed nothing.
    """

    id: str
    digest: str
    stamps: str
    verdict: Verdict
    observations: dict[str, Observation]
    undecided: tuple[str, ...] = ()


def stamps_of(ref: Program, port: Program) -> str:
    return digest_of([ref.fingerprint, ref.runtime, port.fingerprint, port.runtime])


class Store:
    def __init__(self, root: Path) -> None:
        self.folder = root / STORE_FOLDER
        self._verdicts, self.blobs = self.folder / "verdicts.jsonl", BlobFolder(self.folder / "blobs")

    def made(self) -> Path:
        try:
            self.blobs.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LikewiseError(f"{self.folder}: cannot be written: {error.strerror}") from None
        if not (self.folder / ".gitignore").exists():
            write_atomically(self.folder / ".gitignore", [b"*\n"])
        return self.folder

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the store during a run. The last run to leave removes the blobs that no verdict names."""
        self.made()
        next(self._lines(), None)  # refuses another format before anything runs
        with locked(self.blobs.path, shared=True):
            yield
        with contextlib.suppress(OSError), locked(self.blobs.path, wait=False):
            self.blobs.keep_only_named_in(line for _, line in self._lines())

    def line_for(self, stored: PastVerdict) -> bytes:
        """A verdict's line, which workers make. Large content is kept only where there is a difference to show."""

        def shelve(content: Content) -> Content:
            if isinstance(content, bytes) and len(content) <= _LARGEST_IN_PLACE:
                return content
            status = stored.verdict.status
            is_lost = status is Status.ERROR and not is_intact(content)  # a side may have removed the other's output
            return self.blobs.blob_for(content) if status is Status.SAME or is_lost else self.blobs.put(content)

        seen = {side: without_large_rows(each) for side, each in stored.observations.items()}
        return _dump(codec.encode(stored._replace(observations=seen), shelve)).encode() + b"\n"

    def save(self, lines: Mapping[str, bytes], *, keep_others: bool, undecided: Sequence[str] = ()) -> None:
        if undecided:
            lines = {
                id: _dump(json.loads(line) | {"undecided": undecided}).encode() + b"\n" for id, line in lines.items()
            }
        with locked(self.folder):
            newest = dict(self._lines()) if keep_others else {}
            header = _dump({"format": FORMAT, "kind": "verdicts"}).encode() + b"\n"
            write_atomically(self._verdicts, [header, *(newest | dict(lines)).values()])

    def load(self, ids: set[str]) -> dict[str, PastVerdict]:
        def locate(name: str) -> str:
            return str(self.blobs.path / name) if (self.blobs.path / name).exists() else ""

        with self._readable():
            return {id: codec.decode(PastVerdict, json.loads(line), locate) for id, line in self._lines() if id in ids}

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
