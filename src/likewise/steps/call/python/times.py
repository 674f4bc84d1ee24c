"""Times in arrays and frames, in one spelling whatever their unit, so that `result: loose` can leave the unit aside."""

from __future__ import annotations

import datetime
import decimal
import re

NOT_A_TIME = {"$missing": "NaT"}
DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9, "ps": 12, "fs": 15, "as": 18}  # of a second, in each unit
_FRACTION = re.compile(r"\.(\d+)")
_EXACT = decimal.Context(prec=60)


def datetime_form(text: str) -> dict[str, str]:
    """An ISO text's form, with as many digits as `datetime` would write, or more if they are needed."""
    return NOT_A_TIME if text == "NaT" else {"$datetime": _FRACTION.sub(_trimmed, text)}


def duration_form(count: int, digits: int) -> dict[str, str]:
    """The form of so many parts of a second. It is a text, since a tolerance for numbers is none for times."""
    return {"$duration": f"{_EXACT.normalize(_EXACT.scaleb(decimal.Decimal(count), -digits)):f}"}


def count_of(seconds: str, digits: int) -> int:
    count = _EXACT.scaleb(decimal.Decimal(seconds), digits)
    if count != int(count):
        raise ValueError(f"{seconds} s is finer than its unit")
    return int(count)


def count_since_epoch(text: str, digits: int) -> int:
    """A moment as a count since 1970 in UTC, or a time as one since midnight."""
    fraction = _FRACTION.search(text)
    whole = _FRACTION.sub("", text).replace("Z", "+00:00")
    moment = datetime.datetime.fromisoformat(f"1970-01-01T{whole}" if whole[2:3] == ":" else whole)
    since = moment.replace(tzinfo=None) - datetime.datetime(1970, 1, 1) - (moment.utcoffset() or datetime.timedelta())
    seconds: int = since // datetime.timedelta(seconds=1)
    return count_of(str(seconds), digits) + count_of("0." + (fraction[1] if fraction else "0"), digits)


def _trimmed(fraction: re.Match[str]) -> str:
    digits = fraction[1].rstrip("0")
    return "." + digits.ljust(max(6, -(-len(digits) // 3) * 3), "0") if digits else ""
