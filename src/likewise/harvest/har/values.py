"""The named values in a capture's messages, and what a value's name or look tells about it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_JWT = re.compile(r"eyJ[\w-]{6,}\.[\w-]+\.[\w-]*")
LONGEST_TOKEN = 4096
_RANDOM = re.compile(rf"[\w+/=.~:-]{{20,{LONGEST_TOKEN}}}", re.ASCII)
_TURN = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z][A-Za-z]?[A-Z\d])")
_FEWEST_TURNS = 4
_FILE_NAME = re.compile(r"\.[a-z][a-z0-9]{1,4}$")
_TIME = re.compile(r"\d{4}-\d\d-\d\d")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_DEEPEST = 100


class Leaf(NamedTuple):
    """A text or a whole number in a JSON document. `keys` lead to it."""

    keys: tuple[str | int, ...]
    value: str | int

    @property
    def name(self) -> str:
        return next((key for key in reversed(self.keys) if isinstance(key, str)), "")

    @property
    def path(self) -> str:
        plain = re.compile(r"[A-Za-z_][A-Za-z0-9_]*").fullmatch
        return "$" + "".join(f".{key}" if plain(str(key)) else f"[{json.dumps(key)}]" for key in self.keys)


def json_in(data: bytes) -> Any:
    """The object or list that the data holds, or None."""
    try:
        document = json.loads(data)
        json.dumps(document, allow_nan=False)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict | list) and _is_shallow(document, _DEEPEST) else None


def _is_shallow(node: Any, depth: int) -> bool:
    parts = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return depth > 0 and all(_is_shallow(part, depth - 1) for part in parts)


def leaves_of(node: Any, keys: tuple[str | int, ...] = ()) -> Iterator[Leaf]:
    if isinstance(node, dict | list):
        for key, part in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves_of(part, (*keys, key))
    elif type(node) in (str, int):
        yield Leaf(keys, node)


def words_of(name: str) -> list[str]:
    """The words of `noteId`, `note_id` or `/notes/id`, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def looks_random(value: str) -> bool:
    """Whether it looks like a token. A UUID, a time, a long stretch of base64 and a file's name do not."""
    if _JWT.fullmatch(value):
        return True
    if not _RANDOM.fullmatch(value) or _UUID.search(value) or _TIME.match(value) or _FILE_NAME.search(value):
        return False
    return len(_TURN.findall(value)) >= _FEWEST_TURNS
