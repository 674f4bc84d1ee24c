"""likewise's files in a project: their names, and the `kind` and `format` that each one it writes states."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from likewise.core.errors import LikewiseError, OtherFormat
from likewise.core.text import read_user_text

CONFIG_NAME = "likewise.toml"
KNOWN_NAME = "likewise.known.yaml"
LEDGER_NAME = "likewise.ledger.json"
PAGE_NAME = "PARITY.md"
RECORDINGS_FOLDER = "recordings"
STORE_FOLDER = ".likewise"


def read_stored(path: Path, shown: str, kind: str, format: int) -> dict[str, Any]:
    """The keys of a stored file, less `kind` and `format`."""
    try:
        data = json.loads(read_user_text(path, shown))
    except json.JSONDecodeError as error:
        raise LikewiseError(f"{shown}:{error.lineno}: not valid JSON: {error.msg}") from None
    return checked_header(data, shown, kind, format)


def checked_header(data: Any, shown: str, kind: str, format: int) -> dict[str, Any]:
    if not isinstance(data, dict) or data.get("kind") != kind:
        raise LikewiseError(f"{shown}: is not a file of kind {kind}")
    if data.get("format") != format:
        raise OtherFormat(f"{shown}: has format {data.get('format')}, and this likewise reads format {format}")
    return {key: value for key, value in data.items() if key not in ("kind", "format")}


def json_by_line(head: Mapping[str, object], **lists: Iterable[object]) -> Iterator[bytes]:
    """A JSON object with a line for each key of `head` and for each item of `lists`, so that it diffs well."""
    yield ("{\n" + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in head.items())).encode()
    for key, items in lists.items():
        yield f",\n {json.dumps(key)}: [".encode()
        for at, item in enumerate(items):
            yield (",\n  " if at else "\n  ").encode() + json.dumps(item).encode()
        yield b"\n ]"
    yield b"\n}\n"
