"""What a suite asks for that cannot take effect on this machine."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

from likewise.core.case import LOCALE_VARIABLES, Case
from likewise.core.suite import Suite
from likewise.core.text import counted, visible


def with_warnings(suite: Suite, *earlier: str) -> Suite:
    """The suite with these warnings, and then one for each thing that will not take effect, naming who asks for it."""
    askers: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for side in (suite.ref, suite.port):
        for remark in _about_locales(side.env):
            askers[remark][f"the {side.title}"] = str(side.place)
    of_sides, is_root = set(askers), os.geteuid() == 0
    for case in suite.cases:
        for remark in _about(case, suite, is_root):
            if remark not in of_sides:
                askers[remark][f"the case {case.id}"] = str(case.place)
    warnings = list(earlier)
    for remark, places in askers.items():
        (first, place), *others = places.items()
        who = f"{first} and {counted(len(others), 'other')}" if others else first
        warnings.append(visible(f"{place}: {remark} ({who})" if place else remark))
    return suite._replace(warnings=tuple(warnings))


def _about(case: Case, suite: Suite, is_root: bool) -> Iterator[str]:
    inherited = {name: os.environ.get(name) for name in case.pass_env}
    for step in case.steps:
        for side in (suite.ref, suite.port) if inherited or step.env else ():
            yield from _about_locales(inherited | side.env | step.env)
        for fixture in step.fixtures if is_root else ():
            granted = 0o700 if fixture.kind == "dir" else 0o600
            if fixture.mode & granted != granted:
                yield f"mode {fixture.mode:03o} of a fixture denies root nothing; run as another user"


def _about_locales(env: Mapping[str, str | None]) -> Iterator[str]:
    everything = env.get("LC_ALL")
    for name in sorted(env.keys() & LOCALE_VARIABLES):
        if not (value := env[name]):
            continue
        if everything and value != everything:
            yield f"{name}={value} has no effect beside LC_ALL={everything}"
        elif not env.get("LOCPATH") and not _is_installed(value):
            yield f"the locale {value} is not installed, so programs fall back on C"


@cache
def _is_installed(name: str) -> bool:
    import locale

    before = locale.setlocale(locale.LC_MONETARY)  # the category that a caller is least likely to be using
    try:
        locale.setlocale(locale.LC_MONETARY, name)
    except (locale.Error, ValueError):
        return False
    locale.setlocale(locale.LC_MONETARY, before)
    return True
