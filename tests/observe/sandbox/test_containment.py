"""Every file, process and listener that a program aims at here was made by the test."""

import ctypes
import os
import pickle
import signal
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import need, python, wait_for, why_uncontained

from likewise.core.errors import LikewiseError
from likewise.observe.sandbox import containment
from likewise.workers.pool import Pool

pytestmark = pytest.mark.skipif(bool(why := why_uncontained()), reason=str(why))
ANOTHER_USER = 12345
PR_SET_DUMPABLE = 4
CONNECT = """
import socket, sys
def reaches(address):
    with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as client:
        return client.connect_ex(address) == 0
"""


@pytest.fixture(autouse=True)
def forked_workers(monkeypatch):
    """A worker that is started afresh would have neither this module's tasks nor its patches."""
    monkeypatch.setattr("likewise.workers.pool._may_fork", True)


def shell(workspace, script):
    done = subprocess.run(script, shell=True, cwd=workspace.cwd, input="in", capture_output=True, text=True)
    return done.returncode, done.stdout


def run_as(uid, script, contain=True):
    """In a fork, since another user may not be able to read this Python."""
    answer, their_answer = os.pipe()
    if not (child := os.fork()):
        try:
            if uid != os.geteuid():
                os.setgroups([])
                os.setgid(uid)
                os.setuid(uid)
                ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, ctypes.c_ulong(1))  # as an exec would
            with Pool(Path("/no/project"), contain) as pool:
                os.write(their_answer, pickle.dumps(pool.call(shell, script)))
        except LikewiseError as error:
            os.write(their_answer, pickle.dumps(error))
        finally:
            os._exit(0)
    os.close(their_answer)
    with open(answer, "rb") as file:
        result = pickle.load(file)
    os.waitpid(child, 0)
    if isinstance(result, LikewiseError) and uid != os.geteuid() and "does not allow" in str(result):
        pytest.skip(str(result))
    return result


@pytest.fixture(params=["caller", "another user"])
def uid(request):
    if request.param == "another user" and os.geteuid():
        pytest.skip("only root can become another user")
    return os.geteuid() if request.param == "caller" else ANOTHER_USER


@pytest.fixture
def outside(uid):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "file").write_text("mine")
        for path in (folder, f"{folder}/file"):
            os.chown(path, uid, -1)
        yield Path(folder)


@pytest.fixture
def contained(project):
    def pair(*args, **options):
        project.pair(*args, **options)
        return project.write({"likewise.toml": "contain = true\n" + (project.root / "likewise.toml").read_text()})

    return pair


@pytest.mark.parametrize(
    "change", ["echo x >@/file", "touch @/new", "chmod 777 @/file", "rm @/file", "mkfifo @/pipe", "ln @/file link"]
)
def test_nothing_outside_can_be_changed(uid, outside, change):
    script, before = change.replace("@", str(outside)), (outside / "file").stat()
    assert run_as(uid, script)[0] > 0
    assert (os.listdir(outside), (outside / "file").stat()) == (["file"], before)
    assert run_as(uid, script, contain=False)[0] == 0


def test_programs_hold_no_power_over_mounts_or_the_worker(uid):
    status = dict(line.split(":", 1) for line in run_as(uid, "cat /proc/self/status")[1].splitlines())
    assert int(status["CapBnd"], 16) == 0b11011
    assert int(status["CapPrm"], 16) == (0 if uid else 0b11011)
    assert run_as(uid, "readlink /proc/$PPID/fd/0") == (1, "")
    rows = [line.split() for line in run_as(uid, "cat /proc/self/mountinfo")[1].splitlines()]
    writable = {row[4] for row in rows if row[5].startswith("rw") and "/likewise-" not in row[4]}
    assert writable == {"/dev/pts", "/dev/shm"}


def test_mounting_fails(uid, outside):
    need("mount")
    assert run_as(uid, f"mount --bind {outside} . || mount -o remount,bind,rw $(dirname $(dirname $PWD))")[0] > 0


def test_what_programs_need_still_works(uid, outside):
    shared = f"/dev/shm/{outside.name}"
    script = f"mkdir a && echo 1 >a/f && ln a/f f && cat f {outside}/file /dev/stdin && echo >/dev/null && id -u"
    assert run_as(uid, f"{script} && touch {shared} && kill -TERM $$") == (-signal.SIGTERM, f"1\nminein{uid}\n")
    assert not os.path.exists(shared)
    assert run_as(uid, "id -g") == run_as(uid, "id -g", contain=False)


def test_devices_can_be_neither_opened_nor_made(uid, outside):
    try:
        os.mknod(outside / "null", stat.S_IFCHR, os.makedev(1, 3))
        os.chmod(outside / "null", 0o666)
        (outside / "null").write_text("")
    except PermissionError:
        pytest.skip("no device can be made here")
    assert run_as(uid, f"echo >{outside}/null")[0] > 0
    assert run_as(uid, "mknod null c 1 3")[0] > 0
    assert run_as(uid, "find /dev -type b") == (0, "")


def test_a_process_outside_cannot_be_signalled(uid):
    with subprocess.Popen(["sleep", "60"], user=uid) as sleeper:
        try:
            assert run_as(uid, f"kill -0 {sleeper.pid}", contain=False)[0] == 0
            assert run_as(uid, f"kill -9 {sleeper.pid}")[0] > 0
            assert sleeper.poll() is None
        finally:
            sleeper.kill()


def test_only_listeners_inside_can_be_reached(project):
    path = str(project.temp / "socket")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(path, family=socket.AF_UNIX),
        socket.create_server("\0" + path, family=socket.AF_UNIX),
    ):
        addresses = [tcp.getsockname(), path, "\0" + path]
        own = "own = socket.create_server(('127.0.0.1', 0)), socket.create_server('s', family=socket.AF_UNIX)"
        tries = f"print(*(int(reaches(it)) for it in [*{addresses!r}, own[0].getsockname(), 's']))"
        project.write({"try": python(f"{CONNECT}\n{own}\n{tries}")})
        assert run_as(os.geteuid(), f"{project.root}/try", contain=False) == (0, "1 1 1 1 1\n")
        assert run_as(os.geteuid(), f"{project.root}/try") == (0, "0 0 0 1 1\n")


def test_a_socket_bound_later_is_refused_where_landlock_can(project):
    if ctypes.CDLL(None).syscall(*map(ctypes.c_long, (444, 0, 0, 1))) < 9:
        pytest.skip("Landlock is too old")
    path = str(project.temp / "socket")
    project.write({"try": python(f"{CONNECT}\nprint(reaches({path!r}))")})
    with Pool(project.root, contain=True) as pool:
        pool.call(shell, "true")
        with socket.create_server(path, family=socket.AF_UNIX):
            assert pool.call(shell, f"{project.root}/try") == (0, "False\n")


@pytest.mark.parametrize("refused", ["unshare", "mount"])
def test_where_it_cannot_be_had_nothing_runs(project, monkeypatch, refused):
    def call(name, *arguments, real=containment._call):
        if name == refused:
            raise PermissionError(1, "Operation not permitted")
        return real(name, *arguments)

    monkeypatch.setattr(containment, "_call", call)
    monkeypatch.setenv("TMPDIR", str(project.temp))
    with pytest.raises(LikewiseError, match="not permitted") as raised, Pool(project.root, contain=True) as pool:
        list(pool.map(shell, [f"touch {project.root}/ran"] * 4, jobs=2))
    assert raised.value.problems == (why_uncontained(),)
    assert os.listdir(project.root) == os.listdir(project.temp) == []


def test_run_contains_cases_but_not_builds(contained, project):
    contained(f"touch {project.root}/escaped 2>/dev/null; echo $?", "echo 1", config='build = ["touch", "built"]')
    assert project.outcomes() == ["same"]
    assert (project.root / "built").exists()
    assert not (project.root / "escaped").exists()
    assert os.listdir(project.temp) == []


def test_kept_sandboxes_and_blobs(contained, project):
    contained("seq 5000; echo old >f", "seq 5001; echo new >f")
    assert project.likewise("run", "--keep").returncode == 1
    assert sorted(path.read_text() for path in project.temp.glob("*/c0-*/*/cwd/f")) == ["new\n", "old\n"]
    assert len(os.listdir(project.root / ".likewise/blobs")) == 2
    assert "5001" in project.likewise("show", "c0").stdout


def test_record_and_replay(contained, project):
    contained(f"seq 20000; touch {project.root}/recordings 2>/dev/null; echo $?", "seq 20000; echo 1")
    assert project.likewise("record").returncode == 0
    assert project.outcomes("--replay") == ["same"]


def test_terminal_steps(contained, project):
    cases = [{"mode": "pty", "keys": [{"line": "hi"}]}, {"mode": "pty", "keys": [{"line": "ho"}]}]
    contained('test -t 0 && read x </dev/tty; echo "got $x"', "read x; echo got hi", cases)
    assert [outcome.split()[0] for outcome in project.outcomes()] == ["same", "differs"]


def test_killing_likewise_leaves_nothing(contained, project):
    contained(f"touch started; exec {sys.executable} -c 'import time; time.sleep(60)'", "true")
    with project.start("run") as process:
        try:
            wait_for(lambda: list(project.temp.glob("*/sandbox/cwd/started")))
        finally:
            process.kill()
    wait_for(lambda: not os.listdir(project.temp))
