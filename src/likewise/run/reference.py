"""Where the reference's observations come from: from running it, or from its recordings."""

import os
from collections.abc import Sequence
from pathlib import Path

from likewise.core.atomic import write_atomically
from likewise.core.case import Case
from likewise.core.content import Content, chunks_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation
from likewise.core.suite import Program
from likewise.observe.launch import Setup
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.programs.origin import Origin
from likewise.programs.secrets import Redaction
from likewise.run.guards.staleness import stale_recording
from likewise.storage.recordings import Recordings, needs_live_reference


def attempts_of(
    workspace: Workspace, setup: Setup, program: Program, case: Case, kept: str | None = None
) -> list[Observation]:
    """A run for each attempt, or up to one that is no evidence. The first one's sandbox is moved into `kept`."""
    staged = kept and f"{workspace.path}/{os.urandom(8).hex()}"
    runs = [observe(workspace, setup, program, case, staged)]
    if staged:  # out of the worker's folder before the other side runs, even if only that folder can be written
        workspace.uncontained(lambda: _move(staged, f"{kept}/{program.side.name}"))
    while len(runs) < case.attempts and not runs[-1].fault:
        runs.append(observe(workspace, setup, program, case))
    return runs


def _move(sandbox: str, target: str) -> None:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    os.rename(sandbox, target)


class Reference:
    """The reference as a program that runs. A subclass gets its observations some other way."""

    is_live = True

    def why_not(self, case: Case) -> str | None:
        """Why it cannot do this case."""
        return None

    def runs(self, workspace: Workspace, setup: Setup, case: Case, kept: str | None = None) -> list[Observation]:
        return attempts_of(workspace, setup, setup.programs["ref"], case, kept)

    def rerun(self, workspace: Workspace, setup: Setup, case: Case) -> list[Observation]:
        """Further runs, which tell whether a difference is the reference's own noise."""
        return self.runs(workspace, setup, case)

    def digest(self) -> str:
        """A digest of what stands in for the program, if anything does."""
        return ""

    def luggage(self, cases: Sequence[Case]) -> dict[str, Content]:
        """The files that another machine needs to do these cases."""
        return {}

    def arrived(self, luggage: dict[str, Content], folder: Path) -> "Reference":
        """This reference on another machine, with its luggage unpacked in `folder`."""
        return self


class RecordedReference(Reference):
    is_live = False

    def __init__(self, recordings: Recordings, origin: Origin, redaction: Redaction | None) -> None:
        self._recordings, self._origin, self._redaction = recordings, origin, redaction

    def why_not(self, case: Case) -> str | None:
        return needs_live_reference(case)

    def runs(self, workspace: Workspace, setup: Setup, case: Case, kept: str | None = None) -> list[Observation]:
        try:
            recording = self._recordings.load(case.id)
        except LikewiseError as error:
            raise LikewiseError(f"{error}; `likewise record` makes it again") from None
        cause = (
            stale_recording(recording, case, self._origin, setup.programs["ref"].side)
            if recording
            else "it has no recording"
        )
        if cause or not recording:
            raise LikewiseError(f"{cause}; run `likewise record` where the reference is installed")
        seen = recording.observation
        return [self._redaction.reveal.in_observation(setup.tables, seen, workspace.blobs) if self._redaction else seen]

    def rerun(self, workspace: Workspace, setup: Setup, case: Case) -> list[Observation]:
        return []

    def digest(self) -> str:
        return self._recordings.digest()

    def luggage(self, cases: Sequence[Case]) -> dict[str, Content]:
        return self._recordings.files_for(cases)

    def arrived(self, luggage: dict[str, Content], folder: Path) -> Reference:
        for name, content in luggage.items():
            write_atomically(folder / name, chunks_of(content))
        return RecordedReference(Recordings(folder), self._origin, self._redaction)
