"""The folders that likewise makes once and keeps between runs, outside any project."""

import os
from pathlib import Path

from likewise.core.digest import digest_of


def cached_folder(kind: str, key: object) -> Path:
    """Where the thing of this kind and key belongs. The folder may not exist yet."""
    given = os.environ.get("XDG_CACHE_HOME", "")
    cache = given if os.path.isabs(given) else os.path.expanduser("~/.cache")
    return Path(os.path.realpath(cache), "likewise", kind, digest_of(key)[-20:])
