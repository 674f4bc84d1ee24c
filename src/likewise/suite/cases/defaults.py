"""Laying keys over defaults: the config's, then the file's, the case's and the step's."""

from typing import Any, NamedTuple

from likewise.core.case import Compare
from likewise.core.declaration import Mask
from likewise.core.suite import Limits
from likewise.suite.cases.comparing import masks_of, merge_compare
from likewise.suite.cases.fixtures import ROOTS, Sources
from likewise.suite.formats.document import Spot
from likewise.suite.schema.case_keys import CaseKeys
from likewise.suite.schema.spellings import IGNORED_TABLES_WHY

_MERGED_TABLES = ("env", *ROOTS)


class Settings(NamedTuple):
    """Keys laid over each other. `owners` has the table that last set each, and a file is (content, its spot)."""

    values: dict[str, Any] = {}
    owners: dict[str, Spot] = {}
    compare: Compare = Compare()
    masks: tuple[Mask, ...] = ()

    def spot_of(self, key: str) -> Spot:
        return self.owners[key].at(key)


class Loading(NamedTuple):
    """What building any case of a suite needs."""

    keys: CaseKeys
    limits: Limits
    sources: Sources


def merge(base: Settings, keys: dict[str, Any], spot: Spot, loading: Loading, *, shared: bool = False) -> Settings:
    limits = loading.limits
    values = base.values | keys
    compare, masks = base.compare, base.masks
    if actions := keys.keys() & loading.keys.actions:
        if len(actions) > 1:
            spot.at(max(actions)).refuse(f"a step has only one of {' and '.join(sorted(actions))}")
        for other in loading.keys.actions - actions:
            values.pop(other, None)
    for key in keys.keys() & _MERGED_TABLES:
        own = {name: (given, spot.at(key, name)) for name, given in keys[key].items()} if key in ROOTS else keys[key]
        values[key] = base.values.get(key, {}) | own
    if keys.get("timeout", 0) > limits.max_timeout:
        spot.at("timeout").refuse(f"timeout: more than {limits.max_timeout:g} s (limits.max_timeout)")
    if len(keys.get("steps", ())) > limits.max_steps:
        spot.at("steps").refuse(f"steps: more than {limits.max_steps:,} (limits.max_steps)")
        values["steps"] = []
    if "compare" in keys:
        values["compare"] = base.values.get("compare", {}) | keys["compare"]
        why = values["compare"].get(IGNORED_TABLES_WHY)
        compare = merge_compare(loading.keys.compare, compare, keys["compare"], spot.at("compare"), shared, why)
    if "normalize" in keys:
        masks += masks_of(keys["normalize"], spot.at("normalize"), shared)
    return Settings(values, base.owners | dict.fromkeys(keys, spot), compare=compare, masks=masks)
