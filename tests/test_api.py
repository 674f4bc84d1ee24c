import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import likewise
from likewise.observe.linux import children_of


def test_compare_reports_a_difference():
    verdict = likewise.compare("cat", ["sh", "-c", 'cat "$@" | tr a b', "sh"], ["-", "d/f"], "a\n", {"d/f": b"c\n"})
    assert (verdict.status, bool(verdict)) == ("differs", False)
    assert [(it.channel, it.step) for it in verdict.differences] == [("stdout", 0)]
    with pytest.raises(AssertionError, match=r"(?s)- a\n.*\+ b"):
        verdict.assert_same()


@given(st.binary())
def test_compare_under_hypothesis(data):
    likewise.compare("cat", "cat -u", stdin=data).assert_same()


def test_a_time_out_of_both_is_not_the_same():
    with pytest.raises(AssertionError, match="timed out"):
        likewise.compare("sleep 50", "sleep 51", timeout=0.1).assert_same()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"port": "no-such-program"}, "not on PATH"),
        ({"port": "cat"}, "same program"),
        ({"argv": ["a\0"]}, "NUL"),
        ({"files": {"../f": ""}}, "leave the sandbox"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(likewise.LikewiseError, match=message):
        likewise.compare(**{"ref": "cat", "port": "cat -u"} | arguments)


def test_the_caller_is_left_as_it_was_but_for_one_worker(project):
    def state():
        handlers = [signal.getsignal(number) for number in signal.valid_signals()]
        return handlers, signal.pthread_sigmask(signal.SIG_BLOCK, []), os.umask(0o027), os.getcwd()

    umask, children = os.umask(0o027), set(children_of(os.getpid()))
    before, child = state(), subprocess.Popen(["sh", "-c", "exit 7"])
    with ThreadPoolExecutor(3) as threads:
        assert all(threads.map(lambda number: likewise.compare("echo", "printf '%s\\n'", [str(number)]), range(12)))
    results = likewise.run_suite(project.pair("echo $1", "echo a", [{"argv": ["a"]}, {"argv": ["b"]}]).root)
    assert (state(), child.wait()) == (before, 7)
    os.umask(umask)
    assert len(set(children_of(os.getpid())) - children) <= 1
    assert (results.counts, results.exit_status) == ({"same": 1, "differs": 1}, 1)
    with pytest.raises(AssertionError, match="DIFFERS c1"):
        results.assert_passed()


def test_nothing_outlives_the_caller(project):
    script = "import likewise; assert likewise.compare('true', 'sh -c :')"
    subprocess.run([sys.executable, "-c", script], env=project.env, cwd=project.root, check=True)
    assert not list(project.temp.iterdir())


def test_jobs_below_one_are_refused(project):
    with pytest.raises(likewise.LikewiseError, match="at least 1"):
        likewise.run_suite(project.pair("echo").root, jobs=-1)
