import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from judging import ignore, tolerance, verdict

from likewise.core.case import Comparator
from likewise.judge.comparators import csv_cells

KEY = {"key": "id"}
CLOSE = {"tolerance": tolerance("0.1")}
X_IS_CLOSE = {"columns": {"x": {"abs": 0.1}}}


def compare(ref, port, options):
    return csv_cells.compare(ref, port, {"tolerance": None} | options, ())


@pytest.mark.parametrize(
    ("ref", "port", "options"),
    [
        (b'a,b\r\n"1",""\r\n', b"a,b\n1,", {}),
        (b'\xef\xbb\xbf"id"\n\xe9\nb\n', b"\xef\xbb\xbfid\nb\n\xe9\n", KEY),
        (b"x" * 200_000, b'"' + b"x" * 200_000 + b'"', {}),
        (b"1.0,2\n", b"1.1,2e0\n", CLOSE),
        (b"id,v\na,9.99\na,20\nb,1\n", b"id,v\nb,1\na,20\na,10.01\n", KEY | CLOSE),
        (b'a\tb\n1,2\t"3"\n', b'a\tb\n"1,2"\t3\n', {"separator": "\t"}),
        (b"a,b\n1,2\n1,1\n", b"a,b\n1,1\n1,2\n", {"key": ["a", "b"]}),
        (b"t,x\n1,0.5\n", b"t,x\n1,0.55\n", X_IS_CLOSE),
    ],
    ids=range(8),
)
def test_same_cells(ref, port, options):
    compared = compare(ref, port, options)
    assert (compared.ref, compared.summary, compared.note) == (compared.port, "", "")


@pytest.mark.parametrize(
    ("ref", "port", "options", "said"),
    [
        (b"a,b\n1,2\n", b"a,b\n1,2.0\n", {}, "row 2, column 2 (b)"),
        (b"a,b\n", b'"a,b"\n', {}, "row 1, column 1"),
        (b"a\n", b"a,\n", {}, "row 1, column 2"),
        (b"a\n", b"a\n\n", {}, "row 2 is only in the port"),
        (b"a\n", b"\xef\xbb\xbfa\n", {}, "byte order mark"),
        (b"1\n", b"1.11\n", CLOSE, "row 1"),
        (b"10\n", b"1_0\n", CLOSE, "row 1"),
        (b"1\n", b"1e99999999999999999999\n", CLOSE, "row 1"),
        (b"id,v\na,1\nb,2\n", b"id,v\nb,3\na,1\n", KEY, "the row with id 'b', column 2 (v)"),
        (b"id,v\na,1\na,1\n", b"id,v\na,1\n", KEY, "only in the reference"),
        (b"id,v\na,1\na,3\n", b"id,v\na,2\na,3\n", KEY, "column 2"),
        (b"v,id\n1\n", b"v,id\n2\n", KEY, "a row without id"),
        (b"id\n1\n", b"id\n1.01\n", KEY | CLOSE, "only in the reference"),
        (b"id,1\n", b"id,1.01\n", KEY | CLOSE, "the header"),
        (b"v\n1\n2\n", b"v\n2\n1\n", KEY, "lacks the column id"),
        (b"a;b\n", b'"a;b"\n', {"separator": ";"}, "column 1"),
        (b"a,b\n1,23\n", b"a,b\n12,3\n", {"key": ["a", "b"]}, "the row with a '1' and b '23' is only"),
        (b"t,x\n1,0.5\n", b"t,x\n1.05,0.5\n", X_IS_CLOSE, "column 1 (t)"),
        (b"t,x\n1,5\n", b"t,x\n1,6\n", X_IS_CLOSE | {"tolerance": tolerance("9")}, "column 2 (x)"),
        (b"t\n1\n", b"t\n1.05\n", X_IS_CLOSE, "lacks the column x"),
        (b"id\n", b"", KEY, "lacks the column id"),
        (b"a\n", b'"a\n', {}, "did not parse (the port: line 1"),
    ],
)
def test_different_cells(ref, port, options, said):
    compared = compare(ref, port, options)
    assert compared.ref != compared.port
    assert said in compared.summary + compared.note


ROWS = st.lists(st.lists(st.text('a,"\r\n', max_size=2), min_size=1, max_size=2), max_size=3)


def written(rows, quoting):
    out = io.StringIO()
    csv.writer(out, quoting=quoting).writerows([["id"], *rows])
    return out.getvalue().encode()


@given(ROWS, ROWS)
def test_outputs_agree_exactly_when_their_rows_do(old, new):
    for rows in (new, old, old[::-1]):
        texts = written(old, csv.QUOTE_ALL), written(rows, csv.QUOTE_MINIMAL)
        ordered, keyed = (compare(*texts, options) for options in ({}, KEY))
        assert (ordered.ref == ordered.port) == (old == rows)
        assert (keyed.ref == keyed.port) == (sorted(old) == sorted(rows))


@pytest.mark.parametrize(
    ("port", "expected"),
    [
        (b"id,at\n1,5\n", "same"),
        (b"id,at\n1,6\n", "same"),
        (b"id,at\n2,5\n", "differs"),
        (b"id,at\n1\n", "differs"),
        (b"id\n1\n", "differs"),
        (b"at,id\n1,5\n", "differs"),
    ],
)
def test_an_ignored_column(port, expected):
    result = verdict(b"id,at\n1,5\n", port, stdout=Comparator("csv"), ignore=ignore("column", "at", "absent"))
    assert (result.status, [rule.subject for rule in result.used]) == (expected, ["at"])
