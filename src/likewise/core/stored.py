"""Reading back what likewise wrote. Each such file states its `kind` and its `format`."""

import json
from pathlib import Path
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.text import read_user_text


def read_stored(path: Path, shown: str, kind: str, format: int) -> dict[str, Any]:
    """The file's other keys."""
    try:
        data = json.loads(read_user_text(path, shown))
    except json.JSONDecodeError as error:
        raise LikewiseError(f"{shown}:{error.lineno}: not valid JSON: {error.msg}") from None
    return checked_header(data, shown, kind, format)


def checked_header(data: Any, shown: str, kind: str, format: int) -> dict[str, Any]:
    if not isinstance(data, dict) or data.get("kind") != kind:
        raise LikewiseError(f"{shown}: is not a file of kind {kind}")
    if data.get("format") != format:
        raise LikewiseError(f"{shown}: has format {data.get('format')}, and this likewise reads format {format}")
    return {key: value for key, value in data.items() if key not in ("kind", "format")}
