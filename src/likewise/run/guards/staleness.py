"""Guards on what was stored: that it still speaks of the cases and the programs that are here."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from likewise.channels.files.tree import extent_of
from likewise.core.case import LOCALE_VARIABLES, Case
from likewise.core.content import line_with
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.project_files import RECORDINGS_FOLDER
from likewise.core.suite import Program, Side, Suite
from likewise.core.text import some_of, to_text
from likewise.programs.files import source_files
from likewise.programs.fingerprint import hash_if_there, version_asked
from likewise.programs.origin import Origin
from likewise.storage.recordings import Recording, Recordings, inputs_of
from likewise.storage.verdicts import PastVerdict, stamps_of

_ASSIGNED = re.compile(r"\b([A-Z_]+)=")


def changes_since_run(results: dict[str, Any], suite: Suite, programs: Iterable[Program]) -> Iterator[str]:
    """Why a results file is not of these programs."""
    for program in programs:
        side, then = program.side, results["sides"][program.side.name]
        now = [program.fingerprint, program.runtime, list(side.build)]
        if [then[key] for key in ("fingerprint", "runtime", "build")] != now:
            yield f"the {side.title} has changed since the run"
        elif side.version and then.get("version") != version_asked(side):
            yield f"`version` asks for another {side.title} than in the run"
    yield from changed_recordings(results, suite)
    if results.get("reused"):
        yield "the run took the reference's answers from the cache (--cached or --watch)"


def changed_recordings(results: dict[str, Any], suite: Suite) -> Iterator[str]:
    if results.get("recordings") and results["recordings"] != Recordings(suite.root / RECORDINGS_FOLDER).digest():
        yield "the recordings have changed since the run"


def changed_checkout(files: dict[str, str], suite: Suite) -> Iterator[str]:
    """How this checkout is not the one whose files had these hashes, as far as its files are present."""
    if changed := [name for name, was in files.items() if hash_if_there(suite.root / name) not in (None, was)]:
        yield f"{some_of(changed)} changed after the run"
    for side in (suite.ref, suite.port):
        with contextlib.suppress(LikewiseError):  # a machine that only merges may have no sources
            names = (os.path.relpath(path, suite.root) for path in source_files(side, suite.root))
            if added := [name for name in names if name not in files and not name.startswith("../")]:
                yield f"the {side.title}'s sources have gained {some_of(added)}"


def stale_verdict(past: PastVerdict, case: Case, ref: Program, port: Program) -> str | None:
    """Why a stored verdict no longer speaks of this case and these programs."""
    if past.digest != digest_of(case):
        return "the case has changed since it ran"
    if past.stamps != stamps_of(ref, port):
        return "a program has changed since the case ran"
    if past.undecided:
        return f"its run showed nothing, since {past.undecided[0]}"
    return None


def stale_recording(recording: Recording, case: Case, reference: Origin, side: Side) -> str | None:
    """Why the recording cannot stand in for the reference on this case."""
    if recording.case != case.id or recording.inputs != inputs_of(case):
        what = "its steps or postgres.setup" if case.postgres_setup else "its steps"
        return f"{what} have changed since it was recorded"
    if recording.reference.contradicts(reference):
        only_endings = recording.reference.differs_only_in_line_endings(reference)
        cause = ", whose files differ only in their line endings (see git's core.autocrlf)" if only_endings else ""
        return f"it was recorded from another reference than the one here{cause}"
    if recording.extent < extent_of(case):
        return "it now compares files that were not recorded"
    if any(check.query not in recording.observation.answers for check in case.checks if check.kind == "sql"):
        return "it has a SQL check that was not recorded"
    return None if recording.revision else _flaw_of_first_release(recording, case, side)


def _flaw_of_first_release(recording: Recording, case: Case, side: Side) -> str | None:
    for step, output in zip(case.steps, recording.observation.steps, strict=False):
        env = side.env | step.env
        asked = {name for name, value in env.items() if value and value != "C.UTF-8"}
        asked |= {*case.pass_env, *_ASSIGNED.findall(" ".join((*side.command, step.shell or "")))}
        if "LC_ALL" not in {*env, *asked} and (names := sorted(asked & LOCALE_VARIABLES)):
            return f"it was recorded by an older release, in which {some_of(names)} had no effect"
        for stream in (output.stderr, output.stdout) if step.shell is not None else ():
            if said := line_with(stream, b"/bin/sh: "):
                return f"it was recorded by an older release, though the shell said: {to_text(said)}"
    return None
