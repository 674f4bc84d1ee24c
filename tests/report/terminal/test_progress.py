import sys
import termios
import threading

from likewise.core.results import CaseResult
from likewise.core.verdict import Status, Verdict
from likewise.report.terminal import progress as module


def run(*statuses):
    with module.progress(len(statuses)) as advance:
        for status in statuses:
            advance(CaseResult(None, "", Verdict(status)))
        return threading.active_count()


def test_a_quick_run_prints_nothing(capsys):
    run(Status.SAME, Status.DIFFERS)
    assert capsys.readouterr() == ("", "")


def test_a_slow_run_prints_plain_lines(capsys, monkeypatch):
    monkeypatch.setattr(module, "_SECONDS_BETWEEN_LINES", 0)
    run(Status.SAME, Status.DIFFERS, Status.SAME)
    assert capsys.readouterr() == ("", "1 of 3 cases, 0 failing\n2 of 3 cases, 1 failing\n")


def test_a_terminal_gets_a_bar_and_no_thread(terminal, monkeypatch):
    stream, written = terminal
    termios.tcsetwinsize(stream, (24, 80))
    threads = threading.active_count()
    with monkeypatch.context() as patch:
        patch.setattr(module, "_SECONDS_BEFORE_BAR", 0)
        patch.setattr(sys, "stderr", stream)
        assert run(Status.DIFFERS, Status.SAME) == threads
    assert "\r1/2 cases, 1 failing |" in written()
