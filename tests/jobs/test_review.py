import io
import os
import select
import signal
import subprocess
import sys
import termios

import pytest
from support import sh

from likewise.core.errors import LikewiseError
from likewise.jobs.review import review
from likewise.jobs.suites import open_suite
from likewise.report.terminal.printer import Printer
from likewise.run.plan import Options
from likewise.run.runner import run_cases

CASES = """\
cases:
  - {id: plain, argv: [plain]}
  - {id: again, argv: [again]}
  - {id: mixed, argv: [mixed]}
  - id: padded  # my comment
    argv: [padded]
  - {id: wide, argv: [wide]}
  - {id: number, argv: [number]}
"""
REF = "case $1 in padded|wide) echo pad;; number) echo 1;; *) echo old; echo keep; echo yes;; esac"
PORT = """case $1 in padded|wide) echo 'pad ';; number) echo 2;;
mixed) echo new; echo keep; echo YES;; *) echo new; echo keep; echo yes;; esac"""


@pytest.fixture
def suite(suite_of):
    suite = suite_of(REF, PORT)
    for path in (suite.root / "cases").iterdir():
        path.unlink()
    (suite.root / "cases/all.yaml").write_text(CASES)
    suite = open_suite(suite.config)
    run_cases(suite, suite.cases, Options(jobs=1))
    return suite


class Terminal:
    """`likewise review` on a real terminal."""

    def __enter__(self):
        self.master, self.slave = os.openpty()
        self.modes = termios.tcgetattr(self.slave)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        command = [sys.executable, "-m", "likewise", "review"]
        self.process = subprocess.Popen(command, env=os.environ | {"NO_COLOR": "1", "TERM": "xterm"}, **streams)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def press(self, keys="", until=" > "):
        os.write(self.master, keys.encode())
        seen = b""
        while until.encode() not in seen:
            assert select.select([self.master], [], [], 60)[0], seen
            seen += os.read(self.master, 65536)
        return seen.decode()

    def accept(self, key, why, kind, until=" > "):
        self.press(key, "go back) ")
        assert "ref-bug: a fault of the reference" in self.press(why + "\n")
        return self.press(kind, until)

    def ended(self):
        status = self.process.wait(60)
        assert termios.tcgetattr(self.slave) == self.modes
        return status


@pytest.mark.slow
def test_each_decision_is_saved_as_it_is_made(suite):
    with Terminal() as terminal:
        first = terminal.press()
        assert "3 cases (2 with no other cause)" in first
        assert first.index("arguments: plain") < first.index("- old")
        assert "arguments: again" in terminal.press("n")
        second = terminal.accept("a", "rewordd\x1b[De", "i")  # the left arrow
        assert "left 1 case until" in second and "pad⟨space⟩" in second
        assert set(open_suite(suite.config).pins) == {"plain", "again"}
        assert "all 2 cases with this hint" in terminal.press("r")
        terminal.press("y", "go back) ")
        assert "letter case" in terminal.press("only padding\n")
        vague = terminal.accept("a", "shouts", "g")
        assert "no common cause" in vague and "[a]" not in vague
        assert "shrunk from" in terminal.press("m")
        assert "3 cases accepted, 2 given a rule, 1 left" in terminal.press("s", "tries the rules")
        assert terminal.ended() == 1
    suite = open_suite(suite.config)
    declared = suite.pins["mixed"].declaration
    assert (declared.kind, declared.why) == ("gap", "reworded; shouts")
    assert "# my comment" in (suite.root / "cases/all.yaml").read_text()
    statuses = [result.verdict.status for result in run_cases(suite, suite.cases, Options(jobs=1)).cases]
    assert statuses == ["known", "known", "known", "same", "same", "differs"]


@pytest.mark.slow
def test_a_verdict_that_goes_stale_meanwhile_is_refused_and_a_signal_restores_the_terminal(suite):
    with Terminal() as terminal:
        terminal.press()
        (suite.root / "port/tool").write_text(sh("echo newer"))
        assert "its verdict is stale" in terminal.accept("a", "reworded", "i")
        assert termios.tcgetattr(terminal.slave) != terminal.modes
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.ended() == 128 + signal.SIGTERM
    assert open_suite(suite.config).pins == {}


def test_without_a_terminal_it_names_the_commands(suite):
    out = io.StringIO()
    assert review(suite, Printer(out), can_ask=False) == 1
    for command in ("show plain", "accept --group ", "shrink plain", "accept number --why"):
        assert f"  likewise {command}" in out.getvalue()
    (suite.root / "port/tool").write_text(sh("echo newer"))
    with pytest.raises(LikewiseError, match="stale"):
        review(suite, Printer(out), can_ask=False)
