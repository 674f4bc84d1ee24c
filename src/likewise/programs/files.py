"""Which files a program is made from."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.globs import find_files, glob_matches, split_glob
from likewise.core.project_files import STORE_FOLDER
from likewise.core.suite import Command, Program, Side
from likewise.observe.launch import expand
from likewise.programs.checkout import root_of

SCRIPT_NAME = re.compile(r"[^-\s]\S*\.(py|js|mjs|cjs|ts|sh|bash|rb|pl|php|lua|tcl|awk|jar|R)")
_BY_PRODUCTS = {"__pycache__", STORE_FOLDER, ".git"}


def source_files(side: Side, root: Path) -> list[Path]:
    files: set[Path] = set()
    root = root_of(side, root)
    for glob in side.sources:
        found = find_files(root, _as_files(glob, root))
        if not found:
            raise LikewiseError(f"{side.place}: the {side.title}'s sources: no file matches {glob}")
        files.update(path for path in found if _BY_PRODUCTS.isdisjoint(os.path.relpath(path, root).split("/")))
    return sorted(files)


def has_sources_here(side: Side, root: Path) -> bool:
    try:
        root = root_of(side, root)
    except NotInstalled:
        return False
    return any(find_files(root, _as_files(glob, root)) for glob in side.sources)


def named_files(program: Program, root: Path) -> Iterator[Path]:
    """The files that its commands name, less an interpreter installed elsewhere that a project's link leads to."""
    root = program.side.root or root
    for command in _written_commands(program):
        executable = command.executable
        leaves_the_project = os.path.islink(executable) and not Path(executable).resolve().is_relative_to(root)
        by_path = "/" in command.argv[0] or "{root}" in (program.side.as_written.env.get("PATH") or "")
        if by_path and executable.startswith(f"{root}/") and not leaves_the_project and os.path.isfile(executable):
            yield Path(executable)
        for word in command.argv[1:]:
            path = word if os.path.isabs(word) else word.partition("=")[2]
            if os.path.isabs(path) and os.path.isfile(path):
                yield Path(path)


def further_files(program: Program, root: Path) -> Iterator[Path]:
    """The files in the project's folders that the side names, and those of its sources that lie behind a link."""
    root = program.side.root or root
    for folder in named_folders(program.side.as_written, root):
        if folder != root:
            yield from files_under(folder)
        else:  # reports and much else are written here, so only what looks like a script counts
            yield from (path for path in root.iterdir() if SCRIPT_NAME.fullmatch(path.name) and path.is_file())
    package = Path(program.module_file).parent
    if root in package.parents and (package / "__init__.py").exists():
        yield from files_under(package)
    for glob in program.side.sources:
        base, rest = split_glob(_as_files(glob, root))
        if "**" in rest:
            folder = root / base
            yield from (path for path in files_under(folder) if glob_matches(rest, os.path.relpath(path, folder)))


def named_folders(side: Side, root: Path) -> list[Path]:
    """The project's folders in its commands, in its variables (PYTHONPATH, for one) and on its Python path."""
    words = [*side.started_words, *filter(None, side.env.values())]
    names = [
        name for word in words for name in re.split("[:=]", expand(word, {"root": str(root)})) if os.path.isabs(name)
    ]
    names += [
        os.path.join(root, expand(name, {"root": str(root)})) for name in (side.python.path if side.python else ())
    ]
    folders = (Path(os.path.normpath(name)) for name in names if os.path.isdir(name))
    return sorted({folder for folder in folders if folder.is_relative_to(root)})


def files_under(folder: Path) -> Iterator[Path]:
    """Every file but hidden ones and by-products. Links to folders are followed, each once."""
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if name not in _BY_PRODUCTS and not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.is_file())


def _as_files(glob: str, root: Path) -> str:
    return glob + "/**" if (root / glob).is_dir() else glob


def _written_commands(program: Program) -> list[Command]:
    probe = None if program.side.module else program.probe
    return [command for command in (program.command, probe, program.server, program.reset) if command]
