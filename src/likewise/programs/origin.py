"""Telling which reference this is, also on a machine where it cannot run."""

import os
from typing import NamedTuple

from likewise.core.content import content_of_file
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.core.suite import Program, Side, Suite
from likewise.programs.fingerprint import source_files
from likewise.programs.prepare import find_programs
from likewise.workers.pool import Pool


class Origin(NamedTuple):
    """Which reference it was. `written` digests its table in the config. What cannot be known here is empty."""

    written: str
    sources: str = ""
    fingerprint: str = ""

    def contradicts(self, other: "Origin") -> bool:
        return any(ours and theirs and ours != theirs for ours, theirs in zip(self, other, strict=True))


def program_if_installed(side: Side, suite: Suite, pool: Pool) -> Program:
    """The side as it is now, without a build. One that cannot be found has no runtime, and is known by its sources."""
    try:
        return find_programs([side], suite, pool)[0]
    except LikewiseError:
        return Program(side, fingerprint=digest_of(origin_of(suite, Program(side))))


def origin_of(suite: Suite, ref: Program) -> Origin:
    """What is known of the reference here. Its sources may be present even when it cannot run."""
    side = ref.side
    # A call may import more than loading the module does.
    others = {".", *(suite.port.python.path if suite.port.python else ())}
    folders = [folder for folder in (side.python.path if side.python else ()) if os.path.normpath(folder) not in others]
    try:
        paths = source_files(side, suite.root) + [
            path for folder in folders for path in find_files(suite.root / folder, "**/*.py")
        ]
        files = {os.path.relpath(path, suite.root): content_of_file(path) for path in paths}
    except (LikewiseError, OSError):
        files = {}
    written = digest_of([side.command, side.env, side.probe, side.python and side.python._replace(interpreter=())])
    return Origin(written, digest_of(files) if files else "", ref.fingerprint if ref.runtime else "")
