"""A user's file or folder as fixtures."""

import os
import stat
from collections.abc import Iterator

from likewise.core.case import Fixture
from likewise.core.content import content_of_file
from likewise.suite.formats.document import shown


def sandbox_path(root: str, name: str) -> str:
    return "/".join([root, *(part for part in name.split("/") if part not in ("", "."))])


def copy_of(source: str, path: str, max_files: int) -> list[Fixture]:
    """`source` at `path`, then all that is under it. Only `source` itself is followed if it is a link.

    Raises ValueError with the cause.
    """
    fixtures: list[Fixture] = []
    try:
        for fixture in _walk(source, path):
            fixtures.append(fixture)
            if len(fixtures) > max_files:
                raise ValueError(f"{shown(source)} holds more than {max_files:,} files (limits.max_files)")
    except OSError as error:
        raise ValueError(f"{shown(error.filename or source)} cannot be read: {error.strerror}") from None
    return fixtures


def _walk(source: str, path: str) -> Iterator[Fixture]:
    pending = [(source, path, os.stat(source).st_mode)]
    while pending:
        source, path, mode = pending.pop()
        if stat.S_ISREG(mode):
            yield Fixture(path, "file", content_of_file(source), 0o755 if mode & stat.S_IXUSR else 0o644)
        elif stat.S_ISLNK(mode):
            yield Fixture(path, "link", os.fsencode(os.readlink(source)), 0o777)
        elif stat.S_ISDIR(mode):
            yield Fixture(path, "dir", mode=0o755)
            for name in sorted(os.listdir(source), reverse=True):
                child = os.path.join(source, name)
                pending.append((child, f"{path}/{name}", os.lstat(child).st_mode))
        else:
            raise ValueError(f"{shown(source)} is not a file, a folder or a link, so it cannot be copied")


def parents_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path
