"""The suites of `likewise try` and `likewise init`."""

import shlex

import pytest
from support import write_files

from likewise.core.errors import LikewiseError
from likewise.suite.adhoc import adhoc_suite
from likewise.suite.load import load_suite
from likewise.suite.schema.case_keys import CaseKeys
from likewise.suite.side_options import SideOptions
from likewise.suite.starter import write_starter
from likewise.table import TABLES


def test_try_copies_files(tmp_path):
    write_files(tmp_path, {"d/a": "1", "e/b": "2"})
    suite = adhoc_suite(SideOptions("a 'b c'", "d"), ["-n"], b"in", ["./d/a", "d", str(tmp_path / "e/b")], None, 5)
    (case,) = suite.cases
    (step,) = case.steps
    assert (suite.ref.command, case.id, step.argv, step.stdin, step.timeout) == (("a", "b c"), "try", ("-n",), b"in", 5)
    assert [fixture.path for fixture in step.fixtures] == ["cwd/b", "cwd/d", "cwd/d/a"]


def test_try_each(tmp_path):
    write_files(tmp_path, {"-a.txt": "1", "d/b.txt": "2"})
    cases = adhoc_suite(SideOptions("a", "b"), ["-n"], b"", [], "**/*.txt", None).cases
    assert {case.id: case.steps[0].argv for case in cases} == {
        "-a.txt": ("-n", "./-a.txt"),
        "d/b.txt": ("-n", "d/b.txt"),
    }


def test_try_reports_every_mistake(tmp_path):
    write_files(tmp_path, {"a": "1", "d/a": "2"})
    with pytest.raises(LikewiseError) as caught:
        adhoc_suite(SideOptions("'", ""), [], b"", ["a", str(tmp_path / "d/a"), "gone"], "*.py", float("nan"))
    options = [problem.split(":")[0] for problem in caught.value.problems]
    assert options == ["--ref", "--port", "--timeout", "--file", "--file", "--each"]
    assert "collide" in caught.value.problems[3]


def test_starter_loads_with_any_command(tmp_path, comparators):
    words = ("a", "\"'\\ {x} é😀\x7f\r\n\t#")
    config, _ = write_starter(tmp_path, SideOptions(shlex.join(words), "b"))
    suite = load_suite(config, CaseKeys(TABLES, comparators))
    assert (suite.ref.command, len(suite.cases)) == (words, 1)


def test_starter_never_overwrites(tmp_path):
    write_files(tmp_path, {"cases/first.yaml": "mine"})
    with pytest.raises(LikewiseError, match="already exists"):
        write_starter(tmp_path, SideOptions("a", "b"))
    assert (tmp_path / "cases/first.yaml").read_text() == "mine"
    assert not (tmp_path / "likewise.toml").exists()
