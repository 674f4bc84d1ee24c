"""A whole suite from its config."""

import contextlib
import gc
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.settings import Config
from likewise.core.suite import Limits, PythonModule, Side, Suite, VersionCheck
from likewise.suite.cases.build import build_cases
from likewise.suite.cases.defaults import Settings, merge
from likewise.suite.cases.fixtures import Sources
from likewise.suite.discovery import find_case_files
from likewise.suite.formats.document import Mistakes, Spot, shown
from likewise.suite.formats.reading import read_document
from likewise.suite.known import load_pins
from likewise.suite.schema import case_keys as tables
from likewise.suite.schema.comparators import Comparators
from likewise.suite.schema.shapes import ANYTHING, Rows, table
from likewise.suite.schema.spellings import spellings
from likewise.suite.schema.validate import Validator
from likewise.suite.schema.values import words_of
from likewise.suite.sections.layers import layers_settings
from likewise.suite.sections.ledger import generate_settings, ledger_settings
from likewise.suite.sections.rules import rules_settings


def load_config(config: Path, comparators: Comparators) -> Config:
    config = config.parent.resolve() / config.name
    top, keys = read_config(config, tables.default_rows(comparators), needs_sides=False)
    top.document.mistakes.raise_any()
    rules = rules_settings(keys["rules"], top.at("rules")) if "rules" in keys else None
    layers = layers_settings(keys["layers"], top.at("layers")) if "layers" in keys else None
    top.document.mistakes.raise_any()
    has_sides = not (rules or layers) or bool(keys.keys() - {"rules", "layers", "jobs", "limits"})
    return Config(config, has_sides, rules, layers)


def read_config(config: Path, rows: Rows, *, needs_sides: bool) -> tuple[Spot, dict[str, Any]]:
    mistakes = Mistakes()
    top = read_document(config, ".toml", Limits(), mistakes)
    if top is None:
        raise mistakes.as_error()
    shape = tables.config_shape(table(rows), needs_sides=needs_sides)
    return top, Validator(shape, "the config").sound_keys(top.document.parsed.data, top)


def load_suite(config: Path, comparators: Comparators, *, with_cases: bool = True) -> Suite:
    """`comparators` has the options that each one takes. Raises one error that holds every mistake of every file."""
    root = config.parent.resolve()
    config, rows = root / config.name, tables.default_rows(comparators)
    top, keys = read_config(config, rows, needs_sides=True)
    mistakes = top.document.mistakes
    limits = Limits(**keys.get("limits", {}))
    defaults = merge(Settings(), keys.get("defaults", {}), top.at("defaults"), limits, shared=True)
    entries = keys.get("cases", [] if "cases" in top.document.parsed.data else ["cases"])
    reader = _CaseReader(rows, defaults, limits)
    with _collector_paused():
        for path in find_case_files(entries, top.at("cases"), config) if with_cases else ():
            if file := read_document(path, path.suffix.lower(), limits, mistakes):
                reader.read(file)
        pins = load_pins(root, limits, mistakes)
    ledger = ledger_settings(keys, top.at("ledger"))
    mistakes.raise_any()
    generate = generate_settings(keys["generate"], top.at("generate")) if "generate" in keys else None
    if with_cases and not reader.cases:
        raise LikewiseError(f"{shown(config)}: no cases were found (looked in: {', '.join(entries) or 'nothing'})")
    ref, port = (_side(name, keys[name], top) for name in ("ref", "port"))
    for side in (ref, port):
        _require_what_cases_use(side, reader.cases.values(), mistakes)
    mistakes.raise_any()
    return Suite(
        root,
        config,
        ref,
        port,
        tuple(reader.cases.values()),
        pins,
        limits,
        keys.get("jobs"),
        ledger,
        generate,
        keys.get("contain", False),
    )


class _CaseReader:
    def __init__(self, rows: Rows, defaults: Settings, limits: Limits) -> None:
        self.cases: dict[str, Case] = {}
        self._defaults, self._limits = defaults, limits
        self._sources = Sources(limits.max_files)
        # Cases are validated one by one, so that a mistake in one hides nothing in the others.
        self._file = Validator(tables.case_file_shape(ANYTHING, table(rows)), "a case file")
        self._case = Validator(tables.case_shape(rows), "a case")

    def read(self, top: Spot) -> None:
        data = top.document.parsed.data
        if data is None or data == {}:
            return
        if isinstance(data, list):
            top.refuse("a case file holds its list under the key cases")
            return
        file = self._file.sound_keys(data, top)
        defaults = merge(self._defaults, file.get("defaults") or {}, top.at("defaults"), self._limits, shared=True)
        for index, entry in enumerate(file.get("cases") or ()):
            spot = top.at("cases", index)
            settings = merge(defaults, self._case.sound_keys(entry, spot), spot, self._limits)
            for case in build_cases(settings, spot, self._limits, self._sources):
                first = self.cases.setdefault(case.id, case)
                if first is not case:
                    spot.at("id").refuse(f"repeated id {case.id} (first at {first.place})")


def _side(name: str, keys: dict[str, Any], top: Spot) -> Side:
    written = next(word for word in spellings(name) if word in top.document.parsed.data)
    build, version, python = keys.get("build", ()), keys.get("version"), keys.get("python")
    return Side(
        name,
        top.at(written, next(key for key in ("command", "probe", "python") if key in keys)).place,
        words_of(keys.get("command", ())),
        keys.get("env", {}),
        ("/bin/sh", "-c", build) if isinstance(build, str) else tuple(build),
        tuple(keys.get("sources", ())),
        VersionCheck(tuple(version.get("argv", ["--version"])), version["matches"]) if version else None,
        words_of(keys.get("probe", ())),
        python
        and PythonModule(python["module"], tuple(python.get("path", ())), words_of(python.get("interpreter", ()))),
    )


def _require_what_cases_use(side: Side, cases: Collection[Case], mistakes: Mistakes) -> None:
    for is_call, has, keys in ((False, side.command, "command"), (True, side.probe or side.python, "probe or python")):
        steps = () if has else ((case, step) for case in cases for step in case.steps if step.by in (None, side.name))
        if user := next((case for case, step in steps if bool(step.call) == is_call), None):
            mistakes.add(side.place, f"{side.name} needs the key {keys}, for the case {user.id} ({user.place})")


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many objects and no cycles, so looking for garbage meanwhile only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
