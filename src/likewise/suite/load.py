"""A whole suite from its config."""

from collections.abc import Set
from pathlib import Path
from typing import Any

from likewise.core.case import Case
from likewise.core.collector import collector_paused
from likewise.core.errors import LikewiseError
from likewise.core.suite import Limits, Suite
from likewise.core.text import visible
from likewise.suite.cases.build import build_cases
from likewise.suite.cases.defaults import Loading, Settings, merge
from likewise.suite.cases.fixtures import Sources
from likewise.suite.discovery import Config, find_case_files
from likewise.suite.formats.document import Mistakes, Spot, shown
from likewise.suite.formats.reading import read_document
from likewise.suite.known import load_pins
from likewise.suite.schema.case_keys import CaseKeys
from likewise.suite.schema.config_keys import config_shape
from likewise.suite.schema.shapes import ANYTHING
from likewise.suite.schema.validate import Validator
from likewise.suite.sections.coverage import with_instrument_off
from likewise.suite.sections.layers import layers_settings
from likewise.suite.sections.ledger import generate_settings, ledger_settings
from likewise.suite.sections.postgres import with_postgres
from likewise.suite.sections.rules import rules_settings
from likewise.suite.sections.sides import configured_side, require_what_cases_use
from likewise.suite.warnings import with_warnings

_STANDING_ALONE = {"rules", "layers"}  # the tables that need no sides
_IDLE_EACH = 'each gives all of its cases the same input; pass the file on, as in stdin: {from: "{each}"}'


def load_config(config: Path, case_keys: CaseKeys) -> Config:
    """A config that may hold only `[rules]` or `[layers]`. No case file is read."""
    config = config.parent.resolve() / config.name
    top, keys = _read_config(config, case_keys, needs_sides=False)
    top.document.mistakes.raise_any()
    rules = rules_settings(keys["rules"], top.at("rules")) if "rules" in keys else None
    layers = layers_settings(keys["layers"], top.at("layers")) if "layers" in keys else None
    top.document.mistakes.raise_any()
    read = (top, keys) if {"ref", "port"} <= keys.keys() else None
    return Config(config, _has_sides(keys.keys()), rules=rules, layers=layers, read=read)


def _has_sides(keys: Set[str]) -> bool:
    """Whether a config with these keys is meant to compare two programs."""
    return keys.isdisjoint(_STANDING_ALONE) or not keys <= {*_STANDING_ALONE, "jobs", "limits"}


def _read_config(config: Path, case_keys: CaseKeys, *, needs_sides: bool) -> tuple[Spot, dict[str, Any]]:
    mistakes = Mistakes()
    top = read_document(config, ".toml", Limits(), mistakes)
    if top is None:
        raise mistakes.as_error()
    written = top.document.parsed.data.keys()
    if needs_sides and not _has_sides(written):
        table = min(written & _STANDING_ALONE)
        advice = f"run `likewise {table}` or `likewise check`"
        raise LikewiseError(f"{shown(config)} has [{table}] and no sides, so it has no cases; {advice}")
    shape = config_shape(case_keys.defaults, needs_sides=needs_sides)
    return top, Validator(shape, "the config").sound_keys(top.document.parsed.data, top)


def load_suite(config: Path | Config, case_keys: CaseKeys, *, with_cases: bool = True) -> Suite:
    """The suite of a config. Raises one error that holds every mistake of every file."""
    config, read = (config.path, config.read) if isinstance(config, Config) else (config, None)
    config = config.parent.resolve() / config.name
    top, keys = read or _read_config(config, case_keys, needs_sides=True)
    mistakes = top.document.mistakes
    reader = _CaseReader(top, keys, case_keys)
    limits = reader.loading.limits
    entries = keys.get("cases", [] if "cases" in top.document.parsed.data else ["cases"])
    with collector_paused():
        for path in find_case_files(entries, top.at("cases"), config) if with_cases else ():
            if file := read_document(path, path.suffix.lower(), limits, mistakes):
                reader.read(file)
        pins = load_pins(config.parent, limits, mistakes)
    ledger = ledger_settings(keys, top.at("ledger"))
    mistakes.raise_any()
    generate = generate_settings(keys["generate"], top.at("generate")) if "generate" in keys else None
    if with_cases and not reader.cases:
        raise LikewiseError(f"{shown(config)}: no cases were found (looked in: {', '.join(entries) or 'nothing'})")
    ref, port = (configured_side(name, keys[name], top) for name in ("ref", "port"))
    require_what_cases_use(case_keys.tables, (ref, port), reader.cases.values(), mistakes)
    if ref.independent:
        mistakes.add(ref.place, "only the port can be independent; move the key to [port]")
    if port.independent and keys.get("contain") is False:
        top.at("contain").refuse("an independent port needs containment; remove contain = false")
    mistakes.raise_any()
    suite = Suite(
        root=config.parent,
        config=config,
        ref=ref,
        port=port,
        cases=tuple(reader.cases.values()),
        pins=pins,
        limits=limits,
        jobs=keys.get("jobs"),
        ledger=ledger,
        generate=generate,
        contain=keys.get("contain", port.independent),
    )
    suite = with_instrument_off(suite)
    suite = with_warnings(suite, *map(visible, reader.warnings))
    return with_postgres(suite, keys.get("postgres"), top.at("postgres"))


class _CaseReader:
    """Gathers the cases of a config's files, each laid over its defaults."""

    def __init__(self, config: Spot, keys: dict[str, Any], case_keys: CaseKeys) -> None:
        self.cases: dict[str, Case] = {}
        self.warnings: list[str] = []
        limits = Limits(**keys.get("limits", {}))
        self.loading = Loading(case_keys, limits, Sources(limits.max_files, config.document.folder))
        self.defaults = merge(Settings(), keys.get("defaults", {}), config.at("defaults"), self.loading, shared=True)
        # Cases are validated one by one, so that a mistake in one hides nothing in the others.
        self._file = Validator(case_keys.file(ANYTHING), "a case file")
        self._case = Validator(case_keys.case, "a case")

    def read(self, top: Spot) -> None:
        data = top.document.parsed.data
        if isinstance(data, list):
            top.refuse("a case file holds its list under the key cases")
            return
        file = {} if data in (None, {}) else self._file.sound_keys(data, top)
        if not file.get("cases"):
            self.warnings.append(f"{top.document.file}: this case file holds no cases")
        defaults = merge(self.defaults, file.get("defaults") or {}, top.at("defaults"), self.loading, shared=True)
        for index, entry in enumerate(file.get("cases") or ()):
            spot = top.at("cases", index)
            settings = merge(defaults, self._case.sound_keys(entry, spot), spot, self.loading)
            cases = build_cases(settings, spot, self.loading)
            if cases[1:] and all(case.steps == cases[0].steps for case in cases):
                self.warnings.append(f"{spot.place}: {_IDLE_EACH}")
            for case in cases:
                first = self.cases.setdefault(case.id, case)
                if first is not case:
                    spot.at("id").refuse(f"repeated id {case.id} (first at {first.place})")


def blank_case(suite: Suite, case_keys: CaseKeys) -> tuple[Case, bool]:
    """A case that has nothing but the config's defaults, and whether the suite has case files yet."""
    assert suite.config
    top, keys = _read_config(suite.config, case_keys, needs_sides=True)
    reader = _CaseReader(top, keys, case_keys)
    blank = merge(reader.defaults, {"id": "explore"}, top, reader.loading)
    blanks = build_cases(blank, top.at("defaults"), reader.loading)
    top.document.mistakes.raise_any()
    setup = suite.postgres.digest if suite.postgres else ""
    has_case_files = "cases" in keys or bool(find_case_files(["cases"], top, suite.config))
    return blanks[0]._replace(postgres_setup=setup), has_case_files
