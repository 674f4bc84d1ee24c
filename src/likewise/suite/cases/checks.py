"""A case's `checks`, and the keys of a sampled case."""

from typing import Any

from likewise.core.case import Check
from likewise.core.suite import Limits
from likewise.suite.cases.defaults import Settings
from likewise.suite.formats.arguments import scalar
from likewise.suite.formats.document import Spot


def check_fields(settings: Settings, spot: Spot, step_count: int, limits: Limits) -> dict[str, Any]:
    """The fields of Case that these keys give."""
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
    if given.get("step", 0) >= step_count > 0:
        spot.at("step").refuse(f"there is no step {given['step']}; steps are counted from 0")
    value = scalar(given.get("value", 0 if given["kind"] == "exit" else None))
    return Check(place=spot.place, **given)._replace(value=value)
