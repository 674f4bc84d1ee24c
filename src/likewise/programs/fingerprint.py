"""The two stamps that tie evidence to a program."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.core.log import log
from likewise.core.project_files import STORE_FOLDER
from likewise.core.suite import Command, Program, Side

_BY_PRODUCTS = {"__pycache__", STORE_FOLDER, ".git"}


def stamped(program: Program, root: Path, package: Mapping[str, Path] = {}) -> Program:
    """The program with its `fingerprint`, the same in any checkout, and `runtime`, this machine's executables.

    `package` has the files that a `python` side imports.
    """
    side = program.side
    executables = [command.executable for command in (program.command, program.probe) if command]
    written = [command for command in (program.command, None if side.python else program.probe) if command]
    try:
        hashes = [_hash_of(path) if os.path.isfile(path) else digest_of(None) for path in executables]
        named = (Path(path) for command in written for path in _named_files(command, side, root))
        files = {os.path.relpath(path, root): _hash_of(path) for path in [*named, *source_files(side, root)]}
        files |= {f"import {name}": _hash_of(path) for name, path in package.items()}
    except OSError as error:
        raise LikewiseError(f"{side.place}: {error.filename} cannot be read: {error.strerror}") from None
    log(f"the {side.title}'s fingerprint covers %s; its runtime covers %s", list(files) or executables, executables)
    runtime = hashes[0] if len(hashes) == 1 else digest_of(hashes)
    calls = {key: value for key, value in {"probe": side.probe, "python": side.python}.items() if value}
    fingerprint = digest_of({"command": side.command, "env": side.env, "files": files or runtime, **calls})
    return program._replace(fingerprint=fingerprint, runtime=runtime)


def source_files(side: Side, root: Path) -> list[Path]:
    files: set[Path] = set()
    for glob in side.sources:
        found = find_files(root, glob + "/**" if (root / glob).is_dir() else glob)
        if not found:
            raise LikewiseError(f"{side.place}: the {side.title}'s sources: no file matches {glob}")
        files.update(path for path in found if _BY_PRODUCTS.isdisjoint(os.path.relpath(path, root).split("/")))
    return sorted(files)


def _named_files(command: Command, side: Side, root: Path) -> Iterator[str]:
    """The files that a command names, less an interpreter installed elsewhere that a link in the project leads to."""
    executable, *arguments = command.executable, *command.argv[1:]
    leaves_the_project = os.path.islink(executable) and not Path(executable).resolve().is_relative_to(root)
    if executable.startswith(f"{root}/") and not leaves_the_project and os.path.isfile(executable):
        by_path = "/" in command.argv[0] or "{root}" in (side.env.get("PATH") or "")
        if by_path:
            yield executable
    for word in arguments:
        path = word if os.path.isabs(word) else word.partition("=")[2]
        if os.path.isabs(path) and os.path.isfile(path):
            yield path


def _hash_of(path: str | Path) -> str:
    with open(path, "rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
