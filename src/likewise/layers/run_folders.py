"""Folders that each hold one run."""

import os
from collections.abc import Sequence
from pathlib import Path

from likewise.layers.findings import Answer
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
    folders: dict[str, Path], command: Sequence[str], root: Path, timeout: float, pool: Pool
) -> dict[str, Answer]:
    """For each run, the JSON object that the command prints about its folder."""
    answers: dict[str, Answer] = dict.fromkeys(folders, "it has no folder")
    present = [run for run, folder in folders.items() if os.path.isdir(folder)]
    helpers = [tool(command, root, timeout, folders[run].absolute()) for run in present]
    for at, output in pool.map(run_helper, helpers, usable_cores()):
        try:
            if isinstance(output, Lost):
                raise ValueError(f"could not be run: {output.reason}")
            answers[present[at]] = printed_object(output)
        except ValueError as error:
            answers[present[at]] = f"the command {error}"
    return answers
