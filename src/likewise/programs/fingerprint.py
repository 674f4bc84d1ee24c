"""The two stamps that tie evidence to a program."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.log import log
from likewise.core.suite import Program, Side
from likewise.programs.files import further_files, named_files, source_files
from likewise.programs.requirements import local_parts


def stamped(program: Program, root: Path, package: Mapping[str, Path] = {}, named: Iterable[Path] = ()) -> Program:
    """The program with its two stamps.

    `fingerprint` is the same in any checkout. Users commit it, so it can never cover more than it does.
    `runtime` covers this machine's executables, and the project's files that the fingerprint leaves out.

    `package` has the files that a built-in probe imports. `named` has those that it imports only for a case's
    `module:name`; they are in `runtime`, so that a new case spoils no recording.
    """
    side, root = program.side, program.side.root or root
    executables = [command.executable for command in (program.command, program.probe, program.server) if command]
    if side.requires and program.environment:  # an installed script holds its environment's path; `contents` covers it
        executables = [path for path in executables if not path.startswith(f"{program.environment.folder}/")]
    try:
        hashes = [_hash_of(path) if os.path.isfile(path) else digest_of(None) for path in executables]
        files = _hashes_of(
            [*named_files(program, root), *source_files(side, root), *local_parts(side, root).files], root
        )
        others = [*further_files(program, root), *named]
        further = _hashes_of((path for path in others if os.path.relpath(path, root) not in files), root)
        files |= {f"import {name}": _hash_of(path) for name, path in package.items()}
    except OSError as error:
        raise LikewiseError(f"{side.place}: {error.filename} cannot be read: {error.strerror}") from None
    covers = list(files) or executables, [*executables, *further]
    log(f"the {side.title}'s fingerprint covers %s; its runtime covers %s", *covers)
    runtime = hashes[0] if len(hashes) == 1 else digest_of(hashes)
    given = {"probe": side.probe, "python": side.python and side.python._replace(preload=()), **later_keys(side)}
    calls = {key: value for key, value in given.items() if value}
    fingerprint = digest_of({"command": side.command, "env": side.as_written.env, "files": files or runtime, **calls})
    if program.checkout:
        further["git tree"] = program.checkout.tree
    if program.environment and side.requires:
        further["installed packages"] = digest_of([program.environment.build, program.environment.contents])
    return program._replace(fingerprint=fingerprint, runtime=digest_of([runtime, further]) if further else runtime)


def later_keys(side: Side) -> dict[str, object]:
    """The keys that came after the first release, as far as the side has them, so that older digests still hold."""
    keys: dict[str, object] = {
        "node": side.node,
        "rename": side.rename,
        "argv0": side.argv0 is not None and [side.argv0],
    }
    keys["serve"] = side.serve and side.serve._replace(timeout=None)
    return {key: value for key, value in keys.items() if value}


def project_files(program: Program, root: Path) -> dict[str, str]:
    """The hash of each of the project's files that the program's stamps cover."""
    paths = [*named_files(program, root), *source_files(program.side, root), *further_files(program, root)]
    return _hashes_of((path for path in paths if path.is_relative_to(root)), root)


def version_asked(side: Side) -> str:
    """A digest of the side's `version` key, which says what program it must be."""
    return digest_of(side.version)


def hash_if_there(path: Path) -> str | None:
    try:
        return _hash_of(path)
    except OSError:
        return None


def _hashes_of(paths: Iterable[Path], root: Path) -> dict[str, str]:
    return {os.path.relpath(path, root): _hash_of(path) for path in paths}


def _hash_of(path: str | Path) -> str:
    with open(path, "rb") as file:
        return "sha256:" + hashlib.file_digest(file, "sha256").hexdigest()
