import pytest
from hypothesis import given
from hypothesis import strategies as st

from likewise.core.case import Case, Step
from likewise.core.errors import Place
from likewise.core.results import CaseResult
from likewise.core.suite import Command, Program, Side
from likewise.core.verdict import Difference, Status, Verdict
from likewise.explain.groups import group_of
from likewise.report.causes import ranked
from likewise.run.trial import explained

PROGRAM = Program(Side("ref", Place(""), ("x",)), Command("/bin/x", ("x",)))
STOPPED = Difference("exit", 0, summary="0 in the reference, 2 in the port")


def printed(ref, port, channel="stdout"):
    return Difference(channel, 0, ref=ref.encode(), port=port.encode())


def result(*differences, stdin="", id="a"):
    case = Case(id, Place(""), (Step(stdin=stdin.encode()),))
    verdict = explained(Verdict(Status.DIFFERS, differences), case, PROGRAM, PROGRAM, 40)
    return CaseResult(case, "", verdict._replace(group=group_of(verdict, case)))


def causes(*differences, stdin=""):
    found = result(*differences, stdin=stdin).verdict.causes
    return [cause.text.removeprefix("stdout: ") + ("?" if cause.vague else "") for cause in found]


@pytest.mark.parametrize(
    ("ref", "port", "expected"),
    [
        ("a\n\nb\n", "a\nb\n", ["blank line missing"]),
        ("f(a,\n  b)\n", "f(a, b)\n", ["lines joined"]),
        ("x = a\n", "x = (\n  a\n)\n", ["lines split, has ( )"]),
        ("s = 'a'\n", 's = "a"\n', ["lacks ' and has \""]),
        ("a+b\nkeep\n c\n", "a + b\nkeep\nc \n", ["space added beside punctuation", "indentation", "trailing space"]),
        ("total: 5\n", "sum: 5\n", ['"total: *" -> "sum: *"']),
        ("total: 5\n", "sum: 6\n", ['"total: *" -> "sum: *"', "other values?"]),
        ("total: -5\n", "sum: 5\n", ['"total: -*" -> "sum: *"', "other values?"]),
        ("total 1 2\n", "sum 2 1\n", ['"total *" -> "sum *"', "other values?"]),
        ("a 5\nyes\n", "a 6\nYES\n", ["other numbers?", "letter case"]),
        ("a\nb\nc\nd\n", "b\nd\na\nc\n", ["only the order of lines differs"]),
        ("C:\\temp\n", "C:\temp\n", ["a backslash escape is turned into its character"]),
        ("a\nb\n", "a\\nb\n", ["a character is written as a backslash escape"]),
        ("a\0", "b\0", ["other bytes?"]),
    ],
)
def test_each_hunk_has_its_shapes(ref, port, expected):
    assert causes(printed(ref, port)) == expected


def test_words_of_the_input_do_not_split_a_cause():
    one, two = (result(printed(f"no file {x}\n", f"{x} is absent\n", "stderr"), stdin=x) for x in ("fig", "plum"))
    assert one.verdict.group.id == two.verdict.group.id


def test_a_contraction_is_one_word():
    one, two = (result(printed("", "can't open\n", "stderr"), stdin=x) for x in ("t", "u"))
    assert one.verdict.group == two.verdict.group


def test_a_message_that_ends_with_its_point_is_named_by_that_too():
    traceback = 'Traceback:\n  File "a", line 2\nKeyError: 3\n'
    assert causes(printed("", traceback, "stderr")) == ['stderr: nothing -> "Traceback: … KeyError: *"']
    assert causes(printed("", "bad flag\nTry --help\n", "stderr")) == ['stderr: nothing -> "bad flag"']


def test_a_new_member_is_one_cause_whichever_call_returned_it():
    def returned(call, indent, members, stdin=""):
        ref, port = (f'{{\n{more}{indent}"z": 0\n}}\n' for more in ("", "".join(f"{indent}{x}\n" for x in members)))
        return result(printed(ref, port, "result")._replace(summary=f"{call}: the value differs"), stdin=stdin).verdict

    (one,) = returned("parse", "  ", ['"safe": 1']).causes
    two = returned("join", "    ", ['"safe": {', '  "inner": 2', "}", '"wide": 3']).causes
    assert [cause.text for cause in two] == ["result: member safe added", "result: member wide added"]
    assert one.id == two[0].id
    assert returned("parse", "  ", ['"safe": 1'], stdin="safe").causes[0].id != one.id  # there, the name is data


def test_a_reworded_message_about_another_thing_has_a_second_cause():
    found = causes(printed("no file fig\n", "plum is absent\n", "stderr"), stdin="fig plum")
    assert found[1:] == ["stderr: other values?"]


def test_a_change_past_the_end_of_a_cut_diff_is_a_cause_with_its_hunk():
    ref, port = (
        "".join(f"line {n}\n{gap}" for n in range(60)) + end for gap, end in (("\n", "x\nok\n"), ("", "x\nno\n"))
    )
    verdict = result(printed(ref, port)).verdict
    assert "+no" not in verdict.differences[0].text
    assert [line.sign + line.text for line in verdict.causes[1].hunk] == [" x", "-ok", "+no"]


def test_stopping_covers_only_what_was_never_written():
    message = printed("", "unsupported\n", "stderr")
    (alone,) = causes(printed("1\n2\n", "1\n"), message, STOPPED)
    assert alone == 'exit: 0 in the reference, 2 in the port; stderr: nothing -> "unsupported"; stdout missing'
    assert causes(printed("1\n", "7\n"), message, STOPPED)[1:] == ["other numbers?"]


@given(st.text("a1 \r\n\t,-\xa0", max_size=12), st.text("a1 \r\n\t,-\xa0", max_size=12))
def test_no_hunk_is_without_a_shape(ref, port):
    assert ref == port or result(printed(ref, port)).verdict.differences[0].causes


def test_causes_are_ranked_by_the_cases_that_they_alone_hold():
    quote, case, blank, number = ("'\n", '"\n'), ("a\n", "A\n"), ("\n", ""), ("1\n", "2\n")
    mixes = [[quote, case]] * 3 + [[quote]] + [[blank]] * 2 + [[number]] * 5
    results = [
        result(printed(*("keep\n".join(side) for side in zip(*mix, strict=True))), id=str(at))
        for at, mix in enumerate(mixes)
    ]
    groups = ranked(results)
    assert [(group.frees, len(group.members)) for group in groups] == [(2, 2), (1, 4), (0, 3), (5, 5)]
    assert groups[1].members[0].case.id == "3"
    assert "4 cases (1 with no other cause)" in groups[1].title


def replied(request, kind, ref, port, step=0):
    return Difference(
        "response", step, summary=f"{request}: it differs", ref=ref.encode(), port=port.encode(), kind=kind
    )


def test_a_header_or_a_change_in_a_body_is_one_cause_on_every_route():
    def on(request, tag):
        headers = replied(request, "headers", "vary: a\n", f"etag: {tag}\nvary: b\nx-by: me\n")
        return result(headers, replied(request, "body", "gone\n", "absent\n")).verdict.causes

    one, other = on("GET /notes", "abc"), on("POST /login as ann", "def")
    assert [cause.id for cause in one] == [cause.id for cause in other] and len(one) == 4
    assert one[0].text == "response header etag: only in the port"


def test_another_status_stands_for_the_rest_of_that_reply_alone():
    status = Difference("response", 0, summary="GET /: status 404 in the reference, 200 in the port", kind="status")
    bodies = [replied("GET /", "body", "gone\n", word, step) for step, word in enumerate(("here\n", "absent\n"))]
    assert causes(status, *bodies) == [f"response: {status.summary}", 'response: it differs: "gone" -> "absent"']


def test_a_definition_is_one_cause_whatever_the_input():
    def defined(port):
        return Difference("databases", None, "cwd/a.db", "table t: it differs", b"a int\nb int\n", port, kind="schema")

    ids = [
        [cause.id for cause in result(defined(port), stdin=stdin).verdict.causes]
        for port, stdin in ((b"a x\nb y\n", "t a"), (b"a x\nb y\n", ""), (b"a x\nb z\n", ""))
    ]
    assert len(ids[0]) == 1 and ids[0] == ids[1] != ids[2]
