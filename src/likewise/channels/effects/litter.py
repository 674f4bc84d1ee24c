"""The effect `tmp`: what a side has left in its temporary folder, and beside its cwd."""

import hashlib
import os
import stat
from collections.abc import Iterator

from likewise.core.content import MB
from likewise.core.observation import Effect
from likewise.core.text import to_text
from likewise.observe.sandbox.walk import Visit, walk
from likewise.observe.side import SideRun

_FOLDERS = {"cwd", "home", "tmp"}
_OUR_FOLDER = "bin"  # where steps put what they need on PATH
_LARGEST_KEPT, _KEPT_IN_ALL = 64 * 1024, 16 * MB
_LARGEST_HASHED, _HASHED_IN_ALL = 64 * MB, 1024 * MB


def litter(run: SideRun) -> Iterator[Effect]:
    workspace = run.workspace
    if workspace.sandbox in run.touched:
        workspace.regain_access()
        yield from _beside_cwd(run)
    if workspace.tmp in run.touched and (count := sum(map(_is_left_in_tmp, walk(workspace.tmp)))):
        yield Effect("tmp", str(count))


def _is_left_in_tmp(visit: Visit) -> bool:
    return bool(visit.parents) and [*visit.parents[:2], visit.name][1] != "cache"


def _beside_cwd(run: SideRun) -> list[Effect]:
    """An effect for each name, with a file's content or its hash. Past the limits, they are only counted."""
    sandbox, found = run.workspace.sandbox, []
    count = kept = hashed = 0
    for name in set(os.listdir(sandbox)) - _FOLDERS:
        for visit in walk(f"{sandbox}/{name}"):
            if name == _OUR_FOLDER and _is_ours(visit):
                continue
            count += 1
            hashed += visit.info.st_size if visit.info.st_size <= _LARGEST_HASHED else 0
            if count <= run.setup.limits.max_files and kept <= _KEPT_IN_ALL and hashed <= _HASHED_IN_ALL:
                found.append(Effect("tmp", _described(visit), path=f"../{visit.path}"))
                kept += len(found[-1].text)
    if len(found) < count or kept > _KEPT_IN_ALL:
        return [Effect("tmp", f"{count} entries", path="..")]
    return sorted(found, key=lambda effect: effect.path)


def _is_ours(visit: Visit) -> bool:
    top = [*visit.parents[:2], visit.name][1:2]
    return not top or top[0] == "subject" or top[0].startswith(".")


def _described(visit: Visit) -> str:
    info = visit.info
    if stat.S_ISLNK(info.st_mode):
        return f"-> {os.readlink(visit.name, dir_fd=visit.folder)}"
    mode = stat.filemode(info.st_mode)
    if not stat.S_ISREG(info.st_mode):
        return mode
    if info.st_size > _LARGEST_HASHED:
        return f"{mode} {info.st_size} bytes"
    with open(visit.open(), "rb") as file:
        if info.st_size > _LARGEST_KEPT:
            return f"{mode} {info.st_size} bytes, SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()}"
        return f"{mode}\n{to_text(file.read())}"
