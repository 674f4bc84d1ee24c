"""One SHA-256 for any value made of core types."""

import hashlib
import json
from typing import Any

from likewise.core.content import Blob, sha256_of
from likewise.core.errors import Place

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode
_SCALARS = {str, int, float, bool, type(None)}
_REQUIRED = object()


def digest_of(value: object) -> str:
    """Users commit digests, so they must outlast edits that change nothing, and later releases.

    Hence a `Place` is left out, and so is a field at its default: a field added later changes no digest.
    """
    return "sha256:" + hashlib.sha256(_encode(_plain(value)).encode()).hexdigest()


def _plain(value: Any) -> Any:
    if type(value) in _SCALARS:
        return value
    if isinstance(value, tuple | list):
        defaults = getattr(value, "_field_defaults", None)
        if defaults is None:
            return [_plain(item) for item in value]
        return {
            name: _plain(item)
            for name, item in zip(value._fields, value, strict=True)  # type: ignore[union-attr]
            if item != defaults.get(name, _REQUIRED) and type(item) is not Place
        }
    if isinstance(value, bytes | Blob):
        return {"sha256": sha256_of(value)}
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, frozenset):
        return sorted(value)
    return str(value)
