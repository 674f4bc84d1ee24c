"""Canonical JSON: one text for each value, so that equal values have equal hashes."""

import hashlib
from collections.abc import Iterator, Mapping
from json.encoder import encode_basestring
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.text import visible

_ALWAYS_PRINTABLE_BITS = 2000  # under 640 digits, the lowest limit that Python can be given


class CanonicalizationError(LikewiseError, ValueError):
    """A value has no canonical form. The message starts with its path, such as `$[0].new_value`."""


class _Refused(Exception):
    """A cause, on its way to the place that knows the path."""


def canonicalize(value: object) -> str:
    """JSON on one line, with no spaces and keys in UTF-16 order. Floats, sets, cycles and objects are refused."""
    parts: list[str] = []
    # A stack in place of recursion, so that depth has no limit. Each entry is a container that is not yet closed.
    enclosing: dict[int, tuple[object, Any, Iterator[tuple[Any, object]], bool]] = {}
    members: Iterator[tuple[Any, object]] = iter(((None, value),))
    keyed = False
    try:
        while True:
            for key, item in members:
                if keyed:
                    parts.append(f"{encode_basestring(key)}:")
                if type(item) is str and item.isascii():
                    parts.append(encode_basestring(item))
                elif type(item) is int and item.bit_length() < _ALWAYS_PRINTABLE_BITS:
                    parts.append(str(item))
                elif isinstance(item, (dict, list, tuple, Mapping)):
                    if id(item) in enclosing:
                        raise _Refused("a value that contains itself")
                    outer = (item, key, members, keyed)
                    keyed = not isinstance(item, (list, tuple))
                    members = _sorted_members(item) if keyed else enumerate(item)
                    enclosing[id(item)] = outer
                    parts.append("{" if keyed else "[")
                    break
                else:
                    parts.append(_scalar(item))
                parts.append(",")
            else:
                if parts[-1] == ",":
                    parts.pop()
                if not enclosing:
                    return "".join(parts)
                parts += ("}" if keyed else "]", ",")
                _, _, members, keyed = enclosing.popitem()[1]
    except _Refused as cause:
        keys = [*(outer[1] for outer in enclosing.values()), key][1:]
        raise CanonicalizationError(f"${''.join(map(_step, keys))}: canonical JSON cannot hold {cause}") from None


def hash_of(value: object) -> str:
    return "sha256:" + hashlib.sha256(canonicalize(value).encode()).hexdigest()


def _sorted_members(mapping: Any) -> Iterator[tuple[str, object]]:
    try:
        keys = "".join(mapping)
    except TypeError:
        kind = next(type(key).__name__ for key in mapping if not isinstance(key, str))
        raise _Refused(f"a key of type {kind}") from None
    if keys.isascii():
        return iter(sorted(mapping.items()))
    return iter(sorted(mapping.items(), key=lambda member: _utf16(member[0])))


def _utf16(text: str) -> bytes:
    try:
        return text.encode("utf-16-be")
    except UnicodeEncodeError:
        raise _Refused("a lone surrogate") from None


def _scalar(value: object) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        _utf16(value)
        return encode_basestring(value)
    if isinstance(value, int):
        from decimal import Decimal  # unlike `str`, it has no limit on digits

        return str(Decimal(value))
    raise _Refused(f"a value of type {type(value).__name__}")


def _step(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key}" if key.isidentifier() else f"[{visible(encode_basestring(key))}]"
