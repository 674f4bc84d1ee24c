"""What `python.requires` asks for: the installer's arguments, and the local files that they lead to."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.suite import Side
from likewise.core.text import read_user_text

_LIST = re.compile(r"(?:-[rc]|--requirement|--constraint)[\s=]*(.+)")
_LOCAL = re.compile(r"(?:(?:-e|--editable)[\s=]*)?(?:[\w.\[\],-]+\s*@\s*)?(?:file:(?://)?)?([^\[;#]*).*")
_COMMENT = re.compile(r"(^|\s)#.*")


def installer_arguments(requires: Iterable[str]) -> list[str]:
    arguments = []
    for line in map(str.strip, requires):
        if listed := _LIST.fullmatch(line):
            arguments += ["-c" if line.lstrip("-").startswith("c") else "-r", listed[1].strip("\"'")]
        else:
            arguments += line.split(maxsplit=1) if line.startswith("-") else [line]
    return arguments


def requirement_files(side: Side, root: Path) -> list[Path]:
    """The lists of requirements, also those that one includes, and the wheels and archives that any names by path."""
    found: dict[Path, None] = {}

    def follow(lines: Iterable[str], folder: Path) -> None:
        for line in lines:
            if not (listed := _LIST.fullmatch(line)):
                found.update(dict.fromkeys(_local_package(line, side, root)))
            elif "://" not in listed[1]:
                path = Path(os.path.normpath(folder / listed[1].strip("\"'")))
                if not path.is_file():
                    raise NotInstalled(f"{side.place}: the {side.title}'s requirements: {listed[1]} does not exist")
                if path not in found:
                    found[path] = None
                    text = read_user_text(path, os.path.relpath(path))
                    follow((_COMMENT.sub("", each).strip() for each in text.splitlines()), path.parent)

    follow(map(str.strip, side.python.requires if side.python else ()), root)
    return list(found)


def _local_package(line: str, side: Side, root: Path) -> Iterator[Path]:
    match = _LOCAL.fullmatch(line)
    name = match[1].strip() if match else ""
    if name.endswith((".whl", ".tar.gz", ".zip")) and os.path.isfile(root / name):
        yield Path(os.path.normpath(root / name))
    elif (name.startswith(".") or "/" in name) and os.path.isdir(root / name):
        raise LikewiseError(
            f"{side.place}: the {side.title} requires the folder {shlex.quote(name)}, whose changes a cached"
            " environment would miss; put it in python.path, or have `build` make a wheel and require that"
        )
