"""One entry of `cases`, with its defaults merged, as the cases that it stands for."""

from likewise.core.case import Case, Comparator, Compare
from likewise.core.declaration import Declaration
from likewise.core.text import visible
from likewise.suite.cases.checks import check_fields
from likewise.suite.cases.defaults import Loading, Settings
from likewise.suite.cases.each import Each, find_each
from likewise.suite.cases.steps import build_step, step_settings
from likewise.suite.formats.document import Spot
from likewise.suite.schema.case_keys import CASE_FIELDS
from likewise.suite.schema.shapes import read_fields


def build_cases(settings: Settings, spot: Spot, loading: Loading) -> list[Case]:
    values = settings.values
    steps = step_settings(settings, spot, loading)
    compare = _with_screen_size(settings.compare, [step for _, step in steps], spot)
    fields = read_fields(CASE_FIELDS, values)
    if values.get("expected_fail"):
        fields["expected_fail"] = Declaration("gap", values["expected_fail"], settings.spot_of("expected_fail").place)
    if not values.keys().isdisjoint(("checks", "sampled", "attempts", "min_pass")):
        fields |= check_fields(settings, spot, len(steps), loading.limits)
    for index, symbols in enumerate(fields.get("symbols_from_stdout", ())):
        if symbols.step is not None and symbols.step >= len(steps) > 0:
            at = settings.spot_of("symbols_from_stdout").at(index, "step")
            at.refuse(f"there is no step {symbols.step}; steps are counted from 0")
    cases = []
    for each in _matches(settings):
        links: set[str] = set()
        built = tuple([build_step(kind, step, each, loading, links) for kind, step in steps])
        name = values.get("id", "") + (f"/{visible(each.path)}" if each else "")
        cases.append(Case(name, spot.place, built, compare=compare, masks=settings.masks, **fields))
    if steps and all("by" in step.values for _, step in steps):
        spot.refuse("every step has by, so the two sides would do the same; add a step without it")
    elif cases and steps and not (cases[0].checks_port or loading.keys.tables.channels_compared(cases[0])):
        settings.spot_of("compare").refuse(
            "compare: every channel is off and no check is for the port, so nothing would be compared"
        )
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
    return compare._replace(stdout=Comparator("screen", {"columns": int(columns), "lines": int(lines)}))
