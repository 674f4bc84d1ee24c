"""Everything that the reference has, and which of those names the port has too."""

import contextlib
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.core.patterns import find_all
from likewise.core.settings import CODE_KINDS, Extractor
from likewise.core.suite import Side, Suite
from likewise.core.text import read_user_text
from likewise.ledger.code import Code, distinct_symbols, read_code
from likewise.ledger.symbols import Symbol
from likewise.programs.files import source_files
from likewise.programs.prepare import find_programs
from likewise.programs.query import ask, setup_of
from likewise.surface.help.reader import survey_help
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


def take_inventory(suite: Suite, pool: Pool) -> Inventory:
    settings = suite.ledger
    needing = [suite.ref] if settings.tests else []
    if any(kind in CODE_KINDS for kind in settings.kinds):
        needing = [suite.ref, suite.port]
    if lacking := [side for side in needing if not side.sources]:
        cure = "or set `kinds` under [ledger] to flags and extracted kinds"
        raise LikewiseError(*(f"{side.place}: the ledger needs `sources` for {side.name}, {cure}" for side in lacking))
    code = read_code(suite) if needing else Code()
    found = [*distinct_symbols(code, suite.root), *_offered(suite.ref, suite, pool)]
    symbols = sorted({str(symbol): symbol for symbol in found if symbol.kind in settings.kinds}.values())
    if not symbols:
        lack = f"{settings.place}: the reference has no symbol of kind {', '.join(settings.kinds)}"
        raise LikewiseError(lack, *(f"{file}: {cause}" for file, cause in code.unread.items()))
    return Inventory(
        symbols=symbols,
        code=list(code.files),
        modules=code.modules,
        port=_port_names(suite, pool),
        notes=code.notes,
        unread=code.unread,
    )


def _offered(side: Side, suite: Suite, pool: Pool) -> Iterator[Symbol]:
    """Flags and extracted kinds. Of the port, only what it tells when it is run."""
    settings, is_ref = suite.ledger, side is suite.ref
    if "flag" in settings.kinds and suite.generate and is_ref:
        from likewise.surface.parser import flag_names, inspect_parser

        yield from (Symbol("flag", name, name.rpartition("/")[2]) for name in flag_names(inspect_parser(suite, pool)))
    if "flag" in settings.kinds and settings.help:
        helps = survey_help(_asker(side, suite, pool))
        flags = [(path, word) for path, help in helps.items() for flag in help.flags for word in flag.spellings]
        if not flags:
            raise LikewiseError(f"{settings.place}: help = true, but the {side.title}'s --help shows no flag")
        yield from (Symbol("flag", "/".join([*path, word]), word) for path, word in flags)
    for extractor in settings.extractors:
        if extractor.kind in settings.kinds and (is_ref or not extractor.files):
            yield from (Symbol(extractor.kind, name, name) for name in _extracted(extractor, side, suite, pool))


def _asker(side: Side, suite: Suite, pool: Pool) -> Callable[..., str]:
    setup = setup_of(suite)
    return partial(ask, pool, suite, setup, find_programs([side], suite, pool)[0])


def _extracted(extractor: Extractor, side: Side, suite: Suite, pool: Pool) -> list[str]:
    texts = [] if extractor.files else [_asker(side, suite, pool)(extractor.argv, extractor.stdin)]
    for glob in extractor.files:
        if not (paths := find_files(suite.root, glob)):
            raise LikewiseError(f"{extractor.place}: no file matches {glob}")
        texts += [read_user_text(path, os.path.relpath(path)) for path in paths]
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
            literals.update(folded(symbol.own_name) for symbol in _offered(suite.port, suite, pool))
    for path in source_files(suite.port, suite.root):
        names = names_in(path, os.path.relpath(path))
        identifiers |= names.identifiers
        literals |= names.literals
    return Names(frozenset(identifiers), frozenset(literals))
