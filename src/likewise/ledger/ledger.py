"""Each symbol's status, from the cases that name it, and those that were measured to run it."""

from collections import Counter, defaultdict
from enum import StrEnum
from typing import NamedTuple

from likewise.core.declaration import Declaration
from likewise.core.errors import LikewiseError
from likewise.core.globs import glob_matches
from likewise.core.settings import CODE_KINDS
from likewise.core.suite import Program, Suite
from likewise.core.text import some_of
from likewise.core.verdict import Status
from likewise.coverage.proof import Coverage, Share
from likewise.ledger.evidence import CaseEvidence, Evidence
from likewise.ledger.inventory import Inventory
from likewise.ledger.symbols import INFORMING, Symbol, SymbolIndex

_SOURCE = "source:"  # starts a waiver of sources that cannot be read
MEASURED = "measured"  # the facet of a function whose lines are all proven


class Proof(StrEnum):
    VERIFIED = "verified"
    WAIVED = "waived"
    FAILING = "failing"
    NAME_ONLY = "name-only"
    MISSING = "missing"

    @property
    def settled(self) -> bool:
        return self in (Proof.VERIFIED, Proof.WAIVED)


class Line(NamedTuple):
    """A symbol's status, the `cases` that name it, the `facets` of those that pass, and `why` it is waived.

    `proofs` are the passing cases that it rests on, apart from claims of `#parse`. A measured function has a `share`.
    """

    symbol: Symbol
    status: Proof
    facets: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    parse_only: bool = False
    why: str = ""
    proofs: tuple[str, ...] = ()
    share: Share | None = None

    @property
    def is_partly_proven(self) -> bool:
        return self.share is not None and self.share.proven < self.share.of


class Ledger(NamedTuple):
    """Every symbol's status. `doubts` are reasons why it fails whatever those are; `notes` fail nothing."""

    suite: Suite
    ref: Program
    port: Program
    evidence: Evidence
    lines: list[Line]
    idle_waivers: list[Declaration]
    doubts: list[str]
    notes: list[str]
    coverage: Coverage | None = None

    @property
    def proven(self) -> bool:
        is_sound = not (self.evidence.stale or self.idle_waivers or self.doubts)
        return is_sound and all(line.status.settled for line in self.lines)

    @property
    def progress(self) -> dict[str, Counter[str]]:
        """Counts by kind and status. Flags that are verified only by `#parse` count as `parse only` instead."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for line in self.lines:
            counts[line.symbol.kind]["parse only" if line.parse_only else line.status] += 1
        return counts


def build_ledger(
    suite: Suite,
    ref: Program,
    port: Program,
    inventory: Inventory,
    evidence: Evidence,
    coverage: Coverage | None = None,
) -> Ledger:
    index, settings = SymbolIndex(inventory.symbols), suite.ledger
    claims = _claims(suite, evidence, index)
    renamed = {index.resolve(old, place): new for place, old, new in settings.renames if _is_listed(old, suite)}
    if index.problems:
        raise LikewiseError(*dict.fromkeys(index.problems))
    matches = {each: index.matching(each.subject) for each in settings.waivers if _is_listed(each.subject, suite)}
    waived = {symbol: waiver.why for waiver, symbols in matches.items() for symbol in symbols}
    lines, remarks = [], list[str]()
    for symbol in inventory.symbols:
        if coverage and symbol.kind in ("function", "method"):
            line = _measured_line(symbol, claims[symbol], evidence.outcomes, waived.get(symbol), coverage, remarks)
        else:
            line = _line(symbol, claims[symbol], evidence.outcomes, waived.get(symbol))
        in_port = symbol._replace(local=renamed[symbol].replace("::", ".")) if symbol in renamed else symbol
        if line.status is Proof.MISSING and inventory.port_has(in_port):
            line = line._replace(status=Proof.NAME_ONLY)
        lines.append(line)
    doubts, notes = [*evidence.doubts, *_too_little(lines)], [*inventory.notes, *remarks]
    notes += [
        f"{id} verifies nothing, since {each.no_proof}"
        for id, each in evidence.outcomes.items()
        if each.no_proof and each.symbols
    ]
    idle = [waiver for waiver, symbols in matches.items() if not symbols]
    unmeasured = coverage.measurement.unmeasured if coverage else []
    idle = [waiver for waiver in idle if not any(waives_source(waiver, file) for file in unmeasured)]
    for file, cause in inventory.unread.items():
        waivers = [each for each in matches if waives_source(each, file)]
        idle = [waiver for waiver in idle if waiver not in waivers]
        unlisted = f"{file}: nothing is listed, as {cause}"
        if waivers:
            notes.append(f"{unlisted}; waived: {waivers[0].why}")
        elif set(settings.kinds).isdisjoint(CODE_KINDS):
            notes.append(unlisted)
        else:
            doubts.append(f'{unlisted}; a waiver of "{_SOURCE}{file}" accepts that')
    return Ledger(
        suite=suite,
        ref=ref,
        port=port,
        evidence=evidence,
        lines=lines,
        idle_waivers=idle,
        doubts=doubts,
        notes=notes,
        coverage=coverage,
    )


def weakly_proven(ledger: Ledger) -> dict[Symbol, str]:
    """The verified symbols that a port could earn without doing their work, each with the reason."""
    weak = {}
    for line in ledger.lines:
        if line.status is Proof.VERIFIED and not line.proofs:
            weak[line.symbol] = "it is proven only by #parse"
        elif line.status is Proof.VERIFIED and all(ledger.evidence.outcomes[id].ref_failed for id in line.proofs):
            weak[line.symbol] = f"it is proven only by cases in which the reference fails: {some_of(line.proofs)}"
    return weak


def waives_source(waiver: Declaration, file: str) -> bool:
    glob = waiver.subject.removeprefix(_SOURCE)
    return waiver.subject.startswith(_SOURCE) and (glob == file or glob_matches(glob, file))


def _too_little(lines: list[Line]) -> list[str]:
    """The doubt about a ledger that a port which does no work could earn."""
    verified = [line for line in lines if line.status is Proof.VERIFIED]
    of_work = [line for line in verified if not line.parse_only and line.symbol.local not in INFORMING]
    if any(line.parse_only for line in verified) and not of_work:
        return ["nothing but #parse is proven; add cases that show what the flags do, and claim those without #parse"]
    if all(line.status is Proof.WAIVED for line in lines):
        return ["every symbol is waived, so nothing is proven"]
    return []


def _is_listed(name: str, suite: Suite) -> bool:
    return name.partition(":")[0] not in suite.ledger.left_out


def _claims(suite: Suite, evidence: Evidence, index: SymbolIndex) -> dict[Symbol, dict[str, set[str]]]:
    """For each symbol, the ids of the cases that name it, each with the facets that it claims."""
    claims: dict[Symbol, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for case in suite.cases:
        for name in evidence.outcomes.get(case.id, case).symbols:
            facet = ""
            if "#" in name and not index.named(name):
                name, _, facet = name.rpartition("#")
            if _is_listed(name, suite) and (symbol := index.resolve(name, case.place)):
                claims[symbol][case.id].add(facet)
    return claims


def _line(symbol: Symbol, claims: dict[str, set[str]], outcomes: dict[str, CaseEvidence], waiver: str | None) -> Line:
    ran = {id: outcomes[id] for id in claims if id in outcomes}
    facets = {facet for id, outcome in ran.items() if outcome.passes for facet in claims[id]}
    line = Line(symbol=symbol, status=Proof.MISSING, facets=tuple(sorted(facets - {""})), cases=tuple(claims))
    declared = [outcome.declared for outcome in ran.values() if outcome.status is Status.KNOWN and outcome.declared]
    if any(outcome.fails for outcome in ran.values()):
        return line._replace(status=Proof.FAILING)
    if facets:
        proofs = tuple(id for id, outcome in ran.items() if outcome.passes and claims[id] != {"parse"})
        return line._replace(status=Proof.VERIFIED, parse_only=symbol.kind == "flag" and not proofs, proofs=proofs)
    if why := waiver or "; ".join(dict.fromkeys(each.why for each in declared)):
        return line._replace(status=Proof.WAIVED, why=why)
    return line


def _measured_line(
    symbol: Symbol,
    claims: dict[str, set[str]],
    outcomes: dict[str, CaseEvidence],
    waiver: str | None,
    coverage: Coverage,
    notes: list[str],
) -> Line:
    """A function's line where coverage is known. What the reader should know of it is added to `notes`."""
    proof = coverage.of_function(str(symbol))
    entered = proof.entered if proof else frozenset()
    proving = entered & coverage.proving
    # A claim that nothing bears out proves nothing, but a failing case is never set aside.
    idle = [id for id in claims if outcomes[id].passes and id not in proving]
    counting = {id: facets for id, facets in claims.items() if id not in idle and (id in entered or outcomes[id].fails)}
    line = _line(symbol, counting, outcomes, waiver)._replace(share=proof.share if proof else Share())
    if idle:
        cause = "it was not seen to enter it, or is vacuous or blind" if proof else "its coverage is unknown"
        notes.append(f"the claim of {symbol} by {some_of(idle)} does not count, as {cause}")
    if not proof or line.status is Proof.FAILING:
        return line
    failing = sorted(id for id in entered if outcomes[id].fails)
    if proof.share.of and proof.share.proven == proof.share.of:
        if failing:
            notes.append(f"every line of {symbol} is proven, but failing cases enter it too: {some_of(failing)}")
        if proving <= coverage.loose:
            cases = some_of(sorted(proving))
            notes.append(f"{symbol} is entered only by cases that leave a result or stdout uncompared: {cases}")
        facets = tuple(sorted({*line.facets, MEASURED}))
        return line._replace(status=Proof.VERIFIED, facets=facets, proofs=tuple(sorted(proving)), why="")
    if (beyond := [id for id in failing if id in proof.beyond]) and line.status is not Proof.WAIVED:
        return line._replace(status=Proof.FAILING, cases=tuple(dict.fromkeys([*line.cases, *beyond])))
    return line._replace(facets=tuple(facet for facet in line.facets if facet != MEASURED))
