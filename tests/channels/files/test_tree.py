"""Reading, writing and removing the sandbox. Root meets no permission faults, so these run as another user."""

import os
import pickle
import stat
import tempfile
from pathlib import Path

import pytest

import likewise.channels.databases.sqlite  # noqa: F401  (that user may be unable to read the checkout)
from likewise.core.case import Case, Fixture, Step
from likewise.core.errors import Place
from likewise.core.observation import Entry, StepOutput
from likewise.core.suite import Command, Program, Side
from likewise.observe.launch import Setup
from likewise.observe.sandbox.walk import remove_tree
from likewise.observe.sandbox.workspace import Workspace
from likewise.observe.side import observe
from likewise.table import TABLES

NOBODY = 65534
SHELL = Program(Side("ref", Place(""), ("sh",)), Command("/bin/sh", ("sh", "-c")))
STATE = "stat -c '%a %X %Y' . ~ $TMPDIR ..; ls -A . ~ $TMPDIR .."


@pytest.fixture
def outside():
    """A folder that the observed programs can reach, and likewise must leave alone."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    (folder / "file").write_text("precious")
    (folder / "file").chmod(0o400)
    if os.geteuid() == 0:
        for path in (folder, folder / "file"):
            os.chown(path, NOBODY, NOBODY)
    yield folder
    assert (folder / "file").read_text() == "precious"
    assert (folder / "file").stat().st_mode & 0o777 == 0o400
    assert os.listdir(folder) == ["file"]
    remove_tree(str(folder))


def observed(outside, *cases):
    """Each case is a script or a list of steps. All use one workspace, which must come off cleanly."""
    import ctypes  # noqa: F401

    with tempfile.TemporaryFile() as file:
        if not (child := os.fork()):
            try:
                if os.geteuid() == 0:
                    os.setgid(NOBODY)
                    os.setuid(NOBODY)
                workspace, seen = Workspace(f"{outside}/workspace"), []
                for steps in cases:
                    case = Case("c", Place(""), (Step((steps,)),) if isinstance(steps, str) else tuple(steps))
                    seen.append(observe(workspace, Setup(TABLES, "/project", "/usr/bin:/bin"), SHELL, case))
                remove_tree(workspace.path)
                pickle.dump(seen, file)
            except BaseException as error:
                pickle.dump(error, file)
            finally:
                file.flush()
                os._exit(0)
        os.waitpid(child, 0)
        file.seek(0)
        result = pickle.load(file)
    if isinstance(result, BaseException):
        raise result
    return result


def test_locked_folders_and_files_are_read_with_their_modes(outside):
    (seen,) = observed(outside, "mkdir -p a/b; echo x > a/b/f; chmod 0 a/b/f a/b; chmod 500 a; chmod 100 .")
    assert seen.files == {
        "cwd": Entry("dir", 0o100),
        "cwd/a": Entry("dir", 0o500),
        "cwd/a/b": Entry("dir", 0),
        "cwd/a/b/f": Entry("file", 0, b"x\n"),
        "home": Entry("dir", 0o755),
    }


def test_links_are_never_followed_and_a_fifo_is_never_opened(outside):
    script = f"mkdir d; ln -s {outside} d/o; ln -s {outside}/file d/f; ln -s l l; mkfifo p; chmod 500 d"
    (seen,) = observed(outside, script + f"; rmdir ~; ln -s {outside} ~")
    kinds = {path: entry.kind for path, entry in seen.files.items() if entry.kind != "dir"}
    assert kinds == {"cwd/d/o": "link", "cwd/d/f": "link", "cwd/l": "link", "cwd/p": "fifo", "home": "link"}


def test_any_depth_is_read_and_removed(outside):
    level = "/".join(["deep"] * 500)
    script = f"for i in 1 2 3; do mkdir -p new/{level}; [ -e top ] && mv top new/{level}; mv new top; done"
    (seen,) = observed(outside, script)
    assert max(path.count("/") for path in seen.files) == 1503


def test_hard_links_form_groups(outside):
    (seen,) = observed(outside, "touch a c e; ln a ~/b; ln c d; ln e $TMPDIR/e")
    groups = {path: entry.link_group for path, entry in seen.files.items() if entry.kind == "file"}
    assert groups == {"cwd/a": 1, "home/b": 1, "cwd/c": 2, "cwd/d": 2, "cwd/e": 0}


def test_a_removed_folder_is_missing(outside):
    (seen,) = observed(outside, 'rmdir "$PWD"')
    assert list(seen.files) == ["home"]


@pytest.mark.parametrize(
    "script",
    [
        "touch f ~/f $TMPDIR/f ../f",
        "touch f; touch -r ~ .",
        "touch f; rm f",
        "chmod 700 . ~",
        "chmod 0 ..",
        "cd ..; rm -r cwd; ln -s home cwd",
        'rm -r "${HOME%/*}"',
    ],
)
def test_the_next_side_cannot_tell_its_folders_from_new_ones(outside, script):
    new, _, renewed, _, _, later = observed(outside, STATE, script, STATE, "sleep 0.1", script, STATE)
    assert new.steps[0].exit == 0
    assert renewed == later == new


@pytest.mark.parametrize("target", ["cwd/folder/file", "cwd/folder/new/file", "cwd/link"])
def test_a_fixture_does_not_follow_a_link_that_a_step_made(outside, target):
    links = Step((f"ln -s {outside} folder; ln -s {outside}/file link",))
    (seen,) = observed(outside, [links, Step(("true",), fixtures=(Fixture(target, content=b"x"),))])
    assert "out of the sandbox" in seen.fault


def test_a_fixture_replaces_a_hard_link_and_leaves_the_other_name(outside):
    (seen,) = observed(outside, [Step((f"ln {outside}/file f",)), Step(("cat f",), fixtures=(Fixture("cwd/f"),))])
    assert seen.steps[1] == StepOutput()


def test_fixtures_have_their_modes_and_one_fixed_time(outside):
    fixtures = (Fixture("cwd/d", "dir", mode=0o500), Fixture("cwd/d/e/f", mode=0o600), Fixture("home/l", "link", b"x"))
    (seen,) = observed(outside, [Step(("stat -c '%a %Y' . d d/e d/e/f ~/l",), fixtures=fixtures)])
    modes, times = zip(*map(bytes.split, seen.steps[0].stdout.splitlines()), strict=True)
    assert modes == (b"755", b"500", b"755", b"600", b"777")
    assert set(times) == {b"1577880000"}


def test_device_numbers_are_compared(project):
    try:
        os.mknod(project.root / "device", stat.S_IFCHR, os.makedev(1, 3))
    except PermissionError:
        pytest.skip("this user may make no device")
    cases = [{"argv": words.split()} for words in ("c 1 3", "c 1 5", "b 1 3")]
    same, number, sort = project.pair("mknod d c 1 3", 'mknod d "$@"', cases).verdicts()
    assert [case["status"] for case in (same, number, sort)] == ["same", "differs", "differs"]
    assert "device 1:3 in the reference, the character device 1:5 in the port" in number["differences"][0]["diff"]


def test_the_total_that_a_side_leaves_has_a_limit(project):
    cases = [{"argv": ["400K", "400K"]}, {"argv": ["400K", "700K"]}, {"argv": ["700K", "700K"]}]
    ref, port = 'truncate -s "$1" a ~/b', 'truncate -s "$2" a ~/b'
    within, differs, error = project.pair(ref, port, cases, "[limits]\nmax_total_mb = 1").verdicts()
    assert [case["status"] for case in (within, differs, error)] == ["same", "differs", "error"]
    assert "more than 1 MB in all (max_total_mb)" in differs["differences"][0]["diff"]
    assert "max_total_mb" in error["reason"]
