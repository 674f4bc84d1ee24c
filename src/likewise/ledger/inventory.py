"""Everything that the reference has, and which of those names the port has too."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.core.patterns import find_all
from likewise.core.settings import CODE_KINDS, Extractor
from likewise.core.suite import Suite
from likewise.core.text import read_user_text
from likewise.ledger.code import Code, distinct_symbols, read_code
from likewise.ledger.surface import Surface
from likewise.ledger.symbols import Symbol
from likewise.programs.files import has_sources_here, source_files
from likewise.surface.help.reader import survey_help
from likewise.surface.routes import routes_of
from likewise.surface.source.names import Names, folded, names_in
from likewise.workers.pool import Pool


class Inventory(NamedTuple):
    """What both sides have. `code` is all that `modules` define, also where `symbols` leaves those kinds out."""

    symbols: list[Symbol]
    code: list[Symbol]
    modules: list[str]
    port: Names
    notes: list[str]
    unread: dict[str, str]

    def port_has(self, symbol: Symbol) -> bool:
        name = folded(symbol.own_name)
        return name in self.port.identifiers or (symbol.kind not in CODE_KINDS and name in self.port.literals)


def take_inventory(ref: Surface) -> Inventory:
    suite, settings = ref.suite, ref.suite.ledger
    needing = [suite.ref] if settings.tests else []
    if any(kind in CODE_KINDS for kind in settings.kinds):
        needing = [suite.ref, suite.port]
    if lacking := [side for side in needing if not side.sources]:
        cure = "or set `kinds` under [ledger] to flags and extracted kinds"
        raise LikewiseError(*(f"{side.place}: the ledger needs `sources` for {side.name}, {cure}" for side in lacking))
    inventory = inventory_of_reference(ref)
    if not inventory.symbols:
        lack = f"{settings.place}: the reference has no symbol of kind {', '.join(settings.kinds)}"
        raise LikewiseError(lack, *(f"{file}: {cause}" for file, cause in inventory.unread.items()))
    return inventory._replace(port=_port_names(suite, ref.pool))


def inventory_of_reference(ref: Surface) -> Inventory:
    """The inventory without the port's names. This asks all that the ledger needs of the reference."""
    suite, settings = ref.suite, ref.suite.ledger
    if suite.ref.sources and (settings.tests or any(kind in CODE_KINDS for kind in settings.kinds)):
        question = ["code", suite.ref.sources, settings.tests]
        code = ref.answer(
            question, lambda: _as_json(read_code(suite), suite), is_here=has_sources_here(suite.ref, suite.root)
        )
    else:
        code = _as_json(Code(), suite)
    found = [*(Symbol(*each) for each in code["distinct"]), *_offered(ref)]
    return Inventory(
        symbols=sorted({str(symbol): symbol for symbol in found if symbol.kind in settings.kinds}.values()),
        code=[Symbol(*each) for each in code["defined"]],
        modules=code["modules"],
        port=Names(frozenset(), frozenset()),
        notes=code["notes"],
        unread=code["unread"],
    )


def _as_json(code: Code, suite: Suite) -> dict[str, Any]:
    symbols = {"distinct": list(distinct_symbols(code, suite.root)), "defined": list(code.files)}
    return {**symbols, "modules": code.modules, "notes": code.notes, "unread": code.unread}


def _offered(surface: Surface) -> Iterator[Symbol]:
    """Flags and extracted kinds. Of the port, only what it tells when it is run."""
    suite, side = surface.suite, surface.side
    settings, is_ref = suite.ledger, side.name == "ref"
    if "flag" in settings.kinds and suite.generate and is_ref:
        from likewise.surface.parser import flag_names, parser_of

        yield from (Symbol("flag", name, name.rpartition("/")[2]) for name in flag_names(parser_of(surface.parser())))
    if "flag" in settings.kinds and settings.help:
        helps = survey_help(surface.output)
        flags = [(path, word) for path, help in helps.items() for flag in help.flags for word in flag.spellings]
        if not flags:
            raise LikewiseError(f"{settings.place}: help = true, but the {side.title}'s --help shows no flag")
        yield from (Symbol("flag", "/".join([*path, word]), word) for path, word in flags)
    if is_ref:
        yield from (Symbol("route", str(route), route.path) for route in routes_of(suite))
    for extractor in settings.extractors:
        if extractor.kind in settings.kinds and (is_ref or not extractor.files):
            yield from (Symbol(extractor.kind, name, name) for name in _extracted(extractor, surface))


def _extracted(extractor: Extractor, surface: Surface) -> list[str]:
    if not extractor.files:
        return _matches(extractor, [surface.output(extractor.argv, extractor.stdin)])
    root = surface.suite.root
    return surface.answer(
        ["names", extractor.files, extractor.pattern],
        lambda: _matches(extractor, _texts(extractor, root)),
        is_here=any(find_files(root, glob) for glob in extractor.files),
    )


def _texts(extractor: Extractor, root: Path) -> Iterator[str]:
    for glob in extractor.files:
        if not (paths := find_files(root, glob)):
            raise LikewiseError(f"{extractor.place}: no file matches {glob}")
        yield from (read_user_text(path, os.path.relpath(path)) for path in paths)


def _matches(extractor: Extractor, texts: Iterable[str]) -> list[str]:
    try:
        names = [name for text in texts for name in find_all(extractor.pattern, text)]
    except TimeoutError:
        raise LikewiseError(f"{extractor.place}: the pattern timed out; simplify it") from None
    if not names:
        raise LikewiseError(f"{extractor.place}: the pattern {extractor.pattern} finds no {extractor.kind}")
    return names


def _port_names(suite: Suite, pool: Pool) -> Names:
    """The names in the port's sources, or without sources, those that its own help and output show."""
    identifiers, literals = set[str](), set[str]()
    if not suite.port.sources:
        with contextlib.suppress(LikewiseError):  # a port that tells nothing has no names
            literals.update(folded(symbol.own_name) for symbol in _offered(Surface(suite.port, suite, pool)))
    for path in source_files(suite.port, suite.root):
        names = names_in(path, os.path.relpath(path))
        identifiers |= names.identifiers
        literals |= names.literals
    return Names(frozenset(identifiers), frozenset(literals))
