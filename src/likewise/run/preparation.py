"""What running, recording and reviewing all need to know before they start."""

import contextlib
import os
from collections.abc import Iterator

from likewise.core.content import content_of_file
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.suite import Program, Side, Suite
from likewise.observe.launch import Setting
from likewise.observe.substitution import Substitution
from likewise.run.fingerprint import source_files
from likewise.run.pool import Pool
from likewise.run.programs import find_programs
from likewise.run.recordings import Origin
from likewise.run.secrets import redaction


def setting_of(suite: Suite) -> Setting:
    names = {name for case in suite.cases for name in case.pass_env + case.secret_env}
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    return Setting(str(suite.root), os.environ.get("PATH", os.defpath), inherited, suite.limits)


@contextlib.contextmanager
def secrets_hidden(suite: Suite) -> Iterator[Substitution | None]:
    """The suite's redaction. It is also applied to a refusal from within, which may quote a build's output."""
    hide = redaction({name: os.environ.get(name, "") for case in suite.cases for name in case.secret_env})
    try:
        yield hide
    except LikewiseError as refusal:
        raise LikewiseError(*map(hide.in_text if hide else str, refusal.problems)) from None


def program_if_installed(side: Side, suite: Suite, pool: Pool) -> Program:
    """The side as it is now, without a build. One that cannot be found has no stamps."""
    try:
        return find_programs([side], suite, setting_of(suite), pool)[0]
    except LikewiseError:
        return Program(side)


def origin_of(suite: Suite, ref: Program) -> Origin:
    """Its sources may be here even when the reference cannot run."""
    side = ref.side
    try:
        files = {os.path.relpath(path, suite.root): content_of_file(path) for path in source_files(side, suite.root)}
    except (LikewiseError, OSError):
        files = {}
    written = digest_of([side.command, side.env, side.probe, side.python and side.python._replace(interpreter=())])
    return Origin(written, digest_of(files) if files else "", ref.fingerprint)
