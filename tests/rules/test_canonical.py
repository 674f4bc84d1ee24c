from enum import IntEnum
from types import MappingProxyType

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from likewise.rules.canonical import CanonicalizationError, canonicalize

TEXT = st.text() | st.text('a\uffff\U00010000\x7f\n"\\\u2028', max_size=3)
SCALARS = st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | TEXT


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=20))
def test_agrees_with_rfc8785(value):
    assert canonicalize(value) == rfc8785.dumps(value).decode()


def test_keys_are_in_utf16_order():
    assert canonicalize({"\uffff": 1, "\U00010000": 2, "a": 3}) == '{"a":3,"\U00010000":2,"\uffff":1}'


def test_python_types():
    value = (True, 1, IntEnum("Level", "LOW").LOW, MappingProxyType({"b": (), "a": {}}), ",")
    assert canonicalize(value) == '[true,1,1,{"a":{},"b":[]},","]'


def test_integers_of_any_size():
    assert canonicalize([-(10**5000)]) == "[-1" + "0" * 5000 + "]"


def test_any_depth():
    value = []
    for _ in range(20_000):
        value = [value]
    assert canonicalize(value) == "[" * 20_001 + "]" * 20_001


def test_sharing_is_no_cycle():
    shared = [1]
    assert canonicalize([shared, shared]) == "[[1],[1]]"
    shared.append({"again": shared})
    with pytest.raises(CanonicalizationError, match=r"^\$\[1\]\.again: .* contains itself"):
        canonicalize(shared)


@pytest.mark.parametrize(
    ("value", "path", "cause"),
    [
        (1.0, "$", "a value of type float"),
        ([[], {"a": 1, "b c": {1}}], '$[1]["b c"]', "a value of type set"),
        ({"a": {1: 2}}, "$.a", "a key of type int"),
        ({"a": [b""]}, "$.a[0]", "a value of type bytes"),
        (["\ud800"], "$[0]", "a lone surrogate"),
        ([{"\udc80": 1}], "$[0]", "a lone surrogate"),
    ],
)
def test_refusals_name_the_path(value, path, cause):
    with pytest.raises(CanonicalizationError) as refusal:
        canonicalize(value)
    assert str(refusal.value) == f"{path}: canonical JSON cannot hold {cause}"
