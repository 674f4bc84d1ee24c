import pytest
from support import need, python

from likewise.core.errors import LikewiseError
from likewise.run.plan import Options
from likewise.run.runner import run_cases

VARIABLES = """
lines = open('/proc/self/environ').read().split('\\0')
print(*sorted(line for line in lines if line.startswith(('LANG', 'LC_'))))
"""


def test_a_locale_variable_is_not_overridden(project):
    project.env |= {"LC_TIME": "POSIX"}
    project.env.pop("LC_PAPER", None)
    expected = [
        ({}, "LC_ALL=C.UTF-8"),
        ({"env": {"LANG": "POSIX"}}, "LANG=POSIX"),
        ({"env": {"LC_COLLATE": "POSIX"}}, "LANG=C.UTF-8 LC_COLLATE=POSIX"),
        ({"env": {"LC_COLLATE": "POSIX", "LANG": None}}, "LC_COLLATE=POSIX"),
        ({"env": {"LC_ALL": None}}, ""),
        ({"env": {"LC_TERMINAL": "x"}}, "LC_ALL=C.UTF-8 LC_TERMINAL=x"),
        ({"pass_env": ["LC_TIME"]}, "LANG=C.UTF-8 LC_TIME=POSIX"),
        ({"pass_env": ["LC_PAPER"]}, "LC_ALL=C.UTF-8"),
    ]
    project.pair(python(VARIABLES), 'echo "$1"', [case | {"argv": [printed]} for case, printed in expected])
    assert project.outcomes() == ["same"] * len(expected)
    project.pair("echo LANG=POSIX", python(VARIABLES), config='env = {LANG = "POSIX"}')
    assert project.outcomes() == ["same"]
    project.pair("echo LANG=C.UTF-8 LC_TIME=POSIX", python(VARIABLES), [{"shell": "LC_TIME=POSIX subject"}])
    assert project.outcomes() == ["same"]


def test_argv0_names_a_program_in_every_kind_of_step(suite_of):
    need("bash")
    script = 'echo "$0" >name; test "$(cat name)" = "my name"'
    check = {"checks": [{"kind": "exit", "side": "port"}]}
    cases = [{"argv": ["-c", script], **check}, {"shell": f"echo '{script}' | xargs -0 subject -c", **check}]
    suite = suite_of(cases=cases)
    named = suite.port._replace(command=("/bin/sh",), argv0="my name")
    results = run_cases(
        suite._replace(ref=named._replace(name="ref", command=("bash",)), port=named), suite.cases, Options(jobs=1)
    )
    assert [result.verdict.status for result in results.cases] == ["same", "same"]
    results = run_cases(suite._replace(port=suite.port._replace(argv0="x")), suite.cases, Options(jobs=1))
    assert all("argv0 never reaches a script" in result.verdict.reason for result in results.cases)


def test_argv0_tells_two_sides_apart_and_is_stamped(suite_of):
    def run(argv0):
        config = f'[ref]\ncommand = "sh"\n[port]\ncommand = "sh"\nargv0 = "{argv0}"'
        suite = suite_of(cases=[{"argv": ["-c", "echo $0"]}], files={"likewise.toml": config})
        return run_cases(suite, suite.cases, Options(jobs=1))

    results = run("other")
    assert results.cases[0].verdict.status == "differs"
    assert results.ref.fingerprint != results.port.fingerprint
    with pytest.raises(LikewiseError, match="the same program"):
        run("sh")
