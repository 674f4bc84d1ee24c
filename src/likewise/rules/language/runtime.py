"""What compiled rules call: the built-in functions, the effects, and the words for what goes wrong."""

import hashlib
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.rules.canonical import canonicalize
from likewise.rules.protocol import Mutation

SMALLEST = -(1 << 63)
LARGEST = (1 << 63) - 1
MAX_VISITS = 10_000
MAX_CALL_DEPTH = 16
MAX_ARGUMENTS = 8
EFFECTS = ("set", "emit", "apply")
MISSING = object()

_BASIS_POINTS = 10_000
_KINDS = {
    "bool": "a boolean",
    "int": "an integer",
    "str": "a string",
    "float": "a float",
    "NoneType": "null",
    "list": "a list",
    "dict": "an object",
}


class RuleError(Exception):
    """Rejects one rule. Reasons are grouped and matched by globs, so none holds a value from the event."""


def unusable(value: object, variable: str, wanted: type | None, user: str) -> RuleError:
    """Why `user` cannot take a value. `variable` is where it came from, if from one."""
    if value is MISSING:
        return RuleError(f"missing variable {variable}")
    if type(value) is int and not SMALLEST <= value <= LARGEST:
        return RuleError(f"overflow: {variable} does not fit in 64 bits")
    if wanted is None or type(value) not in (bool, int, str):
        return RuleError(f"wrong type: {variable} is {_kind(type(value))}")
    return RuleError(f"wrong type: {user} needs {_kind(wanted)}, not {_described(value, variable)}")


def incomparable(left: object, left_variable: str, operator: str, right: object, right_variable: str) -> RuleError:
    sides = f"{_described(left, left_variable)} with {_described(right, right_variable)}"
    return RuleError(f"wrong type: {operator} compares {sides}")


def unlike(value: object, variable: str, operator: str, constant: object) -> RuleError:
    """Why a variable cannot be tested for equality with a constant."""
    if type(value) in (bool, str) or (type(value) is int and SMALLEST <= value <= LARGEST):
        return incomparable(value, variable, operator, constant, "")
    return unusable(value, variable, None, operator)


def _kind(kind: type) -> str:
    return _KINDS.get(kind.__name__, f"a Python {kind.__name__}")


def _described(value: object, variable: str) -> str:
    return _kind(type(value)) + (f" ({variable})" if variable else "")


def _fitting(number: int, operation: str) -> int:
    if SMALLEST <= number <= LARGEST:
        return number
    raise RuleError(f"overflow in {operation}")


def quotient(dividend: int, divisor: int) -> int:
    """Divides toward zero, where Python rounds down."""
    if divisor == 0:
        raise RuleError("division by zero")
    return dividend // divisor if (dividend < 0) == (divisor < 0) else -(-dividend // divisor)


def remainder(dividend: int, divisor: int) -> int:
    return dividend - quotient(dividend, divisor) * divisor


def _clamp(value: int, low: int, high: int) -> int:
    if low > high:
        raise RuleError("clamp with its lower bound above its upper bound")
    return min(max(value, low), high)


def _isqrt(value: int) -> int:
    if value < 0:
        raise RuleError("isqrt of a negative number")
    return math.isqrt(value)


def _ilog2(value: int) -> int:
    if value < 1:
        raise RuleError("ilog2 of a number below 1")
    return value.bit_length() - 1


def _bps_mul(value: int, points: int) -> int:
    return quotient(_fitting(value * points, "bps_mul"), _BASIS_POINTS)


def _bps_div(value: int, points: int) -> int:
    # No multiple of 10,000 is the smallest integer, so the quotient fits.
    return quotient(_fitting(value * _BASIS_POINTS, "bps_div"), points)


def _decay(value: int, rate: int) -> int:
    return _fitting(value - quotient(_fitting(value * rate, "decay"), _BASIS_POINTS), "decay")


def _hash(text: str) -> str:
    try:
        return hashlib.sha256(text.encode()).hexdigest()
    except UnicodeEncodeError:
        raise RuleError("hash of a string that is not valid Unicode") from None


class Function(NamedTuple):
    """A built-in function. `kind` is that of every argument and of the result."""

    apply: Callable[..., int | str]
    fewest: int
    most: int
    kind: type = int


FUNCTIONS = {
    "min": Function(min, 2, MAX_ARGUMENTS),
    "max": Function(max, 2, MAX_ARGUMENTS),
    "abs": Function(lambda value: _fitting(abs(value), "abs"), 1, 1),
    "clamp": Function(_clamp, 3, 3),
    "isqrt": Function(_isqrt, 1, 1),
    "ilog2": Function(_ilog2, 1, 1),
    "bps_mul": Function(_bps_mul, 2, 2),
    "bps_div": Function(_bps_div, 2, 2),
    "decay": Function(_decay, 2, 2),
    "hash": Function(_hash, fewest=1, most=1, kind=str),
}


def check_unicode(text: str, variable: str) -> None:
    """Refuses half of a surrogate pair, which JSON can spell and a mutation's hash cannot hold."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise RuleError(f"wrong type: {variable} is not valid Unicode") from None


def set_mutation(state: Mapping[str, Any], target: str, field: str, value: object) -> Mutation:
    mutation = {"kind": "set", "target": target, "field": field, "new_value": value}
    try:
        old = state.get(target, MISSING).get(field, MISSING)
    except AttributeError:
        return mutation
    if old is not MISSING:
        if type(old) is not int:
            try:
                canonicalize(old)
            except LikewiseError:
                raise RuleError("wrong type: the old value of a set has no canonical JSON form") from None
        mutation["old_value"] = old
    return mutation
