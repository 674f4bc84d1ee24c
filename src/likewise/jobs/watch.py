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
from likewise.programs.files import source_files
from likewise.storage.verdicts import Store

_SECONDS_BETWEEN_LOOKS = 0.2
_State = dict[Path, tuple[int, int]]  # when each file was changed, and its size


def watch_suite(
    config: Path | None,
    choose: Callable[[Suite], list[Case]],
    run: Callable[[Suite, list[Case]], Results],
    refused: Callable[[LikewiseError], None],
    reports: Iterable[str],
    out: TextIO,
) -> int:
    """Until Ctrl-C, run the cases that last failed and then all that are chosen."""
    written = set(map(os.path.realpath, reports))  # left out, or writing one would start the next run
    suite = open_suite(config)
    state = _state_of(suite, written)
    while True:
        try:
            suite = open_suite(config)
            state = _state_of(suite, written)  # before the run, so that a change during it counts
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
            state = _next_state(suite, written, state)
        except KeyboardInterrupt:  # no run was cut short, so the last one's reports stand
            return INTERRUPTED


def _next_state(suite: Suite, left_out: set[str], state: _State) -> _State:
    """Wait until something has changed and then stayed as it is: an editor saves in several steps."""
    previous = state
    while (now := _state_of(suite, left_out)) == state or now != previous:
        previous = now
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return now


def _state_of(suite: Suite, left_out: set[str]) -> _State:
    state = {}
    with contextlib.suppress(LikewiseError, OSError):  # a file may be gone for a moment
        for path in _watched(suite):
            if path.is_file() and os.path.realpath(path) not in left_out:
                state[path] = (path.stat().st_mtime_ns, path.stat().st_size)
    return state


def _watched(suite: Suite) -> Iterator[Path]:
    port = suite.port
    yield from (suite.config or suite.root, suite.root / KNOWN_NAME)
    case_files = {Path(os.path.abspath(case.place.file)) for case in suite.cases}
    yield from case_files
    for folder in {file.parent for file in case_files}:  # with their fixtures, and case files yet to come
        yield from find_files(folder, "fixtures/**" if suite.root.is_relative_to(folder) else "**")
    if not port.build:  # or these would be its products
        yield from (suite.root / word for word in port.started_words if len(word) < 255)
    for folder in map(suite.root.joinpath, port.python.path if port.python else ()):
        yield from find_files(folder, "**/*.py")
    if port.node:
        yield from find_files((suite.root / port.node.module).parent, "*.*js")
    yield from source_files(port, suite.root)
