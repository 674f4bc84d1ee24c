"""A suite's cases as pytest items. `pytest_likewise` loads this only for `--likewise`."""

import io
import os
from collections import defaultdict
from collections.abc import Generator, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.results import CaseResult
from likewise.core.text import visible
from likewise.core.verdict import Status
from likewise.jobs.case_runner import CaseRunner
from likewise.jobs.suites import open_suite
from likewise.report.terminal.results import print_failure
from likewise.run.plan import Options


class Plugin:
    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        options = Options(no_sampled=option.likewise_no_sampled, replay=option.likewise_replay)
        # Under xdist the controller has built the sides before any worker starts.
        builds = not hasattr(config, "workerinput")
        try:
            self.suite = open_suite(option.likewise_config and Path(option.likewise_config))
            if all(case.sampled and options.no_sampled for case in self.suite.cases):
                why = "every case is sampled" if self.suite.cases else "the suite has no cases"
                raise LikewiseError(f"likewise would compare nothing: {why}")
            self.runner = None if option.collectonly else CaseRunner(self.suite, options, build=builds)
        except LikewiseError as refusal:
            raise pytest.UsageError(*map(visible, refusal.problems)) from None
        self.files: dict[Path, list[Case]] = defaultdict(list)
        for case in self.suite.cases:
            self.files[Path(case.place.file).resolve()].append(case)
        self._on_the_way = {path for file in self.files for path in (file, *file.parents)}
        self._entered_for_cases: set[Path] = set()
        self._failures: dict[str, str | None] = {}
        self._undecided: tuple[str, ...] = ()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """Case files that pytest's own search would miss are added, unless the user has picked among them."""
        config = session.config
        given = [Path(config.invocation_params.dir, word.partition("::")[0]).resolve() for word in config.args]
        reached = {file for file in self.files if any(file.is_relative_to(path) for path in given)}
        if not (reached and config.args_source == pytest.Config.ArgsSource.ARGS):
            config.args = [*config.args, *map(str, self.files)]

    @pytest.hookimpl(wrapper=True)
    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> Generator[None, Any, Any]:
        """pytest passes over folders such as `build` and `dist`. They are entered, but for their cases alone."""
        ignored = (yield) or collection_path.parent in self._entered_for_cases
        if not ignored:
            return None
        if collection_path.resolve() not in self._on_the_way or _is_ignored_by_option(collection_path, config):
            return True
        self._entered_for_cases.add(collection_path)
        return False

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix == ".py" or file_path.resolve() not in self.files:
            return None
        return CaseFile.from_parent(parent, path=file_path, plugin=self)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """A case file may have been reached both by its name and through its folder."""
        items[:] = {item.case.id if isinstance(item, CaseItem) else id(item): item for item in items}.values()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        """Puts how the reference failed on the report, which is all that xdist sends to its controller."""
        report = yield
        if isinstance(item, CaseItem) and item.result and item.result.verdict.status is not Status.SKIPPED:
            report.likewise = {item.case.id: item.result.verdict.ref_failure}
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._failures |= getattr(report, "likewise", {})

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.runner and not hasattr(session.config, "workerinput"):
            self._undecided = self.runner.undecided(self._failures)
            if self._undecided and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
                session.exitstatus = 2

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for warning in self.runner.guard.warnings if self.runner else ():
            terminalreporter.line(visible(f"likewise warning: {warning}"), yellow=True)
        for reason in self._undecided:
            terminalreporter.line(visible(f"likewise cannot tell: {reason}"), red=True, bold=True)

    def pytest_unconfigure(self) -> None:
        if self.runner:
            self.runner.close()


def _is_ignored_by_option(path: Path, config: pytest.Config) -> bool:
    names, globs = (map(os.path.abspath, given or ()) for given in (config.option.ignore, config.option.ignore_glob))
    return str(path) in names or any(fnmatch(str(path), glob) for glob in globs)


class CaseFile(pytest.File):
    def __init__(self, *, plugin: Plugin, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._plugin = plugin

    def collect(self) -> Iterator[pytest.Item]:
        for case in self._plugin.files[self.path.resolve()]:
            yield CaseItem.from_parent(self, name=case.id, case=case, plugin=self._plugin)


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case, plugin: Plugin, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.case, self._plugin = case, plugin
        self.result: CaseResult | None = None

    def setup(self) -> None:
        """The case runs here, so that one in `error` is an error to pytest too, and no mere failure."""
        assert self._plugin.runner
        self.result = self._plugin.runner.run(self.case)
        self.user_properties.append(("likewise", str(self.result.verdict.status)))
        if self.result.verdict.status is Status.ERROR:
            self._fail()

    def runtest(self) -> None:
        assert self.result
        verdict = self.result.verdict
        if verdict.status is Status.SKIPPED:
            pytest.skip(verdict.reason)
        if verdict.status is Status.KNOWN and verdict.declared:
            pytest.xfail(visible(verdict.declared.why))
        if verdict.status.exit_status:
            self._fail()

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, (self.case.place.line or 1) - 1, self.name

    def _fail(self) -> None:
        assert self.result
        print_failure(self.result, self._plugin.suite, out := io.StringIO())
        pytest.fail(out.getvalue(), pytrace=False)
