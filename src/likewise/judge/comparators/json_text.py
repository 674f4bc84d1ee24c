"""Reading JSON without losing anything, and writing it in one spelling."""

import json
from collections import Counter
from collections.abc import Callable
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from itertools import chain
from json.encoder import encode_basestring as _quote
from typing import Any

MAX_DEPTH = 200
IGNORED = object()

_EXACT = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
_CONTAINERS = frozenset([dict, list])
_CONSTANTS = {None: "null", True: "true", False: "false"}


class Word(str):
    """A key or a value that JSON has no kind for. It is written as it is, and equals no text."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and str(self) == str(other)


class _Integer(Decimal):
    """A number with neither a fraction nor an exponent. An `int` could not hold more than 4,300 digits."""

    __slots__ = ()


class _RepeatedKey(str):
    """A key that its object already has. It equals only the same repeat of the same key."""

    repeat = 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _RepeatedKey) and (str(self), self.repeat) == (str(other), other.repeat)

    def __hash__(self) -> int:
        return hash((str(self), self.repeat))


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        members, seen = {}, Counter[str]()
        for name, value in pairs:
            key = _RepeatedKey(name)
            key.repeat = seen[name]
            members[key if key.repeat else name] = value
            seen[name] += 1
    return members


def _fraction(text: str) -> bytes:
    """A number with a fraction or an exponent, in its one spelling. Most are written so already."""
    if text[-1] == "0" or len(text) > 21 or "e" in text or "E" in text or "0.000000" in text:
        text = scalar_text(Decimal(text))
    return text.encode()


_decode = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=_Integer, parse_float=Decimal, parse_constant=Decimal
).decode
_decode_spelt = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=str.encode, parse_float=_fraction, parse_constant=str.encode
).decode


def parse(data: bytes) -> Any:
    """A document in which every number is a Decimal. Raises ValueError with the cause."""
    return _parse(data, _decode)


def parse_spelt(data: bytes) -> Any:
    """A document in which every number is the bytes of its one spelling, so that `==` tells 1 from 1.0 and true."""
    return _parse(data, _decode_spelt)


def _parse(data: bytes, decode: Callable[[str], Any]) -> Any:
    too_deep = f"nested more than {MAX_DEPTH} deep"
    try:
        document = decode(data.decode())
    except UnicodeDecodeError:
        raise ValueError("not valid UTF-8") from None
    except json.JSONDecodeError:
        raise ValueError("not JSON" if data else "empty") from None
    except ArithmeticError:
        raise ValueError("an exponent is too large") from None
    except RecursionError:
        raise ValueError(too_deep) from None
    if data.count(b"[") + data.count(b"{") > MAX_DEPTH and _is_too_deep(document):
        raise ValueError(too_deep)
    return document


def _is_too_deep(document: Any) -> bool:
    level = [document] if type(document) in _CONTAINERS else []
    for _ in range(MAX_DEPTH):
        children = chain.from_iterable(value.values() if type(value) is dict else value for value in level)
        level = [child for child in children if type(child) in _CONTAINERS]
    return any(level)


def key_text(key: str) -> str:
    return str(key) if type(key) is Word else _quote(key)


def scalar_text(value: Any) -> str:
    if value is IGNORED:
        return "<ignored>"
    if isinstance(value, str):
        return key_text(value)
    if isinstance(value, bytes):
        return value.decode()
    if value is None or isinstance(value, bool):
        return _CONSTANTS[value]
    if not isinstance(value, Decimal):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, _Integer) or not value.is_finite():
        return str(value)
    value = _EXACT.normalize(value)
    if not -7 < value.adjusted() < 21:
        return f"{value:e}"
    text = f"{value:f}"
    return text if "." in text else text + ".0"


def spelt(value: Any, *, valid: bool = False, indent: str = "") -> str:
    """A document with a value a line and sorted keys. Pins digest both spellings, so neither may change.

    A `valid` one can be parsed again. The other is for diffs, where a comma would make an unchanged line look changed.
    """
    return _spelt(value, ",\n" if valid else "\n", indent)


def _spelt(value: Any, between: str, indent: str) -> str:
    # Every value of a large document passes here, so the commonest kinds are written without a further call.
    inner, lines = indent + "  ", []
    if isinstance(value, dict):
        opening, closing = "{", "}"
        for key in sorted(value):
            item = value[key]
            kind = type(item)
            text = _quote(item) if kind is str else item.decode() if kind is bytes else _spelt(item, between, inner)
            lines.append(f"{inner}{_quote(key) if type(key) is str else key_text(key)}: {text}")
    elif isinstance(value, list):
        opening, closing = "[", "]"
        for item in value:
            kind = type(item)
            text = _quote(item) if kind is str else item.decode() if kind is bytes else _spelt(item, between, inner)
            lines.append(inner + text)
    else:
        return '{"$ignored": true}' if value is IGNORED and "," in between else scalar_text(value)
    return f"{opening}\n{between.join(lines)}\n{indent}{closing}" if lines else opening + closing
