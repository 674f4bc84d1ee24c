"""What `likewise harvest` tells."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import TextIO

from likewise.core.project_files import json_by_line
from likewise.core.text import counted, ended
from likewise.harvest.outcome import Harvest
from likewise.harvest.uses import Cause
from likewise.report.terminal.printer import STATUS_STYLES, Printer
from likewise.report.wording import shortened

_LONGEST_EXAMPLE = 200
_SECONDS_BETWEEN_LINES = 10.0
# What follows a count of uses, and the cure.
_CAUSES = {
    Cause.MOCK: ("depended on a mock", "write a case with real values or a stub, or keep that test as it is"),
    Cause.NO_FORM: (
        "had an argument or a result with no form in a case",
        "write that case by hand: `$call` builds any argument of a function, and `shell` a command's streams",
    ),
    Cause.TOO_LARGE: ("had too much input or output", "write a smaller case by hand, or raise a limit named above"),
    Cause.NOISY: ("gave two replays that differ", "mask what varies under [defaults], and harvest again"),
    Cause.SECRET: ("held the value of a secret", "write that case by hand, and pass the value with secret_env"),
    Cause.CUT_SHORT: (
        "ended by a signal or a closed pipe",
        "write that case by hand, with `shell` for a pipe or `keys` for a signal",
    ),
    Cause.UNFAITHFUL: (
        "did something else in the sandbox",
        "pass --env NAME for a variable that matters; a clock, a server or a far file needs a case by hand",
    ),
}
_CAUSES_IN_A_CAPTURE = _CAUSES | {
    Cause.NO_FORM: ("had no form in a case", "write that step by hand"),
    Cause.SECRET: ("held a credential where no variable can stand", "write that step by hand, with {env.NAME}"),
    Cause.UNFAITHFUL: (
        "got another answer than in the capture",
        "give the reference the accounts and data that the capture needs, or capture a session that makes its own",
    ),
}


@contextlib.contextmanager
def replay_progress(total: int) -> Iterator[Callable[[], None]]:
    """Say now and then how far the replays are, and give the function to call after each."""
    done, due = 0, time.monotonic() + _SECONDS_BETWEEN_LINES

    def advance() -> None:
        nonlocal done, due
        done += 1
        if time.monotonic() >= due:
            print(f"replayed {done:,} of {counted(total, 'case')}", file=sys.stderr, flush=True)
            due = time.monotonic() + _SECONDS_BETWEEN_LINES

    yield advance


def print_harvest(harvest: Harvest, out: TextIO) -> None:
    printer, file = Printer(out), os.path.relpath(harvest.file)
    for each in harvest.dropped:
        what, cure = _told(harvest, each.cause)
        example = f"for example: {_cut(each.example)}" + (f"  (in {each.test})" if each.test else "")
        detail, *rules = each.detail.split("\n") if each.cause is Cause.NOISY else [each.detail]
        lines = [example, *filter(None, [_cut(detail)]), f"cure: {cure}", *(f"  {rule}" for rule in rules)]
        printer.section(f"dropped: {counted(each.uses, 'use')} {what}", lines)
    needed = [f"{name}: {where}" for name, where in harvest.variables.items()]
    printer.section("set these variables before a run; the capture has their values", needed)
    printer.gap()
    failed = [f"the tests {ended(harvest.tests_status)}".replace(" was ", " were ")] if harvest.tests_status else []
    for warning in (*failed, *harvest.unreached, *harvest.notes):
        printer.line(("warning: ", "yellow"), warning)
    printer.gap()
    counts = f"{counted(harvest.seen, 'use')} seen, {harvest.distinct:,} distinct, {harvest.kept:,} kept"
    if harvest.left_out:
        counts += f" ({harvest.left_out:,} left out by --most)"
    if harvest.added:
        done = f"added {counted(len(harvest.added), 'case')} to {file}; compare them with `likewise run`"
    else:
        done = f"nothing is new to {file}" if harvest.kept else "nothing was written"
    printer.line((f"{counts}: {done}", STATUS_STYLES[harvest.exit_status]))


def harvest_json(harvest: Harvest) -> Iterator[bytes]:
    head = {
        "format": 1,
        "kind": "harvest",
        "side": harvest.side,
        "tests_exit": harvest.tests_status,
        "file": os.path.relpath(harvest.file),
        "seen": harvest.seen,
        "distinct": harvest.distinct,
        "kept": harvest.kept,
        "left_out": harvest.left_out,
        "variables": harvest.variables,
    }
    warnings = [*harvest.unreached, *harvest.notes]
    dropped = (
        each._asdict() | {"example": _cut(each.example), "cure": _told(harvest, each.cause)[1]}
        for each in harvest.dropped
    )
    return json_by_line(head, dropped=dropped, added=harvest.added, warnings=warnings)


def _told(harvest: Harvest, cause: Cause) -> tuple[str, str]:
    return (_CAUSES_IN_A_CAPTURE if harvest.is_from_capture else _CAUSES)[cause]


def _cut(text: str) -> str:
    return shortened(text, _LONGEST_EXAMPLE)
