"""Progress on stderr: a bar on a terminal, a line now and then elsewhere, and nothing for a quick run."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from likewise.core.results import CaseResult
from likewise.report.terminal.printer import is_terminal

_SECONDS_BEFORE_BAR = 0.5
_SECONDS_BETWEEN_LINES = 10.0


@contextlib.contextmanager
def progress(total: int) -> Iterator[Callable[[CaseResult], None]]:
    """Show progress, and give the function to call with each finished case."""
    terminal = is_terminal(sys.stderr)
    due = time.monotonic() + (_SECONDS_BEFORE_BAR if terminal else _SECONDS_BETWEEN_LINES)
    done = failing = 0
    bar = None

    def advance(result: CaseResult) -> None:
        nonlocal bar, done, due, failing
        done += 1
        failing += bool(result.verdict.status.exit_status)
        if bar is not None:
            bar.set_postfix_str(f"{failing:,} failing", refresh=False)
            bar.update()
        elif done < total and time.monotonic() >= due:
            if terminal:
                bar = _start_bar(total, done, f"{failing:,} failing")
            else:
                print(f"{done:,} of {total:,} cases, {failing:,} failing", file=sys.stderr, flush=True)
                due = time.monotonic() + _SECONDS_BETWEEN_LINES

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


def _start_bar(total: int, done: int, postfix: str) -> Any:
    import threading

    from tqdm import tqdm

    # Workers are forked, so there must be no monitor thread; and the default lock would bring in multiprocessing.
    bar: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
    bar.set_lock(threading.RLock())
    layout = "{n_fmt}/{total_fmt} cases{postfix} |{bar}| {remaining} left"
    return bar(
        total=total, initial=done, postfix=postfix, bar_format=layout, miniters=1, leave=False, dynamic_ncols=True
    )
