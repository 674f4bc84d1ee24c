"""Folders that each hold one run."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from likewise.layers.tools import printed_object, tool
from likewise.observe.helper import run_helper
from likewise.workers.pool import Pool, usable_cores
from likewise.workers.worker import Lost


def stays_inside(name: str) -> bool:
    """Whether `folder / name` is below `folder`."""
    return "\0" not in name and not {"", ".", ".."}.intersection(name.split("/"))


def subfolders(folder: Path) -> list[str]:
    return sorted(name for name in os.listdir(folder) if os.path.isdir(folder / name))


def ask_about_each(
    folders: Sequence[Path], command: Sequence[str], root: Path, timeout: float, pool: Pool
) -> list[dict[str, Any] | str]:
    """For each folder, the JSON object that the command prints, or the reason why there is none."""
    answers: list[dict[str, Any] | str] = ["it has no folder"] * len(folders)
    present = [at for at, folder in enumerate(folders) if os.path.isdir(folder)]
    helpers = [tool(command, root, timeout, folders[at].absolute()) for at in present]
    for index, output in pool.map(run_helper, helpers, usable_cores()):
        try:
            if isinstance(output, Lost):
                raise ValueError(f"could not be run: {output.reason}")
            answers[present[index]] = printed_object(output)
        except ValueError as error:
            answers[present[index]] = f"the command {error}"
    return answers
