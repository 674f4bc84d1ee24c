"""The config's `[postgres]`."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from likewise.core.content import content_of_file
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.core.settings import PostgresSettings
from likewise.core.suite import Suite
from likewise.suite.formats.document import Spot
from likewise.suite.schema.shapes import Rows, list_of, mapping, table
from likewise.suite.schema.values import ARGUMENT, PATH, SCRIPT, VARIABLE, script_words

_POSTGRES: Rows = {
    "setup": (SCRIPT, "A .sql file or a command that fills it."),
    "env": (mapping(VARIABLE, ARGUMENT), "Environment variables for the setup."),
    "sources": (list_of(PATH), "Globs of the files that the setup reads, beside those that it names."),
    "url": (PATH, "A server to use, in place of a private one. {env.NAME} is that variable's value."),
}
POSTGRES_ROWS: Rows = {
    "postgres": (table(_POSTGRES), "A PostgreSQL database, which each run of a side gets a clone of.")
}
_INCLUDE = re.compile(r"^[ \t]*\\(i|ir|include|include_relative)[ \t]+'?([^'\r\n]+?)'?;?[ \t\r]*$", re.M)
_PLACEHOLDER = re.compile(r"\{postgres(_(host|port|user|password|database))?\}")


def with_postgres(suite: Suite, keys: dict[str, Any] | None, spot: Spot) -> Suite:
    """The suite with these settings. Each case holds a digest of the setup, so that evidence follows it."""
    if keys is None:
        _refuse_placeholders(suite)
        return suite
    setup, root, place = keys.get("setup", ()), suite.root, spot.at("setup").place if "setup" in keys else spot.place
    is_file = (
        isinstance(setup, str) and setup.lower().endswith(".sql") and (" " not in setup or os.path.isfile(root / setup))
    )
    file = setup if is_file else ""
    command = () if is_file else script_words(setup)
    try:
        files = set(_included(root / file, root, set()) if file else _named(setup, root))
        for glob in keys.get("sources", ()):
            paths = [] if os.path.isabs(glob) else root.glob(glob)
            if not (found := [each for path in paths for each in _files_at(path)]):
                raise LikewiseError(f"{spot.at('sources').place}: postgres.sources: {glob} matches no file")
            files.update(found)
        contents = {os.path.relpath(path, root): content_of_file(path) for path in files}
    except OSError as error:
        name = os.path.relpath(error.filename or file, root)
        raise LikewiseError(f"{place}: postgres.setup: {name} cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise LikewiseError(f"{place}: postgres: {error}") from None
    env = keys.get("env", {})
    digest = digest_of([file, command, env, contents])
    settings = PostgresSettings(spot.place, digest, file=file, command=command, env=env, url=keys.get("url", ""))
    blind = f"{place}: postgres.setup names no file, so a change to what it reads goes unnoticed; add postgres.sources"
    return suite._replace(
        postgres=settings,
        cases=tuple(case._replace(postgres_setup=digest) for case in suite.cases),
        warnings=(*suite.warnings, blind) if command and not files else suite.warnings,
    )


def _refuse_placeholders(suite: Suite) -> None:
    """Refuse `{postgres}` without a database: both sides would be given that very text, and fail alike."""
    uses = [(side.place, value) for side in (suite.ref, suite.port) for value in (*side.env.values(), *side.command)]
    uses += [(case.place, value) for case in suite.cases for step in case.steps for value in step.env.values()]
    for place, value in uses:
        if value and (used := _PLACEHOLDER.search(value)):
            raise LikewiseError(f"{place}: {used[0]} needs a [postgres] table in the config")


def _included(file: Path, root: Path, seen: set[Path]) -> Iterator[Path]:
    """A SQL file, and those that it has psql include."""
    seen.add(file.resolve())
    yield file
    for command, name in _INCLUDE.findall(file.read_text("utf-8-sig", errors="replace")):
        other = (root if command in ("i", "include") else file.parent) / name
        if os.path.isfile(other) and other.resolve() not in seen:
            yield from _included(other, root, seen)


def _named(command: str | list[str], root: Path) -> Iterator[Path]:
    """The project's files that a command's words name, outright, as a folder or by a shell's pattern."""
    for word in shlex.split(command) if isinstance(command, str) else command:
        name = os.path.normpath(word.rpartition("=")[2].strip("<;").removeprefix("{root}/"))
        if re.fullmatch(r"[^\s/.].{0,200}|\.\./\w.{0,200}", name) and re.search(r"\w", name) and "**" not in name:
            yield from (file for path in root.glob(name) for file in _files_at(path))


def _files_at(path: Path) -> list[Path]:
    files = path.rglob("*") if path.is_dir() else [path]
    return [file for file in files if os.path.isfile(file) and "__pycache__" not in file.parts]
