import os

import pytest

from likewise.core.errors import LikewiseError
from likewise.run.plan import Options, plan_of


def test_one_program_on_both_sides_needs_leave(suite_of, pool):
    suite = suite_of()
    suite = suite._replace(port=suite.port._replace(command=("./port/../ref/tool",)))
    with pytest.raises(LikewiseError, match="--allow-same"):
        plan_of(suite, Options(), pool)
    assert plan_of(suite, Options(allow_same=True), pool).reference.is_live


def test_a_replay_builds_the_port_and_needs_nothing_of_the_reference(suite_of, pool):
    suite = suite_of(config='build = "touch built"')
    suite = suite._replace(ref=suite.ref._replace(command=("./gone",), build=("false",)))
    assert not plan_of(suite, Options(replay=True), pool).reference.is_live
    assert (suite.root / "built").exists()
    with pytest.raises(LikewiseError, match="the build of the reference"):
        plan_of(suite, Options(), pool)


def test_a_failed_build_shows_no_secret(suite_of, pool, monkeypatch):
    monkeypatch.setenv("TOKEN", "zebra")
    suite = suite_of(cases=[{"secret_env": ["TOKEN"]}], config='build = "echo key $TOKEN; false"')
    with pytest.raises(LikewiseError, match=r"key <secret:TOKEN>$"):
        plan_of(suite, Options(), pool)


def test_kept_sandboxes_go_to_a_private_folder_outside_the_project(suite_of, pool):
    suite = suite_of()
    assert plan_of(suite, Options(), pool).keep_in is None
    folder = plan_of(suite, Options(keep=True), pool).keep_in
    mode = os.stat(folder).st_mode
    os.rmdir(folder)
    assert mode & 0o777 == 0o700 and not folder.startswith(f"{suite.root}/")
