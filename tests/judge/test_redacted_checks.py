import sys

import pytest

from likewise.run.plan import Options
from likewise.run.runner import run_cases

SECRET = "correct-horse"
STORE = (
    "import os, sqlite3; sqlite3.connect('a.db').executescript(f\"CREATE TABLE t AS SELECT '{os.environ['KEY']}' a\")"
)
CHECKS = [{"kind": "sql", "sql": "SELECT a FROM t", "value": SECRET}, {"kind": "stderr_regex", "pattern": "t-h"}]


@pytest.mark.parametrize("check", CHECKS, ids=["sql", "pattern"])
def test_a_check_that_a_secret_meets_hides_no_other_difference(suite_of, monkeypatch, check):
    monkeypatch.setenv("KEY", SECRET)
    ref, port = (f'{sys.executable} -IS store.py; echo "$KEY" >&2; echo {word}' for word in ("old", "new"))
    suite = suite_of(ref, port, [{"secret_env": ["KEY"], "checks": [check], "files": {"store.py": STORE}}])
    (difference,) = run_cases(suite, suite.cases, Options()).cases[0].verdict.differences
    assert difference.channel == "stdout"
    assert [line.text.strip() for line in difference.diff if line.sign in "-+"] == ["old", "new"]
