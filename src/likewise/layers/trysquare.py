"""The agent transcripts of the trysquare layout: a folder of JSON Lines files for each run."""

import math
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.datasets.records import Record, read_records

_TOKENS = ("input", "output")


class Transcript(NamedTuple):
    """What a run's sessions add up to: its `turns`, the sum of each number in their usage, and its last level."""

    figures: dict[str, float]
    thinking: Any


def read_transcript(folder: Path) -> Transcript:
    """Adds up the folder's files, in the order of their names. Refuses if there is none, or one is broken."""
    try:
        paths = find_files(folder, "*.jsonl")
    except OSError as error:
        raise LikewiseError(f"its transcripts cannot be listed: {error.strerror}") from None
    if not paths:
        raise LikewiseError("no transcript")
    sums: dict[str, float] = dict.fromkeys(_TOKENS, 0)
    turns, thinking = 0, None
    for path in paths:
        shown, line = f"{folder.name}/{path.name}", 0
        for line, record in read_records(path, shown):
            if record.get("type") == "thinking_level_change":
                thinking = record.get("thinkingLevel")
            elif record.get("type") == "message" and (usage := _usage(record, f"{shown}:{line}")):
                turns += 1
                sums |= {name: sums.get(name, 0) + amount for name, amount in usage.items() if _is_finite(amount)}
        if not line:
            raise LikewiseError(f"{shown}: the transcript is empty")
    return Transcript({**sums, "turns": turns}, thinking)


def _usage(record: Record, place: str) -> Record:
    message = record.get("message")
    if not isinstance(message, dict):
        raise LikewiseError(f"{place}: message is not an object")
    usage = message.get("usage") or {}
    if not isinstance(usage, dict):
        raise LikewiseError(f"{place}: message.usage is not an object")
    for name in _TOKENS:
        if not _is_finite(usage.get(name, 0)):
            raise LikewiseError(f"{place}: message.usage.{name} is not a number")
    return usage


def _is_finite(value: object) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))
