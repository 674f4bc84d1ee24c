import pytest
from judging import ignore, status, tolerance, verdict

from likewise.core.case import Comparator
from likewise.judge.comparators.table import comparator_options

JSON = Comparator("json")


@pytest.mark.parametrize(
    ("ref", "port"),
    [
        (b'{"a": 1, "b": [2]}', b'{"b":[2],"a":1}\n'),
        (b"[1.0, 1e2, 0.0, 1e400]", b"[1.00, 100.0, 0e9, 10E+399]"),
        (b'"\\u00e9\\/\\ud83d\\ude00"', '"é/😀"'.encode()),
        (b'[NaN, -Infinity, "\\ud800"]', b'[NaN,-Infinity,"\\uD800"]'),
        (b"9" * 5000, b"9" * 5000 + b"\n"),
        (b"[" * 200 + b"]" * 200, b"[ " * 200 + b"]" * 200),
        (b'{"a": 1, "b": 0, "a": 2}', b'{"b": 0, "a": 1, "a": 2}'),
    ],
    ids=range(7),
)
def test_equal_json(ref, port):
    result = verdict(ref, port, stdout=JSON, ignore=ignore("json", "$..absent"))
    assert (result.status, result.notes, result.used) == ("same", (), frozenset())


@pytest.mark.parametrize(
    ("ref", "port"),
    [
        (b"1", b"1.0"),
        (b"1", b"true"),
        (b"1", b'"1"'),
        (b"100", b"1e2"),
        (b"[]", b"{}"),
        (b"1e400", b"2e400"),
        (b"1e99999999999", b"2e99999999999"),
        (b"0.1", b"0.1000000000000000000000000000000000001"),
        (b"9" * 5000, b"9" * 4999 + b"8"),
        (b'{"a": 1, "a": 1}', b'{"a": 1}'),
        (b'{"a": 1, "a": 2}', b'{"a": 2, "a": 1}'),
        (b'"\\ud800"', b'"\\\\ud800"'),
    ],
    ids=range(12),
)
def test_different_json(ref, port):
    result = verdict(ref, port, stdout=JSON)
    assert (result.status, result.notes) == ("differs", ())


@pytest.mark.parametrize(
    "text", [b"", b"{", b'"\xff"', b"[" * 100_000, b"[" * 300 + b"]" * 300, b"1e" + b"9" * 30], ids=len
)
def test_what_does_not_parse_is_compared_as_bytes(text):
    for port, expected in ((text, "same"), (text + b" ", "differs")):
        result = verdict(text, port, stdout=JSON)
        assert result.status == expected
        assert "compared as bytes" in result.notes[0]


def test_only_real_differences_are_shown():
    ref, port = b'{"at": 1, "x": 1.0, "y": [1, {"a b": 2}]}', b'{"y": [1, {"a b": 3}], "x": 1.001}'
    (it,) = verdict(ref, port, stdout=JSON, ignore=ignore("json", "$.at"), tolerance=tolerance("0.01")).differences
    assert it.summary == 'first differs at $.y[1]["a b"]'
    assert it.ref.replace(b"2", b"3") == it.port


@pytest.mark.parametrize(
    ("ref", "port", "allowed", "expected"),
    [
        (b"1", b"1.0", tolerance(), "same"),
        (b"1", b"true", tolerance("9"), "differs"),
        (b"0.1", b"0.4", tolerance("0.3"), "same"),
        (b"0.1", b"0.4" + b"0" * 2000 + b"1", tolerance("0.3"), "differs"),
        (b"100", b"99", tolerance(rel="0.01"), "same"),
        (b"1e999999999999", b"1", tolerance("1", "0.5"), "differs"),
        (b"Infinity", b"1", tolerance(rel="1"), "differs"),
        (b"[NaN]", b"[ NaN]", tolerance("1"), "same"),
    ],
    ids=range(8),
)
def test_tolerance(ref, port, allowed, expected):
    assert status(ref, port, stdout=JSON, tolerance=allowed) == expected


def test_a_comparator_has_its_own_tolerance():
    assert "tolerance" in comparator_options()["jsonl"]
    strict = Comparator("json", {"tolerance": tolerance()})
    assert status(b"1", b"2", stdout=strict, tolerance=tolerance("5")) == "differs"


@pytest.mark.parametrize(
    ("path", "ref", "port", "expected"),
    [
        ("$[0]", b"[1, 2]", b"[3, 2]", "same"),
        ("$[-2]", b"[1, 2]", b"[2]", "differs"),
        ("$[?@ == 9]", b"[9, 1]", b"[1, 9]", "differs"),
        ("$[?@.x == 0.1].y", b'[{"x": 0.1, "y": 1}]', b'[{"x": 0.1, "y": 2}]', "same"),
        ("$.log[*]", b'{"log": [1, 2]}', b'{"log": [3]}', "same"),
        ("$..id", b'{"a": {"id": 1}}', b'{"a": {}}', "same"),
        ("$..id", b'{"id": 1}', b'{"id": 1}', "same"),
        ("$", b'"a"', b"2", "same"),
    ],
)
def test_ignored_paths(path, ref, port, expected):
    result = verdict(ref, port, stdout=JSON, ignore=ignore("json", path))
    assert (result.status, len(result.used)) == (expected, 1)


def test_a_string_is_not_a_document():
    assert status(b'"{\\"a\\": 1}"', b'"{\\"a\\": 2}"', stdout=JSON, ignore=ignore("json", "$.a")) == "differs"


def test_jsonl():
    lines = Comparator("jsonl")
    assert status(b'{"a":1,"b":2}\r\n\n[]', b'{"b":2,"a":1}\n[]\n', stdout=lines) == "same"
    assert verdict(b"1\n[2]\n", b"1\n[3]\n", stdout=lines).differences[0].summary == "first differs at $[0] of record 2"
    assert status(b"1\n2\n", b"2\n1\n", stdout=lines) == status(b"", b"1\n", stdout=lines) == "differs"


def test_unordered_and_presence():
    unordered, presence = Comparator("unordered"), Comparator("presence")
    assert status(b"a\nb\n", b"b\na\n", stdout=unordered) == status(b"a\nb", b"b\na", stdout=unordered) == "same"
    assert status(b"a\na\nb\n", b"b\na\nb\n", stdout=unordered) == "differs"
    assert status(b"a\n", b"\na", stdout=unordered) == "differs"
    assert status(b"a", b"bb", stdout=presence) == "same"
    assert status(b"", b"\n", stdout=presence) == "differs"


@pytest.mark.parametrize(
    ("path", "document", "expected"),
    [
        ("$..[0]", '{"a": {"0": %d}}', "differs"),
        ("$.a[-1]", '{"a": {"-1": %d}}', "differs"),
        ("$.a[0].b", '{"a": {"0": {"b": %d}}}', "differs"),
        ("$[?@[0] == 5]", '[{"0": 5, "b": %d}]', "differs"),
        ("$..[0]", '{"a": [%d, 3]}', "same"),
        ("$.a['0']", '{"a": {"0": %d}}', "same"),
        ("$.a-b[?@.c =~ /x/].d", '{"a-b": [{"c": "x", "d": %d}]}', "same"),
    ],
)
def test_an_index_selects_no_key(path, document, expected):
    ref, port = ((document % number).encode() for number in (1, 2))
    assert status(ref, port, stdout=JSON, ignore=ignore("json", path)) == expected


def test_a_filter_that_would_fill_the_memory_is_an_error():
    result = verdict(b'["a"]', b'["b"]', stdout=JSON, ignore=ignore("json", "$[?match(@, 'a{4000000000}')]"))
    assert (result.status, "more than 500,000 characters" in result.reason) == ("error", True)
