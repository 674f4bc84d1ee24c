"""The folders that likewise makes once and keeps between runs, outside any project."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from likewise.core.atomic import locked
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.observe.sandbox.walk import remove_tree

DONE = "done"  # the file that marks a folder as complete
_SECONDS_KEPT_UNUSED = 30 * 24 * 3600


def cached_folder(kind: str, key: object) -> Path:
    """Where the thing of this kind and key belongs. The folder may not exist yet; if it does, this counts as a use."""
    given = os.environ.get("XDG_CACHE_HOME", "")
    cache = given if os.path.isabs(given) else os.path.expanduser("~/.cache")
    folder = Path(os.path.realpath(cache), "likewise", kind, digest_of(key)[-20:])
    with contextlib.suppress(OSError):
        os.utime(folder)
    return folder


@contextlib.contextmanager
def filling(folder: Path) -> Iterator[None]:
    """Make a cached folder, and hold it against other runs. A new one first clears out the unused ones of its kind."""
    try:
        if not folder.exists():
            folder.mkdir(parents=True, exist_ok=True)
            _remove_unused(folder.parent)
        with locked(folder):
            yield
    except OSError as error:
        raise LikewiseError(f"{error.filename} cannot be written: {error.strerror}; set XDG_CACHE_HOME") from None


def _remove_unused(parent: Path) -> None:
    for folder in parent.iterdir():
        with contextlib.suppress(OSError), locked(folder, wait=False):
            if not folder.is_symlink() and time.time() - folder.stat().st_mtime > _SECONDS_KEPT_UNUSED:
                (folder / DONE).unlink(missing_ok=True)  # first, so that half a folder is never taken for a whole one
                remove_tree(str(folder))
