import os

import pytest

from likewise.suite.adhoc import suite_of_values

MISSING = "the locale xx_XX.UTF-8 is not installed, so programs fall back on C"
OFF = "stdout: false, files: false, databases: false"


def test_an_ordinary_suite_has_none(load):
    assert load("cases: [{id: a, env: {LANG: C, LC_TERMINAL: x}, files: {f: {text: x, mode: '600'}}}]").warnings == ()


@pytest.mark.parametrize(
    ("name", "text"),
    [("b.yaml", ""), ("b.yaml", "# soon\n"), ("b.yaml", "cases:\n"), ("b.json", '{"cases": []}'), ("b.jsonl", "\n")],
)
def test_an_empty_case_file_is_named(load, name, text):
    suite = load("cases: [{id: a}]", files={f"cases/{name}": text})
    assert suite.warnings == (f"cases/{name}: this case file holds no cases",)


def test_a_locale_that_is_not_installed_is_named_once(load, monkeypatch):
    monkeypatch.setenv("LC_TIME", "xx_XX.UTF-8")
    suite = load("cases:\n- {id: a}\n- {id: b, env: {LANG: xx_XX.UTF-8}}\n- {id: c, pass_env: [LC_TIME]}")
    assert suite.warnings == (f"cases/a.yaml:3: {MISSING} (the case b and 1 other)",)
    suite = load("cases: [{id: a, env: {A: b}}]", config='env = {LC_ALL = "xx_XX.UTF-8"}')
    assert suite.warnings == (f"likewise.toml:4: {MISSING} (the port)",)
    assert suite_of_values("a", "b", [], "", {}, {"LANG": "xx_XX.UTF-8"}, 1).warnings == (MISSING,)


def test_a_locale_that_the_users_own_lc_all_overrides_is_named(load):
    (warning,) = load("cases: [{id: a, env: {LC_COLLATE: POSIX}}]", config='env = {LC_ALL = "C"}').warnings
    assert "LC_COLLATE=POSIX has no effect beside LC_ALL=C" in warning


@pytest.mark.parametrize(("user", "count"), [(0, 2), (1000, 0)])
def test_modes_that_root_ignores_are_named(load, monkeypatch, user, count):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    files = "{f: {text: x, mode: '444'}, d: {dir: true, mode: '600'}, l: {link: f}}"
    expected = ("mode 600 of a fixture", "mode 444 of a fixture")[:count]
    assert load(f"cases: [{{id: a, files: {files}}}]").warnings == tuple(
        f"cases/a.yaml:1: {what} denies root nothing; run as another user (the case a)" for what in expected
    )


@pytest.mark.parametrize(
    ("keys", "unfilled"),
    [
        (f"call: f, compare: {{{OFF}, stderr: false, result: false}}", "exit"),
        (f"mode: pty, compare: {{{OFF}, exit: false}}", "stderr or result"),
        (f"steps: [{{call: f}}, {{by: ref}}], compare: {{{OFF}, stderr: false, result: false}}", "exit"),
        (f"steps: [{{}}, {{call: f, by: port}}], compare: {{{OFF}, stderr: false, exit: false}}", "result"),
    ],
)
def test_channels_that_no_step_fills_are_not_enough(refusal, keys, unfilled):
    (problem,) = refusal(f"cases: [{{id: a, {keys}}}]")
    assert problem.endswith(f"nothing would be compared (the side's own steps fill no {unfilled})")


def test_an_each_that_changes_no_input_is_named(load):
    files = {"cases/fixtures/a": "1", "cases/fixtures/b": "2"}
    assert load('cases: [{id: a, each: fixtures/*, stdin: {from: "{each}"}}]', files=files).warnings == ()
    (warning,) = load('cases: [{id: a, each: fixtures/*, stdin: "{each}"}]', files=files).warnings
    assert warning.startswith("cases/a.yaml:1: each gives all of its cases the same input")


def test_a_number_or_a_flag_in_quotes_is_told_to_lose_them(refusal):
    problems = refusal("cases:\n- {id: a, timeout: '5'}\n- {id: b, serial: 'true'}\n- {id: c, timeout: 'true'}")
    assert [problem.endswith("; remove the quotes") for problem in problems] == [True, True, False]
    problems = refusal("cases:\n- {id: a, serial: 'on'}\n- {id: b, serial: 'tRuE'}")
    assert [problem.endswith("; remove the quotes") for problem in problems] == [True, False]
