"""A case's steps, with what the case gives them."""

from likewise.core.case import Step
from likewise.core.step_kind import StepKind
from likewise.suite.cases.defaults import Loading, Settings, merge
from likewise.suite.cases.each import Each
from likewise.suite.cases.fixtures import ROOTS, lay_out
from likewise.suite.cases.http_stubs import build_http_stubs
from likewise.suite.cases.stubs import build_stubs
from likewise.suite.formats.document import Spot
from likewise.suite.schema.case_keys import CaseKeys


def step_settings(case: Settings, spot: Spot, loading: Loading) -> list[tuple[StepKind, Settings]]:
    keys = loading.keys
    if "steps" not in case.values:
        kind, step = _fitting(case, spot, keys)
        kind.check([step])
        return [(kind, step)]
    spot = case.spot_of("steps")
    for key in sorted((case.values.keys() & keys.step.keys()) - keys.shared):
        case.spot_of(key).refuse(f"{key} cannot stand beside steps ({spot.place}); move it into a step")
    shared = {key: case.values[key] for key in case.values.keys() & keys.shared}
    first = Settings(shared, compare=case.compare._replace(ignore=()))
    later = first._replace(values={key: value for key, value in shared.items() if key not in ROOTS})
    steps = [
        _fitting(merge(later if at else first, own, spot.at(at), loading), spot.at(at), keys)
        for at, own in enumerate(case.values["steps"])
    ]
    steps = [(kind, _with_own_compare(kind, step)) for kind, step in steps]
    for kind in dict(steps):
        kind.check([step for its_kind, step in steps if its_kind is kind])
    return steps


def _with_own_compare(kind: StepKind, step: Settings) -> Settings:
    given = step.values.get("compare", {})
    if given and "by" in step.values:
        step.spot_of("compare").refuse("the output of a step with by is not compared, so it takes no compare")
    for key in sorted(given.keys() - {"tolerance", "ignore"}):
        if (channel := "result" if key == "errors" else key) not in kind.channels:
            step.spot_of("compare").at(key).refuse(f"a {kind.name} has no {channel} to compare")
    return step._replace(own_compare={key: getattr(step.compare, key) for key in given})


def _fitting(step: Settings, spot: Spot, keys: CaseKeys) -> tuple[StepKind, Settings]:
    """A step's kind, and its keys less those of other kinds. Only those that the step itself has are mistakes."""
    values, usual = step.values, keys.tables.kinds[0]
    kind = keys.kind_of_key[max(actions)] if (actions := values.keys() & keys.actions) else usual
    misfits = values.keys() & keys.misfits[kind]
    for key in sorted(misfits):
        if step.owners.get(key) is spot:
            needs = f"{key} needs the key {keys.kind_of_key[key].actions[0]}"
            spot.at(key).refuse(needs if kind is usual else f"a {kind.name} takes no {key}")
    return kind, step._replace(values={key: values[key] for key in values.keys() - misfits}) if misfits else step


def build_step(kind: StepKind, settings: Settings, each: Each | None, loading: Loading, links: set[str]) -> Step:
    values = settings.values
    placed = [
        (fixture, spot)
        for key, root in ROOTS.items()
        if key in values
        for name, (given, spot) in values[key].items()
        for fixture in loading.sources.fixtures(root, name, given, spot, each)
    ]
    return Step(
        env=values.get("env", {}),
        fixtures=lay_out(placed, links) if placed else (),
        timeout=float(values.get("timeout") or loading.limits.default_timeout),
        by=values.get("by"),
        compare=settings.own_compare,
        stubs=build_stubs(values["stubs"], each, loading.sources) if "stubs" in values else {},
        http_stubs=build_http_stubs(values["http_stubs"], each, loading.sources) if "http_stubs" in values else {},
        **kind.build(settings, each, loading.sources),
    )
