import pytest

from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError
from likewise.jobs.suites import open_suite
from likewise.storage.case_files import write_cases

CASES = [
    {"argv": ["no", "1e3", "", "é\u2028\x7f😀", "a: #b"], "stdin": "one\r\ntwo", "env": {"A": "1", "TZ": None}},
    {"steps": [{"shell": "subject | cat", "timeout": 2}, {"argv": ["b"], "by": "ref"}], "serial": True},
    {"files": {"d/a": "text"}, "home_files": {".rc": "x"}, "mode": "pty", "keys": [{"wait": "\\?"}, {"line": "y"}]},
    {"compare": {"stdout": "json", "stderr": False, "ignore": [{"json": "$.at", "why": "a clock"}]}},
    {"normalize": [{"on": ["stdout"], "pattern": "\\d+", "replace": "N", "numbered": True, "why": "a pid"}]},
    {"checks": [{"kind": "exit", "value": 0}, {"kind": "stdout_regex", "pattern": "ok"}], "expected_fail": "later"},
]


@pytest.mark.parametrize("name", ["saved.yaml", "saved.json"])
def test_saved_cases_load_as_they_were(suite_of, name):
    suite = suite_of(cases=CASES)
    (suite.root / "cases/all.json").unlink()
    write_cases(suite.root / "cases" / name, suite.cases, append=False)
    assert list(map(digest_of, open_suite(suite.config).cases)) == list(map(digest_of, suite.cases))


@pytest.mark.parametrize("name", ["saved.yaml", "saved.json"])
def test_appending_adds_only_what_is_new_under_a_free_id(suite_of, name):
    suite = suite_of(cases=[{"argv": ["a"]}, {"argv": ["b"]}])
    (suite.root / "cases/all.json").unlink()
    first, second = (case._replace(id="found") for case in suite.cases)
    for cases in ([first], [first, second], [second]):
        write_cases(suite.root / "cases" / name, cases, append=True)
    saved = {case.id: case.steps[0].argv for case in open_suite(suite.config).cases}
    assert saved == {"found": ("a",), "found.2": ("b",)}


@pytest.mark.parametrize(
    ("name", "text", "append", "cause"),
    [
        ("a.txt", "mine", True, "saved as .yaml or .json"),
        ("a.yaml", "cases:\n", False, "exists already"),
        ("a.json", '{"name": "mine"}', True, "is not a case file"),
        ("a.yaml", "cases: [{id: a}]\n", True, "cannot take more"),
        ("a.yaml", "cases:\n  - id: a\ndefaults: {}\n", True, "cannot take more"),
    ],
)
def test_a_file_that_cannot_take_cases_stays_as_it_is(suite_of, name, text, append, cause):
    suite = suite_of(files={name: text})
    with pytest.raises(LikewiseError, match=cause):
        write_cases(suite.root / name, suite.cases, append=append)
    assert (suite.root / name).read_text() == text
