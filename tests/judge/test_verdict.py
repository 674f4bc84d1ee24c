import json
import subprocess
import sys

import pytest
from judging import PLACE, blob, case, database, ignore, judge, mask, run, status, stored, summaries, table, verdict

from likewise.core.case import Case, Comparator, Compare, Request, Step
from likewise.core.content import Blob
from likewise.core.declaration import Declaration, Pin
from likewise.core.digest import digest_of
from likewise.core.observation import Cutoff, Entry, Observation, Real, Response, StepOutput
from likewise.core.verdict import Status, Verdict
from likewise.judge.known import apply_declarations
from likewise.judge.steadying import steadying_notes
from likewise.table import TABLES

HUNG = run(b"x", exit=None, cutoff=Cutoff(0, "timed out after 5 s"))
BROKEN = Observation(fault="could not be launched: no such file")


@pytest.mark.parametrize(
    ("ref", "port"),
    [(b"a\n", b"a"), (b"a\r\n", b"a\n"), (b"\xff", b"\xfe"), (b"a\x0cb", b"a\nb"), (b"a \n", b"a\n"), (b"", b"\n")],
)
@pytest.mark.parametrize("name", ["bytes", "unordered", "json"])
def test_bytes_are_judged_as_bytes(ref, port, name):
    assert status(ref, port, mask("z", "y"), stdout=Comparator(name)) == "differs"


def test_streams_are_not_merged():
    assert [it.channel for it in verdict(run(b"a"), run(stderr=b"a")).differences] == ["stdout", "stderr"]
    assert status(run(stderr=b"a"), run(), stderr=None) == "same"


def test_exit():
    assert summaries(run(exit=143), run(exit=-15)) == [
        ("exit", None, "143 in the reference, killed by SIGTERM in the port")
    ]
    assert status(run(exit=1), run(exit=2), exit="success") == "same"
    assert status(run(exit=0), run(exit=-40), exit="success") == "differs"
    assert status(run(exit=0), run(exit=2), exit=False) == "same"


@pytest.mark.parametrize(
    ("refs", "ports", "reason"),
    [
        ([BROKEN], [], "the reference could not be launched: no such file"),
        ([run()], [BROKEN], "the port could not be launched: no such file"),
        ([HUNG], [HUNG], "the reference timed out after 5 s"),
        ([run(b"a"), HUNG], [run()], "on its second run, the reference timed out after 5 s"),
        ([Observation()], [Observation()], "the reference finished 0 of 1 step"),
        ([], [], "the reference did not run"),
        ([run()], [], "the port did not run"),
    ],
)
def test_no_evidence_is_an_error(refs, ports, reason):
    assert judge(case(), refs, ports) == Verdict(Status.ERROR, reason=reason)


def test_a_port_cut_off_shows_what_it_printed_and_is_never_unstable():
    result = judge(case(exit=False), [run(b"1", exit=1), run(b"2", exit=2)], [HUNG])
    assert result.status == "differs"
    assert [(it.channel, it.summary) for it in result.differences] == [
        ("exit", "1 in the reference, but the port timed out after 5 s"),
        ("stdout", ""),
    ]


def test_unstable_only_if_noise_covers_every_differing_channel():
    assert judge(case(), [run(b"1"), run(b"2")], [run(b"3")]).status == "unstable"
    assert judge(case(), [run(b"1"), run(b"2")], [run(b"3", exit=3)]).status == "differs"
    assert judge(case(mask(r"\d", "N")), [run(b"a1"), run(b"a2")], [run(b"b3")]).status == "differs"


def test_large_output_is_judged_by_hash_and_never_read():
    a, b = (Blob(digit * 64, 200_000_000, "/nowhere") for digit in "01")
    assert status(run(a, files={"f": a}), run(a, files={"f": a}), mask("x", "y", "stderr")) == "same"
    result = verdict(run(a, files={"f": a}), run(b, files={"f": b, "g": b}))
    assert [it.port.sha256 for it in result.differences] == [b.sha256] * 3
    assert "could not be read" in verdict(a, b, mask("x", "y")).reason


def test_ref_failure():
    assert verdict(run(stderr=b"no module", exit=1), run(stderr=b"no module", exit=1)).ref_failure == "no module"
    mixed = Observation((StepOutput(exit=1), StepOutput()))
    assert verdict(mixed, mixed).ref_failure is None


def test_a_long_failure_is_masked_before_it_is_cut():
    runs = [run(start + b" ms: no database\n" + b"usage\n" * 999, exit=1) for start in (b"9", b"10")]
    first, second = (verdict(each, each, mask(r"\d+ ms", "N ms")).ref_failure for each in runs)
    assert first == second
    assert first.startswith("N ms: no database")


def test_the_plain_case_imports_nothing_heavy():
    script = "import sys, likewise.judge.verdict, likewise.table;"
    script += "print({'regex', 'jsonpath', 'sqlite3', 'rapidfuzz'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"set()\n"


def test_the_pin_recipe_is_fixed():
    assert verdict(run(b"a"), run(b"b", exit=1)).pin == digest_of({"stdout": [[b"a"], [b"b"]], "exit": [[0], [1]]})
    rows = table("a b", (1, "it's"), (Real("1.5"), None), (b"\0", "x\n"))
    files = {"f": Entry("file", 0o600, b"x", 7), "g": Entry("file", 0o600, b"x", 7), "l": Entry("link", 0o777, b"f")}
    ref = run(b'{"b": [1.50, "\\u00e9"], "a": 1e30}', b"b\na\n", 0, files, {"a.db": database(t=rows)})
    result = verdict(ref, run(b"{}", exit=-9), stdout=Comparator("json"), stderr=Comparator("unordered"))
    assert result.pin == "sha256:c34bd0e965334908439db4d79b4574e82d38a68ceb80375c65fbd075d3af56c3"
    assert verdict(run(), HUNG).first_pin == "sha256:6e59fc99b361041ecaa459145529301d0aeac0a0f9df3adba73e057d0c51a447"


def test_a_pin_covers_whole_values_and_nothing_else(tmp_path):
    assert verdict(b"a", b"a").pin is None
    assert verdict(b"a", b"b").pin == verdict(blob(tmp_path, b"a"), b"b").pin != verdict(b"b", b"a").pin
    assert verdict(run(b"a", b"1"), run(b"b", b"1")).pin == verdict(b"a", b"b").pin
    shared = [verdict(run(files={"f": it, "g": b""}), run(files={"f": it})).pin for it in (b"1", b"2")]
    assert shared[0] != shared[1]
    orders = [verdict(stored(t=table("a", *rows)), stored()).pin for rows in ([(1,), (2,)], [(2,), (1,)])]
    assert orders[0] == orders[1]
    options = {"stdout": Comparator("json"), "ignore": ignore("json", "$.at")}
    assert verdict(b'{"at": 1}', b"oops", **options).pin == verdict(b'{"at":2}', b"oops", **options).pin


def test_declarations():
    expected, accepted = Declaration("gap", "later", PLACE), Declaration("intended", "better", PLACE)
    declared = case()._replace(expected_fail=expected)
    differs, same = verdict(b"a", b"b"), verdict(b"a", b"a")
    pin = Pin(accepted, "c", differs.pin)
    assert apply_declarations(differs, case(), None) == differs
    assert apply_declarations(differs, declared, None) == differs._replace(status="known", declared=expected)
    assert apply_declarations(differs, declared, pin) == differs._replace(status="known", declared=accepted)
    assert apply_declarations(same, declared, None).status == apply_declarations(same, case(), pin).status == "xpass"
    changed = apply_declarations(verdict(b"a", b"c"), declared, pin)
    assert (changed.status, changed.declared) == ("differs", None)
    assert "has changed" in changed.reason
    for inexcusable in (Status.ERROR, Status.UNSTABLE):
        assert apply_declarations(differs._replace(status=inexcusable), declared, pin).status == inexcusable


def test_no_steadying_rule_is_proposed_for_what_the_case_already_ignores():
    def reply(created, token):
        body = json.dumps({"created": f"2024-01-02T03:04:0{created}Z"}).encode()
        headers = ("content-type: application/json", f"x-token: {token}")
        return Observation((StepOutput(response=Response(200, headers, body)),))

    case = Case("c", PLACE, (Step(request=Request("GET", "/")),), Compare(ignore=ignore("json", "$.created")))
    (note,) = steadying_notes(TABLES, case, reply(1, "a"), reply(2, "b"))
    assert note.startswith("to steady it, add compare: {ignore: [{header: 'x-token'")
