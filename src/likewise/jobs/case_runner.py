"""Running a suite's cases one at a time, for a test runner that chooses their order."""

import contextlib
from collections.abc import Mapping

from likewise.core.atomic import locked
from likewise.core.case import Case
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Suite
from likewise.core.verdict import Status, Verdict
from likewise.run.plan import Options, RunGuard, plan_of
from likewise.run.runner import outcomes_of
from likewise.storage.verdicts import Store
from likewise.workers.pool import Pool


class CaseRunner(contextlib.ExitStack):
    """Runs one case at a time, beside others like it. On closing, it stores its verdicts for `show` and `accept`."""

    def __init__(self, suite: Suite, options: Options, *, build: bool) -> None:
        super().__init__()
        self._suite, self._options, self._store = suite, options, Store(suite.root)
        self._lines: dict[str, bytes] = {}
        self._failures: dict[str, str | None] = {}
        self._turns = self._store.made() / "turns"
        self._turns.mkdir(exist_ok=True)
        if not build:
            suite = suite._replace(ref=suite.ref._replace(build=()), port=suite.port._replace(build=()))
        with Pool(suite.root) as pool:
            self._plan = plan_of(suite, options, pool, self._store)
        self.guard = RunGuard(self._plan, suite)
        self.enter_context(self._store.writing())
        self.callback(self._save)
        self._pool = self.enter_context(Pool(suite.root, contain=suite.contain))

    def undecided(self, failures: Mapping[str, str | None]) -> tuple[str, ...]:
        """Why the run shows nothing, given how the reference failed in each case that ran here or elsewhere."""
        cases = [case for case in self._suite.cases if case.id in failures]
        verdicts = (Verdict(Status.SAME, ref_failure=failures[case.id]) for case in cases)
        ran = tuple(CaseResult(case, "", verdict) for case, verdict in zip(cases, verdicts, strict=True))
        due = tuple(case for case in self._suite.cases if not (case.sampled and self._options.no_sampled))
        results = Results(
            self._suite._replace(cases=due), self._plan.ref, self._plan.port, cases=ran, selected=len(ran)
        )
        return self.guard.checked(results).undecided

    def run(self, case: Case) -> CaseResult:
        with locked(self._turns, shared=not case.serial):
            ((_, outcome),) = outcomes_of(self._plan, self._suite, [case], self._options, self._pool)
        self._lines[case.id] = outcome.line
        if outcome.verdict.status is not Status.SKIPPED:
            self._failures[case.id] = outcome.verdict.ref_failure
        return outcome.result(case, self._plan)

    def _save(self) -> None:
        if self._lines:
            self._store.save(self._lines, keep_others=True, undecided=self.undecided(self._failures))
