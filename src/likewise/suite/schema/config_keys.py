"""The keys of the config."""

from likewise.core.suite import Limits
from likewise.suite.schema import constraints
from likewise.suite.schema.shapes import (
    FLAG,
    Rows,
    Shape,
    checked,
    choice,
    list_of,
    mapping,
    number,
    table,
    whole_number,
)
from likewise.suite.schema.values import COMMAND, ENV, NAME, PATH, PATTERN, SCRIPT, WORD
from likewise.suite.sections.coverage import COVERAGE
from likewise.suite.sections.layers import LAYERS_ROWS
from likewise.suite.sections.ledger import ledger_rows
from likewise.suite.sections.postgres import POSTGRES_ROWS
from likewise.suite.sections.rules import RULES_ROWS
from likewise.suite.sections.serve import SERVE

_VERSION = table(
    {
        "argv": (list_of(WORD), "Arguments that print the version; --version if left out."),
        "matches": (PATTERN, "A regular expression that the output must hold."),
    },
    required=["matches"],
)
_PYTHON = table(
    {
        "module": (NAME, "The module whose functions are called."),
        "path": (list_of(PATH), "Folders to import from."),
        "interpreter": (COMMAND, "The Python to use; the one that runs likewise if left out."),
        "encode": (checked(NAME, constraints.function_name), "A module:function that has the first say on any value."),
        "requires": (list_of(NAME), "Requirements, or -r FILE, for an environment of the side's own."),
        "preload": (list_of(NAME), "Packages that the module imports, to import once for many cases."),
    },
)
_NODE = table(
    {
        "module": (PATH, "The file or package whose functions are called."),
        "names": (choice(["camelCase"]), "Converts the names that cases call."),
    },
    required=["module"],
)
_SIDE = table(
    {
        "command": (COMMAND, "The program: a list of words, or text that is split as a shell would."),
        "argv0": (PATH, "The name that the program is told it was started by."),
        "probe": (COMMAND, "A program that answers calls."),
        "python": (_PYTHON, "A Python module that answers calls through the built-in probe."),
        "node": (_NODE, "A CommonJS or ES module that answers calls through the built-in probe."),
        "serve": (SERVE, "A server that answers http steps."),
        "rename": (mapping(NAME, NAME), "This side's names for those that cases call."),
        "git": (NAME, "The revision of the project that the side's files are taken from."),
        "build": (SCRIPT, "Runs once first, in this folder."),
        "sources": (list_of(PATH), "Globs of the files that the program is made from."),
        "env": (ENV, "Environment variables for this side alone."),
        "version": (_VERSION, "Refuses a program whose version text does not match."),
        "independent": (FLAG, "Hides the reference from the port while it runs, and turns contain on."),
        "coverage": (COVERAGE, "How to measure which of the reference's lines each case runs."),
    },
)
_LIMITS = table(
    {
        key: (whole_number(1) if Limits.__annotations__[key] is int else number(gt=0), f"{default:,} if left out.")
        for key, default in Limits._field_defaults.items()
    }
)


def config_shape(defaults: Shape, *, needs_sides: bool = False) -> Shape:
    rows: Rows = {
        "cases": (list_of(PATH), "Case files, folders or globs; the folder cases if left out."),
        "jobs": (whole_number(1), "How many cases run at once; the usable cores if left out."),
        "contain": (FLAG, "Keeps the sides from writing outside the sandbox, and from the network."),
        "ref": (checked(_SIDE, constraints.side_keys), "The original."),
        "port": (checked(_SIDE, constraints.side_keys), "The replacement."),
        "defaults": (defaults, "Keys that every case starts from."),
        "limits": (_LIMITS, "Bounds on time and size."),
        **ledger_rows(defaults),
        **POSTGRES_ROWS,
        **RULES_ROWS,
        **LAYERS_ROWS,
    }
    return table(rows, required=["ref", "port"] if needs_sides else [])
