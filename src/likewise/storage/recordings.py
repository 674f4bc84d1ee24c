"""The reference's observations as files to commit: `recordings/`, with a JSON file for each case."""

import contextlib
import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from likewise.channels.files.tree import Extent
from likewise.core.atomic import write_atomically
from likewise.core.case import Case, Step
from likewise.core.content import Content, content_of_file, read_content
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation
from likewise.core.project_files import RECORDINGS_FOLDER, read_stored
from likewise.programs.origin import Origin
from likewise.storage import codec
from likewise.storage.blobs import BlobFolder, blobs_named_in

FORMAT = 1
REVISION = 1  # of how a side is observed. At 0, LC_ALL overrode a case's locale, and a shell's complaint was no fault
_LARGEST_IN_PLACE = 32 * 1024
_ATTRIBUTES = b"* binary\n"  # or git may convert line endings. It also marks the folder as likewise's own


class Recording(NamedTuple):
    """What the reference did on one case, unmasked and with secrets redacted. `inputs` digests what it was given."""

    case: str
    inputs: str
    reference: Origin
    extent: Extent
    observation: Observation
    revision: int = 0


def needs_live_reference(case: Case) -> str | None:
    if case.sampled:
        return "it is sampled"
    return "it has a step with `by`" if any(step.by for step in case.steps) else None


def inputs_of(case: Case) -> str:
    steps = [step._replace(timeout=Step().timeout, compare={}) for step in case.steps]
    setup = [case.postgres_setup] if case.postgres_setup else []
    return digest_of([steps, sorted(case.pass_env), sorted(case.secret_env), *setup])


class Recordings:
    def __init__(self, folder: Path) -> None:
        self.folder, self.blobs = folder, BlobFolder(folder / "blobs")
        self._attributes = self.blobs.path / ".gitattributes"

    def path_of(self, id: str) -> Path:
        """A case's file. An id that could clash with another, even where names ignore case, gets part of its digest."""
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

    def digest(self) -> str:
        return digest_of({path.name: content_of_file(path) for path in self.folder.glob("*.json") if _is_ours(path)})

    def require_ours(self, id: str) -> None:
        if (path := self.path_of(id)).exists() and not _is_ours(path):
            raise LikewiseError(f"{RECORDINGS_FOLDER}/{path.name}: was not written by likewise; move it away first")

    def files_for(self, cases: Iterable[Case]) -> dict[str, Content]:
        """The cases' files by their paths in the folder, as they are: whoever loads them finds any damage."""
        files: dict[str, Content] = {}
        for case in cases:
            with contextlib.suppress(OSError):
                path = self.path_of(case.id)
                files[path.name] = content = content_of_file(path)
                for name in {f"blobs/{name}" for name in blobs_named_in(read_content(content))} - files.keys():
                    with contextlib.suppress(OSError):
                        files[name] = content_of_file(self.folder / name)
        return files

    def tidy(self, ids: Collection[str]) -> list[Path]:
        """Removes the blobs that no recording names, and returns the recordings that belong to none of these cases."""
        paths = sorted(filter(_is_ours, self.folder.glob("*.json")))
        if self._attributes.exists() and self._attributes.read_bytes().split() == _ATTRIBUTES.split():
            self.blobs.keep_only_named_in(map(Path.read_bytes, paths))
        expected = set(map(self.path_of, ids))
        return [path for path in paths if path not in expected]

    def _shelve(self, content: Content) -> Content:
        if isinstance(content, bytes) and len(content) <= _LARGEST_IN_PLACE:
            return content
        if not self._attributes.exists():
            write_atomically(self._attributes, [_ATTRIBUTES])
        return self.blobs.put(content)

    def _verified_blob(self, name: str) -> str:
        if not self.blobs.holds(name):
            raise ValueError(f"{RECORDINGS_FOLDER}/blobs/{name} is missing or was changed")
        return str(self.blobs.path / name)


def _is_ours(path: Path) -> bool:
    """Whether it is a recording, though perhaps one that a merge has damaged."""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return bool(re.search(rb'"kind":\s*"recording"|\A<{7} ', file.read(4096)))
    return False
