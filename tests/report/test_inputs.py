"""A case's input, as the page shows it."""

import pytest

from likewise.core.case import Call, Case, Fixture, FormField, Request, Step
from likewise.core.content import Blob
from likewise.core.errors import Place
from likewise.programs.secrets import redaction
from likewise.report.export.html import html_report
from likewise.report.export.view import Item, Section
from likewise.report.inputs import input_of

SECRET = "s3cr'et-\"value"


def case_of(*steps):
    return Case("a", Place(""), steps)


def fields(step, hide=None):
    return dict(*input_of(case_of(step), 1000, hide))


@pytest.mark.parametrize(
    ("step", "shown"),
    [
        (
            Step(call=Call("add", '[1,"é"]', '{"exact":true}')),
            {"call": "add", "args": '[1, "é"]', "kwargs": '{"exact": true}'},
        ),
        (Step(request=Request("POST", "/a", json='"x"'), by="ref"), {"http": "POST /a", "json": '"x"', "by": "ref"}),
        (Step(argv=("", "\udcff"), stdin=b"caf\xe9"), {"arguments": "'' '\udcff'", "stdin": "caf\udce9"}),
        (Step(stdin=b"\0\1"), {"stdin": "(binary, 2 bytes: 00 01)"}),
        (Step(fixtures=(Fixture("home/.rc", content=b"x", mode=0o600),)), {"file ~/.rc": "(mode: 600)\nx"}),
        (Step(fixtures=(Fixture("cwd/d", "dir", mode=0o755),)), {"file d": "(a folder)"}),
        (Step(fixtures=(Fixture("cwd/l", "link", b"d"),)), {"file l": "(link: d)"}),
        (Step(stdin=Blob("0" * 64, 10**9, "")), {"not shown": "see the case's file"}),
    ],
)
def test_each_kind_of_input_is_shown(step, shown):
    assert fields(step) == shown


def test_large_input_is_cut_and_says_so(tmp_path):
    (tmp_path / "large").write_text("é" * 5000)
    shown = fields(Step(argv=("x" * 5000,), stdin=Blob("0" * 64, 10_000, str(tmp_path / "large"))))
    assert shown == {
        "arguments": "x" * 1000 + "… (4,000 more characters)",
        "stdin": "é" * 1000 + "… (10,000 bytes in all)",
    }
    shown = fields(Step(fixtures=tuple(Fixture(f"cwd/{at}") for at in range(500))))
    assert (len(shown), shown["not shown"]) == (21, "480 more files")


def test_no_part_of_a_secret_is_shown(tmp_path):
    hide, data = redaction({"TOKEN": SECRET}).hide, SECRET.encode()
    (tmp_path / "large").write_bytes(data)
    steps = [
        Step(argv=(SECRET,), env={"A": SECRET}, fixtures=(Fixture(f"cwd/{SECRET}", content=b"\xff" + data),)),
        Step(stdin=b"x" * 994 + data * 9),
        Step(stdin=Blob("0" * 64, len(data), str(tmp_path / "large"))),
        Step(request=Request("GET", f"/{SECRET}", {"Key": SECRET}, form=(FormField("a", data, "a.txt"),))),
        Step(call=Call("f", '["s3cr\'et-\\"value"]')),
    ]
    for step in steps:
        assert "s3cr" in str(fields(step))
        assert "s3cr" not in str(fields(step, hide))


def test_the_page_holds_an_input_that_cases_share_only_once():
    case = case_of(Step(stdin=b"the shared text"))
    items = [Item(f"c{at}", "same", case=case) for at in range(3)]
    assert html_report([Section("run", 0, "", items)]).count("the shared text") == 1
