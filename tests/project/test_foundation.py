"""The flagship example. It is built once, so these tests stay together on one xdist worker."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from mutator import faults_in, noticed_by
from support import CHECKOUT, Project, need, statuses_under_pytest

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("foundation")]
EXAMPLE = CHECKOUT / "examples/foundation"
SEED = 1
# Faults that change no behaviour, each with the reason.
HARMLESS = {}


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    need("g++", "make", "tmux")
    root = shutil.copytree(
        EXAMPLE, tmp_path_factory.mktemp("example") / "it", ignore=shutil.ignore_patterns(".likewise", "build")
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
        project = Project(root.resolve(), Path("/tmp"), seconds=600)
        done = project.likewise("check", "--strict")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "== audit" in done.stdout
        yield project


def test_every_symbol_is_proven_and_the_committed_page_is_up_to_date(checked):
    statuses = [line["status"] for line in checked.json("ledger", "--publish")["symbols"]]
    assert set(statuses) == {"verified"}
    # A compiled port's fingerprint depends on the compiler.
    pages = [(folder / "PARITY.md").read_text().split("## Progress")[1] for folder in (EXAMPLE, checked.root)]
    if sys.version_info[:2] != (3, 11):  # other versions count branches differently; the counts of lines remain
        pages = [re.sub(r"[\d.]+% of the branches|\d+ of \d+ \|", "", page) for page in pages]
    assert pages[0] == pages[1]


@pytest.mark.parametrize("options", [["-k", "bare-slash or config"], ["-n", "2", "-k", "varying-reply or plexer.tmux"]])
def test_pytest_gives_the_same_statuses(checked, options):
    cases = json.loads((checked.root / ".likewise/results.json").read_text())["cases"]
    statuses = statuses_under_pytest(checked.root, *options)
    assert len(statuses) > 1
    assert statuses.items() <= {case["id"]: case["status"] for case in cases}.items()


@pytest.mark.parametrize("part", ["store", "config", "session", "repl", "plexer"])
def test_four_planted_faults_are_noticed(checked, part):
    file = f"reference/assistant/{part}.py"
    faults = [it for it in faults_in((checked.root / file).read_text(), SEED) if it.name not in HARMLESS][:4]
    assert len(faults) == 4
    assert [fault.name for fault in faults if not noticed_by(checked.root, file, fault)] == []
