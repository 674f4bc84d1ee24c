"""Whether two exact numbers are close enough."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_DOWN, ROUND_UP, Context, Decimal

from likewise.core.case import Tolerance

# A bounded precision keeps 1e999999999 - 1 quick. Rounding widens the gap and narrows the allowance, never the reverse.
_GAP = Context(prec=1000, rounding=ROUND_UP, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
_ALLOWANCE = Context(prec=1000, rounding=ROUND_DOWN, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])


def within(tolerance: Tolerance, a: Decimal, b: Decimal) -> bool:
    """Whether two numbers are close. NaN and the infinities are close to nothing."""
    if not (a.is_finite() and b.is_finite()):
        return False
    gap = _GAP.subtract(a, b).copy_abs()
    return gap <= tolerance.abs or gap <= _ALLOWANCE.multiply(tolerance.rel, max(a.copy_abs(), b.copy_abs()))
