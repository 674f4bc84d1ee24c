"""One SHA-256 for any value made of core types."""

import hashlib
import json
import os
from collections.abc import Iterable
from typing import Any

from likewise.core.content import Blob, sha256_of
from likewise.core.errors import Place

_SCALARS = {str, int, float, bool, type(None)}
_REQUIRED = object()
_MARK = os.urandom(16).hex()  # holds the place of a Streamed value


class Streamed:
    """A value too large to hold, as pieces of the JSON that `digest_of` would write for it."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self.pieces = pieces


def digest_of(value: object) -> str:
    """Users commit digests, so they must outlast edits that change nothing, and later releases.

    Hence a `Place` is left out, and so is a field at its default: a field added later changes no digest.
    """
    streams: list[Streamed] = []

    def marked(stream: Streamed) -> str:
        streams.append(stream)
        return _MARK

    text = json.dumps(_plain(value), sort_keys=True, separators=(",", ":"), check_circular=False, default=marked)
    first, *others = text.split(f'"{_MARK}"')
    digest = hashlib.sha256(first.encode())
    for stream, after in zip(streams, others, strict=True):
        for piece in stream.pieces:
            digest.update(piece.encode())
        digest.update(after.encode())
    return "sha256:" + digest.hexdigest()


def _plain(value: Any) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, tuple | list):
        defaults = getattr(value, "_field_defaults", None)
        if defaults is None:
            return [item if type(item) in _SCALARS else _plain(item) for item in value]
        return {
            name: item if type(item) in _SCALARS else _plain(item)
            for name, item in zip(value._fields, value, strict=True)  # type: ignore[union-attr]
            if item != defaults.get(name, _REQUIRED) and type(item) is not Place
        }
    if isinstance(value, bytes | Blob):
        return {"sha256": sha256_of(value)}
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, frozenset):
        return sorted(value)
    return value if isinstance(value, Streamed) else str(value)
