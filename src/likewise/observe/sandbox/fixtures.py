"""Writing a step's files into the sandbox, and nowhere else."""

import os
from collections.abc import Sequence

from likewise.core.case import Fixture
from likewise.core.content import chunks_of, read_content
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.sandbox.watch import FIXED_TIMES


class FixtureError(Exception):
    """A fixture could not be written. The message follows the side's name in a sentence."""


def write_fixtures(sandbox: str, fixtures: Sequence[Fixture], *, first_step: bool) -> None:
    """Write them with fixed times. Folders that an earlier step may have used keep their real ones."""
    fixed_folders, folder_modes = set(), {}
    may_stray = not first_step or any(fixture.kind == "link" or ".." in fixture.path for fixture in fixtures)
    for fixture in fixtures:
        try:
            path = _place_of(fixture, sandbox) if may_stray else f"{sandbox}/{fixture.path}"
            existing, *made = _make_folders(path if fixture.kind == "dir" else path.rpartition("/")[0])
            fixed_folders.update([existing, *made] if first_step else made)
            if fixture.kind == "dir":
                folder_modes[path] = fixture.mode
            else:
                _write(path, fixture)
        except OSError as error:
            raise FixtureError(f"could not be given the fixture {fixture.path}: {error.strerror}") from None
    # Last, and deepest first: adding a name changes a folder's time, and a mode may forbid it.
    for path in sorted(fixed_folders | folder_modes.keys(), reverse=True):
        if os.path.isdir(path) and (not may_stray or os.path.realpath(path) == path):
            os.utime(path, FIXED_TIMES)
            if path in folder_modes:
                os.chmod(path, folder_modes[path])


def _place_of(fixture: Fixture, sandbox: str) -> str:
    """The real path to write. An earlier step may have left a link anywhere along the way."""
    folder, name = os.path.split(f"{sandbox}/{fixture.path}")
    path = f"{os.path.realpath(folder)}/{name}"
    target = os.path.realpath(path) if fixture.kind != "link" and os.path.islink(path) else path
    if not (path.startswith(sandbox + "/") and target.startswith(sandbox + "/")):
        raise FixtureError(f"was refused the fixture {fixture.path}: a link leads it out of the sandbox")
    return target


def _make_folders(path: str) -> list[str]:
    """Make the folder and those above it. Gives the last one that was there, and then the new ones."""
    folders = [path]
    while not os.path.isdir(folders[0]):
        folders.insert(0, os.path.dirname(folders[0]))
    for folder in folders[1:]:
        os.mkdir(folder)
    return folders


def _write(path: str, fixture: Fixture) -> None:
    remove_tree(path)  # writing into the old file would reach its other hard links
    if fixture.kind == "link":
        os.symlink(read_content(fixture.content), path)
        os.utime(path, FIXED_TIMES, follow_symlinks=False)
        return
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        for chunk in chunks_of(fixture.content):
            while chunk:
                chunk = chunk[os.write(file, chunk) :]
        os.fchmod(file, fixture.mode)
        os.utime(file, FIXED_TIMES)
    finally:
        os.close(file)
