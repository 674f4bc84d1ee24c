"""`compare` and `normalize` as core types."""

from decimal import Decimal
from typing import Any

from likewise.core.case import Comparator, Compare, FileGlob, Format, Tolerance
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.suite.formats.document import Spot
from likewise.suite.schema.case_keys import IGNORE_TARGETS
from likewise.suite.schema.spellings import IGNORED_TABLES, IGNORED_TABLES_WHY


def masks_of(rules: list[dict[str, Any]], spot: Spot, shared: bool) -> tuple[Mask, ...]:
    return tuple(
        Mask(
            Declaration("mask", rule["why"], spot.at(index).place, rule["pattern"], shared),
            frozenset(rule["on"]),
            rule["pattern"],
            rule.get("replace", ""),
            rule.get("numbered", False),
            rule.get("dotall", False),
        )
        for index, rule in enumerate(rules)
    )


def merge_compare(base: Compare, keys: dict[str, Any], spot: Spot, shared: bool, tables_why: str | None) -> Compare:
    """`tables_why` is the reason for tables that are ignored in the older spelling."""
    changes = {key: convert(keys[key]) for key, convert in _REPLACED.items() if key in keys}
    if "tolerance" in keys:
        changes["tolerance"] = None if keys["tolerance"] is None else _tolerance(keys["tolerance"], base.tolerance)
    ignores = [_ignore(rule, spot.at("ignore", index), shared) for index, rule in enumerate(keys.get("ignore", ()))]
    for index, name in enumerate(keys.get(IGNORED_TABLES, ())):
        if tables_why is None:
            spot.at(IGNORED_TABLES).refuse(f"{IGNORED_TABLES} needs the key {IGNORED_TABLES_WHY}")
        else:
            ignores.append(_ignore({"table": name, "why": tables_why}, spot.at(IGNORED_TABLES, index), shared))
    return base._replace(**changes, ignore=(*base.ignore, *ignores))


def _ignore(rule: dict[str, Any], spot: Spot, shared: bool) -> Ignore:
    what: Any = next(key for key in IGNORE_TARGETS if key in rule)
    return Ignore(Declaration("ignore", rule["why"], spot.place, rule[what], shared), what, rule[what])


def _tolerance(bounds: dict[str, float], base: Tolerance | None = None) -> Tolerance:
    return (base or Tolerance())._replace(**{name: Decimal(repr(bound)) for name, bound in bounds.items()})


def _comparator(keys: dict[str, Any]) -> Comparator:
    options = {name: value for name, value in keys.items() if name not in ("as", "glob")}
    if "tolerance" in options:
        options["tolerance"] = _tolerance(options["tolerance"])
    return Comparator(keys["as"], options)


def _stream(given: bool | str | dict[str, Any]) -> Comparator | None:
    if isinstance(given, bool):
        return Comparator() if given else None
    return Comparator(given) if isinstance(given, str) else _comparator(given)


def _files(given: bool | list[dict[str, Any]]) -> bool | tuple[FileGlob, ...]:
    return given if isinstance(given, bool) else tuple(FileGlob(one.get("root", "cwd"), one["glob"]) for one in given)


_REPLACED: dict[str, Any] = {
    "stdout": _stream,
    "stderr": _stream,
    "exit": lambda given: given,
    "files": _files,
    "formats": lambda given: tuple(Format(one["glob"], _comparator(one)) for one in given),
    "databases": bool,
    "result": lambda given: given,
    "errors": lambda given: given,
}
