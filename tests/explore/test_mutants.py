"""Exploring commands from a suite's own cases."""

import signal
from functools import partial

import pytest
from support import wait_for

from likewise.core.case import Case, Step
from likewise.core.errors import Place
from likewise.explore.comparing.reader import Reader
from likewise.explore.job import explore
from likewise.explore.settings import Settings
from likewise.explore.shrinking.failure import shrink_failure
from likewise.run.plan import Options, plan_of
from likewise.workers.pool import Pool

BLANK = Case("explore", Place(""), (Step(),))
# Both take one operand, and the port mishandles a sign in it.
SIGNED = 'case $1 in ""|-*) exit 2;; *"%"*) echo {};; *) echo "$1";; esac'


def found(suite, runs, **options):
    return explore(suite, Settings(BLANK, runs=runs, **options))


def summary(exploration):
    return [(each.kind, each.cause.situation or each.case.steps[0].argv) for each in exploration.findings]


def test_one_cause_is_one_small_finding_and_the_same_for_any_number_of_jobs(suite_of):
    suite = suite_of(SIGNED.format("percent"), SIGNED.format("per cent"), [{"argv": ["a rate of 5"]}])
    one, three = (found(suite, 50, jobs=jobs) for jobs in (1, 3))
    assert summary(one) == [("stdout", ("%",))]
    assert (one.compared, one.exhausted, one.untried[0].startswith("further mutants")) == (50, False, True)
    assert [each.case for each in one.findings] == [each.case for each in three.findings]
    assert one._replace(findings=[]) == three._replace(findings=[])


def test_an_ignored_write_a_link_and_a_failing_stub_are_found(suite_of):
    ref = 'helper || exit 3; [ -f "$1" ] || exit 1; echo "$1" 2>/dev/null || exit 1'
    port = 'helper; [ -f "$1" ] && [ ! -h "$1" ] || exit 1; echo "$1" 2>/dev/null; true'
    suite = suite_of(ref, port, [{"argv": ["in"], "files": {"in": "text\n"}, "stubs": {"helper": [{"stdout": ""}]}}])
    findings = found(suite, 120).findings
    assert {"with stdout full", "with helper failing"} <= {each.cause.situation for each in findings}
    assert any("a link" in each.cause.features for each in findings)


def test_differences_that_come_with_one_warning_are_one_finding(suite_of):
    warning = """case $1 in *[!a-z\\ ]*) echo "warning: ignoring '$1'" >&2; exit;; esac; """
    suite = suite_of(warning + 'echo "$1"', 'echo "$1"', [{"argv": ["some words"]}])
    assert [each.kind for each in found(suite, 60).findings] == ["stdout"]


def test_shrinking_keeps_the_failure_that_a_full_disk_caused(suite_of):
    script = '[ "$1" = go ] || {{ echo usage >&2; exit {0}; }}; echo x 2>&- || {{ echo cannot write >&2; exit {0}; }}'
    findings = found(suite_of(script.format(1), script.format(2), [{"argv": ["go"]}]), 60).findings
    assert [each.case.steps[0].shell for each in findings if each.cause.situation] == ["subject go >/dev/full"]


def test_a_link_is_tried_though_no_case_of_the_suite_names_a_path(suite_of):
    ref = '[ $# = 0 ] || [ -f "$1" ] || exit 2; cat "$@"'
    findings = found(suite_of(ref, f'[ -L "$1" ] && exit 2; {ref}', [{"stdin": "one\n"}]), 90).findings
    assert [(each.kind, each.cause.features) for each in findings] == [("success", {"a link"})]


@pytest.mark.parametrize(("last_steady_run", "is_found"), [(99, True), (12, False)])
def test_a_port_that_is_wrong_in_some_runs_differs_if_the_reference_stays_steady(
    suite_of, tmp_path, last_steady_run, is_found
):
    ref = f"echo >>{tmp_path}/ours; echo $(($(wc -l <{tmp_path}/ours) > {last_steady_run}))"
    suite = suite_of(ref, f"echo >>{tmp_path}/theirs; echo $(($(wc -l <{tmp_path}/theirs) % 2))", [{}])
    with Pool(suite.root) as pool:
        shown = pool.call(
            partial(Reader(plan_of(suite, Options(), pool)).confirmed, aspect="stdout", times=5), suite.cases[0]
        )
    assert bool(shown and shown[0].is_intermittent) == is_found


def test_what_a_pin_covers_is_left_out(project):
    ref = "case $1 in -x|-y) exit;; esac; " + SIGNED.format("percent")
    cases = [{"argv": ["a rate"]}, {"argv": ["up 5%"]}, {"argv": ["-x", "word"], "expected_fail": "not ported"}]
    project.pair(ref, SIGNED.format("per cent"), cases)
    project.likewise("run")
    project.likewise("accept", "c1", "--why", "house style")
    report = project.json("explore", "--runs", 60, "--flag", "-x", "--flag", "-y")
    assert [each["flags"] for each in report["findings"]] == [["-y"]] and any("pinned" in n for n in report["notes"])


def test_a_message_that_is_not_compared_lets_no_pin_cover_another_cause(project):
    ref = """echo "reading '$1'" >&2; case $1 in *%*) echo percent;; *[0-9]*) echo number;; *) echo word;; esac"""
    port = "case $1 in *%*) echo per cent;; *[0-9]*) echo figure;; *) echo word;; esac"
    project.pair(ref, port, [{"argv": ["a rate"]}, {"argv": ["up %"]}], "[defaults]\ncompare.stderr = false\n")
    project.likewise("run")
    project.likewise("accept", "c1", "--why", "house style")
    arguments = [each["case"]["argv"][0] for each in project.json("explore", "--runs", 60)["findings"]]
    assert arguments and not any("%" in each for each in arguments)


def test_quotes_in_both_messages_do_not_make_two_complaints_one(suite_of):
    ref = """case $1 in *[%0-9]*) echo "note: '$1'" >&2;; esac; echo done"""
    port = """case $1 in *%*) echo "no sign: '$1'" >&2;; *[0-9]*) echo "too big: '$1'" >&2;; esac; echo done"""
    findings = found(suite_of(ref, port, [{"argv": [word]} for word in ("rate", "5", "%")]), 20).findings
    assert {each.cause.complaint for each in findings} >= {"note\nno sign", "note\ntoo big"}


def test_ctrl_c_prints_what_was_found(project):
    project.pair("echo one", "echo two", [{"argv": ["x"]}])
    log = project.root / "log"
    with log.open("w") as stderr:
        process = project.start("explore", "--verbose", "--seconds", 600, "-j", 1, stderr=stderr)
        wait_for(lambda: log.read_text().count("the port starts") > 25, 60)
        process.send_signal(signal.SIGINT)
        stdout = process.communicate(timeout=60)[0]
    assert (process.returncode, "stdout differs" in stdout, "interrupted" in stdout) == (130, True, True)
    assert "  likewise explore --case '{}'\n" in stdout


def test_a_generated_case_is_shrunk_contained(suite_of, tmp_path):
    mark = tmp_path / "mark"
    cases = [{"id": "explore.stdout.1", "argv": ["a long 5% rate"]}]
    suite = suite_of(f"touch {mark} 2>/dev/null; " + SIGNED.format("percent"), SIGNED.format("per cent"), cases)
    result, finished, _ = shrink_failure(suite, suite.cases[0], 60)
    assert (result.case.steps[0].argv, finished, mark.exists()) == (("%",), True, False)
    assert not shrink_failure(suite, suite.cases[0], 0).finished


def test_dropping_an_argument_is_contained_unless_the_case_then_fails_otherwise(suite_of, tmp_path):
    mark = tmp_path / "mark"
    ref = f'[ "$1" = --dry-run ] || touch {mark} 2>&-; [ "$2" = writes ] && {{ touch {mark}2 || exit 1; }}; echo one'
    suite = suite_of(ref, "echo two", [{"argv": ["--dry-run"]}, {"argv": ["--dry-run", "writes"]}])
    assert (shrink_failure(suite, suite.cases[0], 60).result.case.steps[0].argv, mark.exists()) == ((), False)
    assert "ran uncontained" in shrink_failure(suite, suite.cases[1], 0).note


def test_check_explores_as_a_stage(project):
    project.pair('echo "$1"', '[ "$1" = seen ] && echo seen; true', [{"argv": ["seen"]}])
    stages = {stage["name"]: stage for stage in project.json("check", "--explore", 2, "--seed", 7)["stages"]}
    assert stages["run"]["exit_status"] == 0 and stages["explore"]["exit_status"] > 0
    assert "--seed goes with" in project.refusal("check", "--seed", 7)
