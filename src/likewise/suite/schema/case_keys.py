"""The keys of a case and of the config. These tables both validate files and become the JSON Schema."""

from likewise.core.suite import Limits
from likewise.suite.formats.arguments import scalar
from likewise.suite.schema import comparators as comparator_shapes
from likewise.suite.schema import constraints
from likewise.suite.schema import spellings as older
from likewise.suite.schema.comparators import Comparators
from likewise.suite.schema.shapes import (
    ANYTHING,
    FLAG,
    Rows,
    Shape,
    checked,
    choice,
    either,
    list_of,
    number,
    one_of,
    only,
    or_null,
    table,
    text,
    whole_number,
)
from likewise.suite.schema.step_keys import STEP
from likewise.suite.schema.values import (
    COMMAND,
    ENV,
    NAME,
    PATH,
    PATTERN,
    REASON,
    SANDBOX_PATH,
    SIDE_NAME,
    TEXT,
    VARIABLE,
    WORD,
    WORDS,
)
from likewise.suite.sections.layers import LAYERS_ROWS
from likewise.suite.sections.ledger import ledger_rows
from likewise.suite.sections.rules import RULES_ROWS

IGNORE_TARGETS: Rows = {
    "file": (SANDBOX_PATH, "A glob of files to leave out."),
    "table": (PATH, "A database table to leave out."),
    "column": (text(constraints.table_column), "TABLE.COLUMN to leave out."),
    "json": (text(constraints.not_blank, constraints.json_path), "A JSONPath of values to leave out."),
}
_IGNORE = table({**IGNORE_TARGETS, "why": (REASON, "Why this may differ.")}, required=["why"])
_FILE_GLOB = table(
    {
        "root": (choice(["cwd", "home"]), "The folder that the glob starts in; cwd if left out."),
        "glob": (SANDBOX_PATH, "The files to compare."),
    },
    required=["glob"],
)
_MASK = table(
    {
        "on": (list_of(choice(["stdout", "stderr", "files", "paths", "databases", "result"]), 1), "Where it applies."),
        "pattern": (PATTERN, "A regular expression; ^ and $ match at each line."),
        "replace": (TEXT, "What a match becomes; \\1 is the first group. Nothing if left out."),
        "numbered": (FLAG, "Numbers each distinct match, so that repeats stay visible."),
        "dotall": (FLAG, "Lets a dot match a newline."),
        "why": (REASON, "Why this may differ."),
    },
    required=["on", "pattern", "why"],
)
_CHECK = table(
    {
        "kind": (choice(constraints.CHECK_KEYS), "What is checked."),
        "step": (whole_number(0), "The step, counted from 0; the last if left out."),
        "side": (SIDE_NAME, "The one side that it is for; both if left out."),
        "pattern": (PATTERN, "What the stream must hold."),
        "sql": (PATH, "A query whose first cell is checked."),
        "database": (SANDBOX_PATH, "A glob that picks the database, when there are several."),
        "op": (choice(["==", "!=", "<", "<=", ">", ">="]), "How the cell relates to value; == if left out."),
        "value": (checked(ANYTHING, scalar), "The exit status (0 if left out), or the value for the cell."),
    },
    required=["kind"],
)
_SYMBOL_PATTERN = table(
    {
        "prefix": (TEXT, "Put before each name that is found."),
        "pattern": (PATTERN, "Finds the names in stdout."),
        "facet": (NAME, "The aspect of those symbols that the case covers."),
        "step": (whole_number(0), "The step whose stdout is searched, counted from 0."),
    },
    required=["prefix", "pattern"],
)


def _compare(comparators: Comparators) -> Shape:
    name, with_options = comparator_shapes.name(comparators), comparator_shapes.with_options(comparators, {})
    stream = either("true, false or a comparator", flag=FLAG, text=name, table=with_options)
    file_format = comparator_shapes.with_options(
        comparators, {"glob": (SANDBOX_PATH, "The files to compare this way.")}
    )
    return table(
        {
            "stdout": (stream, "true (bytes), false, or a comparator."),
            "stderr": (stream, "true (bytes), false, or a comparator."),
            "exit": (
                either("true, false or success", flag=FLAG, text=choice(["success"])),
                "true, false, or success to compare only whether it is zero.",
            ),
            "files": (
                either("true, false or a list of {root, glob}", flag=FLAG, list=list_of(_FILE_GLOB, 1)),
                "true (all of cwd and home), false, or the files to compare.",
            ),
            "formats": (list_of(file_format), "Comparators for the content of files."),
            "databases": (FLAG, "Whether SQLite files are compared, by schema and rows."),
            "tolerance": (
                or_null(comparator_shapes.TOLERANCE),
                "How far numbers in JSON, CSV and databases may differ.",
            ),
            "ignore": (list_of(checked(_IGNORE, one_of(*IGNORE_TARGETS))), "What to leave out, and why."),
            "result": (
                either("true, false or loose", flag=FLAG, text=choice(["loose"])),
                "true, false, or loose to let tuples equal lists and 1.0 equal 1.",
            ),
            "errors": (
                either(
                    "true, type or presence",
                    flag=only(True, "cannot be false; try presence"),
                    text=choice(["type", "presence"]),
                ),
                "How much of a raised error counts: true (type and message), type or presence.",
            ),
            older.IGNORED_TABLES: (list_of(PATH), "Older spelling of ignore: [{table}]."),
            older.IGNORED_TABLES_WHY: (REASON, f"The reason for {older.IGNORED_TABLES}."),
        }
    )


def default_rows(comparators: Comparators) -> Rows:
    return {
        **STEP,
        "steps": (list_of(table(STEP), 1), "Steps that run in order, in one sandbox."),
        "compare": (_compare(comparators), "What is compared, and how. By default everything, byte for byte."),
        "normalize": (
            list_of(checked(_MASK, constraints.replacement)),
            "Replacements made on both sides before comparing.",
        ),
        "expected_fail": (or_null(REASON), "Why this case is expected to differ."),
        "pass_env": (list_of(VARIABLE), "Variables inherited from the caller."),
        "secret_env": (list_of(VARIABLE), "Inherited variables whose values are never stored or shown."),
        "serial": (FLAG, "Runs the case while no other one runs."),
        "sampled": (FLAG, "Compares no output: each side must meet the checks instead."),
        "attempts": (whole_number(1), "How often each side runs a sampled case."),
        "min_pass": (whole_number(1), "In how many of those it must meet all checks."),
        "checks": (list_of(checked(_CHECK, constraints.check_keys)), "Conditions that a side's run must meet."),
        "doc": (TEXT, "What the case shows."),
        "symbols": (list_of(NAME), "The parts of the program that the case covers."),
        "symbols_from_stdout": (list_of(_SYMBOL_PATTERN), "Covered symbols, read from the output."),
        "tests": (list_of(NAME), "The original's tests that the case stands for."),
    }


def case_shape(defaults: Rows) -> Shape:
    own: Rows = {
        "id": (NAME, "The case's name, unique in the suite."),
        "each": (PATH, "A glob, relative to this file: one case for each matching file."),
    }
    return table(own | defaults, required=["id"])


def _known_format(number: int) -> None:
    if number != 1:
        raise ValueError(f"is {number}, and this likewise reads format 1")


def case_file_shape(case: Shape, defaults: Shape) -> Shape:
    rows: Rows = {
        "cases": (or_null(list_of(case)), "The cases."),
        "defaults": (or_null(defaults), "Keys that every case in this file starts from."),
        "format": (checked(whole_number(1), _known_format), "In a file that likewise wrote: its format."),
        "kind": (choice(["cases"]), "In a file that likewise wrote: what it is."),
        "$schema": (TEXT, "Where an editor finds the JSON Schema."),
    }
    return table(rows, required=["cases"])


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
    },
    required=["module"],
)
_SIDE = table(
    {
        "command": (COMMAND, "The program: a list of words, or text that is split as a shell would."),
        "probe": (COMMAND, "A program that answers calls."),
        "python": (_PYTHON, "A Python module that answers calls through the built-in probe."),
        "build": (either("text or a list of words", text=PATH, list=WORDS), "Runs once first, in this folder."),
        "sources": (list_of(PATH), "Globs of the files that the program is made from."),
        "env": (ENV, "Environment variables for this side alone."),
        "version": (_VERSION, "Refuses a program whose version text does not match."),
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
        **RULES_ROWS,
        **LAYERS_ROWS,
    }
    return table(rows, required=["ref", "port"] if needs_sides else [])
