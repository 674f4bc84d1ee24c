"""A step's own compare, bytes in base64, and saving such cases."""

import pytest

from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.jobs.suites import open_suite
from likewise.run.plan import Options
from likewise.run.runner import run_cases
from likewise.storage.case_files import write_cases
from likewise.storage.recordings import inputs_of

REF = """echo '{"a": 1.0, "t": 1}'; echo old >&2; exit 1"""
PORT = """echo '{"t": 2, "a": 1.01}'; echo new >&2; exit 2"""
IGNORE = [{"json": "$.t", "why": "a time"}]
LOOSE = {"stdout": "json", "tolerance": {"abs": 0.1}, "ignore": IGNORE, "stderr": False, "exit": "success"}
OFF = dict.fromkeys(["stdout", "stderr", "exit"], False)
NO_FILES = {"files": False, "databases": False}


def verdicts_of(suite):
    return [result.verdict for result in run_cases(suite, suite.cases, Options(jobs=1)).cases]


def test_a_compare_holds_for_its_step_alone(suite_of):
    cases = [
        {"steps": [{"compare": LOOSE}, {}]},
        {"compare": OFF, "steps": [{}, {"compare": {"stderr": True}}]},
        {"compare": LOOSE, "steps": [{"compare": {"tolerance": None}}, {}, {"compare": {"exit": True}}]},
        {"compare": LOOSE | {"ignore": []}, "steps": [{"compare": {"ignore": IGNORE}}, {}]},
        {"steps": [{"compare": LOOSE}]},
    ]
    suite = suite_of(REF, PORT, cases)
    verdicts = verdicts_of(suite)
    assert [[(each.channel, each.step) for each in verdict.differences] for verdict in verdicts] == [
        [("stdout", 1), ("stderr", 1), ("exit", 1)],
        [("stderr", 1)],
        [("stdout", 0), ("exit", 2)],
        [("stdout", 1)],
        [],
    ]
    assert (verdicts[4].status, verdicts[4].used) == ("same", set(suite.cases[4].rules))
    off = [suite.cases[at].channels_off for at in (0, 1, 4)]
    assert off == [["stderr of step 0"], ["stdout", "exit", "stderr of step 0"], ["stderr"]]


def test_a_call_has_its_own_compare(suite_of):
    module = "def number(): return {}\ndef fail(): raise ValueError('{}')\n"
    files = {
        "likewise.toml": 'ref.python = {module = "old", path = ["."]}\nport.python = {module = "new", path = ["."]}',
        "old.py": module.format(1.0, "old"),
        "new.py": module.format(1.01, "new"),
    }
    steps = [
        {"call": "number", "compare": {"result": False}},
        {"call": "number", "compare": {"tolerance": {"abs": 0.1}}},
        {"call": "number"},
        {"call": "fail"},
        {"call": "fail", "compare": {"errors": True}},
    ]
    (verdict,) = verdicts_of(suite_of(cases=[{"compare": {"errors": "type"}, "steps": steps}], files=files))
    assert [(each.channel, each.step) for each in verdict.differences] == [("result", 2), ("result", 4)]


def test_a_compare_makes_no_recording_stale(suite_of):
    plain, loose = suite_of(cases=[{"steps": [{}]}, {"steps": [{"compare": LOOSE}]}]).cases
    assert inputs_of(plain) == inputs_of(loose)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"compare": NO_FILES, "steps": [{"compare": OFF}]}, "nothing would be compared"),
        ({"steps": [{"compare": {"files": False}}]}, "unknown key files"),
        ({"compare": {"stdout": {"as": "csv", "columns": {"x": {"[key]": 1}}}}}, "unknown key"),
        ({"steps": [{"compare": {"errors": "type"}}]}, "a command has no result"),
        ({"steps": [{"compare": {"tolerance": {"abs": 1}}}]}, "would apply to nothing"),
        ({"steps": [{"by": "ref", "compare": OFF}, {}]}, "takes no compare"),
        ({"argv": [{"base64": "AA=="}]}, "holds a NUL"),
        ({"argv": [{"base64": "?"}]}, "not valid base64"),
        ({"files": {"{base64: Li4vYQ==}": ""}}, "would leave the sandbox"),
    ],
)
def test_mistakes_are_refused(suite_of, case, cause):
    with pytest.raises(LikewiseError, match=cause):
        suite_of(cases=[case])


def test_any_bytes_reach_the_program(suite_of):
    case = {"argv": [{"base64": "Yf8="}], "files": {"{base64: Yf8=}": "found"}}
    (verdict,) = verdicts_of(suite_of('printf %s "$1" | od -An -tx1; cat "$1"', "printf ' 61 ff\nfound'", [case]))
    assert verdict.status == "same"


@pytest.mark.parametrize("suffix", ["yaml", "json"])
def test_saved_cases_load_as_they_were(suite_of, tmp_path, suffix):
    stubs = {"git": [{"when": "^a", "stdout": {"base64": "/w=="}, "exit": 3, "times": 2, "stdin": True}], "ssh": []}
    files = {"{base64: Yf8=}": {"link": {"base64": "/w=="}}, "{base64: e2Jhc2U2NDogWVE9PX0=}": "named like a key"}
    cases = [
        {"argv": ["a", {"base64": "Yf8="}], "files": files, "stubs": stubs, "compare": {"outgoing": "unordered"}},
        {"steps": [{"compare": LOOSE}]},
        {"compare": OFF, "steps": [{"stubs": stubs}, {"compare": {"stderr": True}}]},
    ]
    before = suite_of(cases=cases).cases
    (tmp_path / "cases/all.json").unlink()
    write_cases(tmp_path / f"cases/saved.{suffix}", before, append=False)
    assert list(map(digest_of, open_suite(tmp_path / "likewise.toml").cases)) == list(map(digest_of, before))
