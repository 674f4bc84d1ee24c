"""One entry of `cases`, with its defaults merged, as the cases that it stands for."""

from typing import Any

from likewise.core.case import Case, Step, SymbolPattern
from likewise.core.declaration import Declaration
from likewise.core.suite import Limits
from likewise.core.text import visible
from likewise.suite.document import Spot
from likewise.suite.each import Each, find_each
from likewise.suite.fixtures import ROOTS, Sources, lay_out
from likewise.suite.merging import Settings, merge
from likewise.suite.tables import SHARED_STEP_KEYS, STEP

_DEFAULT_TIMEOUT = Step().timeout
_ONE_STEP_KEYS = STEP.keys() - SHARED_STEP_KEYS
_EVERY_STEP_KEYS = SHARED_STEP_KEYS.keys() - ROOTS

# The keys that become the field of Case with the same name.
_FIELDS: dict[str, Any] = {
    "pass_env": tuple,
    "secret_env": tuple,
    "serial": bool,
    "doc": str,
    "symbols": tuple,
    "symbols_from_stdout": lambda given: tuple(SymbolPattern(**one) for one in given),
    "tests": tuple,
}


def build_cases(settings: Settings, spot: Spot, limits: Limits, sources: Sources) -> list[Case]:
    values, compare = settings.values, settings.compare
    steps = _step_settings(settings, limits)
    fields = {key: _FIELDS[key](values[key]) for key in values.keys() & _FIELDS}
    if values.get("expected_fail"):
        fields["expected_fail"] = Declaration("gap", values["expected_fail"], settings.spot_of("expected_fail").place)
    if not (compare.stdout or compare.stderr or compare.exit or compare.files or compare.databases):
        settings.spot_of("compare").refuse("compare: every channel is off, so nothing would be compared")
    for index, symbols in enumerate(fields.get("symbols_from_stdout", ())):
        if symbols.step is not None and symbols.step >= len(steps) > 0:
            at = settings.spot_of("symbols_from_stdout").at(index, "step")
            at.refuse(f"there is no step {symbols.step}; steps are counted from 0")
    cases = []
    for each in _matches(settings):
        links: set[str] = set()
        built = tuple([_step(step, each, limits, sources, links) for step in steps])
        name = values.get("id", "") + (f"/{visible(each.path)}" if each else "")
        cases.append(Case(name, spot.place, built, compare, settings.masks, **fields))
    return cases if "id" in values else []


def _matches(settings: Settings) -> list[Each] | list[None]:
    if "each" not in settings.values:
        return [None]
    spot = settings.spot_of("each")
    try:
        return find_each(spot.document.folder, settings.values["each"])
    except ValueError as error:
        spot.refuse(f"each: {error}")
        return []


def _step_settings(case: Settings, limits: Limits) -> list[Settings]:
    if "steps" not in case.values:
        return [case]
    spot = case.spot_of("steps")
    for key in sorted(case.values.keys() & _ONE_STEP_KEYS):
        case.spot_of(key).refuse(f"{key} cannot stand beside steps ({spot.place}); move it into a step")
    first = Settings({key: case.values[key] for key in case.values.keys() & SHARED_STEP_KEYS})
    later = Settings({key: case.values[key] for key in case.values.keys() & _EVERY_STEP_KEYS})
    return [merge(later if at else first, keys, spot.at(at), limits) for at, keys in enumerate(case.values["steps"])]


def _step(settings: Settings, each: Each | None, limits: Limits, sources: Sources, links: set[str]) -> Step:
    values = settings.values
    argv, shell = values.get("argv", ()), values.get("shell")
    if each:
        argv, shell = map(each.fill, argv), shell and each.fill_script(shell)
    placed = [
        (fixture, spot)
        for key, root in ROOTS.items()
        if key in values
        for name, (given, spot) in values[key].items()
        for fixture in sources.fixtures(root, name, given, spot, each)
    ]
    return Step(
        tuple(argv),
        shell,
        sources.stdin(values["stdin"], settings.spot_of("stdin"), each) if "stdin" in values else b"",
        values.get("env", {}),
        lay_out(placed, links) if placed else (),
        float(values.get("timeout") or min(_DEFAULT_TIMEOUT, limits.max_timeout)),
    )
