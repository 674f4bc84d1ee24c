"""What the trysquare harness archives for a run: its agent's transcripts, and what its validators were told."""

import math
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.globs import find_files
from likewise.core.text import counted, some_of
from likewise.datasets.records import Record, read_records
from likewise.layers.rows import Row, same_value
from likewise.layers.run_folders import read_object

WITHOUT_RESULT = ("empty", "missing")  # states of a run
_TOKENS = ("input", "output")
_CONTEXTS = ("validation/script/context.json", "context.json")
_LASTING_KEYS = ("repetition", "test_command", "prepare", "artefacts", "given", "declared")  # the rest are stale paths


class Transcript(NamedTuple):
    """What a run's sessions say. `figures` has its `turns`, and the sum of each number in their usage."""

    figures: dict[str, float]
    thinking: Any
    prompt: str
    response: str


def consumed_tokens(figures: Mapping[str, float]) -> bool:
    return all(figures[name] > 0 for name in _TOKENS)


def without_empty_runs(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows of runs that had a result, and the rest. A row that has tokens or metrics is never left out."""
    if not any(row.has("usage.input") for row in rows):  # in anyone else's rows, `state` means something else
        return rows, []
    return [row for row in rows if not _is_empty(row)], list(filter(_is_empty, rows))


def _is_empty(row: Row) -> bool:
    if not any(same_value(row.record.get("state"), state) for state in WITHOUT_RESULT):
        return False
    return not row.get("metrics") and not all(row.get(f"usage.{name}") for name in _TOKENS)


def empty_run_notes(empty: list[Row]) -> list[str]:
    return [f"{counted(len(empty), 'empty run')} left out: {some_of([row.id for row in empty])}"] if empty else []


def transcript_folder(run: Path) -> Path:
    """The run's `session` folder; or its own, in the older layout."""
    return run / "session" if (run / "session").is_dir() and not find_files(run, "*.jsonl") else run


def read_transcript(run: Path) -> Transcript:
    """Adds up a run's transcripts, in the order of their names. Refuses if there is none, or one is broken."""
    try:
        folder = transcript_folder(run)
        paths = find_files(folder, "*.jsonl")
    except OSError as error:
        raise LikewiseError(f"its transcripts cannot be listed: {error.strerror}") from None
    if not paths:
        raise LikewiseError("no transcript")
    sums: Counter[str] = Counter()
    thinking, prompt, response = None, "", ""
    for path in paths:
        if folder != run and not consumed_tokens(sums):  # an attempt that was made again is not in the run's row
            sums, prompt, response = Counter(), "", ""
        shown, line = f"{folder.name}/{path.name}", 0
        for line, record in read_records(path, shown):
            if record.get("type") == "thinking_level_change":
                thinking = record.get("level") or record.get("thinkingLevel")
            elif record.get("type") == "message":
                sums.update(_figures(record, f"{shown}:{line}"))
                prompt = prompt or _prose(record["message"], "user")
                response = _prose(record["message"], "assistant") or response
        if not line:
            raise LikewiseError(f"{shown}: the transcript is empty")
    figures: dict[str, float] = {"input": 0, "output": 0, "turns": 0, **sums}
    return Transcript(figures=figures, thinking=thinking, prompt=prompt, response=response)


def _figures(record: Record, place: str) -> Record:
    message = record.get("message")
    if not isinstance(message, dict):
        raise LikewiseError(f"{place}: message is not an object")
    usage = message.get("usage") or {}
    if not isinstance(usage, dict):
        raise LikewiseError(f"{place}: message.usage is not an object")
    for name in _TOKENS:
        if not _is_finite(usage.get(name, 0)):
            raise LikewiseError(f"{place}: message.usage.{name} is not a number")
    return {name: amount for name, amount in usage.items() if _is_finite(amount)} | {"turns": 1} if usage else {}


def _is_finite(value: object) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _prose(message: Record, role: str) -> str:
    """What a message of that role says, without its reasoning and its tool calls."""
    content = message.get("content") if message.get("role") == role else None
    parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
    texts = [part.get("text") for part in parts if isinstance(part, dict) and part.get("type") == "text"]
    return "\n".join(text for text in texts if isinstance(text, str) and text.strip())


def archived_context(run: Path, scratch: Path) -> dict[str, Any]:
    """The keys of a validator's context that a run's folder can give back. Its texts become files in `scratch`."""
    name = next((name for name in _CONTEXTS if (run / name).is_file()), None)
    archived = read_object(run / name, name) if name else {}
    context = {key: archived[key] for key in _LASTING_KEYS if key in archived}
    context["session"] = str(transcript_folder(run).absolute())
    with suppress(LikewiseError):  # a validator that needs these keys will say that they are absent
        transcript = read_transcript(run)
        texts = {"prompt": transcript.prompt, "response": transcript.response} if transcript.prompt else {}
        for key, text in texts.items():
            (scratch / f"{key}.txt").write_bytes(text.encode(errors="replace"))
            context[key] = str(scratch / f"{key}.txt")
    return context
