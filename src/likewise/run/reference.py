"""Where the reference's observations come from: from running it, from its recordings, or from the cache."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from likewise.core.atomic import write_atomically
from likewise.core.case import Case
from likewise.core.content import Content, chunks_of
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.observation import Observation
from likewise.core.suite import Program, Suite
from likewise.observe.launch import Setup
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.programs.fingerprint import project_files
from likewise.programs.origin import Origin
from likewise.programs.secrets import Redaction
from likewise.run.guards.staleness import stale_recording
from likewise.storage.cache import Cache
from likewise.storage.recordings import REVISION, Recordings, needs_live_reference

# The rest of a Setup is in the cache's key, so that a new field is too. A case has the digest of its database's setup.
_NOT_IN_THE_KEY = ("tables", "programs", "inherited", "postgres")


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
        """Further runs, which tell whether a difference is the reference's own noise.

        They are never forked, since all the probes of one template hash their strings alike.
        """
        return self.runs(workspace, setup._replace(preloads=False), case)

    def remembered(self, workspace: Workspace, setup: Setup, case: Case) -> Observation | None:
        """An earlier run, which may stand in for a new one if the port agrees with it."""
        return None

    def remember(self, workspace: Workspace, setup: Setup, case: Case, seen: Observation | None) -> None:
        """Take note of a new run. None stands for one that must not be used again."""

    def forget_all(self, workspace: Workspace) -> None:
        """Drop every earlier run."""

    def in_use(self, suite: Suite) -> contextlib.AbstractContextManager[None]:
        """What a run of the suite's cases happens within."""
        return contextlib.nullcontext()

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


class CachedReference(Reference):
    """The live reference, whose runs are kept and used again while nothing that it is given has changed."""

    def __init__(self, suite: Suite, ref: Program, redaction: Redaction | None) -> None:
        from likewise import __version__

        self._cache, self._ref, self._redaction = Cache(suite.root), ref, redaction
        self._secrets = {name for case in suite.cases for name in case.secret_env}
        self._common = digest_of([__version__, REVISION, ref._replace(slow_imports=())])

    def remembered(self, workspace: Workspace, setup: Setup, case: Case) -> Observation | None:
        key = self._key_of(workspace, setup, case)
        seen = self._cache.load(case.id, key) if key else None
        return None if seen and self._holds_a_secret(workspace, setup, seen) else seen

    def remember(self, workspace: Workspace, setup: Setup, case: Case, seen: Observation | None) -> None:
        key = self._key_of(workspace, setup, case)
        if key and seen and not self._holds_a_secret(workspace, setup, seen):
            workspace.uncontained(lambda: self._cache.save(case.id, key, seen))
        else:
            workspace.uncontained(lambda: self._cache.forget(case.id))

    def forget_all(self, workspace: Workspace) -> None:
        workspace.uncontained(self._cache.clear)

    @contextlib.contextmanager
    def in_use(self, suite: Suite) -> Iterator[None]:
        """What an edited reference did must not be kept under the stamps that it had before."""
        before, is_unchanged = project_files(self._ref, suite.root), False
        try:
            yield
        finally:
            with contextlib.suppress(OSError, LikewiseError):
                is_unchanged = project_files(self._ref, suite.root) == before
            self._cache.trim(case.id for case in suite.cases if is_unchanged)

    def _key_of(self, workspace: Workspace, setup: Setup, case: Case) -> str | None:
        """None for a case that is never cached. A key that covered a secret's value would let that be guessed."""
        if needs_live_reference(case) or case.secret_env or not self._secrets.isdisjoint(case.pass_env):
            return None
        inherited = {name: setup.inherited.get(name) for name in case.pass_env}
        given = {name: value for name, value in setup._asdict().items() if name not in _NOT_IN_THE_KEY}
        return digest_of([self._common, case, inherited, given, workspace.containment.kind])

    def _holds_a_secret(self, workspace: Workspace, setup: Setup, seen: Observation) -> bool:
        hide = self._redaction and self._redaction.hide
        return hide is not None and hide.in_observation(setup.tables, seen, workspace.blobs) != seen
