"""Running in a GitHub Actions workflow, whose runner obeys `::` commands in whatever a step prints."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator

_annotations: list[str] = []


def is_running() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def annotate(commands: Iterable[str]) -> None:
    _annotations.extend(commands)


@contextlib.contextmanager
def commands_suspended(arguments: list[str]) -> Iterator[None]:
    """Tell the runner to obey nothing until likewise's own annotations, since a report quotes programs."""
    if not is_running():
        yield
        return
    stdout_is_data = arguments[:1] == ["schema"] or any(word == "-" or word.endswith("=-") for word in arguments)
    stream, token = sys.stderr if stdout_is_data else sys.stdout, os.urandom(16).hex()
    print(f"::stop-commands::{token}", file=stream, flush=True)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            print(f"::{token}::", *_annotations, sep="\n", file=stream, flush=True)
