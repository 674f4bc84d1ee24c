import io
import re

import pytest

from likewise.core.case import Call, Case, Compare, Step
from likewise.core.content import Blob
from likewise.core.declaration import Declaration, Mask, Pin
from likewise.core.errors import Place
from likewise.core.observation import Entry, Observation, StepOutput
from likewise.core.results import CaseResult, Results
from likewise.core.suite import Command, Program
from likewise.core.verdict import Cause, Difference, Group, Status, Verdict
from likewise.explain.diff import diff_lines
from likewise.explain.differences import explain
from likewise.report.terminal.results import print_case, print_results

GAP = Declaration("gap", "not ported", Place("likewise.known.yaml", 4))


def result(case_id, status, *differences, case=None, **verdict):
    one = Case(case_id, Place("cases.yaml", 2), (Step(argv=("-n",)),))._replace(**case or {})
    return CaseResult(one, "", Verdict(status, differences, **verdict))


def differing(ref="a 1\n", port="a 2\n", channel="stdout", **fields):
    return Difference(channel, diff=diff_lines(ref.encode(), port.encode(), 40), **fields)


def results_of(suite, *cases):
    ref, port = (Program(side, Command("", side.command)) for side in (suite.ref, suite.port))
    return Results(suite._replace(cases=tuple(one.case for one in cases)), ref, port, cases, len(cases))


def report(results):
    out = io.StringIO()
    print_results(results, out)
    return out.getvalue()


def test_a_failure_in_full(suite):
    differences = differing("日本 1\n", "日本 2\n"), Difference("exit", 0, summary="ref 0, port 1")
    failure = result("wide", Status.DIFFERS, *differences, case={"doc": "numbers sort"})
    assert report(results_of(suite, result("fine", Status.SAME), failure)).splitlines() == [
        "- ref:  sort",
        "+ port: busybox sort",
        "",
        "DIFFERS wide  cases.yaml:2",
        "  numbers sort",
        "  stdout",
        "    - 日本 1",
        "           ^",
        "    + 日本 2",
        "           ^",
        "  exit: ref 0, port 1",
        "  reproduce: likewise try --ref sort --port 'busybox sort' -- -n",
        "  next: likewise show wide",
        "    or: likewise accept wide --why REASON",
        "",
        "2 cases: 1 same, 1 differs",
    ]


@pytest.mark.parametrize(("env", "colour"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_replaces_carets_where_it_is_welcome(suite, terminal, monkeypatch, env, colour):
    stream, written = terminal
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    print_results(results_of(suite, result("a", Status.DIFFERS, differing())), stream)
    text = written()
    assert ("\x1b[" in text, "^" not in text) == (colour, colour)


def test_no_escape_sequence_gets_through(suite):
    raw = "\x1b[2J\x9b\udcff"
    difference = differing(channel="files", path=raw, summary=raw)
    one = result(raw, Status.DIFFERS, difference, case={"doc": raw}, reason=raw, notes=(raw,), ref_failure=raw)
    assert report(results_of(suite, one._replace(kept=raw))).replace("\n", "").isprintable()


def test_an_ascii_stream_gets_escapes(suite):
    out = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    print_results(results_of(suite, result("é", Status.ERROR)), out)
    assert b"ERROR \\xe9" in out.buffer.getvalue()


def test_a_case_shows_under_each_shared_cause_and_alone_only_once(suite):
    def failure(id, *names):
        causes = tuple(Cause(name, name, hunk=diff_lines(b"", f"hunk of {name}\n".encode(), 9)) for name in names)
        return result(id, Status.DIFFERS, differing(), group=Group(names[0], names[0], causes=causes))

    cases = [failure(f"c{number}", "wide", "deep") for number in range(10)]
    text = report(results_of(suite, *cases, failure("odd", "one", "two")))
    for name in ("wide", "deep"):
        assert f"group {name}, 10 cases (with other causes too)" in text
        assert f"+ hunk of {name}" in text
    assert text.count("DIFFERS odd") == 1


def test_many_failures_get_a_line_each_and_a_late_error_is_in_full(suite):
    cases = [
        result(f"c{number}", Status.DIFFERS, differing(), group=Group(f"g{number}", "why")) for number in range(100)
    ]
    text = report(results_of(suite, *cases, result("late", Status.ERROR, reason="ref timed out")))
    assert text.count("reproduce:") == 20
    assert "\nERROR late" in text
    assert "\n81 more failing cases" in text
    assert "\n  DIFFERS c99  cases.yaml:2  stdout\n" in text


def test_a_channel_with_many_differences_keeps_to_the_limit(suite):
    files = [Difference("files", path=f"cwd/{number}", summary="missing") for number in range(3000)]
    text = report(results_of(suite, result("a", Status.DIFFERS, *files)))
    assert text.count(": missing") == 40
    assert "2,960 more differences not shown" in text


def test_what_passes_but_deserves_a_look(suite):
    mask = Mask(Declaration("mask", "random id", Place("cases.yaml", 9), "id=.*"), frozenset(), "id=.*", "")
    cases = (
        result("a", Status.SAME, case={"compare": Compare(stderr=None)}, notes=("not JSON",), ref_failure="no"),
        result("b", Status.SAME, case={"masks": (mask,)}, notes=("not JSON",))._replace(kept="/kept/b"),
        result("c", Status.KNOWN, differing(), declared=GAP),
    )
    lines = report(results_of(suite._replace(pins={"gone": Pin(GAP, "gone", "")}), *cases)).splitlines()
    assert [line.strip() for line in lines if line.startswith(" ")] == [
        "b: /kept/b",
        "not JSON (a, b)",
        "stderr (a)",
        "gap: not ported (c)",
        "likewise.known.yaml:4: gone (not ported)",
        "cases.yaml:9: mask id=.* (random id) in b",
    ]
    assert lines[-1] == "3 cases: 2 same (1 with the reference failing at every step), 1 known, 1 orphan pin"


def test_xpass_says_which_declaration_to_remove(suite):
    text = report(results_of(suite, result("a", Status.XPASS, declared=GAP)))
    assert "remove the declaration at likewise.known.yaml:4" in text
    assert "accept" not in text


def test_a_reference_that_always_fails_alike_is_shown_once(suite):
    alike = [result(name, Status.SAME, ref_failure="No module named app\n") for name in "abc"]
    text = report(results_of(suite, *alike))
    assert text.count("No module named app") == 1
    assert 'PYTHONPATH = "{root}"' in text
    assert "PYTHONPATH" not in report(results_of(suite, *alike, result("d", Status.SAME)))


def test_the_summary_says_what_was_left_undone(suite):
    whole = results_of(suite, result("a", Status.SAME), result("b", Status.SAME))
    assert report(whole._replace(cases=whole.cases[:1])) == "interrupted after 1 of 2 cases: 1 same\n"
    assert report(whole._replace(cases=whole.cases[:1], selected=1)) == "partial run, 1 of 2 cases: 1 same\n"
    assert report(results_of(suite, result("a", Status.SKIPPED))).endswith("1 skipped; nothing was compared\n")


def test_try_points_to_init_and_when_a_diff_is_cut_to_full(suite):
    for lines in (1, 99):
        one = result("try", Status.DIFFERS, differing("a\n" * lines, ""), case={"place": Place("")})
        text = report(results_of(suite._replace(config=None), one))
        assert "likewise init --ref sort --port 'busybox sort'" in text
        assert "likewise show" not in text
        assert ("--full" in text) == (lines > 40)


def test_show_prints_what_the_reference_did_when_nothing_differs(suite):
    one, out = result("a", Status.SAME), io.StringIO()
    files = {"cwd": Entry("dir", 0o755), "cwd/big": Entry("file", 0o600, Blob("0", 9000, ""))}
    print_case(one, results_of(suite, one), {"ref": Observation((StepOutput(b"x\r\ny", b"", -9),), files)}, out)
    assert out.getvalue().splitlines()[6:14] == [
        "  stdout",
        "    | x⟨CR⟩",
        "    | y",
        "    key: ⟨CR⟩ is a carriage return",
        "    no newline at the end",
        "  killed by SIGKILL",
        "  file cwd/big (mode 600)",
        "    9,000 bytes, too large to have been kept",
    ]


def test_names_of_files_that_look_alike_are_told_apart(suite):
    names = ["C:\\temp", "C:\temp", "caf\u00e9", "cafe\u0301"]
    case = result("a", Status.DIFFERS).case
    found = (Difference("files", path=f"cwd/{name}", summary="only the port has it", kind="extra") for name in names)
    failure = result("a", Status.DIFFERS, *(explain(each, case, *results_of(suite)[1:3], 40) for each in found))
    text = report(results_of(suite, failure))
    assert re.findall(r"file cwd/(.*): only", text) == ["C:\\temp", "C:⟨tab⟩emp", "caf\u00e9", "cafe⟨U+0301⟩"]
    assert "key: ⟨tab⟩ is a tab" in text


def test_show_prints_the_input_without_its_secret(suite, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2-hunter2")
    step = Step(argv=("-k", "hunter2-hunter2"), stdin=b"a\tb\n" + b"c\n" * 9)
    failure = result("a", Status.DIFFERS, differing(), case={"steps": (step,), "secret_env": ("TOKEN",)})
    print_case(failure, results_of(suite, failure), {}, out := io.StringIO())
    assert "input of a\n  arguments: -k '<secret:TOKEN>'\n  stdin:\n    | a⟨tab⟩b\n" in out.getvalue()
    assert "    | c\n" * 9 + "  key: ⟨tab⟩ is a tab\n" in out.getvalue()


def test_a_call_that_raised_is_put_in_words(suite):
    reply = '{"error": {"message": "no", "type": "TypeError"}}'
    raised = result("a", Status.SAME, case={"steps": (Step(call=Call("f", "[]")),)}, ref_failure=reply)
    text = report(results_of(suite._replace(config=None), raised))
    assert "raised TypeError: no" in text and "--file" not in text
