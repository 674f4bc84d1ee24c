"""The config's `[ref] coverage`, and `[check]`."""

from typing import Any

from likewise.core.settings import CheckSettings, CoverageSettings
from likewise.core.suite import Suite
from likewise.suite.formats.document import Spot
from likewise.suite.schema.shapes import FLAG, Rows, checked, choice, either, number, table
from likewise.suite.schema.values import ENV, SCRIPT, script_words


def _names_the_folder(keys: dict[str, Any]) -> None:
    if not any("{coverage}" in (value or "") for value in keys["env"].values()):
        raise ValueError("env should hold {coverage}, the folder in which the tool is to leave its data")


_OWN_TOOL = table(
    {
        "env": (ENV, "Variables that turn the tool on; {coverage} is a fresh folder for its data."),
        "report": (SCRIPT, "Prints lcov from {coverage}."),
    },
    required=["env", "report"],
)
COVERAGE = either(
    "python, gcov or a table", text=choice(["python", "gcov"]), table=checked(_OWN_TOOL, _names_the_folder)
)
_CHECK = table(
    {
        "min_coverage": (number(ge=0, le=100), "The least share of the reference's lines to prove, in percent."),
        "strict": (FLAG, "Adds the audit as a stage, and fails on symbols that are weakly proven."),
    }
)
CHECK_ROWS: Rows = {"check": (_CHECK, "What `likewise check` demands.")}


def coverage_settings(config: dict[str, Any], top: Spot) -> CoverageSettings | None:
    if "coverage" in config.get("port", {}):
        top.at("port", "coverage").refuse("only the reference is measured; move coverage to [ref]")
    given, place = config.get("ref", {}).get("coverage"), top.at("ref", "coverage").place
    if not isinstance(given, dict):
        return CoverageSettings(place, given) if given else None
    return CoverageSettings(place=place, tool="lcov", env=given["env"], report=script_words(given["report"]))


def with_instrument_off(suite: Suite) -> Suite:
    """A build for gcov always writes: its data into the project, or where it may not, a complaint to stderr."""
    if not (suite.ledger.coverage and suite.ledger.coverage.tool == "gcov"):
        return suite
    env = {"GCOV_PREFIX": "{tmp}/../../gcov"} | suite.ref.env  # beside the sandbox, which is tidied after each run
    return suite._replace(ref=suite.ref._replace(env=env))


def check_settings(config: dict[str, Any], top: Spot) -> CheckSettings:
    settings = CheckSettings(**config.get("check", {}))
    if settings.min_coverage is not None and "ref" in config and "coverage" not in config["ref"]:
        top.at("check", "min_coverage").refuse("min_coverage needs the key coverage under [ref]")
    return settings
