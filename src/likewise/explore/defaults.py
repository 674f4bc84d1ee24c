"""A config as exploring needs it: it may have no cases yet, and its defaults go with every generated one."""

from pathlib import Path

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.suite import Suite
from likewise.judge.comparators.table import comparator_options
from likewise.suite.cases.build import build_cases
from likewise.suite.cases.defaults import Settings, merge
from likewise.suite.cases.fixtures import Sources
from likewise.suite.discovery import find_case_files
from likewise.suite.load import load_suite, read_config
from likewise.suite.schema import case_keys as tables


def suite_and_blank(config: Path) -> tuple[Suite, Case]:
    """The suite, and a case of one step that has nothing but the config's defaults."""
    options = comparator_options()
    suite = load_suite(config, options, with_cases=False)
    assert suite.config
    top, keys = read_config(suite.config, tables.default_rows(options), needs_sides=True)
    defaults = merge(Settings(), keys.get("defaults", {}), top.at("defaults"), suite.limits, shared=True)
    settings = merge(defaults, {"id": "explore"}, top, suite.limits)
    blanks = build_cases(settings, top, suite.limits, Sources(suite.limits.max_files))
    top.document.mistakes.raise_any()
    if not blanks or len(blanks[0].steps) > 1 or blanks[0].steps[0].shell or blanks[0].steps[0].call:
        raise LikewiseError(f"{top.at('defaults').place}: these defaults leave no plain command line to explore")
    if "cases" in keys or find_case_files(["cases"], top, suite.config):
        suite = load_suite(config, options)
    return suite, blanks[0]._replace(checks=(), symbols=(), expected_fail=None, sampled=False, attempts=1, min_pass=1)
