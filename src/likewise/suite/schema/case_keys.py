"""The keys of a case file, with those that the step kinds and channels add."""

from likewise.core.case import SymbolPattern
from likewise.core.step_kind import Tables
from likewise.suite.formats.arguments import scalar
from likewise.suite.schema import constraints, shapes
from likewise.suite.schema.comparators import TOLERANCE, Comparators
from likewise.suite.schema.shapes import FLAG, Field, Fields, Rows, Shape, checked, choice, list_of, or_null, table
from likewise.suite.schema.values import (
    ENV,
    FILES,
    HTTP_STUBS,
    NAME,
    PATH,
    PATTERN,
    REASON,
    SANDBOX_PATH,
    SIDE,
    STUBS,
    TEXT,
    VARIABLE,
)

_JSON_PATH = shapes.text(constraints.not_blank, constraints.json_path)
_CHECK = table(
    {
        "kind": (choice(constraints.CHECK_KEYS), "What is checked."),
        "step": (shapes.whole_number(0), "The step, counted from 0; the last if left out."),
        "side": (SIDE, "The one side that it is for; both if left out."),
        "pattern": (PATTERN, "What the stream must hold."),
        "sql": (PATH, "A query whose first cell is checked."),
        "database": (SANDBOX_PATH, "A glob that picks the database, when there are several."),
        "op": (choice(["==", "!=", "<", "<=", ">", ">="]), "How the cell relates to value; == if left out."),
        "value": (checked(shapes.ANYTHING, scalar), "The status (of exit, 0 if left out), or the cell's value."),
    },
    required=["kind"],
)
_SYMBOL_PATTERN = table(
    {
        "prefix": (TEXT, "Put before each name that is found."),
        "pattern": (PATTERN, "Finds the names in stdout."),
        "facet": (NAME, "The aspect of those symbols that the case covers."),
        "step": (shapes.whole_number(0), "The step whose stdout is searched, counted from 0."),
    },
    required=["prefix", "pattern"],
)


def _known_format(number: int) -> None:
    if number != 1:
        raise ValueError(f"is {number}, and this likewise reads format 1")


_MASK: Rows = {
    "pattern": (PATTERN, "A regular expression; ^ and $ match at each line."),
    "replace": (TEXT, "What a match becomes; \\1 is the first group. Nothing if left out."),
    "numbered": (FLAG, "Numbers each distinct match, so that repeats stay visible."),
    "dotall": (FLAG, "Lets a dot match a newline."),
    "why": (REASON, "Why this may differ."),
}
# The keys of any step that may also stand beside `steps`.
_SHARED_STEP_KEYS: Rows = {
    "env": (ENV, "Environment variables; null removes one."),
    "files": (FILES, "Written into the working folder beforehand."),
    "home_files": (FILES, "Written into the home folder beforehand."),
    "stubs": (STUBS, "Commands that get a stand-in, each with its replies. Every call is compared."),
    "http_stubs": (HTTP_STUBS, "Services that get a stand-in at {stub.NAME}, each with its replies."),
    "timeout": (shapes.number(gt=0), "Seconds that a step may take."),
}
_STEP_COMPARE_KEYS = ("stdout", "stderr", "exit", "result", "errors", "response")
CASE_FIELDS: Fields = {
    "pass_env": Field(list_of(VARIABLE), "Variables inherited from the caller."),
    "secret_env": Field(list_of(VARIABLE), "Inherited variables whose values are never stored or shown."),
    "postgres": Field(shapes.choice(["required", "optional"]), "Whether each side must connect to its database."),
    "serial": Field(FLAG, "Runs the case while no other one runs."),
    "sampled": Field(FLAG, "Compares no output: each side must meet the checks instead."),
    "attempts": Field(shapes.whole_number(1), "How often each side runs a sampled case."),
    "min_pass": Field(shapes.whole_number(1), "In how many of those it must meet all checks."),
    "doc": Field(TEXT, "What the case shows."),
    "symbols": Field(list_of(NAME), "The parts of the program that the case covers."),
    "symbols_from_stdout": Field(
        list_of(_SYMBOL_PATTERN),
        "Covered symbols, read from the output.",
        read=lambda given: tuple(SymbolPattern(**one) for one in given),
    ),
    "tests": Field(list_of(NAME), "The original's tests that the case stands for."),
}


class CaseKeys:
    """All that a case may hold. `defaults` is the shape of what a config or a file may give every case."""

    def __init__(self, tables: Tables, comparators: Comparators) -> None:
        self.tables = tables
        self.kind_of_key = {key: kind for kind in tables.kinds for key in kind.keys()}  # noqa: SIM118
        self.misfits = {kind: self.kind_of_key.keys() - kind.keys() for kind in tables.kinds}
        self.actions = {action for kind in tables.kinds for action in kind.actions}
        self.shared = {*_SHARED_STEP_KEYS, *(key for kind in tables.kinds for key in kind.shared_keys)}
        self.compare = {key: field for each in tables.channels for key, field in each.keys(comparators).items()}
        self.ignores = {key: row for channel in tables.channels for key, row in channel.ignore_keys().items()}
        self.ignores["json"] = _JSON_PATH, "A JSONPath of values to leave out."
        self.step: Rows = {
            **{key: row for kind in tables.kinds for key, row in kind.keys().items()},
            "by": (SIDE, "The side that does this step in both runs. Its output is not compared."),
            **_SHARED_STEP_KEYS,
        }
        rows: Rows = {
            **self.step,
            "steps": (
                list_of(table({**self.step, "compare": self._step_compare()}), 1),
                "Steps that run in order, in one sandbox.",
            ),
            "compare": (self._compare(), "What is compared, and how. By default everything, byte for byte."),
            "normalize": (list_of(self._mask()), "Replacements made on both sides before comparing."),
            "expected_fail": (or_null(REASON), "Why this case is expected to differ."),
            "checks": (list_of(checked(_CHECK, constraints.check_keys)), "Conditions that a side's run must meet."),
            **shapes.rows_of(CASE_FIELDS),
        }
        own: Rows = {
            "id": (NAME, "The case's name, unique in the suite."),
            "each": (PATH, "A glob, relative to this file: one case for each matching file."),
        }
        self.defaults, self.case = table(rows), table({**own, **rows}, required=["id"])

    def file(self, case: Shape) -> Shape:
        rows: Rows = {
            "cases": (or_null(list_of(case)), "The cases."),
            "defaults": (or_null(self.defaults), "Keys that every case in this file starts from."),
            "format": (checked(shapes.whole_number(1), _known_format), "In a file that likewise wrote: its format."),
            "kind": (choice(["cases"]), "In a file that likewise wrote: what it is."),
            "$schema": (TEXT, "Where an editor finds the JSON Schema."),
        }
        return table(rows, required=["cases"])

    def _compare(self) -> Shape:
        ignore = table({**self.ignores, "why": (REASON, "Why this may differ.")}, required=["why"])
        return table(
            {
                **shapes.rows_of(self.compare),
                "tolerance": (or_null(TOLERANCE), "How far numbers may differ."),
                "ignore": (list_of(checked(ignore, shapes.one_of(*self.ignores))), "What to leave out, and why."),
                shapes.IGNORED_TABLES: (list_of(PATH), "Older spelling of ignore: [{table}]."),
                shapes.IGNORED_TABLES_WHY: (REASON, f"The reason for {shapes.IGNORED_TABLES}."),
            }
        )

    def _step_compare(self) -> tuple[Shape, str]:
        sorts = {key: self.ignores[key] for key in ("json", "header")}
        ignore = checked(table({**sorts, "why": (REASON, "Why this may differ.")}, ["why"]), shapes.one_of(*sorts))
        rows: Rows = {
            **shapes.rows_of({key: self.compare[key] for key in _STEP_COMPARE_KEYS}),
            "tolerance": (or_null(TOLERANCE), "How far numbers in this step's output may differ."),
            "ignore": (list_of(ignore), "What to leave out of this step's JSON or headers, and why."),
        }
        return table(rows), "How this step's own output is compared, laid over the case's compare."

    def _mask(self) -> Shape:
        on = list_of(choice([word for channel in self.tables.channels for word in channel.masks]), 1)
        keys = table({"on": (on, "Where it applies."), **_MASK}, required=["on", "pattern", "why"])
        return checked(keys, constraints.replacement)
