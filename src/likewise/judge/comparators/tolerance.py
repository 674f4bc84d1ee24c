"""Whether two exact numbers are close enough."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_DOWN, ROUND_UP, Context, Decimal
from typing import NamedTuple

from likewise.core.case import Tolerance

# A bounded precision keeps 1e999999999 - 1 quick. Rounding widens the gap and narrows the allowance, never the reverse.
_GAP = Context(prec=1000, rounding=ROUND_UP, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
_ALLOWANCE = Context(prec=1000, rounding=ROUND_DOWN, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
_ROUGH = Context(prec=12, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])


def within(tolerance: Tolerance, a: Decimal, b: Decimal) -> bool:
    """Whether two numbers are close. NaN and the infinities are close to nothing."""
    if not (a.is_finite() and b.is_finite()):
        return False
    gap = _GAP.subtract(a, b).copy_abs()
    return gap <= tolerance.abs or gap <= _ALLOWANCE.multiply(tolerance.rel, max(a.copy_abs(), b.copy_abs()))


class Deviation(NamedTuple):
    """How far apart two numbers are. The worse of two is the greater: `excess` is the gap over what is allowed."""

    excess: Decimal
    abs: Decimal
    rel: Decimal

    def __str__(self) -> str:
        return f"abs {self.abs:.2g}, rel {self.rel:.2g}" if self.abs.is_finite() else "no tolerance covers that"


def deviation(tolerance: Tolerance | None, a: Decimal, b: Decimal) -> Deviation:
    if not (a.is_finite() and b.is_finite()):
        return Deviation(*[Decimal("Infinity")] * 3)
    gap, size = _ROUGH.abs(_GAP.subtract(a, b)), max(a.copy_abs(), b.copy_abs())
    rel = _ROUGH.divide(gap, size) if size else gap
    allowed = max(tolerance.abs, _ROUGH.multiply(tolerance.rel, size)) if tolerance else 0
    return Deviation(_ROUGH.divide(gap, allowed) if allowed else rel, gap, rel)
