"""One entry of `cases`, with its defaults merged, as the cases that it stands for."""

from typing import Any

from likewise.core.case import Case, Check, Compare
from likewise.core.declaration import Declaration
from likewise.core.step_kind import StepKind
from likewise.core.suite import Limits
from likewise.core.text import visible
from likewise.suite.cases.defaults import Loading, Settings
from likewise.suite.cases.each import Each, find_each
from likewise.suite.cases.steps import build_step, step_settings
from likewise.suite.cases.stubs import stubbed_throughout
from likewise.suite.formats.arguments import scalar
from likewise.suite.formats.document import Spot
from likewise.suite.schema.case_keys import CASE_FIELDS
from likewise.suite.schema.shapes import read_fields


def build_cases(settings: Settings, spot: Spot, loading: Loading) -> list[Case]:
    values = settings.values
    steps = step_settings(settings, spot, loading)
    compare = _with_screen_size(settings.compare, [step for _, step in steps], spot)
    if any(step.own_compare for _, step in steps):
        compare, steps = _handed_to_steps(compare, steps, spot)
    fields = read_fields(CASE_FIELDS, values)
    if values.get("expected_fail"):
        fields["expected_fail"] = Declaration("gap", values["expected_fail"], settings.spot_of("expected_fail").place)
    if not values.keys().isdisjoint(("checks", "sampled", "attempts", "min_pass")):
        fields |= _check_fields(settings, spot, len(steps), loading.limits)
        _require_requests(fields["checks"], [step for _, step in steps], settings)
    for index, symbols in enumerate(fields.get("symbols_from_stdout", ())):
        _require_step(symbols.step, settings.spot_of("symbols_from_stdout").at(index), len(steps))
    cases = []
    for each in _matches(settings):
        links: set[str] = set()
        built = stubbed_throughout([build_step(kind, step, each, loading, links) for kind, step in steps])
        name = values.get("id", "") + (f"/{visible(each.path)}" if each else "")
        cases.append(Case(name, spot.place, built, compare=compare, masks=settings.masks, **fields))
    comparing = [one for one in (settings, *(step for _, step in steps)) if "compare" in one.values]
    if steps and all("by" in step.values for _, step in steps):
        spot.refuse("every step has by, so the two sides would do the same; add a step without it")
    elif comparing and cases and steps:
        _require_something_compared(cases[0], comparing[0].spot_of("compare"), loading)
    return cases if "id" in values else []


def _require_something_compared(case: Case, spot: Spot, loading: Loading) -> None:
    tables = loading.keys.tables
    if not (case.checks_port or tables.channels_compared(case)):
        on = (
            channel.name
            for channel in tables.channels
            if getattr(case.compare, channel.name) and channel.is_set_up(case)
        )
        unfilled = " or ".join(name for name in on if name not in case.channels_off)
        cause = "every channel is off and no check is for the port, so nothing would be compared"
        spot.refuse(f"compare: {cause} (the side's own steps fill no {unfilled})" if unfilled else f"compare: {cause}")


def _matches(settings: Settings) -> list[Each] | list[None]:
    if "each" not in settings.values:
        return [None]
    spot = settings.spot_of("each")
    try:
        return find_each(spot.document.folder, settings.values["each"])
    except ValueError as error:
        spot.refuse(f"each: {error}")
        return []


def _handed_to_steps(
    compare: Compare, steps: list[tuple[StepKind, Settings]], spot: Spot
) -> tuple[Compare, list[tuple[StepKind, Settings]]]:
    """The case's `compare` and its steps, with each channel that one step sets for itself now set by every step."""
    names = {name for kind, step in steps for name in kind.channels if name in step.own_compare}
    handed = []
    for kind, step in steps:
        sized = _with_screen_size(step.compare, [step], spot)
        own = {name: getattr(sized, name) for name in kind.channels if name in names and "by" not in step.values}
        handed.append((kind, step._replace(own_compare=step.own_compare | own)))
    return compare._replace(**{name: getattr(Compare(), name) for name in names}), handed


def _with_screen_size(compare: Compare, steps: list[Settings], spot: Spot) -> Compare:
    """`compare` with a screen's size, which is that of the terminal that the steps have."""
    if not (compare.stdout and compare.stdout.name == "screen"):
        return compare
    envs = [step.values.get("env", {}) for step in steps]
    sizes = {(env.get("COLUMNS") or "80", env.get("LINES") or "24") for env in envs}
    if len(sizes) != 1 or not all(text.isdecimal() and 0 < int(text[:5]) <= 1000 for size in sizes for text in size):
        spot.refuse("screen needs the same COLUMNS and LINES in every step, each from 1 to 1,000")
        return compare
    ((columns, lines),) = sizes
    return compare._replace(stdout=compare.stdout._replace(options={"columns": int(columns), "lines": int(lines)}))


def _check_fields(settings: Settings, spot: Spot, step_count: int, limits: Limits) -> dict[str, Any]:
    """The fields of Case that `checks` and the keys of a sampled case give."""
    values = settings.values
    checks = tuple(
        _check(given, settings.spot_of("checks").at(at), step_count)
        for at, given in enumerate(values.get("checks", ()))
    )
    if not values.get("sampled"):
        for key in ("attempts", "min_pass"):
            if settings.owners.get(key) is spot and values[key] != 1:
                spot.at(key).refuse(f"{key} needs sampled: true")
        return {"checks": checks, "attempts": 1, "min_pass": 1}
    attempts, min_pass = values.get("attempts", 1), values.get("min_pass", 1)
    if attempts > limits.max_attempts:
        settings.spot_of("attempts").refuse(f"attempts: more than {limits.max_attempts} (limits.max_attempts)")
    if min_pass > attempts:
        settings.spot_of("min_pass").refuse(f"min_pass: more than the {attempts} attempts")
    unchecked = [side for side in ("ref", "port") if not any(check.is_for(side) for check in checks)]
    if unchecked and (checks or not spot.document.mistakes):  # a faulty check has been reported already
        spot.refuse(f"a sampled case compares no output, so it needs a check for {' and '.join(unchecked)}")
    return {"checks": checks}


def _check(given: dict[str, Any], spot: Spot, step_count: int) -> Check:
    _require_step(given.get("step"), spot, step_count)
    value = scalar(given.get("value", 0 if given["kind"] == "exit" else None))
    return Check(place=spot.place, **given)._replace(value=value)


def _require_requests(checks: tuple[Check, ...], steps: list[Settings], settings: Settings) -> None:
    for index, check in enumerate(checks):
        at = check.step_among(steps)
        if check.kind in ("status", "response_regex") and 0 <= at < len(steps) and "http" not in steps[at].values:
            settings.spot_of("checks").at(index).refuse(f"a check of kind {check.kind} needs step {at} to be http")


def _require_step(step: int | None, spot: Spot, step_count: int) -> None:
    if (step or 0) >= step_count > 0:
        spot.at("step").refuse(f"there is no step {step}; steps are counted from 0")
