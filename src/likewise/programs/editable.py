"""Editable installs, through which a side at another revision would import the working tree's code."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from likewise.core.suite import Checkout, Command, Side
from likewise.observe.launch import expand, find_on_path

_MAPPED = re.compile(r"'([\w.]+)': '(/[^']+)'")  # an entry of the table in a finder that setuptools writes


def past_editable_installs(side: Side, checkout: Checkout, starts: list[Command], path: str) -> Side:
    """The side, with the checkout's copy of each folder that its Python imports from the working tree on PYTHONPATH."""
    path = expand(side.env.get("PATH") or path, {"path": path, "root": str(checkout.root)})
    pythons = [python for start in starts if (python := _python_behind(start.executable, checkout, path))]
    folders = [
        str(checkout.top / folder.relative_to(checkout.repository))
        for python in pythons
        for folder in _installed_folders(Path(python).parent.parent)
        if folder.is_relative_to(checkout.repository)
    ]
    if not folders:
        return side
    entries = dict.fromkeys(filter(None, [side.env.get("PYTHONPATH"), *folders]))
    return side._replace(env=side.env | {"PYTHONPATH": ":".join(entries)})


def _python_behind(executable: str, checkout: Checkout, path: str) -> str | None:
    """The Python that it is, that its first line names, or that a script of the project would find on PATH."""
    if os.path.basename(executable).startswith(("python", "pypy")):
        return executable
    if not os.path.isfile(executable):
        return None
    with open(executable, "rb") as file:
        line = os.fsdecode(file.readline(1024))
    if named := re.match(r"#!.*?(\S*python[\d.]*)(\s|$)", line):
        return find_on_path(named[1], path)
    return find_on_path("python3", path) if Path(executable).is_relative_to(checkout.top) else None


def _installed_folders(prefix: Path) -> Iterator[Path]:
    for site in prefix.glob("lib/python*/site-packages"):
        for file in sorted(site.glob("*.pth")):
            lines = file.read_text(errors="replace").splitlines()
            yield from (Path(os.path.realpath(line.strip())) for line in lines if os.path.isabs(line))
        for file in sorted(site.glob("__editable__*finder.py")):
            for name, place in _MAPPED.findall(file.read_text(errors="replace")):
                yield Path(os.path.realpath(os.path.join(place, *[".."] * len(name.split(".")))))
