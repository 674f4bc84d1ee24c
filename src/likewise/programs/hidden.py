"""What an independent port must not read: the reference, and whatever holds its code or its answers."""

import contextlib
import glob
import os
from collections.abc import Iterator
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.project_files import RECORDINGS_FOLDER, STORE_FOLDER
from likewise.core.suite import Command, Program, Suite
from likewise.core.text import to_text
from likewise.observe.launch import find_on_path
from likewise.programs.cache import cached_folder
from likewise.programs.files import SCRIPT_NAME, has_sources_here, named_files, named_folders, source_files
from likewise.programs.repository import git_folders


def hidden_from(port: Program, ref: Program, suite: Suite) -> tuple[str, ...]:
    """The real paths to hide. Refuses a pair of which that would hide nothing, or the port too."""
    own = {path.resolve() for path in _reference_paths(ref, port, suite.root)}
    own |= _in_working_tree(own, ref, port, suite.root)
    who = f"{port.side.place}: the port cannot be independent"
    if ref.runtime and not own:
        raise LikewiseError(f"{who}: no file is known to be the reference's alone; list its `sources`")
    for path in _needed_by(port, suite.root):
        if own.intersection([path, *path.parents]):
            raise LikewiseError(f"{who}: it needs {os.path.relpath(path)}, which is part of the reference")
    checkouts = cached_folder("checkouts", None).parent.glob("*")
    others = [folder for folder in checkouts if not (port.checkout and port.checkout.top.is_relative_to(folder))]
    stored = [suite.root / RECORDINGS_FOLDER, suite.root / STORE_FOLDER, *git_folders(suite.root), *others]
    return tuple(sorted(map(str, own | {path.resolve() for path in stored})))


def _reference_paths(ref: Program, port: Program, root: Path) -> Iterator[Path]:
    needed = _needed_by(port, root)
    files = [path for path in named_files(ref, root) if path.resolve() not in needed]
    # An interpreter is not the reference: the script or the module that it runs is.
    if not any(SCRIPT_NAME.fullmatch(path.name) for path in files):
        executables = (
            Path(command.executable)
            for command in (ref.command, ref.server, not ref.side.module and ref.probe)
            if command
        )
        files += [path for path in executables if path.is_file() and path.resolve() not in needed]
    if has_sources_here(ref.side, root):
        files += source_files(ref.side, root)
    if ref.module_file and os.path.isfile(ref.module_file):
        module = Path(ref.module_file)
        while (module.parent / "__init__.py").exists() and not any(
            path.is_relative_to(module.parent) for path in needed
        ):
            module = module.parent
        files.append(module)
    for path in files:
        yield path
        yield from (path.parent / "__pycache__").glob(f"{glob.escape(path.stem)}.*.pyc") if path.suffix == ".py" else ()
    theirs = [root, *needed, *named_folders(port.side.as_written, port.side.root or root)]
    folders = named_folders(ref.side.as_written, ref.side.root or root)
    folders += [ref.checkout.top] if ref.checkout else []
    folders += [Path(ref.environment.folder)] if ref.environment and ref.side.requires else []
    if port.environment:
        theirs.append(Path(port.environment.folder))
    yield from (folder for folder in folders if not any(path.is_relative_to(folder) for path in theirs))


def _in_working_tree(paths: set[Path], ref: Program, port: Program, root: Path) -> set[Path]:
    """Today's form of the files of a reference with `git`, unless that is what the port is made of."""
    if not ref.checkout:
        return set()
    top, repository = ref.checkout.top.resolve(), ref.checkout.repository
    twins = {(repository / path.relative_to(top)).resolve() for path in paths if top in path.parents}
    theirs = [*_needed_by(port, root), *named_folders(port.side.as_written, port.side.root or root)]
    is_shared = any(twin.is_relative_to(path) or path.is_relative_to(twin) for twin in twins for path in theirs)
    return set() if is_shared else {twin for twin in twins if twin.exists()}


def _needed_by(port: Program, root: Path) -> set[Path]:
    """The files without which the port cannot start. Its `sources` are not asked, or listing a file would show it."""
    paths = [Path("/bin/sh"), *named_files(port, root), *([Path(port.module_file)] if port.module_file else [])]
    for command in filter(None, (port.command, port.probe, port.server, port.reset)):
        paths += [Path(command.executable), *_interpreters_of(command)]
    return {path.resolve() for path in paths}


def _interpreters_of(command: Command) -> Iterator[Path]:
    with contextlib.suppress(OSError), open(command.executable, "rb") as file:
        if file.read(2) == b"#!" and (words := to_text(file.readline(256)).split()):
            yield Path(words[0])
            if words[0].endswith("/env") and (found := find_on_path(words[-1], os.environ.get("PATH", os.defpath))):
                yield Path(found)
