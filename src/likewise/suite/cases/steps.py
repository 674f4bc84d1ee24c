"""A case's steps, with what the case gives them."""

from likewise.core.case import Call, Key, Step
from likewise.core.suite import Limits
from likewise.suite.cases.defaults import Settings, merge
from likewise.suite.cases.each import Each
from likewise.suite.cases.fixtures import ROOTS, Sources, lay_out
from likewise.suite.formats.arguments import json_text
from likewise.suite.formats.document import Spot
from likewise.suite.schema import constraints
from likewise.suite.schema.step_keys import CALL_KEYS, SHARED_STEP_KEYS, STEP

_ONE_STEP_KEYS = STEP.keys() - SHARED_STEP_KEYS
_EVERY_STEP_KEYS = SHARED_STEP_KEYS.keys() - ROOTS
_NOT_FOR_CALLS = ("stdin", "mode", "keys")


def step_settings(case: Settings, spot: Spot, limits: Limits) -> list[Settings]:
    if "steps" not in case.values:
        return [_fitting(case, spot)]
    spot = case.spot_of("steps")
    for key in sorted(case.values.keys() & _ONE_STEP_KEYS):
        case.spot_of(key).refuse(f"{key} cannot stand beside steps ({spot.place}); move it into a step")
    first = Settings({key: case.values[key] for key in case.values.keys() & SHARED_STEP_KEYS})
    later = Settings({key: case.values[key] for key in case.values.keys() & _EVERY_STEP_KEYS})
    steps = [
        _fitting(merge(later if at else first, keys, spot.at(at), limits), spot.at(at))
        for at, keys in enumerate(case.values["steps"])
    ]
    calls = [step for step in steps if "call" in step.values]
    for step in calls:
        if step.values.get("env", {}) != calls[0].values.get("env", {}):
            step.spot_of("call").refuse("one probe serves all of a case's calls, so they need the same env")
            break
    return steps


def _fitting(step: Settings, spot: Spot) -> Settings:
    """Without the keys that do not go with its action. Only those that the step itself has are mistakes."""
    values = step.values
    is_call = "call" in values
    if misfits := values.keys() & (_NOT_FOR_CALLS if is_call else CALL_KEYS):
        for key in sorted(misfits):
            if step.owners.get(key) is spot:
                spot.at(key).refuse(f"a call takes no {key}" if is_call else f"{key} needs the key call")
        return step._replace(values={key: value for key, value in values.items() if key not in misfits})
    if "keys" in values and values.get("mode") != "pty":
        for at, key in enumerate(values["keys"]):
            if "key" in key:
                step.spot_of("keys").at(at).refuse("key needs mode: pty; on a pipe, use send")
    return step


def build_step(settings: Settings, each: Each | None, limits: Limits, sources: Sources, links: set[str]) -> Step:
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
        float(values.get("timeout") or limits.default_timeout),
        values.get("mode", "pipe"),
        tuple(map(_key, values["keys"])) if "keys" in values else None,
        _call(settings) if "call" in values else None,
        values.get("by"),
    )


def _key(given: dict[str, str]) -> Key:
    ((action, text),) = given.items()
    return Key(action, constraints.signal_name(text) if action == "signal" else text)  # type: ignore[arg-type]


def _call(settings: Settings) -> Call:
    values = settings.values
    texts = {}
    for key in ("args", "kwargs"):
        try:
            if key in values:
                texts[key] = json_text(values[key])
        except ValueError as error:
            settings.spot_of(key).refuse(f"{key}: {error}")
    return Call(values["call"], keep=values.get("keep"), **texts)
