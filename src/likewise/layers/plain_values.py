"""A cell's own value, with no baseline, at the precision at which it was published."""

import math
import re
import statistics
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError, Place
from likewise.datasets.csv_records import CsvText
from likewise.layers.bootstrap import Sample
from likewise.layers.rows import is_number

_SHARE = re.compile(r"(\d+) ?/ ?(\d+)")
_QUANTITY = re.compile(
    r"[$€£¥]?\s?(?P<number>(?P<digits>[-+\u2212]?[\d\s'\u2019.,]{0,60}\d)(?:[eE](?P<exponent>[-+]?\d{1,3}))?)"
    r"\s?(?:(?P<percent>%)|[$€£¥]|°?(?P<unit>[^\W\d_]+)(?:/[^\W\d_]+)?)?"
)
_MEASURES: dict[str, Callable[[list[Fraction]], float | Fraction]] = {
    "median": statistics.median,
    "mean": statistics.mean,
    "rate": statistics.mean,
    "sum": sum,
    "count": sum,
    "sd": statistics.stdev,
    "min": min,
    "max": max,
}
_DIGITS_OF_A_FLOAT = 15
_UNPUBLISHED_DIGITS = 12


class _Printed(NamedTuple):
    """A published number: its value, the place of its last digit, and whether it counts hundredths."""

    value: Fraction
    decimals: int
    percent: bool


def restated(sample: Sample, published: Any, table: Place) -> Any:
    """The sample's value as the published entry would spell it: that very entry, if it is right."""
    if sample.kind == "rate" and (share := _SHARE.fullmatch(str(published).strip())):
        counts = (str(sum(sample.values)), str(len(sample.values)))
        return published if share.groups() == counts else "/".join(counts)
    return _spelt(_measured(sample), published, table, is_rate=sample.kind == "rate")


def rounded_like(number: float, published: Any, table: Place) -> Any:
    """A tool's number as the published entry would spell it. One from 0 to 1 may be a rate, and is taken for one."""
    return _spelt(_exact(number), published, table, is_rate=0 <= number <= 1)


def _spelt(value: Fraction, published: Any, table: Place, *, is_rate: bool) -> Any:
    """Every rate rounds to 0 or 1, so a rate that was published without decimals must be exact."""
    printed = _printed(published, table)
    if printed and printed.percent:
        value *= 100
    elif not printed or (is_rate and printed.decimals <= 0 and printed.value != value):
        return str(value) if value.denominator == 1 else f"{float(value):.{_UNPUBLISHED_DIGITS}g}"
    if _rounds_to(value, printed):
        return published
    decimals = max(printed.decimals, 0)
    rounded = Decimal(f"{round(value * 10**decimals)}e-{decimals}")
    return f"{rounded:f}%" if printed.percent else f"{rounded:f}"


def _exact(number: float | Fraction) -> Fraction:
    """The value of a number's decimal digits, so that no error of binary arithmetic decides a rounding."""
    return Fraction(str(number)) if isinstance(number, float) else Fraction(number)


def has_value(sample: Sample) -> bool:
    return len(sample.values) >= {"sum": 0, "count": 0, "sd": 2}.get(sample.kind, 1)


def _measured(sample: Sample) -> Fraction:
    return _exact(_MEASURES[sample.kind](list(map(_exact, sample.values))))


def _printed(published: Any, table: Place) -> _Printed | None:
    """The number of an entry that is one number with its unit. No part of `4.2 ± 0.3` may pass for the whole."""
    text = str(published).strip()
    match = _QUANTITY.fullmatch(text)
    if not match or (match["unit"] and match["unit"][0].isnumeric()):  # the pattern takes ½ and ² for letters
        return None
    number = CsvText(match["number"])
    in_csv = isinstance(published, CsvText)
    number.place, number.decimal_mark = (published.place, published.decimal_mark) if in_csv else (table, ".")
    try:
        value = number.value()
    except LikewiseError:  # its advice, to add a zero, would change the precision
        cure = "write the thousands without a separator, or give the table as JSON"
        raise LikewiseError(f"{number.place}: {text} may have thousands or three decimals; {cure}") from None
    if not is_number(value) or abs(value) == math.inf:
        return None
    fraction = re.search(r"[.,](\d+)$", match["digits"]) if isinstance(value, float) else None
    decimals = len(fraction[1]) if fraction else 0
    return _Printed(Fraction(str(value)), decimals - int(match["exponent"] or 0), bool(match["percent"]))


def _rounds_to(value: Fraction, printed: _Printed) -> bool:
    """Whether some usual rounding gives the published number. Tools differ on a tie, so it may go either way."""
    last_digit = Fraction(10) ** -printed.decimals
    if printed.decimals > 0 and abs(printed.value) / last_digit >= 10**_DIGITS_OF_A_FLOAT:
        return math.isclose(value, printed.value, rel_tol=1e-13)  # never rounded, so its last digits are noise
    return abs(value - printed.value) <= last_digit / 2
