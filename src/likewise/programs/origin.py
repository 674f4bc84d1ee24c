"""Telling which reference this is, also on a machine where it cannot run."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from likewise.core.content import Content, content_of_file
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.globs import find_files, split_glob
from likewise.core.suite import Program, Side, Suite
from likewise.observe.launch import expand
from likewise.programs.checkout import root_of
from likewise.programs.files import files_under, has_sources_here, named_files, named_folders, source_files
from likewise.programs.fingerprint import later_keys, version_asked
from likewise.programs.prepare import find_program
from likewise.programs.query import setup_of
from likewise.programs.requirements import local_parts
from likewise.programs.secrets import secrets_hidden
from likewise.workers.pool import Pool


class Origin(NamedTuple):
    """Which reference it was, as digests. What cannot be known on a machine is empty.

    `written` and `version` stand for its table in the config, and `folders` for the project's folders that it names.
    `plain` stands for all its files with one kind of line ending, and only explains a contradiction.
    """

    written: str
    sources: str = ""
    fingerprint: str = ""
    version: str = ""
    folders: str = ""
    plain: str = ""

    def contradicts(self, other: "Origin") -> bool:
        return any(ours and theirs and ours != theirs for ours, theirs in zip(self[:-1], other[:-1], strict=True))

    def differs_only_in_line_endings(self, other: "Origin") -> bool:
        return bool(self.plain) and (self.written, self.version, self.plain) == (
            other.written,
            other.version,
            other.plain,
        )


def program_if_installed(side: Side, suite: Suite, pool: Pool) -> Program:
    """The side as it is now, without a build. One that is not here has no runtime, and is known by its sources.

    A reference that is here but broken is refused: nothing would tell whether its recordings are its own.
    """
    try:
        with secrets_hidden(suite):
            return find_program(side, suite, setup_of(suite), pool, build_environment=False)
    except LikewiseError as error:
        if side.name == "ref" and not isinstance(error, NotInstalled) and _has_files_here(side, suite):
            raise
        return Program(side, fingerprint=digest_of(origin_of(suite, Program(side))._replace(version="", plain="")))


def _has_files_here(side: Side, suite: Suite) -> bool:
    """Whether any of the side is here. An installed interpreter whose `sources` are all absent does not count."""
    root = root_of(side, suite.root)
    words = (expand(word, {"root": str(root)}) for word in side.started_words)
    named = (word for word in words if not os.path.isabs(word) or word.startswith(f"{root}/"))
    is_named = any(os.path.isfile(root / word) for word in named)
    return not side.sources or is_named or has_sources_here(side, root)


def origin_of(suite: Suite, ref: Program) -> Origin:
    """What is known of the reference here. Its sources may be present even when it cannot run."""
    side = ref.side.as_written
    keys = [side.command, side.env, side.probe, side.python and side.python._replace(interpreter=(), preload=())]
    more = later_keys(side) | ({"git": side.git} if side.git else {})
    written = digest_of([*keys, more] if more else keys)
    try:
        root = ref.side.root or root_of(side, suite.root)
    except NotInstalled:
        return Origin(written, version=version_asked(side))
    suite, side = suite._replace(root=root), side._replace(root=root)
    # A call may import more than loading the module does.
    others = {".", *(suite.port.python.path if suite.port.python else ())}
    folders = [folder for folder in (side.python.path if side.python else ()) if os.path.normpath(folder) not in others]
    try:
        paths = source_files(side, suite.root) + [
            path for folder in folders for path in find_files(suite.root / folder, "**/*.py")
        ]
        files = _contents(paths + local_parts(side, root).files, suite)
    except (LikewiseError, OSError):
        files = {}
    theirs = [
        *named_folders(suite.port, suite.root),
        *(suite.root / split_glob(glob)[0] for glob in suite.port.sources),
    ]
    theirs += [suite.root / expand(word, {"root": str(suite.root)}) for word in suite.port.started_words]
    # A folder that holds any of the port changes whenever that does.
    own = [
        folder for folder in named_folders(side, suite.root) if not any(path.is_relative_to(folder) for path in theirs)
    ]
    further = _contents((path for folder in own if folder != suite.root for path in files_under(folder)), suite)
    every = files | further | _contents(named_files(ref, suite.root), suite)
    plain = {
        name: content.replace(b"\r\n", b"\n") if isinstance(content, bytes) else content
        for name, content in every.items()
    }
    return Origin(
        written=written,
        sources=digest_of(files) if files else "",
        fingerprint=ref.fingerprint if ref.runtime else "",
        version=version_asked(side),
        folders=digest_of(further) if further else "",
        plain=digest_of(plain) if plain else "",
    )


def _contents(paths: Iterable[Path], suite: Suite) -> dict[str, Content]:
    return {os.path.relpath(path, suite.root): content_of_file(path) for path in paths}
