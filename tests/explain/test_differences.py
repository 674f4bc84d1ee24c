from likewise.core.case import Case, Step
from likewise.core.errors import Place
from likewise.core.suite import Command, Program, Side
from likewise.core.verdict import Difference
from likewise.explain.differences import explain


def explained(difference):
    program = Program(Side("ref", Place(""), ("x",)), Command("/bin/x", ("x",)))
    return explain(difference, Case("a", Place(""), (Step(),)), program, program, 40)


def test_a_stream_gets_a_diff_and_a_hint():
    difference = explained(Difference("stderr", 0, ref=b"a\n", port=b"a\r\n"))
    assert difference.text == "-a\n+a⟨CR⟩\n@key: ⟨CR⟩ is a carriage return"
    assert "on: [stderr]" in difference.hint.rule


def test_a_summary_alone_is_left_as_it_is():
    difference = Difference("exit", 0, summary="ref 0, port 1")
    assert explained(difference)._replace(causes=()) == difference


def test_rows_have_no_positions_and_no_hint():
    difference = explained(Difference("databases", ref=b"1\n2\n3\n4\na b\n", port=b"1\n2\n3\n4\na  b\n"))
    assert difference.text == "@...\n 3\n 4\n-a b\n+a  b"
    assert difference.hint is None


def test_bytes_in_a_known_format_are_explained_in_it():
    difference = explained(Difference("stdout", 0, ref=b'{"a":1,"b":2}', port=b'{\n"b": 3,\n"a": 1\n}'))
    explanation, _, as_bytes = difference.text.partition("@as bytes:\n")
    assert explanation.startswith("@as JSON: first differs at $.b\n")
    assert '-  "b": 2\n+  "b": 3\n }\n@to compare it so: compare: {stdout: json}' in explanation
    assert (as_bytes.startswith('-{"a":1,"b":2}'), difference.hint) == (True, None)


def test_a_diff_that_reads_well_is_not_given_twice():
    difference = explained(Difference("files", path="cwd/t.csv", ref=b"a,b\n1,2\n", port=b"a,b\n1,3\n"))
    assert difference.text.splitlines() == [
        "@as CSV: first differs in row 2, column 2 (b)",
        "@to compare it so: compare: {formats: [{glob: 't.csv', as: csv}]}",
        " a,b",
        "-1,2",
        "+1,3",
    ]
