"""Reading JSON without losing anything, and writing it in one spelling."""

import json
from collections import Counter
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any

MAX_DEPTH = 200
IGNORED = object()

_EXACT = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
_quote = json.JSONEncoder(ensure_ascii=False).encode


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


_decode = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=_Integer, parse_float=Decimal, parse_constant=Decimal
).decode


def parse(data: bytes) -> Any:
    """A document in which every number is a Decimal. Raises ValueError with the cause."""
    too_deep = ValueError(f"nested more than {MAX_DEPTH} deep")
    try:
        document = _decode(data.decode())
    except UnicodeDecodeError:
        raise ValueError("not valid UTF-8") from None
    except json.JSONDecodeError:
        raise ValueError("not JSON" if data else "empty") from None
    except ArithmeticError:
        raise ValueError("an exponent is too large") from None
    except RecursionError:
        raise too_deep from None
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        level = [child for value in level for child in _children(value)]
        if not level:
            return document
    raise too_deep


def _children(value: Any) -> Any:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def scalar_text(value: Any) -> str:
    if value is IGNORED:
        return "<ignored>"
    if not isinstance(value, Decimal):
        return _quote(value)
    if isinstance(value, _Integer) or not value.is_finite():
        return str(value)
    value = _EXACT.normalize(value)
    if not -7 < value.adjusted() < 21:
        return f"{value:e}"
    text = f"{value:f}"
    return text if "." in text else text + ".0"


def spelt(value: Any, *, valid: bool, indent: str = "") -> str:
    """A document with a value a line and sorted keys. Pins digest both spellings, so neither may change.

    A `valid` one can be parsed again. The other is for diffs, where a comma would make an unchanged line look changed.
    """
    if not isinstance(value, dict | list):
        return '{"$ignored": true}' if valid and value is IGNORED else scalar_text(value)
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f"{inner}{_quote(key)}: {spelt(value[key], valid=valid, indent=inner)}" for key in sorted(value)]
    else:
        lines = [inner + spelt(item, valid=valid, indent=inner) for item in value]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    body = (",\n" if valid else "\n").join(lines)
    return f"{opening}\n{body}\n{indent}{closing}" if value else opening + closing
