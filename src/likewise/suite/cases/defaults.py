"""Laying keys over defaults: the config's, then the file's, the case's and the step's."""

from typing import Any, NamedTuple

from likewise.core.case import Comparator, Compare, Tolerance
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.suite import Limits
from likewise.suite.cases.fixtures import ROOTS, Sources
from likewise.suite.formats.document import Spot
from likewise.suite.schema.case_keys import CaseKeys
from likewise.suite.schema.shapes import IGNORED_TABLES, IGNORED_TABLES_WHY, read_fields

_MERGED_TABLES = ("env", "stubs", "http_stubs", *ROOTS)


class Settings(NamedTuple):
    """Keys laid over each other. `owners` has the table that last set each, and a file or a stub is (given, its spot).

    `own_compare` has the fields of `compare` that an entry of `steps` has set for itself.
    """

    values: dict[str, Any] = {}
    owners: dict[str, Spot] = {}
    compare: Compare = Compare()
    masks: tuple[Mask, ...] = ()
    own_compare: dict[str, Any] = {}

    def spot_of(self, key: str) -> Spot:
        return self.owners[key].at(key)


class Loading(NamedTuple):
    """What building any case of a suite needs."""

    keys: CaseKeys
    limits: Limits
    sources: Sources


def merge(base: Settings, keys: dict[str, Any], spot: Spot, loading: Loading, *, shared: bool = False) -> Settings:
    """`base` with these keys laid over it. Keys that are `shared` are the defaults of many cases."""
    limits = loading.limits
    values = base.values | keys
    compare, masks = base.compare, base.masks
    if actions := keys.keys() & loading.keys.actions:
        if len(actions) > 1:
            spot.at(max(actions)).refuse(f"a step has only one of {' and '.join(sorted(actions))}")
        for other in loading.keys.actions - actions:
            values.pop(other, None)
    for key in keys.keys() & _MERGED_TABLES:
        own = {name: (given, spot.at(key, name)) for name, given in keys[key].items()} if key != "env" else keys[key]
        values[key] = base.values.get(key, {}) | own
    if "headers" in keys:
        replaced = {name.lower() for name in keys["headers"]}
        kept = {name: value for name, value in base.values.get("headers", {}).items() if name.lower() not in replaced}
        values["headers"] = kept | keys["headers"]
    if keys.get("timeout", 0) > limits.max_timeout:
        spot.at("timeout").refuse(f"timeout: more than {limits.max_timeout:g} s (limits.max_timeout)")
    if len(keys.get("steps", ())) > limits.max_steps:
        spot.at("steps").refuse(f"steps: more than {limits.max_steps:,} (limits.max_steps)")
        values["steps"] = []
    if "compare" in keys:
        values["compare"] = base.values.get("compare", {}) | keys["compare"]
        why = values["compare"].get(IGNORED_TABLES_WHY)
        compare = _compare(loading, compare, keys["compare"], spot.at("compare"), shared, why)
    if "normalize" in keys:
        masks += tuple(_mask(rule, spot.at("normalize", at), shared) for at, rule in enumerate(keys["normalize"]))
    return Settings(values, base.owners | dict.fromkeys(keys, spot), compare=compare, masks=masks)


def _compare(
    loading: Loading, base: Compare, keys: dict[str, Any], spot: Spot, shared: bool, why: str | None
) -> Compare:
    """`base` with these keys laid over it. `why` is the reason for tables ignored in the older spelling."""
    changes = read_fields(loading.keys.compare, keys)
    for stream in changes.keys() & {"stdout", "stderr"}:
        changes[stream] = changes[stream] and _placed(changes[stream], spot.at(stream), shared, loading.sources)
    if "formats" in changes:
        changes["formats"] = tuple(
            each._replace(comparator=_placed(each.comparator, spot.at("formats", at), shared, loading.sources))
            for at, each in enumerate(changes["formats"])
        )
    if "tolerance" in keys:
        bounds = keys["tolerance"]
        changes["tolerance"] = None if bounds is None else (base.tolerance or Tolerance()).with_bounds(bounds)
    ignores = [_ignore(rule, spot.at("ignore", index), shared) for index, rule in enumerate(keys.get("ignore", ()))]
    for index, name in enumerate(keys.get(IGNORED_TABLES, ())):
        if why is None:
            spot.at(IGNORED_TABLES).refuse(f"{IGNORED_TABLES} needs the key {IGNORED_TABLES_WHY}")
        else:
            ignores.append(_ignore({"table": name, "why": why}, spot.at(IGNORED_TABLES, index), shared))
    return base._replace(**changes, ignore=(*base.ignore, *ignores))


def _placed(comparator: Comparator, spot: Spot, shared: bool, sources: Sources) -> Comparator:
    """The comparator, whose converter knows where it was declared and what its scripts hold."""
    if not comparator.through:
        return comparator
    through = comparator.through._replace(place=spot.place, shared=shared)
    return comparator._replace(through=through, scripts=sources.scripts_of(through.subject))


def _ignore(rule: dict[str, Any], spot: Spot, shared: bool) -> Ignore:
    (what,) = rule.keys() - {"why"}
    return Ignore(Declaration("ignore", rule["why"], spot.place, subject=rule[what], shared=shared), what, rule[what])


def _mask(rule: dict[str, Any], spot: Spot, shared: bool) -> Mask:
    declaration = Declaration("mask", rule["why"], spot.place, subject=rule["pattern"], shared=shared)
    options = {key: rule[key] for key in rule.keys() & {"pattern", "numbered", "dotall"}}
    return Mask(declaration, on=frozenset(rule["on"]), replace=rule.get("replace", ""), **options)
