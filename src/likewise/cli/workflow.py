"""Running in a GitHub Actions workflow, whose runner obeys `::` commands in whatever a step prints."""

import contextlib
import os
import stat
import sys
from collections.abc import Callable, Iterable

from likewise.cli.report_files import is_stdout, reports_named
from likewise.core.text import to_bytes, visible

_MOST_SUMMARY_BYTES = 1024 * 1024  # GitHub drops a step's whole summary if it is larger

_annotations: list[str] = []
_suspensions = contextlib.ExitStack()


def is_running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def annotate(commands: Iterable[str]) -> None:
    _annotations.extend(commands)


def add_to_summary(markdown: str) -> None:
    """Append to the step summary. Failing to is worth a warning, and changes no result."""
    if not (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        return
    data = to_bytes(markdown)
    try:
        with open(summary, "ab") as file:
            if os.fstat(file.fileno()).st_size + len(data) <= _MOST_SUMMARY_BYTES:
                file.write(data)
                return
        cause = "it would pass GitHub's limit of 1 MiB"
    except OSError as error:
        cause = str(error.strerror)
    print(visible(f"warning: the step summary {summary} was not written: {cause}"), file=sys.stderr)


def shielded(command: Callable[..., int]) -> Callable[..., int]:
    """A command that first tells the runner to obey nothing until `resume_commands`, since it quotes programs."""

    def with_shield(**options: object) -> int:
        if is_running():
            _suspend_commands()
        return command(**options)

    return with_shield


def _suspend_commands() -> None:
    # The runner reads both streams, but keeps no order between them: the report's own is the safer one.
    reports, _ = reports_named(sys.argv[1:])
    stdout_is_data = stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode) or any(map(is_stdout, reports))
    stream, token = sys.stderr if stdout_is_data else sys.stdout, os.urandom(16).hex()
    print(f"::stop-commands::{token}", file=stream, flush=True)
    _suspensions.callback(lambda: print(f"::{token}::", *_annotations, sep="\n", file=stream, flush=True))


def resume_commands() -> None:
    """Let the runner obey again, and give it the annotations."""
    with contextlib.suppress(OSError):
        _suspensions.close()
