"""Which values of two NumPy arrays differ. Both `npy` and `image` ask this."""

from typing import Any

import numpy as np

from likewise.core.case import Tolerance

Array = np.ndarray[Any, Any]
_AT_ONCE = 1 << 20


def unequal(ref: Array, port: Array, tolerance: Tolerance | None) -> Array:
    """True where two arrays of one shape and type disagree. NaN equals NaN, and 0.0 is -0.0 only in a tolerance."""
    old, new, found = ref.reshape(-1), port.reshape(-1), np.empty(ref.size, bool)
    with np.errstate(all="ignore"):
        for at in range(0, ref.size, _AT_ONCE):
            part = slice(at, at + _AT_ONCE)
            found[part] = differs = ~_identical(old[part], new[part])
            if tolerance:
                found[part][differs] = ~_close(old[part][differs], new[part][differs], tolerance)
    return found.reshape(ref.shape)


def gaps(ref: Array, port: Array) -> Array:
    with np.errstate(all="ignore"):
        found: Array = abs(_widened(ref) - _widened(port))
    return found


def _widened(values: Array) -> Array:
    return values.astype(np.result_type(values.dtype, np.float64))


def _identical(ref: Array, port: Array) -> Any:
    if ref.dtype.kind == "c":
        return _identical(ref.real, port.real) & _identical(ref.imag, port.imag)
    if ref.dtype.kind == "f":
        return ((ref == port) & (np.signbit(ref) == np.signbit(port))) | (np.isnan(ref) & np.isnan(port))
    return ref.view(np.int64) == port.view(np.int64) if ref.dtype.kind in "mM" else ref == port


def _close(ref: Array, port: Array, tolerance: Tolerance) -> Any:
    gap, size = gaps(ref, port), np.maximum(abs(_widened(ref)), abs(_widened(port)))
    allowed = np.maximum(float(tolerance.abs), float(tolerance.rel) * size)
    return np.isfinite(gap) & np.isfinite(size) & (gap <= allowed)
