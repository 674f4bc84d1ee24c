"""A user's file or folder as fixtures."""

import os
import stat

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
        pending = [(source, path, os.stat(source).st_mode)]
        while pending and len(fixtures) <= max_files:
            origin, path, mode = pending.pop()
            if stat.S_ISREG(mode):
                content, mode = content_of_file(origin), 0o755 if mode & stat.S_IXUSR else 0o644
                fixtures.append(Fixture(path, content=content, mode=mode))
            elif stat.S_ISLNK(mode):
                fixtures.append(Fixture(path, "link", content=os.fsencode(os.readlink(origin)), mode=0o777))
            elif stat.S_ISDIR(mode):
                fixtures.append(Fixture(path, "dir", mode=0o755))
                for name in sorted(os.listdir(origin), reverse=True):
                    child = os.path.join(origin, name)
                    pending.append((child, f"{path}/{name}", os.lstat(child).st_mode))
            else:
                raise ValueError(f"{shown(origin)} is not a file, a folder or a link, so it cannot be copied")
    except OSError as error:
        raise ValueError(f"{shown(error.filename or source)} cannot be read: {error.strerror}") from None
    if len(fixtures) > max_files:
        raise ValueError(f"{shown(source)} holds more than {max_files:,} files (limits.max_files)")
    return fixtures
