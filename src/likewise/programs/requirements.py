"""What `python.requires` asks for: the installer's arguments, and the local files and folders that they lead to."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.suite import Side
from likewise.core.text import read_user_text

_LIST = re.compile(r"(?:-[rc]|--requirement|--constraint)[\s=]*(.+)")
_LINKS = re.compile(r"(?:-f|--find-links)[\s=]*(?:file:(?://)?)?(.+)")
_PACKAGE = re.compile(
    r"(?P<editable>(?:-e|--editable)[\s=]*)?(?:[\w.\[\],-]+\s*@\s*)?(?:file:(?://)?)?(?P<path>[^\[;#]*).*"
)
_COMMENT = re.compile(r"(^|\s)#.*")
_ARCHIVES = (".whl", ".tar.gz", ".zip")
_PACKAGING_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt")


class LocalParts(NamedTuple):
    """What a side's requirements take from this machine."""

    files: list[Path]  # lists of requirements, archives that are named by path, and the packaging of `editable`
    editable: list[Path]  # the folders of `-e`
    offered: list[Path]  # the archives in the folders of `--find-links`


def installer_arguments(requires: Iterable[str]) -> list[str]:
    arguments = []
    for line in map(str.strip, requires):
        if listed := _LIST.fullmatch(line):
            arguments += ["-c" if line.lstrip("-").startswith("c") else "-r", listed[1].strip("\"'")]
        else:
            arguments += line.split(maxsplit=1) if line.startswith("-") else [line]
    return arguments


def local_parts(side: Side, root: Path) -> LocalParts:
    """Those of the side's own requirements, and of every list that they include."""
    parts, who = LocalParts([], [], []), f"{side.place}: the {side.title}"
    followed = set[Path]()

    def follow(lines: Iterable[str], folder: Path) -> None:
        for line in lines:
            if listed := _LIST.fullmatch(line):
                add_list(listed[1], folder)
            elif links := _LINKS.fullmatch(line):
                for place in dict.fromkeys([_path(folder, links[1]), _path(root, links[1])]):  # installers try both
                    parts.offered.extend(sorted(path for path in place.glob("*") if path.name.endswith(_ARCHIVES)))
            elif package := _PACKAGE.fullmatch(line):
                add_package(package["path"].strip(), is_editable=bool(package["editable"]))

    def add_list(name: str, folder: Path) -> None:
        path = _path(folder, name)
        if "://" in name or path in followed:
            return
        if not path.is_file():
            raise NotInstalled(f"{who}'s requirements: {name} does not exist")
        followed.add(path)
        parts.files.append(path)
        text = read_user_text(path, os.path.relpath(path))
        follow((_COMMENT.sub("", each).strip() for each in text.splitlines()), path.parent)

    def add_package(name: str, *, is_editable: bool) -> None:
        path = _path(root, name)
        if name.endswith(_ARCHIVES) and os.path.isfile(path):
            parts.files.append(path)
        elif is_editable and name and os.path.isdir(path):
            parts.editable.append(path)
            parts.files.extend(file for glob in _PACKAGING_FILES for file in sorted(path.glob(glob)))
        elif (name.startswith(".") or "/" in name) and os.path.isdir(path):
            raise LikewiseError(
                f"{who} requires the folder {shlex.quote(name)}, whose changes a cached environment would miss;"
                " write -e before it, or have `build` make a wheel and require that"
            )

    follow(map(str.strip, side.requires), root)
    return parts


def _path(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name.strip("\"'")))
