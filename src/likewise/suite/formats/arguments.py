"""A call's arguments as JSON text."""

import json
import math
import re
from typing import Any

from likewise.suite.formats.document import Plain

_JSON_WORD = re.compile(r"true|false|null|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def json_text(value: Any) -> str:
    """A value as JSON. An unquoted YAML scalar that is valid JSON stays as written; any other is a string."""
    if type(value) is Plain and _JSON_WORD.fullmatch(value):
        return value
    if isinstance(value, list):
        return "[" + ",".join(map(json_text, value)) + "]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{json_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError('holds a number that JSON lacks; write {"$float": "NaN"}, "Infinity" or "-Infinity"')
    if not isinstance(value, str | int | float | None):
        raise ValueError('holds a date or a time; put it in quotes, or write {"$datetime": "…"}')
    return json.dumps(value)


def scalar(value: Any) -> int | float | str | None:
    """One number, text or null, typed as an argument is."""
    typed = json.loads(json_text(value))
    if isinstance(typed, list | dict):
        raise ValueError("should be a number, text or null")
    return int(typed) if isinstance(typed, bool) else typed
