import json
import os
import shutil
import subprocess
import sys

import pytest
from support import CHECKOUT, need, outcome, statuses_under_pytest

EXAMPLES = CHECKOUT / "examples"

# For each example: the programs it needs, its exit status, and each case's status followed by the channels that differ.
EXPECTED = {
    "ledger": (["cc"], 0, {"feet-to-metres": "same", "miles-to-kilometres": "same", "thousands": "known"}),
    "numeric": (["cc"], 1, {"damped": "same", "undamped": "same", "even-count": "differs stdout"}),
    "terminal": (["ls", "busybox"], 1, {"pipe": "same", "terminal": "differs stdout"}),
    "calls": (
        ["node"],
        1,
        dict.fromkeys(["slug.plain", "bill.uneven", "bill.nobody", "tags", "cart"], "same")
        | dict.fromkeys(["slug.accents", "price.half", "cheapest"], "differs result"),
    ),
    "deploy": (
        ["bash", "python3"],
        1,
        dict.fromkeys(["release", "uncommitted-changes", "push-fails-once", "push-keeps-failing"], "same")
        | {"note-with-a-price": "differs outgoing"},
    ),
    "sampled": (
        ["shuf", "busybox"],
        0,
        {"die": "holds", "order-changes": "holds", "nothing-is-lost": "same", "repeat": "known"},
    ),
    "shells": (
        ["bash", "dash"],
        1,
        {
            "arithmetic": "same",
            "parameters": "same",
            "read-lines": "same",
            "append-across-steps": "same",
            "process-id": "same",
            "arrays": "known",
            "echo-escapes": "differs stdout",
            "missing-command": "differs stderr",
            "failed-cd": "differs exit",
            "brace-expansion": "differs files",
        },
    ),
    "formatters": (
        ["black", "ruff"],
        1,
        {
            "format/fixtures/blank_lines.py": "same",
            "format/fixtures/f_string.py": "differs files",
            "format/fixtures/long_call.py": "same",
            "format/fixtures/quotes.py": "same",
        },
    ),
}


SUITES = {config.parent.name for config in EXAMPLES.glob("*/likewise.toml") if "[ref]" in config.read_text()}


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(SUITES - {"foundation", "service", "upgrade"}))  # those have files of their own
def test_example_gives_its_verdicts(name, tmp_path, monkeypatch):
    programs, status, outcomes = EXPECTED[name]
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    need(*programs)
    folder = shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=shutil.ignore_patterns(".likewise", "build"))
    command = [sys.executable, "-m", "likewise", "run", "--json", "-"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert (done.returncode, bool(done.stdout)) == (status, True), done.stderr
    results = json.loads(done.stdout)
    assert {case["id"]: outcome(case) for case in results["cases"]} == outcomes
    assert results["suspect"] == []

    for options in ([], ["-n", "2"]):
        assert statuses_under_pytest(folder, *options) == {case["id"]: case["status"] for case in results["cases"]}
