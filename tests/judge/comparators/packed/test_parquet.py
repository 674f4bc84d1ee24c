from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packing import status_of, verdict_on, written

from likewise.core.case import Tolerance
from likewise.core.declaration import Declaration, Ignore
from likewise.core.errors import Place

LOOSE = {"tolerance": Tolerance(rel=Decimal("1e-6"))}
MAKERS = [
    pa.array,
    lambda numbers: pa.array([number / 4 for number in numbers]),
    lambda numbers: pa.array(map(str, numbers)),
    lambda numbers: pa.array([bytes([128 + number]) for number in numbers]),
    lambda numbers: pa.array(numbers, pa.timestamp("ns", "UTC")),
    lambda numbers: pa.array([Decimal(number) / 100 for number in numbers], pa.decimal128(9, 2)),
    lambda numbers: pa.array([{"in": [float(number)]} for number in numbers]),
]


def parquet(options=(), **columns):
    return written(lambda file: pq.write_table(pa.table(columns), file, **dict(options)))


@given(st.lists(st.integers(0, 100), min_size=1), st.sampled_from(MAKERS), st.sampled_from([{}, LOOSE]), st.data())
def test_any_changed_value_is_reported_and_storage_is_not(numbers, make, options, data):
    ref = parquet(a=make(numbers))
    assert status_of("parquet", ref, parquet({"row_group_size": 2, "compression": "zstd"}, a=make(numbers))) == "same"
    numbers[data.draw(st.integers(0, len(numbers) - 1))] += 1
    assert status_of("parquet", ref, parquet(a=make(numbers)), **options) == "differs"


PAIRS = {
    "close": ({"a": [0.3, float("nan")]}, {"a": [0.1 + 0.2, float("nan")]}, LOOSE, "same"),
    "how Arrow holds text": ({"a": ["x"]}, {"a": pa.array(["x"], pa.large_string())}, {}, "same"),
    "key": ({"k": [1, 2], "a": [3, 4]}, {"k": [2, 1], "a": [4, 3]}, {"key": "k"}, "same"),
    "a column's tolerance": ({"a": [1.0]}, {"a": [1.1]}, {"columns": {"a": {"abs": 0.2}}}, "same"),
    "another column's": ({"a": [1.0], "b": [1.0]}, {"a": [1.0], "b": [1.1]}, {"columns": {"a": {"abs": 1}}}, "differs"),
    "order": ({"a": [1, 2]}, {"a": [2, 1]}, {}, "differs"),
    "a repeated row": ({"k": [1]}, {"k": [1, 1]}, {"key": "k"}, "differs"),
    "integers": ({"a": [1700000000]}, {"a": [1700000001]}, LOOSE, "differs"),
    "null": ({"a": ["x", None]}, {"a": ["x", ""]}, {}, "differs"),
    "type": ({"a": [1]}, {"a": pa.array([1], pa.int32())}, {}, "differs"),
    "name": ({"a": [1]}, {"b": [1]}, {}, "differs"),
}


@pytest.mark.parametrize("name", PAIRS)
def test_what_counts(name):
    ref, port, options, expected = PAIRS[name]
    assert status_of("parquet", parquet(**ref), parquet(**port), **options) == expected


def test_a_column_can_be_ignored():
    ignore = Ignore(Declaration("ignore", "a clock", Place("")), "column", "at")
    verdict = verdict_on("parquet", parquet(a=[1], at=[5]), parquet(a=[1], at=[6]), ignore=(ignore,))
    assert (verdict.status, verdict.used) == ("same", {ignore.declaration})


def test_a_damaged_file_is_bytes():
    assert status_of("parquet", parquet(a=[1]), parquet(a=[1])[:-1]) == "differs as bytes"
