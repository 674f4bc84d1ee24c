"""The config's `[rules]`, and scopes wherever they are written."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from likewise.core.declaration import Declaration
from likewise.core.errors import Place
from likewise.core.settings import RulesSettings, ScopeEntry, bare_scope_entry
from likewise.core.suite import Limits
from likewise.core.text import read_user_text
from likewise.suite.formats.document import Document, Mistakes, Parsed, Spot, shown
from likewise.suite.formats.reading import read_document
from likewise.suite.schema.shapes import FLAG, Rows, checked, choice, either, list_of, one_of, table
from likewise.suite.schema.validate import Validator
from likewise.suite.schema.values import NAME, PATH, REASON

_ENTRY = table(
    {
        "id": (NAME, "An event's id, or a glob of ids."),
        "where": (PATH, "A condition in the rule language."),
        "direction": (choice(["admit", "reject", "any"]), "What the new ruleset may now do; any if left out."),
        "why": (REASON, "Why these events may shift."),
    },
    required=["why"],
)
_SCOPE: Rows = {
    "scope": (
        list_of(either("a glob, or {id or where, why}", text=NAME, table=checked(_ENTRY, one_of("id", "where")))),
        "The events that may shift between admitted and rejected.",
    )
}
_SCHEMAS: Rows = {side: (PATH, f"The schema of the {side} policies.") for side in ("old", "new")}
_RULES: Rows = {
    "old": (PATH, "The ruleset in force: a .rules or .cedar file, file.py:function, or probe:COMMAND."),
    "new": (PATH, "The ruleset that is to replace it."),
    "corpus": (PATH, "The events, as JSON Lines, a JSON list or CSV; or the word builtin."),
    "schema": (
        either("a file, or {old, new}", text=PATH, table=table(_SCHEMAS)),
        "Cedar's schema, in its own syntax or in JSON; or one for each side.",
    ),
    **_SCOPE,
    "scope_file": (PATH, "A file with more of the scope."),
    "allow_error": (list_of(NAME), "Globs of the engine errors that count as plain rejections."),
    "allow_same": (FLAG, "Lets both rulesets have the same version hash."),
}
RULES_ROWS: Rows = {"rules": (table(_RULES, required=["old", "new", "corpus"]), "A rule change to prove.")}


def rules_settings(keys: dict[str, Any], spot: Spot) -> RulesSettings:
    folder = spot.document.folder
    scope = _entries(keys.get("scope", ()), spot.at("scope"))
    if "scope_file" in keys:
        scope += read_scope(folder / keys["scope_file"])
    given: dict[str, Any] = {key: keys[key] for key in ("old", "new", "corpus", "allow_same") if key in keys}
    schema = keys.get("schema", {})
    given |= {f"{side}_schema": schema if isinstance(schema, str) else schema.get(side) for side in _SCHEMAS}
    return RulesSettings(folder=folder, scope=scope, allow_error=tuple(keys.get("allow_error", ())), **given)


def read_scope(path: Path) -> tuple[ScopeEntry, ...]:
    """A file's entries: in YAML, JSON or TOML a list, at the top or under `scope`; otherwise a glob on each line."""
    suffix, mistakes = path.suffix.lower(), Mistakes()
    if suffix not in (".yaml", ".yml", ".json", ".toml"):
        lines = enumerate(map(str.strip, read_user_text(path, shown(path)).split("\n")), 1)
        return tuple(bare_scope_entry(line, Place(shown(path), at)) for at, line in lines if line and line[0] != "#")
    top = read_document(path, suffix, Limits(), mistakes)
    if top is None:
        raise mistakes.as_error()
    data, line_of = top.document.parsed
    if isinstance(data, list):
        top = Spot(top.document._replace(parsed=Parsed({"scope": data}, lambda keys: line_of(keys[1:]))))
    return _validated(top)


def scope_of(entries: Sequence[object], name: str) -> tuple[ScopeEntry, ...]:
    """Entries that a program gave. Its messages number them from 1."""
    parsed = Parsed({"scope": list(entries)}, lambda keys: int(keys[1]) + 1 if keys[1:] else None)
    return _validated(Spot(Document(name, Path(), parsed, Mistakes())))


def _validated(top: Spot) -> tuple[ScopeEntry, ...]:
    keys = Validator(table(_SCOPE, required=["scope"]), "a scope").sound_keys(top.document.parsed.data, top)
    top.document.mistakes.raise_any()
    return _entries(keys["scope"], top.at("scope"))


def _entries(given: Sequence[Any], spot: Spot) -> tuple[ScopeEntry, ...]:
    return tuple(_entry(entry, spot.at(at).place) for at, entry in enumerate(given))


def _entry(given: str | dict[str, str], place: Place) -> ScopeEntry:
    if isinstance(given, str):
        return bare_scope_entry(given, place)
    id, where = given.get("id"), given.get("where")
    declaration = Declaration("scope", why=given["why"], place=place, subject=id or given["where"])
    return ScopeEntry(declaration, id=id, where=where, direction=given.get("direction", "any"))
