"""The config's tables that are about more than running cases."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.declaration import Declaration
from likewise.core.errors import Place

CODE_KINDS = ("class", "function", "method")


class Extractor(NamedTuple):
    """Finds the symbols of one kind in `files`, or else in what the reference prints for `argv`."""

    place: Place
    kind: str
    pattern: str
    files: tuple[str, ...] = ()
    argv: tuple[str, ...] = ()
    stdin: str = ""


class Rename(NamedTuple):
    place: Place
    symbol: str
    name: str


class CoverageSettings(NamedTuple):
    """The config's `[ref] coverage`. The `tool` is python, gcov, or lcov for one given by `env` and `report`."""

    place: Place
    tool: str
    env: dict[str, str | None] = {}
    report: tuple[str, ...] = ()


class CheckSettings(NamedTuple):
    """The config's `[check]`."""

    min_coverage: float | None = None
    strict: bool = False


class LedgerSettings(NamedTuple):
    """The config's `[ledger]`. `kinds` are those to list, `left_out` the others. A waiver's `subject` is its glob."""

    place: Place = Place("")
    configured: bool = False
    kinds: tuple[str, ...] = CODE_KINDS
    left_out: tuple[str, ...] = ()
    help: bool = False
    tests: tuple[str, ...] = ()
    extractors: tuple[Extractor, ...] = ()
    renames: tuple[Rename, ...] = ()
    waivers: tuple[Declaration, ...] = ()
    coverage: CoverageSettings | None = None
    check: CheckSettings = CheckSettings()
    openapi: str = ""


class GenerateSettings(NamedTuple):
    """The config's `[generate]`. `defaults` are case keys, as they were written."""

    place: Place
    parser: str
    interpreter: tuple[str, ...] = ()
    output: str = "cases/generated.json"
    skip: tuple[str, ...] = ()
    defaults: dict[str, Any] = {}


class PostgresSettings(NamedTuple):
    """The config's `[postgres]`. Its setup is a `file` or a `command`, and `digest` covers that and what it reads."""

    place: Place
    digest: str
    file: str = ""
    command: tuple[str, ...] = ()
    env: dict[str, str] = {}
    url: str = ""


class ScopeEntry(NamedTuple):
    """Events that may shift: by `id` (a glob or a compiled pattern) or by the condition `where`."""

    declaration: Declaration
    id: str | re.Pattern[str] | None = None
    where: str | None = None
    direction: str = "any"


def bare_scope_entry(id: str | re.Pattern[str], place: Place) -> ScopeEntry:
    """An entry that is only a glob or a pattern, with no reason or direction."""
    return ScopeEntry(Declaration("scope", why="", place=place, subject=id if isinstance(id, str) else id.pattern), id)


class RulesSettings(NamedTuple):
    """The config's `[rules]`, or the command's options. Paths start at `folder`."""

    folder: Path
    old: str
    new: str
    corpus: str
    scope: tuple[ScopeEntry, ...] = ()
    allow_error: tuple[str, ...] = ()
    allow_same: bool = False
    old_schema: str | None = None
    new_schema: str | None = None
