import pytest
from support import sh, write_files

from likewise.core.errors import LikewiseError, Place
from likewise.core.suite import Command, Program, Side
from likewise.programs.fingerprint import source_files, stamped

FILES = {"tool": sh(""), "rules.txt": "", "src/a.c": "", "src/deep/b.c": "", "notes.txt": ""}
SIDE = Side("port", Place("likewise.toml", 3), ("./tool", "--rules={root}/rules.txt"), sources=("src",))


def stamps(root, changes=(), side=SIDE):
    write_files(root, FILES | dict(changes))
    command = Command(f"{root}/tool", (f"{root}/tool", f"--rules={root}/rules.txt"))
    return stamped(Program(side, command), root)


def test_the_fingerprint_is_the_same_in_any_checkout(tmp_path):
    assert stamps(tmp_path / "one").fingerprint == stamps(tmp_path / "another").fingerprint != ""


@pytest.mark.parametrize("file", ["tool", "rules.txt", "src/deep/b.c", "src/new.c"])
def test_the_fingerprint_follows_the_sources_and_the_files_that_the_command_names(tmp_path, file):
    assert stamps(tmp_path).fingerprint != stamps(tmp_path, {file: sh("changed")}).fingerprint


@pytest.mark.parametrize("change", [{"env": {"A": "1"}}, {"command": (*SIDE.command, "-v")}, {"probe": ("p",)}])
def test_the_fingerprint_follows_how_the_side_is_written(tmp_path, change):
    assert stamps(tmp_path).fingerprint != stamps(tmp_path, side=SIDE._replace(**change)).fingerprint


@pytest.mark.parametrize("file", ["notes.txt", "src/__pycache__/a.pyc", "src/.git/HEAD", "src/.likewise/results.json"])
def test_other_files_and_by_products_move_no_fingerprint(tmp_path, file):
    assert stamps(tmp_path).fingerprint == stamps(tmp_path, {file: "changed"}).fingerprint


def test_an_interpreter_from_elsewhere_is_in_the_runtime_alone(tmp_path):
    def under(content):
        write_files(tmp_path, {"bin/interpreter": content, "project/a.py": ""})
        command = Command(f"{tmp_path}/bin/interpreter", ("interpreter", f"{tmp_path}/project/a.py"))
        return stamped(Program(Side("ref", Place(""), ("interpreter", "a.py")), command), tmp_path / "project")

    old, new = under(sh("1")), under(sh("2"))
    assert old.fingerprint == new.fingerprint and old.runtime != new.runtime


def test_sources_that_match_nothing_are_refused(tmp_path):
    with pytest.raises(LikewiseError, match=r"likewise\.toml:3: the port's sources: no file matches src"):
        source_files(SIDE, tmp_path)
