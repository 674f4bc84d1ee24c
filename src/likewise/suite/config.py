"""Where a suite's config is."""

import os
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.file_names import CONFIG_NAME
from likewise.core.text import visible


def find_config(given: Path | None) -> Path:
    """The given file, the config in the given folder, or else the nearest one from the current folder upwards."""
    if given is not None:
        path = given / CONFIG_NAME if os.path.isdir(given) else given
        if not os.path.lexists(path):
            raise LikewiseError(f"{visible(str(path))}: no such file; `likewise init` writes a config")
        return path.absolute()
    here = Path.cwd()
    for folder in (here, *here.parents):
        if os.path.lexists(folder / CONFIG_NAME):
            return folder / CONFIG_NAME
    raise LikewiseError(
        f"no {CONFIG_NAME} in this folder or above it; start a suite with `likewise init --ref CMD --port CMD`, "
        "or compare without one with `likewise try --ref CMD --port CMD`"
    )
