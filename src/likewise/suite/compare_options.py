"""`--compare KEY=VALUE` and `--mask PATTERN`, read as the keys `compare` and `normalize` of a case file are."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from likewise.core.case import Case
from likewise.core.errors import LikewiseError, Place
from likewise.core.suite import Limits, Suite
from likewise.suite.cases.build import build_cases
from likewise.suite.cases.defaults import Loading, Settings, merge
from likewise.suite.cases.fixtures import Sources
from likewise.suite.formats.document import Document, Mistakes, Parsed, Spot
from likewise.suite.formats.yaml_text import parse_yaml
from likewise.suite.schema.case_keys import CaseKeys
from likewise.suite.schema.validate import Validator


def compared_as_asked(suite: Suite, rules: Sequence[str], masks: Sequence[str], keys: CaseKeys) -> Suite:
    mistakes, limits = Mistakes(), suite.limits
    loading = Loading(keys, limits, Sources(limits.max_files, suite.root))
    validator = Validator(keys.defaults, "the option")

    def spot(option: str) -> Spot:
        return Spot(Document(file=option, folder=Path(), parsed=Parsed(None, lambda path: None), mistakes=mistakes))

    def laid_over(settings: Settings, data: dict[str, Any], option: str) -> Settings:
        return merge(settings, validator.sound_keys(data, spot(option)), spot(option), loading, shared=True)

    settings = laid_over(Settings(), _action_of(suite.cases[0]), "likewise try")
    if rules:
        settings = laid_over(settings, {"compare": _compare_table(rules, limits, mistakes)}, "--compare")
    everywhere = [word for channel in keys.tables.channels for word in channel.masks]
    for pattern in masks:
        mask = {"on": everywhere, "pattern": pattern, "replace": "<masked>", "why": "given with --mask"}
        settings = laid_over(settings, {"normalize": [mask]}, "--mask")
    mistakes.raise_any()
    built = build_cases(settings._replace(values=settings.values | {"id": "try"}), spot("--compare"), loading)
    mistakes.raise_any()
    options = [
        word for name, given in (("--compare", rules), ("--mask", masks)) for each in given for word in (name, each)
    ]
    cases = tuple(case._replace(compare=built[0].compare, masks=built[0].masks) for case in suite.cases)
    return suite._replace(cases=cases, options=tuple(options))


def _action_of(case: Case) -> dict[str, Any]:
    """Keys for a step of the case's kind, which decides what there is to compare."""
    step = case.steps[0]
    return {"call": step.call.name} if step.call else {"mode": step.mode}


def _compare_table(rules: Sequence[str], limits: Limits, mistakes: Mistakes) -> dict[str, Any]:
    """A dotted key reaches into a table, and lists that are given for one key are joined."""
    table: dict[str, Any] = {}
    for rule in rules:
        path, _, text = rule.partition("=")
        if not (path.strip() and text.strip()):
            raise LikewiseError(f"--compare {rule}: should be KEY=VALUE, such as stdout=json")
        value = parse_yaml(text, f"--compare {path}", limits, mistakes).data
        inner, (*parents, key) = table, path.strip().split(".")
        for parent in parents:
            if not isinstance(inner := inner.setdefault(parent, {}), dict):
                mistakes.add(Place(f"--compare {path}"), f"{parent} already has a value that is no table")
                raise mistakes.as_error()
        if isinstance(inner.get(key), list) and isinstance(value, list):
            value = inner[key] + value
        elif key in inner:
            mistakes.add(Place(f"--compare {path}"), "is given twice")
        inner[key] = value
    return table
