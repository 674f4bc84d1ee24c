"""What running, recording and reviewing all need to know before they start."""

import contextlib
import os
from collections.abc import Iterator

from likewise.core.content import content_of_file
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.core.suite import Program, Side, Suite
from likewise.observe.launch import Setup
from likewise.programs.fingerprint import source_files
from likewise.programs.prepare import find_programs
from likewise.run.secrets import Redaction, redaction
from likewise.storage.recordings import Origin
from likewise.workers.pool import Pool


def setup_of(suite: Suite) -> Setup:
    names = {name for case in suite.cases for name in case.pass_env + case.secret_env}
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    return Setup(str(suite.root), os.environ.get("PATH", os.defpath), inherited, suite.limits)


@contextlib.contextmanager
def secrets_hidden(suite: Suite) -> Iterator[Redaction | None]:
    """The suite's redaction. It is also applied to a refusal from within, which may quote a build's output."""
    secrets = redaction({name: os.environ.get(name, "") for case in suite.cases for name in case.secret_env})
    try:
        yield secrets
    except LikewiseError as refusal:
        raise LikewiseError(*map(secrets.hide.in_text if secrets else str, refusal.problems)) from None


def program_if_installed(side: Side, suite: Suite, pool: Pool) -> Program:
    """The side as it is now, without a build. One that cannot be found has no runtime, and is known by its sources."""
    try:
        return find_programs([side], suite, setup_of(suite), pool)[0]
    except LikewiseError:
        return Program(side, fingerprint=digest_of(origin_of(suite, Program(side))))


def origin_of(suite: Suite, ref: Program) -> Origin:
    """Its sources may be here even when the reference cannot run."""
    side = ref.side
    # A call may import more than loading the module does.
    others = {".", *(suite.port.python.path if suite.port.python else ())}
    folders = [folder for folder in (side.python.path if side.python else ()) if os.path.normpath(folder) not in others]
    try:
        paths = source_files(side, suite.root) + [
            path for it in folders for path in find_files(suite.root / it, "**/*.py")
        ]
        files = {os.path.relpath(path, suite.root): content_of_file(path) for path in paths}
    except (LikewiseError, OSError):
        files = {}
    written = digest_of([side.command, side.env, side.probe, side.python and side.python._replace(interpreter=())])
    return Origin(written, digest_of(files) if files else "", ref.fingerprint if ref.runtime else "")
