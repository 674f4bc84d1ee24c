"""The reference's observations as files to commit: `recordings/`, with a JSON file for each case."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from likewise.channels.files.tree import Extent, extent_of
from likewise.core.atomic import write_atomically
from likewise.core.case import Case, Step
from likewise.core.content import Blob, Content, chunks_of, content_of_file, sha256_of
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.file_names import RECORDINGS_FOLDER
from likewise.core.observation import Observation
from likewise.core.project_files import read_stored
from likewise.storage import codec

FORMAT = 1
_LARGEST_IN_PLACE = 32 * 1024
_BLOB_NAME = re.compile(rb'"sha256": "([0-9a-f]{64})"')


class Origin(NamedTuple):
    """Which reference it was. `written` digests its table in the config. What cannot be known here is empty."""

    written: str
    sources: str = ""
    fingerprint: str = ""

    def contradicts(self, other: "Origin") -> bool:
        return any(ours and theirs and ours != theirs for ours, theirs in zip(self, other, strict=True))


class Recording(NamedTuple):
    """`inputs` digests what the reference was given. The observation is unmasked, with secrets redacted."""

    case: str
    inputs: str
    reference: Origin
    extent: Extent
    observation: Observation


def needs_live_reference(case: Case) -> str | None:
    if case.sampled:
        return "it is sampled"
    return "it has a step with `by`" if any(step.by for step in case.steps) else None


def inputs_of(case: Case) -> str:
    steps = [step._replace(timeout=Step().timeout) for step in case.steps]
    return digest_of([steps, sorted(case.pass_env), sorted(case.secret_env)])


def outdated(recording: Recording, case: Case, reference: Origin) -> str | None:
    """Why the recording cannot stand in for the reference on this case."""
    if recording.case != case.id or recording.inputs != inputs_of(case):
        return "its steps have changed since it was recorded"
    if recording.reference.contradicts(reference):
        return "it was recorded from another reference than the one here"
    if recording.extent < extent_of(case):
        return "it now compares files that were not recorded"
    if any(check.query not in recording.observation.answers for check in case.checks if check.kind == "sql"):
        return "it has a SQL check that was not recorded"
    return None


class Recordings:
    def __init__(self, folder: Path) -> None:
        self.folder, self._blobs = folder, folder / "blobs"

    def path_of(self, id: str) -> Path:
        """An id that could clash with another, even where names ignore case, gets part of its digest."""
        name = re.sub(r"[^a-z0-9_.-]+", "_", id.lower()).strip(".")[:100]
        return self.folder / (f"{name}.json" if name == id else f"{name}+{digest_of(id)[-12:]}.json")

    def load(self, id: str) -> Recording | None:
        path = self.path_of(id)
        if not path.exists():
            return None
        shown = f"{RECORDINGS_FOLDER}/{path.name}"
        try:
            return codec.decode(Recording, read_stored(path, shown, "recording", FORMAT), self._verified_blob)
        except (ValueError, OSError) as error:
            raise LikewiseError(f"{shown}: is damaged: {error}") from None

    def save(self, recording: Recording) -> None:
        data = {"format": FORMAT, "kind": "recording"} | codec.encode(recording, self._shelve)
        text = json.dumps(data, indent=1, ensure_ascii=False) + "\n"
        write_atomically(self.path_of(recording.case), [text.encode(errors="backslashreplace")])

    def tidy(self, ids: Collection[str]) -> list[Path]:
        """Removes the blobs that no recording names, and returns the recordings that belong to none of these cases."""
        paths = sorted(self.folder.glob("*.json"))
        used = {name.decode() for path in paths for name in _BLOB_NAME.findall(path.read_bytes())}
        for blob in self._blobs.glob("[0-9a-f]" * 64):
            if blob.name not in used:
                blob.unlink()
        expected = set(map(self.path_of, ids))
        return [path for path in paths if path not in expected]

    def _shelve(self, content: Content) -> Content:
        if isinstance(content, bytes) and len(content) <= _LARGEST_IN_PLACE:
            return content
        path = self._blobs / sha256_of(content)
        write_atomically(path, chunks_of(content))
        write_atomically(self._blobs / ".gitattributes", [b"* binary\n"])  # or git may convert line endings
        return Blob(path.name, len(content), str(path))

    def _verified_blob(self, name: str) -> str:
        path = self._blobs / name
        if not path.is_file() or sha256_of(content_of_file(path)) != name:
            raise ValueError(f"{RECORDINGS_FOLDER}/blobs/{name} is missing or was changed")
        return str(path)
