"""The forms of dataclasses, enums, times, and subclasses of the built-in types. Pins hold these spellings."""

from __future__ import annotations

import collections
import dataclasses
import datetime
import decimal
import enum
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# How to read what each base type holds, past a subclass's own methods.
_BASES: dict[Any, Any] = {int: int.__int__, float: float.__float__, str: str.__str__, list: list.copy, set: set}
_BASES.update({bytes: lambda data: bytes(memoryview(data)), tuple: lambda items: tuple(tuple.__iter__(items))})
_BASES.update({dict: lambda members: dict(dict.items(members)), decimal.Decimal: decimal.Decimal})
# Classes that their parts describe in full, by name so that none has to be imported.
_PARTS: dict[str, Any] = {
    "builtins.frozenset": set,
    "builtins.bytearray": bytes,
    "builtins.complex": lambda number: (number.real, number.imag),
    "builtins.range": lambda span: (span.start, span.stop, span.step),
    "collections.deque": list,
    "datetime.timedelta": lambda span: (span.days, span.seconds, span.microseconds),
    "fractions.Fraction": lambda ratio: (ratio.numerator, ratio.denominator),
    "pathlib.PosixPath": str,
    "pathlib.PurePosixPath": str,
    "uuid.UUID": str,
}


class Record(types.SimpleNamespace):
    """An `$object` argument that names no class."""


def moment_form(value: Any) -> Any:
    plain, zone, fold = {"$datetime": value.isoformat()}, getattr(value, "tzinfo", None), getattr(value, "fold", 0)
    if not fold and (zone is None or isinstance(zone, datetime.timezone)):
        return plain
    name = getattr(zone, "key", None) or getattr(zone, "zone", None) or value.tzname()
    return {"$object": {"$class": type(value).__name__, "$value": plain, "$zone": name, "$fold": fold}}


def members_of(value: Any) -> dict[str, Any] | None:
    """The members of its `$object`, not yet encoded, if the value is of one of these sorts."""
    kind: Any = type(value)
    named = {"$class": kind.__name__}
    if kind is Record or kind is types.SimpleNamespace:
        return {**({} if kind is Record else named), **vars(value)}
    if isinstance(value, enum.Enum):
        return {"$class": f"{kind.__name__}.{value.name}", "$value": value.value}
    parts = _PARTS.get(f"{kind.__module__.partition('.')[0]}.{kind.__name__}")
    if parts and kind.__module__.partition(".")[2] in ("", "_local"):
        return {**named, "$value": parts(value)}
    base = next((base for base in _BASES if issubclass(kind, base)), None)
    if base:
        return {**named, **_state_of_subclass(value, base)}
    if dataclasses.is_dataclass(kind):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {**named, **getattr(value, "__dict__", {}), **fields}
    return None


def _state_of_subclass(value: Any, base: Any) -> dict[str, Any]:
    """The value as its base type, and all that the subclass adds."""
    state = {"$value": _BASES[base](value), **getattr(value, "__dict__", {})}
    if isinstance(value, collections.OrderedDict):
        state["$order"] = list(value)
    if base is tuple and hasattr(value, "_fields"):
        state["$fields"] = list(value._fields)
    for name, slot in (item for kind in type(value).__mro__ for item in vars(kind).items()):
        if isinstance(slot, types.MemberDescriptorType) and name != "default_factory" and hasattr(value, name):
            state[name] = getattr(value, name)
    return state
