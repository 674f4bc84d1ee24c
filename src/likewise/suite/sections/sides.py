"""The config's `[ref]` and `[port]`."""

from collections.abc import Iterable
from typing import Any

from likewise.core.case import Case
from likewise.core.step_kind import StepKind, Tables
from likewise.core.suite import NodeModule, PythonModule, Side, VersionCheck
from likewise.suite.formats.document import Mistakes, Spot
from likewise.suite.schema.shapes import FLAG, Rows, checked, choice, list_of, mapping, spellings, table
from likewise.suite.schema.values import COMMAND, ENV, NAME, PATH, PATTERN, SCRIPT, WORD, script_words, words_of
from likewise.suite.sections.coverage import COVERAGE
from likewise.suite.sections.serve import SERVE, serve_of


def _keys_fit_together(side: dict[str, Any]) -> None:
    python = side.get("python", {})
    probes = [key for key in ("probe", "node") if key in side] + (["python"] if "module" in python else [])
    is_only_an_environment = (
        python.get("requires") and "path" not in python and side.keys() & {"command", "probe", "serve"}
    )
    if "python" in side and "module" not in python and not is_only_an_environment:
        raise ValueError("python needs the key module, unless it only has requires for a command or a probe")
    if not (probes or "command" in side or "serve" in side):
        raise ValueError("needs the key command, or probe, python or node for calls, or serve for requests")
    if probes[1:]:
        raise ValueError(f"has only one of {' and '.join(probes)}")
    if "rename" in side and not probes:
        raise ValueError("rename is for calls, so needs the key probe, python or node")
    for key in ("version", "argv0"):
        if key in side and "command" not in side:
            raise ValueError(f"{key} needs the key command")


def _function_name(text: str) -> None:
    if text.count(":") != 1 or not all(part.isidentifier() for part in text.replace(":", ".").split(".")):
        raise ValueError("should be module:function")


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
        "encode": (checked(NAME, _function_name), "A module:function that has the first say on any value."),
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
SIDE_ROWS: Rows = {
    "ref": (checked(_SIDE, _keys_fit_together), "The original."),
    "port": (checked(_SIDE, _keys_fit_together), "The replacement."),
}


def configured_side(name: str, keys: dict[str, Any], top: Spot) -> Side:
    written = next(word for word in spellings(name) if word in top.document.parsed.data)
    version, python = keys.get("version"), keys.get("python")
    return Side(
        name,
        top.at(written, next(key for key in ("command", "probe", "python", "node", "serve") if key in keys)).place,
        command=words_of(keys.get("command", ())),
        env=keys.get("env", {}),
        build=script_words(keys.get("build", ())),
        sources=tuple(keys.get("sources", ())),
        version=VersionCheck(tuple(version.get("argv", ["--version"])), version["matches"]) if version else None,
        probe=words_of(keys.get("probe", ())),
        python=python and _python(python),
        node=NodeModule(**keys["node"]) if "node" in keys else None,
        argv0=keys.get("argv0"),
        git=keys.get("git", ""),
        rename=keys.get("rename", {}),
        serve=serve_of(keys["serve"]) if "serve" in keys else None,
        independent=keys.get("independent", False),
    )


def _python(keys: dict[str, Any]) -> PythonModule:
    return PythonModule(
        module=keys.get("module", ""),
        path=tuple(keys.get("path", ())),
        interpreter=words_of(keys.get("interpreter", ())),
        requires=tuple(keys.get("requires", ())),
        encode=keys.get("encode", ""),
        preload=tuple(keys.get("preload", ())),
    )


def require_what_cases_use(tables: Tables, sides: Iterable[Side], cases: Iterable[Case], mistakes: Mistakes) -> None:
    first_users: dict[tuple[StepKind, str | None], Case] = {}  # by the kind of a step, and its `by`
    for case in cases:
        for step in case.steps:
            # A service's case may have scripts that only seed its data or call it.
            if not (step.shell and any(other.request for other in case.steps)):
                first_users.setdefault((tables.kind_of(step), step.by), case)
    for side in sides:
        # A built-in probe is a probe, and a `python` without a module is only an environment.
        offered = side._replace(probe=(side.module,) if side.module else side.probe, python=None)
        for kind in tables.kinds:
            user = first_users.get((kind, None)) or first_users.get((kind, side.name))
            if user and (keys := kind.missing_keys(offered)):
                mistakes.add(side.place, f"{side.name} needs the key {keys}, for the case {user.id} ({user.place})")
