"""`compare` and `normalize` as core types."""

from typing import Any

from likewise.core.case import Compare
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.suite.formats.document import Spot
from likewise.suite.schema.comparators import tolerance_of
from likewise.suite.schema.shapes import Fields, read_fields
from likewise.suite.schema.spellings import IGNORED_TABLES, IGNORED_TABLES_WHY


def masks_of(rules: list[dict[str, Any]], spot: Spot, shared: bool) -> tuple[Mask, ...]:
    return tuple(
        Mask(
            Declaration("mask", rule["why"], spot.at(index).place, subject=rule["pattern"], shared=shared),
            on=frozenset(rule["on"]),
            pattern=rule["pattern"],
            replace=rule.get("replace", ""),
            numbered=rule.get("numbered", False),
            dotall=rule.get("dotall", False),
        )
        for index, rule in enumerate(rules)
    )


def merge_compare(
    fields: Fields, base: Compare, keys: dict[str, Any], spot: Spot, shared: bool, tables_why: str | None
) -> Compare:
    """`base` with these keys laid over it. `tables_why` is the reason for tables ignored in the older spelling."""
    changes = read_fields(fields, keys)
    if "tolerance" in keys:
        changes["tolerance"] = None if keys["tolerance"] is None else tolerance_of(keys["tolerance"], base.tolerance)
    ignores = [_ignore(rule, spot.at("ignore", index), shared) for index, rule in enumerate(keys.get("ignore", ()))]
    for index, name in enumerate(keys.get(IGNORED_TABLES, ())):
        if tables_why is None:
            spot.at(IGNORED_TABLES).refuse(f"{IGNORED_TABLES} needs the key {IGNORED_TABLES_WHY}")
        else:
            ignores.append(_ignore({"table": name, "why": tables_why}, spot.at(IGNORED_TABLES, index), shared))
    return base._replace(**changes, ignore=(*base.ignore, *ignores))


def _ignore(rule: dict[str, Any], spot: Spot, shared: bool) -> Ignore:
    (what,) = rule.keys() - {"why"}
    return Ignore(Declaration("ignore", rule["why"], spot.place, subject=rule[what], shared=shared), what, rule[what])
