import pytest

from likewise.core.case import Step
from likewise.core.errors import LikewiseError
from likewise.programs.prepare import find_programs
from likewise.programs.query import ask, report_of, run_once, setup_of


def port_of(suite, pool):
    return find_programs([suite.port], suite, pool)[0]


def test_an_answer_is_stdout_and_then_stderr_whatever_the_exit_status(suite_of, pool):
    suite = suite_of('printf warned >&2; printf "%s " "$1"; cat; touch left; exit 3')
    assert ask(pool, suite, setup_of(suite), port_of(suite, pool), ["--help"], "input") == "--help input\nwarned"
    assert not (suite.root / "left").exists()


def test_a_question_gets_passed_variables_but_no_secret(suite_of, pool, monkeypatch):
    for name in ("PASSED", "TOKEN", "OTHER"):
        monkeypatch.setenv(name, name.lower())
    suite = suite_of('echo "$PASSED,$TOKEN,$OTHER"', cases=[{"pass_env": ["PASSED", "UNSET"], "secret_env": ["TOKEN"]}])
    assert setup_of(suite).inherited == {"PASSED": "passed", "TOKEN": "token"}
    assert ask(pool, suite, setup_of(suite), port_of(suite, pool), []) == "passed,,\n"


def test_a_run_that_is_cut_off_is_no_answer(suite_of, pool):
    suite = suite_of("sleep 60")
    with pytest.raises(LikewiseError, match=r"^the port timed out"):
        run_once(pool, setup_of(suite), port_of(suite, pool), Step(timeout=0.05), "the port")


def test_a_report_is_read_past_other_output_and_its_absence_is_explained(suite_of, pool):
    suite = suite_of('echo noise; printf "$1"; printf "first\nlast words\n" >&2')
    port = port_of(suite, pool)
    assert report_of(pool, setup_of(suite), port, Step((b'{"a": 1}'.hex(),)), "") == {"a": 1}
    with pytest.raises(LikewiseError, match=r"^failed: last words$"):
        report_of(pool, setup_of(suite), port, Step(("",)), "failed:")
