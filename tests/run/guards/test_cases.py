import pytest
from support import containment_here, lacking

from likewise.core.errors import Place
from likewise.run.guards.cases import with_findings
from likewise.run.plan import Options
from likewise.run.runner import run_cases

EXPECTED = {"checks": [{"kind": "exit", "value": 1}]}
PID = {"normalize": [{"on": ["stderr"], "pattern": r"\d+", "why": "pid"}]}
TRACEBACK = "echo 'Traceback (most recent call last):' >&2; echo in $1 >&2; echo OSError: down >&2; exit 1"


def results_of(suite, cases=None):
    return run_cases(suite, cases or suite.cases, Options(jobs=1))


@pytest.mark.parametrize(
    ("script", "keys", "undecided"),
    [
        ("exit 1", [{}, {}], True),
        ("echo down; exit 1", [{}, {}], True),
        ("echo down at $$ >&2; exit 1", [PID, PID], True),
        (TRACEBACK, [{}, {}], True),
        ("echo down >&2; exit 1", [EXPECTED, {}], True),
        ("[ $1 = 0 ] && echo usage || echo down; exit 1", [EXPECTED, {}, {}], True),
        ("[ $1 = 0 ] && echo usage || echo down; exit 1", [EXPECTED, {}], False),
        ("echo found a fault >&2; echo $1; exit 1", [{}, {}], False),
        ("echo down >&2; exit $1", [{}, {}], False),
        ("echo down >&2; exit 1", [{}], False),
    ],
)
def test_a_reference_that_fails_alike_everywhere_decides_nothing(suite_of, script, keys, undecided):
    results = results_of(suite_of(script, cases=[{"argv": [str(at)], **own} for at, own in enumerate(keys)]))
    assert (bool(results.undecided), results.exit_status) == (undecided, 2 if undecided else 0)
    failed_in_two_ways = "found a fault" in script
    assert ["in no case; in c0 it said: found a fault | 0" in each for each in results.warnings] == (
        [True] if failed_in_two_ways else []
    )


def test_without_a_config_a_run_that_saw_only_the_exit_status_says_so(suite_of):
    scripts = ["true", "echo", "exit 1", "echo >>d/f", "chmod +x d/f", "rm d/f", "mkdir e", "touch ~/g", "echo | gzip"]
    keys = {"files": {"d/f": ""}, "compare": {"stdout": "archive"}}
    suite = suite_of('eval "$1"', cases=[{"argv": [script], **keys} for script in scripts])
    suite = suite._replace(config=None, cases=tuple(case._replace(place=Place("")) for case in suite.cases))
    results = results_of(suite)
    assert ([each.verdict.silent for each in results.cases], results.warnings) == ([True] + [False] * 8, ())
    alone = results._replace(suite=suite._replace(cases=suite.cases[:1]), cases=results.cases[:1])
    (warning,) = with_findings(alone).warnings
    assert "only that both exit with 0" in warning


def test_a_filtered_run_may_fail_alike(suite_of):
    suite = suite_of("exit 1", cases=[{}, {}, {}])
    assert results_of(suite, suite.cases[:2]).exit_status == 0


def test_what_verifies_no_symbol(suite_of, monkeypatch):
    monkeypatch.setenv("EMPTY_KEY", "")
    monkeypatch.setenv("SET_KEY", "0123456789")
    cases = {
        "EMPTY_KEY": {"argv": ["true"], "secret_env": ["EMPTY_KEY"]},
        "SIGKILL": {"argv": ["kill -9 $$"]},
        "137": {"shell": "subject 'kill -9 $$' 2>/dev/null; exit $?"},
        "127": {"argv": ["exit 127"]},
    }
    proving = [
        {"argv": ["true"], "secret_env": ["SET_KEY"]},
        {"argv": ["exit 127"], "checks": [{"kind": "exit", "value": 127}]},
        {"argv": ["echo up; exec sleep 9"], "keys": [{"wait": "up"}, {"signal": "TERM"}]},
    ]
    reasons = [
        each.verdict.no_proof for each in results_of(suite_of('eval "$1"', cases=[*cases.values(), *proving])).cases
    ]
    assert [word in reason for word, reason in zip(cases, reasons, strict=False)] == [True] * len(cases), reasons
    assert reasons[len(cases) :] == [""] * len(proving)


def test_a_tolerance_that_applies_nowhere_is_named(suite_of):
    cases = [{"compare": {"tolerance": {"abs": 1}}}, {"compare": {"tolerance": {"abs": 2}}}]
    cases.append({"compare": {"tolerance": {"abs": 2}, "stdout": "json"}})
    (warning,) = results_of(suite_of("echo 1", cases=cases)).warnings
    assert "tolerance applied to nothing" in warning
    assert warning.endswith("(c0)")


@pytest.mark.parametrize(("script", "status"), [("echo down >&2; exit 1", 2), ("echo note >&2", 0)])
def test_a_pipe_does_not_hide_that_the_reference_failed(suite_of, script, status):
    cases = [{"shell": "subject | sort"}, {"shell": "subject x | cat"}]
    assert results_of(suite_of(script, cases=cases)).exit_status == status


def test_shared_memory_does_not_pass_from_side_to_side(suite_of):
    if containment_here() != "namespaces":
        lacking("namespaces are not allowed here")
    suite = suite_of("echo 42 >/dev/shm/a; cat /dev/shm/a", "cat /dev/shm/a")._replace(contain=True)
    assert results_of(suite).exit_status == 1
