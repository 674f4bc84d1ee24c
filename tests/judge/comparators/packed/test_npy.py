from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packing import status_of, verdict_on, written

from likewise.core.case import Tolerance

LOOSE = Tolerance(Decimal("1e-9"), Decimal("1e-6"))


def npy(values, dtype=None):
    return written(np.save, np.asarray(values, dtype))


@given(
    st.lists(st.integers(0, 100), min_size=1, max_size=30),
    st.sampled_from(["u1", ">i4", "i8", "f2", "f4", "f8", "g", "c16", "M8[s]", "U3", "S3", "i4,f8"]),
    st.sampled_from([None, LOOSE]),
    st.data(),
)
def test_any_changed_value_is_reported(numbers, dtype, tolerance, data):
    changed = np.array(numbers)
    changed[data.draw(st.integers(0, len(numbers) - 1))] += 1
    ref, port = (npy(np.array(each).astype(dtype)) for each in (numbers, changed))
    assert status_of("npy", ref, ref, tolerance=tolerance) == "same"
    assert status_of("npy", ref, port, tolerance=tolerance) == "differs"


GRID = np.arange(6.0).reshape(2, 3)
PAIRS = {
    "fortran order": (npy(GRID), npy(np.asfortranarray(GRID)), None, "same"),
    "npz": (written(np.savez, a=GRID, b=1), written(np.savez_compressed, b=1, a=GRID), None, "same"),
    "close": (npy([0.3, np.nan, np.inf, 0.0]), npy([0.1 + 0.2, np.nan, np.inf, -0.0]), LOOSE, "same"),
    "no time": (npy(["NaT"], "M8[s]"), npy(["NaT"], "M8[s]"), None, "same"),
    "exact unless asked": (npy(0.3), npy(0.1 + 0.2), None, "differs"),
    "the sign of zero": (npy([0.0]), npy([-0.0]), None, "differs"),
    "infinity": (npy([1e308]), npy([np.inf]), LOOSE, "differs"),
    "nan": (npy([1.0]), npy([np.nan]), LOOSE, "differs"),
    "integers": (npy([2**60]), npy([2**60 + 1]), LOOSE, "differs"),
    "type": (npy([1], "f4"), npy([1], "f8"), LOOSE, "differs"),
    "shape": (npy(GRID), npy(GRID.reshape(3, 2)), None, "differs"),
    "empty": (npy(np.zeros((0, 2))), npy(np.zeros((0, 3))), None, "differs"),
    "field": (npy([(1,)], [("a", "i4")]), npy([(1,)], [("b", "i4")]), None, "differs"),
    "name": (written(np.savez, a=GRID), written(np.savez, b=GRID), None, "differs"),
    "a second array": (npy(1) + npy(2), npy(1) + npy(3), None, "differs"),
    "trailing bytes": (npy(1), npy(1) + b"x", None, "differs as bytes"),
    "cut short": (npy(GRID), npy(GRID)[:-1], None, "differs as bytes"),
    "pickle": (npy([{}], object), npy([{}], object), None, "same as bytes"),
}


@pytest.mark.parametrize("name", PAIRS)
def test_what_counts(name):
    ref, port, tolerance, expected = PAIRS[name]
    assert status_of("npy", ref, port, tolerance=tolerance) == expected


def test_the_worst_value_is_named_and_a_pin_holds_every_value():
    ref, port = np.zeros((5, 5)), np.ones((5, 5))
    port[1, 2] = 9
    first = verdict_on("npy", npy(ref), npy(port))
    assert first.differences[0].summary == "25 of 25 values differ; the worst is 0.0 against 9.0, at [1, 2]"
    port[4, 4] = 2
    assert verdict_on("npy", npy(ref), npy(port)).pin != first.pin
