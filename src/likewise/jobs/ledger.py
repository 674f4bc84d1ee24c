"""Taking the ledger and the test map, and publishing them."""

import contextlib
import copy
import os
from pathlib import Path
from typing import NamedTuple

from likewise.core.atomic import write_atomically
from likewise.core.errors import LikewiseError, NotInstalled
from likewise.core.project_files import LEDGER_NAME, PAGE_NAME, RECORDINGS_FOLDER
from likewise.core.suite import Program, Suite
from likewise.core.text import to_bytes
from likewise.coverage.measurement import RECORDED, measurement_json, read_measurement
from likewise.coverage.proof import Coverage
from likewise.ledger.evidence import Evidence, read_evidence
from likewise.ledger.inventory import Inventory, inventory_of_reference, take_inventory
from likewise.ledger.ledger import Ledger, build_ledger
from likewise.ledger.measured import read_coverage
from likewise.ledger.published import ledger_json, read_committed
from likewise.ledger.surface import Surface, require_ours, save_surface, surface_of
from likewise.ledger.test_map import TestMap, build_test_map
from likewise.programs.checkout import root_of, seen_from_reference
from likewise.programs.origin import Origin, origin_of, program_if_installed
from likewise.report.pages.parity import MARK, parity_page
from likewise.report.pages.test_map import write_test_map
from likewise.storage.recordings import Recordings
from likewise.storage.verdicts import Store
from likewise.workers.pool import Pool


class Survey(NamedTuple):
    """What the ledger and the test map both rest on."""

    suite: Suite
    ref: Program
    port: Program
    inventory: Inventory
    evidence: Evidence
    coverage: Coverage | None = None

    def ledger(self) -> Ledger:
        return build_ledger(*self)

    def test_map(self) -> TestMap | None:
        """Also writes it under `.likewise/`."""
        suite, settings = self.suite, self.suite.ledger
        if not settings.tests:
            if claiming := [case for case in suite.cases if case.tests]:
                raise LikewiseError(
                    f"{claiming[0].place}: unknown test {claiming[0].tests[0]}: [ledger] has no `tests`"
                )
            return None
        symbols, modules = list(map(str, self.inventory.code)), self.inventory.modules
        passing = set(self.evidence.passing)
        root = root_of(suite.ref, suite.root)
        test_map = build_test_map(root, settings.tests, settings.place, symbols, modules, suite.cases, passing)
        write_test_map(test_map, Store(suite.root).made())
        return test_map


def survey(suite: Suite, *, replay: bool = False) -> Survey:
    with Pool(suite.root) as pool:
        ref, port = (program_if_installed(side, suite, pool) for side in (suite.ref, suite.port))
        inventory = take_inventory(_at_its_revision(surface_of(ref, suite, pool, replay=replay)))
    evidence, coverage = read_evidence(suite, ref, port), None
    if suite.ledger.coverage and not evidence.stale:
        coverage, stale = read_coverage(suite, ref, port, evidence, replay=replay)
        evidence = Evidence(stale=(stale,)) if stale else evidence
    return Survey(suite=suite, ref=ref, port=port, inventory=inventory, evidence=evidence, coverage=coverage)


def _at_its_revision(surface: Surface) -> Surface:
    """The reference's surface, reading its files from its checkout if it has one. Both share their answers."""
    moved = copy.copy(surface)
    with contextlib.suppress(NotInstalled):  # then only a recording can answer
        moved.suite = seen_from_reference(surface.suite)
    return moved


def publish(ledger: Ledger, test_map: TestMap | None) -> list[Path]:
    data, page = ledger.suite.root / LEDGER_NAME, ledger.suite.root / PAGE_NAME
    read_committed(ledger.suite.root)  # refuses a later format
    if page.exists() and MARK.encode() not in page.read_bytes():
        raise LikewiseError(f"{os.path.relpath(page)}: was not written by likewise; move it away first")
    write_atomically(data, ledger_json(ledger))
    write_atomically(page, [to_bytes(parity_page(ledger, test_map))])
    suite, surface, measurement = ledger.suite, None, None
    recordings = Recordings(suite.root / RECORDINGS_FOLDER)
    if ledger.ref.runtime and any(recordings.path_of(case.id).exists() for case in suite.cases):
        with contextlib.suppress(LikewiseError):  # `record` says why, and so does a replay that misses it
            surface = record_surface(suite, origin_of(suite, ledger.ref))
        measurement = _record_coverage(suite, ledger.coverage) if ledger.coverage else None
    return [data, page, *filter(None, [surface, measurement])]


def _record_coverage(suite: Suite, coverage: Coverage) -> Path | None:
    """Records the measurement for machines without the reference. Returns the file, if it has changed."""
    measurement, path = coverage.measurement._replace(runtime=""), suite.root / RECORDED
    if read_measurement(path) == measurement:
        return None
    write_atomically(path, measurement_json(measurement))
    return path


def record_surface(suite: Suite, origin: Origin) -> Path | None:
    """Records what the ledger and `[generate]` ask of the reference. Returns the file, if it has changed."""
    require_ours(suite)
    with Pool(suite.root) as pool:
        surface = Surface(suite.ref, suite, pool)
        if suite.generate:
            surface.parser()
        inventory_of_reference(_at_its_revision(surface))
    return save_surface(surface, origin) if surface.answers else None
