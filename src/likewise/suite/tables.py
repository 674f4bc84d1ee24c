"""Every key that a user may write. These tables both validate files and become the JSON Schema."""

from collections.abc import Collection, Mapping
from typing import Any

from likewise.core.suite import Limits
from likewise.suite import checks, older
from likewise.suite.shapes import (
    FLAG,
    Rows,
    Shape,
    checked,
    choice,
    either,
    for_editors,
    list_of,
    mapping,
    number,
    one_of,
    only,
    or_null,
    table,
    text,
    whole_number,
)

Comparators = Mapping[str, Collection[str]]

TEXT = text()
NAME = text(checks.not_blank, checks.one_line)
REASON = text(checks.reason)
_WORD = text(checks.no_nul)
_ARGUMENT = for_editors(_WORD, type=["string", "number", "boolean"])  # as an editor reads unquoted YAML
_PATH = text(checks.not_blank, checks.no_nul)
_SANDBOX_PATH = text(checks.not_blank, checks.no_nul, checks.inside_sandbox)
_PATTERN = text(checks.pattern)
_VARIABLE = text(checks.no_nul, checks.variable_name)
_ENV = mapping(_VARIABLE, or_null(_ARGUMENT))

_CONTENT: Rows = {
    "text": (TEXT, "Text, written as UTF-8."),
    "base64": (text(checks.decode_base64), "Any bytes, in base64."),
    "from": (_PATH, "A file or folder, relative to this file."),
}
_FILE: Rows = {
    **_CONTENT,
    "link": (_PATH, "Makes a symbolic link to this target."),
    "dir": (only(True, "can only be true"), "Makes a folder."),
    "mode": (text(checks.octal_mode), 'Permissions in octal, such as "755".'),
}
_STDIN = either("text, or a table such as {from: PATH}", text=TEXT, table=checked(table(_CONTENT), one_of(*_CONTENT)))
_FILES = mapping(
    _SANDBOX_PATH,
    either(
        "text, or a table such as {from: PATH}",
        text=TEXT,
        table=checked(table(_FILE), one_of(*_CONTENT, "link", "dir"), checks.file_options),
    ),
)

# A step has at most one action. The shared keys are those that may stand beside `steps`.
ACTIONS: Rows = {
    "argv": (list_of(_ARGUMENT), "Arguments after the side's command."),
    "shell": (text(checks.not_blank, checks.no_nul), "A /bin/sh script in which `subject` runs this side."),
}
SHARED_STEP_KEYS: Rows = {
    "env": (_ENV, "Environment variables; null removes one."),
    "files": (_FILES, "Written into the working folder beforehand."),
    "home_files": (_FILES, "Written into the home folder beforehand."),
    "timeout": (number(gt=0), "Seconds that a step may take."),
    "mode": (choice(["pipe"]), "What the standard streams are connected to."),
}
STEP: Rows = {**ACTIONS, "stdin": (_STDIN, "Standard input; empty if left out."), **SHARED_STEP_KEYS}

_TOLERANCE = table(
    {
        "abs": (number(ge=0), "The largest absolute difference that counts as equal."),
        "rel": (number(ge=0), "The largest relative difference that counts as equal."),
    }
)
_COMPARATOR_OPTIONS: Rows = {"tolerance": (_TOLERANCE, "How far numbers may differ.")}

IGNORE_TARGETS: Rows = {
    "file": (_SANDBOX_PATH, "A glob of files to leave out."),
    "table": (_PATH, "A database table to leave out."),
    "column": (text(checks.table_column), "TABLE.COLUMN to leave out."),
    "json": (text(checks.not_blank, checks.json_path), "A JSONPath of values to leave out."),
}
_IGNORE = table({**IGNORE_TARGETS, "why": (REASON, "Why this may differ.")}, required=["why"])
_FILE_GLOB = table(
    {
        "root": (choice(["cwd", "home"]), "The folder that the glob starts in; cwd if left out."),
        "glob": (_SANDBOX_PATH, "The files to compare."),
    },
    required=["glob"],
)
_MASK = table(
    {
        "on": (list_of(choice(["stdout", "stderr", "files", "paths", "databases", "result"]), 1), "Where it applies."),
        "pattern": (_PATTERN, "A regular expression; ^ and $ match at each line."),
        "replace": (TEXT, "What a match becomes; \\1 is the first group. Nothing if left out."),
        "numbered": (FLAG, "Numbers each distinct match, so that repeats stay visible."),
        "dotall": (FLAG, "Lets a dot match a newline."),
        "why": (REASON, "Why this may differ."),
    },
    required=["on", "pattern", "why"],
)
_SYMBOL_PATTERN = table(
    {
        "prefix": (TEXT, "Put before each name that is found."),
        "pattern": (_PATTERN, "Finds the names in stdout."),
        "facet": (NAME, "The aspect of those symbols that the case covers."),
        "step": (whole_number(0), "The step whose stdout is searched, counted from 0."),
    },
    required=["prefix", "pattern"],
)


def _compare(comparators: Comparators) -> Shape:
    def takes_its_options(given: dict[str, Any]) -> None:
        for option in sorted(given.keys() & _COMPARATOR_OPTIONS.keys() - set(comparators[given["as"]])):
            raise ValueError(f"{given['as']} takes no {option}")

    name = choice(list(comparators))
    rows: Rows = {"as": (name, "The comparator's name."), **_COMPARATOR_OPTIONS}
    with_options = checked(table(rows, required=["as"]), takes_its_options)
    stream = either("true, false or a comparator", flag=FLAG, text=name, table=with_options)
    file_format = table({"glob": (_SANDBOX_PATH, "The files to compare this way."), **rows}, required=["glob", "as"])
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
            "formats": (list_of(checked(file_format, takes_its_options)), "Comparators for the content of files."),
            "databases": (FLAG, "Whether SQLite files are compared, by schema and rows."),
            "tolerance": (or_null(_TOLERANCE), "How far numbers in JSON and databases may differ."),
            "ignore": (list_of(checked(_IGNORE, one_of(*IGNORE_TARGETS))), "What to leave out, and why."),
            older.IGNORED_TABLES: (list_of(_PATH), "Older spelling of ignore: [{table}]."),
            older.IGNORED_TABLES_WHY: (REASON, f"The reason for {older.IGNORED_TABLES}."),
        }
    )


def default_rows(comparators: Comparators) -> Rows:
    return {
        **STEP,
        "steps": (list_of(table(STEP), 1), "Steps that run in order, in one sandbox."),
        "compare": (_compare(comparators), "What is compared, and how. By default everything, byte for byte."),
        "normalize": (list_of(checked(_MASK, checks.replacement)), "Replacements made on both sides before comparing."),
        "expected_fail": (or_null(REASON), "Why this case is expected to differ."),
        "pass_env": (list_of(_VARIABLE), "Variables inherited from the caller."),
        "secret_env": (list_of(_VARIABLE), "Inherited variables whose values are never stored or shown."),
        "serial": (FLAG, "Runs the case while no other one runs."),
        "sampled": (only(False, "sampled cases are not supported"), "Outputs are compared, not sampled."),
        "doc": (TEXT, "What the case shows."),
        "symbols": (list_of(NAME), "The parts of the program that the case covers."),
        "symbols_from_stdout": (list_of(_SYMBOL_PATTERN), "Covered symbols, read from the output."),
        "tests": (list_of(NAME), "The original's tests that the case stands for."),
    }


def case_shape(defaults: Rows) -> Shape:
    own: Rows = {
        "id": (NAME, "The case's name, unique in the suite."),
        "each": (_PATH, "A glob, relative to this file: one case for each matching file."),
    }
    return table(own | defaults, required=["id"])


def case_file_shape(case: Shape, defaults: Shape) -> Shape:
    rows: Rows = {
        "cases": (or_null(list_of(case)), "The cases."),
        "defaults": (or_null(defaults), "Keys that every case in this file starts from."),
        "$schema": (TEXT, "Where an editor finds the JSON Schema."),
    }
    return table(rows, required=["cases"])


_WORDS = checked(list_of(_WORD), checks.command_words)
_VERSION = table(
    {
        "argv": (list_of(_WORD), "Arguments that print the version; --version if left out."),
        "matches": (_PATTERN, "A regular expression that the output must hold."),
    },
    required=["matches"],
)
_SIDE = table(
    {
        "command": (
            either("text or a list of words", text=text(checks.no_nul, checks.command_line), list=_WORDS),
            "The program: a list of words, or text that is split as a shell would.",
        ),
        "build": (either("text or a list of words", text=_PATH, list=_WORDS), "Runs once first, in this folder."),
        "sources": (list_of(_PATH), "Globs of the files that the program is made from."),
        "env": (_ENV, "Environment variables for this side alone."),
        "version": (_VERSION, "Refuses a program whose version text does not match."),
    },
    required=["command"],
)
_LIMITS = table(
    {
        key: (whole_number(1) if Limits.__annotations__[key] is int else number(gt=0), f"{default:,} if left out.")
        for key, default in Limits._field_defaults.items()
    }
)


def config_shape(defaults: Shape) -> Shape:
    rows: Rows = {
        "cases": (list_of(_PATH), "Case files, folders or globs; the folder cases if left out."),
        "jobs": (whole_number(1), "How many cases run at once; the usable cores if left out."),
        "ref": (_SIDE, "The original."),
        "port": (_SIDE, "The replacement."),
        "defaults": (defaults, "Keys that every case starts from."),
        "limits": (_LIMITS, "Bounds on time and size."),
    }
    return table(rows, required=["ref", "port"])
