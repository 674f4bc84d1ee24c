"""The config's `[ledger]` and `[generate]`."""

import re
from typing import Any

from likewise.core.declaration import Declaration
from likewise.core.errors import did_you_mean
from likewise.core.patterns import compile_pattern
from likewise.core.settings import CODE_KINDS, Extractor, GenerateSettings, LedgerSettings, Rename
from likewise.suite.formats.document import Spot
from likewise.suite.schema.shapes import FLAG, Rows, Shape, checked, list_of, mapping, one_of, table, text
from likewise.suite.schema.values import COMMAND, NAME, PATH, PATTERN, REASON, TEXT, WORD, words_of
from likewise.suite.sections.coverage import CHECK_ROWS, check_settings, coverage_settings


def _kind(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][\w-]*", name):
        raise ValueError("should be one word, such as tool or setting")


def _one_group(pattern: str) -> None:
    if compile_pattern(pattern).groups != 1:
        raise ValueError("should have exactly one group, around the name; write (?:…) for others")


def _stdin_needs_argv(extractor: dict[str, Any]) -> None:
    if "stdin" in extractor and "argv" not in extractor:
        raise ValueError("stdin needs the key argv")


def _parser_name(name: str) -> None:
    if not re.fullmatch(r".+:[\w.]+", name):
        raise ValueError("should be file.py:attribute or module:attribute")


_EXTRACTOR = table(
    {
        "kind": (text(_kind), "The kind of the symbols that it finds."),
        "pattern": (checked(PATTERN, _one_group), "A regular expression whose one group is a name."),
        "files": (list_of(PATH, 1), "Globs of the files to search."),
        "argv": (list_of(WORD), "Arguments for the reference, whose output is searched."),
        "stdin": (TEXT, "The reference's input."),
    },
    required=["kind", "pattern"],
)
_WAIVER = table({"symbol": (NAME, "A glob of symbols."), "why": (REASON, "Why they need no proof.")}, ["symbol", "why"])
_LEDGER = table(
    {
        "kinds": (list_of(text(_kind), 1), "The kinds of symbol to list; all if left out."),
        "help": (FLAG, "Reads flags from the reference's --help."),
        "openapi": (PATH, "The reference's OpenAPI description, whose operations are the kind route."),
        "tests": (list_of(PATH), "Globs of the reference's Python tests, for the test map."),
        "extract": (list_of(checked(_EXTRACTOR, one_of("files", "argv"), _stdin_needs_argv)), "Further kinds."),
        "rename": (mapping(NAME, NAME), "For a symbol, its name in the port."),
        "waive": (list_of(_WAIVER), "Symbols that need no proof."),
    }
)


def ledger_rows(defaults: Shape) -> Rows:
    generate: Rows = {
        "parser": (text(_parser_name), "The reference's argparse parser, click command or Typer app, or its main()."),
        "interpreter": (COMMAND, "The Python that can import it; the one that runs likewise if left out."),
        "output": (PATH, "The case file to write; cases/generated.json if left out."),
        "skip": (list_of(NAME), "Globs of the ids to leave out."),
        "defaults": (defaults, "Case keys for the generated cases."),
    }
    return {
        "ledger": (_LEDGER, "What the reference has, and so what there is to prove."),
        "generate": (table(generate, required=["parser"]), "Cases generated from the reference's parser."),
        **CHECK_ROWS,
    }


def ledger_settings(config: dict[str, Any], spot: Spot) -> LedgerSettings:
    keys, top = config.get("ledger", {}), spot._replace(path=())
    extractors = tuple(_extractor(given, spot.at("extract", at)) for at, given in enumerate(keys.get("extract", ())))
    flags = ["flag"] if keys.get("help") or "generate" in config else []
    routes = ["route"] if "openapi" in keys else []
    others = list(dict.fromkeys([*flags, *routes, *(extractor.kind for extractor in extractors)]))
    code = CODE_KINDS if config.get("ref", {}).get("sources") or not others else ()
    kinds = tuple(dict.fromkeys(keys.get("kinds") or [*code, *others]))
    for kind in sorted(set(kinds) - {*CODE_KINDS, *others}):
        cure = "set help = true, or add [generate]" if kind == "flag" else "add a [[ledger.extract]]"
        cure = "set openapi" if kind == "route" else cure
        spot.at("kinds").refuse(f"nothing finds the kind {kind}{did_you_mean(kind, [*CODE_KINDS, *others])}; {cure}")
    return LedgerSettings(
        place=spot.place,
        configured="ledger" in config,
        kinds=kinds,
        left_out=tuple(kind for kind in (*CODE_KINDS, "flag", *others) if kind not in kinds and "kinds" in keys),
        help=keys.get("help", False),
        tests=tuple(keys.get("tests", ())),
        extractors=extractors,
        renames=tuple(Rename(spot.at("rename", old).place, old, new) for old, new in keys.get("rename", {}).items()),
        waivers=tuple(
            Declaration(kind="waiver", why=given["why"], place=spot.at("waive", at).place, subject=given["symbol"])
            for at, given in enumerate(keys.get("waive", ()))
        ),
        coverage=coverage_settings(config, top),
        check=check_settings(config, top),
        openapi=keys.get("openapi", ""),
    )


def _extractor(keys: dict[str, Any], spot: Spot) -> Extractor:
    extractor = Extractor(place=spot.place, **keys)
    return extractor._replace(files=tuple(extractor.files), argv=tuple(extractor.argv))


def generate_settings(keys: dict[str, Any], spot: Spot) -> GenerateSettings:
    settings = GenerateSettings(spot.at("parser").place, **keys)
    return settings._replace(interpreter=words_of(settings.interpreter), skip=tuple(settings.skip))
