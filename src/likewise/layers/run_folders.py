"""Folders that each hold one run."""

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.text import read_user_text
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


def runs_of(archive: Path) -> Path:
    """The folder that holds an archive's runs: its `runs`, if the archive is a whole trysquare matrix."""
    return archive / "runs" if os.path.isfile(archive / "state.json") and os.path.isdir(archive / "runs") else archive


def folder_of(runs: Path, id: str, cell: str) -> Path:
    """A run's folder, `<id>` or `<cell>/<id>`, which may not exist. One that is filed under another cell is not it."""
    respelt = cell.replace(" / ", "_").replace("/", "-").replace(" ", "-")  # as trysquare names a cell's folder
    homes = {runs / id, *(runs / group / id for group in (cell, respelt) if stays_inside(group))}
    found = sorted(filter(os.path.isdir, homes))
    found = [home for home in found if not any(home in other.parents for other in found)]
    if found[1:]:
        raise LikewiseError(f"run {id} has more than one folder: {' and '.join(map(os.path.relpath, found))}")
    return found[0] if found else runs / id


def other_folders(runs: Path, known: Collection[Path]) -> list[str]:
    """The folders that stand beside those of the known runs, or beside their cells'."""
    groups = {runs, *(parent for folder in known for parent in folder.parents if runs in parent.parents)}
    beside = {group / name for group in groups if group == runs or group.is_dir() for name in subfolders(group)}
    return sorted(str(folder.relative_to(runs)) for folder in beside.difference(groups, known))


def read_object(path: Path, shown: str) -> dict[str, Any]:
    try:
        value = json.loads(read_user_text(path, shown))
    except (ValueError, RecursionError) as error:
        raise LikewiseError(f"{shown}: not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise LikewiseError(f"{shown}: not a JSON object")
    return value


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
