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
    assert difference.text == "-a\n+a\\r"
    assert "on: [stderr]" in difference.hint.rule


def test_a_summary_alone_is_left_as_it_is():
    difference = Difference("exit", 0, summary="ref 0, port 1")
    assert explained(difference) == difference


def test_rows_have_no_positions_and_no_hint():
    difference = explained(Difference("databases", ref=b"1\n2\n3\n4\na b\n", port=b"1\n2\n3\n4\na  b\n"))
    assert difference.text == "@...\n 3\n 4\n-a b\n+a  b"
    assert difference.hint is None
