"""Running a suite's cases one at a time, for a test runner that chooses their order."""

import contextlib

from likewise.core.atomic import locked
from likewise.core.case import Case
from likewise.core.results import CaseResult
from likewise.core.suite import Suite
from likewise.run.plan import Options, plan_of
from likewise.run.runner import outcomes_of
from likewise.storage.verdicts import Store
from likewise.workers.pool import Pool


class CaseRunner(contextlib.ExitStack):
    """Runs one case at a time, beside others like it. On closing, it stores its verdicts for `show` and `accept`."""

    def __init__(self, suite: Suite, options: Options, *, build: bool) -> None:
        super().__init__()
        self._suite, self._options, self._store = suite, options, Store(suite.root)
        self._lines: dict[str, bytes] = {}
        self._turns = self._store.made() / "turns"
        self._turns.mkdir(exist_ok=True)
        if not build:
            suite = suite._replace(ref=suite.ref._replace(build=()), port=suite.port._replace(build=()))
        with Pool(suite.root) as pool:
            self._plan = plan_of(suite, options, pool, self._store)
        self.enter_context(self._store.writing())
        self.callback(lambda: self._store.save(self._lines, keep_others=True) if self._lines else None)
        self._pool = self.enter_context(Pool(suite.root, contain=suite.contain))

    def run(self, case: Case) -> CaseResult:
        with locked(self._turns, shared=not case.serial):
            ((_, outcome),) = outcomes_of(self._plan, self._suite, [case], self._options, self._pool)
        self._lines[case.id] = outcome.line
        return outcome.result(case, self._plan)
