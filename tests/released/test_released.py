"""What the release stored opens whole. Commit ff0a3f0 wrote the files beside this one: never regenerate them."""

import json
import shutil
from pathlib import Path

import pytest
from support import need, sh

from likewise.core.content import read_content
from likewise.storage.verdicts import Store

RELEASE = Path(__file__).with_name("ff0a3f0")
RESULTS = json.loads((RELEASE / "state/results.json").read_text())
STATUSES = {case["id"]: case["status"] for case in RESULTS["cases"]}


def statuses(cases):
    return {case["id"]: case["status"] for case in cases}


@pytest.fixture
def released(project):
    need("python3")
    shutil.copytree(RELEASE / "suite", project.root, dirs_exist_ok=True)
    shutil.copytree(RELEASE / "state", project.root / ".likewise")
    return project


def test_pins_and_the_committed_ledger_hold(released):
    done = released.likewise("check", "--ratchet")
    assert done.returncode == 0, done.stdout + done.stderr
    results = json.loads((released.root / ".likewise/results.json").read_text())
    assert statuses(results["cases"]) == STATUSES
    assert STATUSES["hang"] == STATUSES["check"] == "known"
    assert results.keys() >= RESULTS.keys()
    for old, new in zip(RESULTS["cases"], results["cases"], strict=True):
        assert new.keys() >= old.keys()
        assert (new["digest"], new["declared"]) == (old["digest"], old["declared"])


@pytest.mark.slow
def test_the_committed_ledger_still_notices_a_loss(released):
    shop = released.root / "new/shop.py"
    shop.write_text(shop.read_text().replace("(1, 2)", "(2, 1)"))
    done = released.likewise("check", "--ratchet")
    assert done.returncode == 1
    assert "function:shop.item: verified -> failing" in done.stdout


def test_a_pin_excuses_no_other_difference(released):
    released.write({"new/tool.sh": sh("echo other")})
    assert set(statuses(released.verdicts("-k", "hang", "-k", "check", "-k", "wording")).values()) == {"differs"}


def test_pins_of_steps_with_by_hold(project):
    shutil.copytree(RELEASE / "by_step", project.root, dirs_exist_ok=True)
    assert project.outcomes() == ["known"] * 3


def test_recordings_stand_in_for_a_reference_that_is_gone(released):
    shutil.rmtree(released.root / "old")
    assert statuses(released.verdicts("--replay")) == STATUSES


def test_stored_verdicts_open_with_their_large_content(released):
    stored = Store(released.root).load(set(STATUSES))
    assert {id: past.verdict.status for id, past in stored.items()} == STATUSES
    assert read_content(stored["big"].observations["port"].steps[0].stdout).endswith(b"\n20000\n20001\n")
    assert stored["rows"].observations["ref"].databases["cwd/a.db"].tables["t"].rows == ((1, 1),)
    assert "+ 20001" in released.likewise("show", "big").stdout


def test_shards_merge_into_the_whole_run(released):
    merged = released.json("merge", RELEASE / "shard1.json", RELEASE / "shard2.json")
    assert {key: merged[key] for key in RESULTS} == RESULTS
