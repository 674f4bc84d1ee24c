"""Running a suite again whenever the port or the cases change."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from likewise.core.case import Case
from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.core.project_files import KNOWN_NAME
from likewise.core.results import INTERRUPTED, Results
from likewise.core.suite import Suite
from likewise.jobs.suites import open_suite
from likewise.programs.fingerprint import source_files
from likewise.storage.verdicts import Store

_SECONDS_BETWEEN_LOOKS = 0.2


def watch_suite(
    config: Path | None,
    choose: Callable[[Suite], list[Case]],
    run: Callable[[Suite, list[Case]], Results],
    refused: Callable[[LikewiseError], None],
    reports: Iterable[str],
    out: TextIO,
) -> int:
    """Until Ctrl-C, run the cases that last failed and then all that are chosen."""
    watcher = _Watcher(open_suite(config), reports)
    while True:
        try:
            watcher.follow(suite := open_suite(config))
            cases, statuses = choose(suite), Store(suite.root).statuses()
            failed = [case for case in cases if case.id in statuses and statuses[case.id].exit_status]
            for due in [failed, cases] if 0 < len(failed) < len(cases) else [cases]:
                if run(suite, due).interrupted:
                    return INTERRUPTED
                out.flush()
        except LikewiseError as refusal:  # the next save may mend it
            refused(refusal)
        print("\nwatching for changes; Ctrl-C stops", file=out, flush=True)
        try:
            watcher.wait()
        except KeyboardInterrupt:  # no run was cut short, so the last one's reports stand
            return INTERRUPTED


class _Watcher:
    def __init__(self, suite: Suite, reports: Iterable[str]) -> None:
        self._reports = set(map(os.path.realpath, reports))  # or writing one would start the next run
        self.follow(suite)

    def follow(self, suite: Suite) -> None:
        """Note the files as they are before a run, so that a change during the run counts."""
        self._suite = suite
        self._state = self._look()

    def wait(self) -> None:
        """Wait until something has changed and then stayed as it is: an editor saves in several steps."""
        previous = self._state
        while (now := self._look()) == self._state or now != previous:
            previous = now
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        self._state = now

    def _look(self) -> dict[Path, tuple[int, int]]:
        state = {}
        with contextlib.suppress(LikewiseError, OSError):  # a file may be gone for a moment
            for path in self._files():
                if path.is_file() and os.path.realpath(path) not in self._reports:
                    state[path] = (path.stat().st_mtime_ns, path.stat().st_size)
        return state

    def _files(self) -> Iterator[Path]:
        suite, port = self._suite, self._suite.port
        yield from (suite.config or suite.root, suite.root / KNOWN_NAME)
        case_files = {Path(os.path.abspath(case.place.file)) for case in suite.cases}
        yield from case_files
        for folder in {file.parent for file in case_files}:  # with their fixtures, and case files yet to come
            yield from find_files(folder, "fixtures/**" if suite.root.is_relative_to(folder) else "**")
        if not port.build:  # or these would be its products
            yield from (suite.root / word for word in port.command + port.probe if len(word) < 255)
        for folder in map(suite.root.joinpath, port.python.path if port.python else ()):
            yield from find_files(folder, "**/*.py")
        yield from source_files(port, suite.root)
