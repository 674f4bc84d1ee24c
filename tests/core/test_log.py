import logging
import subprocess
import sys

import pytest

from likewise.core.log import log


@pytest.fixture
def started(monkeypatch, capsys):
    """Turns the log on for one test, and gives a function that reads it."""
    monkeypatch.setattr(log, "sink", None)
    monkeypatch.setattr(log, "hide", str)
    monkeypatch.setattr(logging.getLogger("likewise"), "handlers", [])

    def logged(*event):
        if not log.sink:
            log.start()
        log(*event)
        return capsys.readouterr().err

    yield logged
    logging.getLogger("likewise").setLevel(logging.NOTSET)


def test_words_are_quoted_as_for_a_shell(started):
    assert started("run %s with %s", ["a b", "100%s", ""], []) == "likewise: run 'a b' 100%s '' with none\n"


def test_a_word_neither_forges_a_line_nor_acts_on_a_terminal(started):
    assert started("%s", ["a\nlikewise: b\x1b[2J\r"]).removesuffix("\n").isprintable()


def test_a_word_is_redacted_before_quoting_alters_it(started):
    log.hide = lambda word: word.replace("it's", "X")
    assert started("%s", ["KEY=it's"]) == "likewise: KEY=X\n"


def test_it_is_silent_and_imports_no_logging_until_it_is_started():
    script = "import sys; from likewise.core.log import log; log('%s', ['a']); print('logging' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], stderr=subprocess.STDOUT) == b"False\n"
