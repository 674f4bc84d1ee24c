"""What `import likewise` offers. Its types are views, so that the inner ones stay free to change."""

import atexit
import io
import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.project_files import CONFIG_NAME
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Program, Suite
from likewise.programs.query import setup_of
from likewise.programs.resolve import resolve_command
from likewise.report.terminal.results import print_failure, print_results
from likewise.run.guards.programs import NamedFiles, program_warnings
from likewise.run.outcome import run_case
from likewise.run.plan import Options, plan_for
from likewise.run.runner import run_cases
from likewise.suite.adhoc import CommandLine, Data, suite_of_values
from likewise.workers.pool import Pool

_idle: list[tuple[int, Pool]] = []  # at most one, with the process that it belongs to
_turn = threading.Lock()


@dataclass(frozen=True)
class Difference:
    """One place where the sides disagree. `path` names the file, if it is one; `diff` is as a report shows it."""

    channel: str
    step: int | None
    path: str | None
    diff: str


@dataclass(frozen=True)
class Verdict:
    """What came of one case. `status` is one of the statuses, such as `same`, `differs`, `unstable` or `error`."""

    id: str
    status: str
    differences: tuple[Difference, ...]
    reason: str
    _source: tuple[CaseResult, Suite] = field(repr=False, compare=False)

    def assert_same(self) -> None:
        """Raises AssertionError, with the usual report, for any other status."""
        __tracebackhide__ = True
        if self.status != "same":
            print_failure(*self._source, out := io.StringIO())
            raise AssertionError(out.getvalue())

    def __bool__(self) -> bool:
        """So that `assert compare(…)` cannot pass on a difference."""
        return self.status == "same"


@dataclass(frozen=True)
class SuiteResults:
    """What came of a suite. `exit_status` is what `likewise run` would exit with."""

    cases: tuple[Verdict, ...]
    counts: Mapping[str, int]
    exit_status: int
    _source: Results = field(repr=False, compare=False)

    def assert_passed(self) -> None:
        """Raises AssertionError, with the usual report, unless `exit_status` is 0."""
        __tracebackhide__ = True
        if self.exit_status:
            print_results(self._source, out := io.StringIO())
            raise AssertionError(out.getvalue())

    def __bool__(self) -> bool:
        return not self.exit_status


def compare(
    ref: CommandLine,
    port: CommandLine,
    argv: Sequence[str | os.PathLike[str]] = (),
    stdin: Data = b"",
    files: Mapping[str, Data] | None = None,
    *,
    env: Mapping[str, str | None] | None = None,
    timeout: float = 60,
    allow_same: bool = False,
) -> Verdict:
    """Run both commands on one input, each in a clean sandbox, and compare all that they do.

    Raises LikewiseError for bad input, or a command that cannot start.
    """
    suite = suite_of_values(ref, port, argv, stdin, files or {}, env or {}, timeout)
    setup, (case,) = setup_of(suite), suite.cases
    # The verdict is not stored, so stamping the programs would only cost time.
    programs = (Program(side, resolve_command(side.command, side, suite, setup)) for side in (suite.ref, suite.port))
    plan = plan_for(suite, Options(allow_same=allow_same), *programs)
    named, pool = NamedFiles([plan.ref, plan.port], suite), _take_pool(suite.root)
    try:
        outcome = pool.call(partial(run_case, plan), (case, None))
    finally:
        _return_pool(pool)
    if changes := list(named.changes()):
        raise LikewiseError(*changes)
    for warning in (*suite.warnings, *(() if allow_same else program_warnings(plan.ref, plan.port, suite))):
        warnings.warn(warning, stacklevel=2)
    return _verdict(outcome.result(case, plan), suite)


def run_suite(path: str | os.PathLike[str] = ".", *, jobs: int | None = None, replay: bool = False) -> SuiteResults:
    """Do what `likewise run` does, without printing. `path` is a config, or the folder that holds likewise.toml."""
    from likewise.jobs.suites import open_suite

    if jobs is not None and jobs < 1:
        raise LikewiseError(f"jobs: should be at least 1, not {jobs}")
    suite = open_suite(Path(path, CONFIG_NAME) if os.path.isdir(path) else Path(path))
    results = run_cases(suite, suite.cases, Options(jobs, replay=replay))
    if results.interrupted:
        raise KeyboardInterrupt
    counts = {str(status): count for status, count in results.counts.items()}
    return SuiteResults(
        tuple(_verdict(result, suite) for result in results.cases), counts, results.exit_status, results
    )


def _verdict(result: CaseResult, suite: Suite) -> Verdict:
    verdict = result.verdict
    differences = tuple(
        Difference(channel=each.channel, step=each.step, path=each.path, diff=each.text) for each in verdict.differences
    )
    return Verdict(result.case.id, str(verdict.status), differences, reason=verdict.reason, _source=(result, suite))


def _take_pool(project: Path) -> Pool:
    """Each thread has a pool to itself, and a forked child never uses its parent's."""
    with _turn:
        owner, pool = _idle.pop() if _idle else (0, None)
    if pool and owner == os.getpid():
        if pool.project == project:
            return pool
        pool.close()
    return Pool(project)


def _return_pool(pool: Pool) -> None:
    with _turn:
        if not _idle:
            _idle.append((os.getpid(), pool))
            return
    pool.close()


@atexit.register
def _dismiss() -> None:
    for owner, pool in _idle:
        if owner == os.getpid():
            pool.close()
