"""Which of a case's streams are opened."""

from typing import NamedTuple

from likewise.core.case import Case, Comparator
from likewise.judge.comparators.packed.opening import OPENED


class OpenedStream(NamedTuple):
    channel: str
    step: int
    comparator: Comparator


def opens(comparator: Comparator) -> bool:
    return comparator.name in OPENED or comparator.through is not None


def opened_streams(case: Case) -> dict[str, OpenedStream]:
    """Each by the name under which its members lie."""
    streams = {}
    for at, step in enumerate(case.steps):
        compare = case.compare_of(step)
        for channel, comparator in (("stdout", compare.stdout), ("stderr", compare.stderr)):
            if comparator and opens(comparator) and not step.by:
                name = f"{channel} of step {at}" if len(case.steps) > 1 else channel
                streams[name] = OpenedStream(channel, at, comparator)
    return streams
