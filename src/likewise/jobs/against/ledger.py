"""The revision's ledger and its demands on `check`, against today's."""

from collections.abc import Iterator

from likewise.core.project_files import LEDGER_NAME
from likewise.core.suite import Suite
from likewise.jobs.against.changes import changes_between
from likewise.jobs.against.revision import Revision, files_line
from likewise.jobs.against.terms import SharedChanges, reference_at
from likewise.ledger.inventory import Inventory, inventory_of_reference
from likewise.ledger.ledger import Ledger, Proof
from likewise.ledger.published import read_committed, setbacks_since
from likewise.ledger.surface import RecordedSurface, Surface
from likewise.ledger.symbols import SymbolIndex
from likewise.programs.checkout import root_of
from likewise.programs.origin import program_if_installed
from likewise.report.loosening import Loosening
from likewise.workers.pool import Pool

_WAIVED = "passes only because it is now waived"


def weigh_ledger(
    revision: Revision, old: Suite, new: Suite, shared: SharedChanges, ledger: Ledger | None, *, replay: bool
) -> Iterator[Loosening | str]:
    """The loosenings, and a line for each change by which nothing passes. `ledger` is today's, if one was taken."""
    changes = changes_between(old.ledger, new.ledger, "ledger", but=("check", "coverage", "configured", "left_out"))
    changes += changes_between(old.generate, new.generate, "generate")
    yield from _lowered_demands(old, new)
    if old.ledger.configured or (old.root / LEDGER_NAME).exists():
        if not ledger:
            yield Loosening("setting", "[ledger]", "is gone")
        else:
            yield from _newly_waived(old, ledger, tuple(changes))
        if ledger and (changes or any(shared)):
            causes = (*changes, *shared.certain) or tuple(shared.possible)
            yield from _lost_symbols(_inventory(revision, old, new, shared, replay=replay), ledger, causes)
    if old.ledger.configured or old.ledger.coverage:
        then, now = ([waiver.subject for waiver in suite.ledger.waivers] for suite in (old, new))
        files = [subject for subject in now if subject.startswith("source:") and subject not in then]
        yield from (Loosening("symbol", subject, _WAIVED, tuple(changes)) for subject in files)
    if ledger and revision.changed_under(LEDGER_NAME) and (committed := read_committed(old.root)):
        edit = tuple(files_line([LEDGER_NAME]))
        setbacks = setbacks_since(committed._replace(passing=()), ledger)  # its cases have been weighed
        if setbacks:
            yield Loosening("setting", LEDGER_NAME, "has given up what was proven", edit, tuple(setbacks))
    yield from changes


def _lowered_demands(old: Suite, new: Suite) -> Iterator[Loosening]:
    """Each key of `[check]` is a demand that grows with its value. A stage that is left out demands nothing."""
    for key, then in old.ledger.check._asdict().items():
        now = getattr(new.ledger.check, key)
        if then and (not now or (now < then if isinstance(then, int | float) else now != then)):
            yield Loosening("setting", f"check.{key}", "demands less", tuple(changes_between(then, now, key)))
    if old.generate and not new.generate:
        yield Loosening("setting", "[generate]", "is gone")


def _inventory(revision: Revision, old: Suite, new: Suite, shared: SharedChanges, *, replay: bool) -> Inventory:
    """What the revision's reference has, by the revision's settings."""
    here = old._replace(root=new.root)
    with Pool(new.root) as pool:
        if replay:
            surface: Surface = RecordedSurface(program_if_installed(old.ref, here, pool), old, pool)
        else:
            surface = Surface(
                reference_at(revision, here, shared, pool).side if shared.has_files else old.ref, here, pool
            )
        root = root_of(old.ref, new.root) if old.ref.git else old.root
        ref, port = (side._replace(git="", root=root) for side in (old.ref, old.port))
        surface.suite = old._replace(root=root, ref=ref, port=port)
        return inventory_of_reference(surface)


def _lost_symbols(then: Inventory, ledger: Ledger, changes: tuple[str, ...]) -> Iterator[Loosening]:
    listed = {str(line.symbol) for line in ledger.lines}
    yield from (Loosening("symbol", name, "is gone", changes) for name in map(str, then.symbols) if name not in listed)


def _newly_waived(old: Suite, ledger: Ledger, changes: tuple[str, ...]) -> Iterator[Loosening]:
    """The symbols that a waiver or a known difference excuses, and that neither did in the revision."""
    index = SymbolIndex(line.symbol for line in ledger.lines)
    waived = {symbol for waiver in old.ledger.waivers for symbol in index.matching(waiver.subject)}
    declared = {case.id: case for case in old.cases if case.expected_fail or case.id in old.pins}
    for line in ledger.lines:
        if line.status is Proof.WAIVED and line.symbol not in waived:
            names = (name for id in line.cases if id in declared for name in declared[id].symbols)
            claimed = (each for name in names for each in index.named(name) or index.named(name.rpartition("#")[0]))
            is_found = any(declared[id].symbols_from_stdout for id in line.cases if id in declared)
            if not (is_found or line.symbol in claimed):
                yield Loosening("symbol", str(line.symbol), _WAIVED, changes, evidence=(f"why: {line.why}",))
