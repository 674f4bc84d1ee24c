"""Each symbol's status, from the cases that name it."""

from collections import Counter, defaultdict
from enum import StrEnum
from typing import NamedTuple

from likewise.core.declaration import Declaration
from likewise.core.errors import LikewiseError
from likewise.core.suite import Program, Suite
from likewise.core.verdict import Status
from likewise.ledger.evidence import CaseEvidence, Evidence
from likewise.ledger.inventory import Inventory
from likewise.ledger.symbols import Symbol, SymbolIndex


class Proof(StrEnum):
    VERIFIED = "verified"
    WAIVED = "waived"
    FAILING = "failing"
    NAME_ONLY = "name-only"
    MISSING = "missing"

    @property
    def settled(self) -> bool:
        return self in (Proof.VERIFIED, Proof.WAIVED)


class Claim(NamedTuple):
    case: str
    facet: str


class Line(NamedTuple):
    """`cases` all name the symbol; `facets` are those of the passing ones. `why` is the reason for a waiver."""

    symbol: Symbol
    status: Proof
    facets: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    parse_only: bool = False
    why: str = ""


class Ledger(NamedTuple):
    suite: Suite
    ref: Program
    port: Program
    evidence: Evidence
    lines: list[Line]
    idle_waivers: list[Declaration]
    notes: list[str]

    @property
    def open_lines(self) -> list[Line]:
        return [line for line in self.lines if not line.status.settled]

    @property
    def proven(self) -> bool:
        return not (self.evidence.stale or self.open_lines or self.idle_waivers)

    @property
    def progress(self) -> dict[str, Counter[str]]:
        """Counts by kind and status. Flags that are verified only by `#parse` count as `parse only` instead."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for line in self.lines:
            counts[line.symbol.kind]["parse only" if line.parse_only else line.status] += 1
        return counts


def build_ledger(suite: Suite, ref: Program, port: Program, inventory: Inventory, evidence: Evidence) -> Ledger:
    index, problems = SymbolIndex(inventory.symbols), list[str]()
    claims, names = _claims(suite, evidence, index, problems), _port_names(suite, index, problems)
    if problems:
        raise LikewiseError(*dict.fromkeys(problems))
    waivers = [waiver for waiver in suite.ledger.waivers if not _is_left_out(waiver.subject, suite)]
    matches = {waiver: index.matching(waiver.subject) for waiver in waivers}
    waived = {symbol: waiver.why for waiver, symbols in matches.items() for symbol in symbols}
    lines = []
    for symbol in inventory.symbols:
        line = _line(symbol, claims.get(symbol, []), evidence.outcomes, waived.get(symbol))
        if line.status is Proof.MISSING and inventory.port_has(symbol, names.get(symbol, symbol.own_name)):
            line = line._replace(status=Proof.NAME_ONLY)
        lines.append(line)
    idle = [waiver for waiver, symbols in matches.items() if not symbols]
    return Ledger(suite, ref, port, evidence, lines, idle, [*evidence.doubts, *inventory.notes])


def _is_left_out(name: str, suite: Suite) -> bool:
    return name.partition(":")[0] in suite.ledger.left_out


def _claims(suite: Suite, evidence: Evidence, index: SymbolIndex, problems: list[str]) -> dict[Symbol, list[Claim]]:
    claims = defaultdict(list)
    for case in suite.cases:
        outcome = evidence.outcomes.get(case.id)
        for written in outcome.symbols if outcome else case.symbols:
            if _is_left_out(written, suite):
                continue
            name, _, facet = (
                written.rpartition("#") if "#" in written and not index.named(written) else (written, "", "")
            )
            try:
                claims[index.resolve(name)].append(Claim(case.id, facet))
            except ValueError as error:
                problems.append(f"{case.place}: {error}")
    return claims


def _port_names(suite: Suite, index: SymbolIndex, problems: list[str]) -> dict[Symbol, str]:
    names = {}
    for place, old, new in suite.ledger.renames:
        if not _is_left_out(old, suite):
            try:
                symbol = index.resolve(old)
            except ValueError as error:
                problems.append(f"{place}: {error}")
            else:
                names[symbol] = symbol._replace(local=new.replace("::", ".")).own_name
    return names


def _line(symbol: Symbol, claims: list[Claim], outcomes: dict[str, CaseEvidence], waiver: str | None) -> Line:
    ran = [outcomes[claim.case] for claim in claims if claim.case in outcomes]
    facets = {claim.facet for claim in claims if claim.case in outcomes and outcomes[claim.case].passes}
    cases = tuple(dict.fromkeys(claim.case for claim in claims))
    line = Line(symbol, Proof.MISSING, tuple(sorted(facets - {""})), cases)
    declared = [outcome.declared for outcome in ran if outcome.status is Status.KNOWN and outcome.declared]
    if any(outcome.status.exit_status for outcome in ran) or any(it.kind == "gap" for it in declared):
        return line._replace(status=Proof.FAILING)
    if facets:
        return line._replace(status=Proof.VERIFIED, parse_only=symbol.kind == "flag" and facets == {"parse"})
    if why := waiver or "; ".join(dict.fromkeys(it.why for it in declared)):
        return line._replace(status=Proof.WAIVED, why=why)
    return line
