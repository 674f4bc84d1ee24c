"""Every file, process and listener that a program aims at here was made by the test."""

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
from support import containment_here, denying, lacking, need, python, wait_for

from likewise.core.case import Case, Fixture, Step
from likewise.core.errors import LikewiseError
from likewise.observe import linux
from likewise.observe.sandbox import landlock
from likewise.observe.sandbox.containment import Containment
from likewise.workers.pool import Pool

ANOTHER_USER = 12345
PR_SET_DUMPABLE = 4
ABI = landlock.abi_version()
only_namespaces = pytest.mark.parametrize("kind", ["namespaces"], indirect=True)
only_landlock = pytest.mark.parametrize("kind", ["landlock"], indirect=True)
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


@pytest.fixture(params=["namespaces", "landlock"])
def kind(request):
    if containment_here() != "namespaces" if request.param == "namespaces" else ABI < 2:
        lacking(f"this system does not allow {request.param}")
    return request.param


def forcing(kind):
    return denying("unshare") if kind == "landlock" else denying()


def shell(workspace, script):
    done = subprocess.run(script, shell=True, cwd=workspace.cwd, input="in", capture_output=True, text=True)
    return done.returncode, done.stdout


def in_child(prepare, work, uid=None, contain=True):
    """What `work` makes of a pool. It is in a fork, since another user may not be able to read this Python."""
    import concurrent.futures.thread  # noqa: F401

    from likewise.observe.sandbox import namespaces  # noqa: F401

    answer, their_answer = os.pipe()
    if not (child := os.fork()):
        try:
            if uid not in (None, os.geteuid()):
                os.setgroups([])
                os.setgid(uid)
                os.setuid(uid)
                linux.call("prctl", PR_SET_DUMPABLE, 1, 0, 0, 0)  # as an exec would
            prepare()
            with Pool(Path("/no/project"), contain) as pool:
                result = work(pool)
            os.write(their_answer, pickle.dumps(result))
        except Exception as error:
            os.write(their_answer, pickle.dumps(error))
        finally:
            os._exit(0)
    os.close(their_answer)
    with open(answer, "rb") as file:
        result = pickle.load(file)
    os.waitpid(child, 0)
    if isinstance(result, Exception):
        raise result
    return result


@pytest.fixture(params=["caller", "another user"] if os.geteuid() == 0 else ["caller"])
def uid(request):
    return os.geteuid() if request.param == "caller" else ANOTHER_USER


@pytest.fixture
def run(kind, uid):
    def run(script, contain=True):
        def work(pool):
            return pool.call(shell, script), pool.containment()

        result, containment = in_child(forcing(kind), work, uid, contain)
        if contain and containment.kind != kind:
            assert uid != os.geteuid()
            lacking(f"this system does not allow {kind} to other users")
        return result

    return run


@pytest.fixture
def outside(uid):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "file").write_text("mine")
        for path in (folder, f"{folder}/file"):
            os.chown(path, uid, -1)
        yield Path(folder)


@pytest.fixture
def contained(project, kind, monkeypatch):
    start = project.start
    monkeypatch.setattr(project, "start", lambda *args, **options: start(*args, preexec_fn=forcing(kind), **options))

    def pair(*args, **options):
        project.pair(*args, **options)
        return project.write({"likewise.toml": "contain = true\n" + (project.root / "likewise.toml").read_text()})

    return pair


def assert_stopped(run, outside, change):
    script, before = change.replace("@", str(outside)), (outside / "file").stat()
    assert run(script)[0] > 0
    assert (os.listdir(outside), (outside / "file").stat()) == (["file"], before)
    assert run(script, contain=False)[0] == 0


@pytest.mark.parametrize(
    "change",
    [
        "echo x >@/file",
        "touch @/new",
        "rm @/file",
        "mkdir @/folder",
        "mkfifo @/pipe",
        "ln -s file @/link",
        "ln @/file link",
        "ln -s @/file link; echo x >link",
    ],
)
def test_nothing_outside_can_be_written(run, outside, change):
    assert_stopped(run, outside, change)


@only_namespaces
def test_no_mode_outside_can_be_changed(run, outside):
    assert_stopped(run, outside, "chmod 777 @/file")


def test_programs_hold_no_power_over_the_worker(run, uid):
    status = dict(line.split(":", 1) for line in run("cat /proc/self/status")[1].splitlines())
    assert int(status["CapPrm"], 16) == (0 if uid else 0b11011)
    assert run("readlink /proc/$PPID/fd/0") == (1, "")
    opening = "for task in /proc/$PPID/task/*; do (: <$task/mem) 2>/dev/null && echo opened || echo refused; done"
    assert set(run(opening)[1].split()) == {"refused"}


def write_through_link(workspace, target):
    shell(workspace, f"ln -s {target} link")
    try:
        Path(workspace.cwd, "link").write_text("the worker's")
    except OSError:
        return "refused"


def write_outside_and_then_run(workspace, folder):
    workspace.uncontained(lambda: (folder / "kept").write_text("by the worker"))
    return shell(workspace, f"touch {folder}/new")[0]


def test_the_worker_writes_outside_only_when_it_means_to(kind, uid, outside):
    def work(pool):
        return pool.call(write_through_link, outside / "file"), pool.call(write_outside_and_then_run, outside)

    assert in_child(forcing(kind), work, uid) == ("refused", 1)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"file": "mine", "kept": "by the worker"}


@only_namespaces
def test_programs_hold_no_power_over_mounts(run, outside):
    need("mount")
    assert "CapBnd:\t000000000000001b" in run("cat /proc/self/status")[1]
    rows = [line.split() for line in run("cat /proc/self/mountinfo")[1].splitlines()]
    writable = {row[4] for row in rows if row[5].startswith("rw") and "/likewise-" not in row[4]}
    assert writable == {"/dev/pts", "/dev/shm"}
    assert run(f"mount --bind {outside} . || mount -o remount,bind,rw $(dirname $(dirname $PWD))")[0] > 0


def test_what_programs_need_still_works(run, kind, uid, outside):
    shared = f"/dev/shm/{outside.name}"
    script = f"mkdir a && echo 1 >a/f && ln a/f f && cat f {outside}/file /dev/stdin && echo >/dev/null && id -u"
    script += f" && touch {shared}" + (f" && rm {shared}" if kind == "landlock" else "")
    assert run(f"{script} && kill -TERM $$") == (-signal.SIGTERM, f"1\nminein{uid}\n")
    assert not os.path.exists(shared)
    assert run("id -g") == run("id -g", contain=False)


def test_devices_can_be_neither_written_nor_made(run, outside):
    assert run("mknod null c 1 3")[0] > 0
    if os.geteuid() == 0:  # only root can make the one to aim at
        os.mknod(outside / "null", stat.S_IFCHR, os.makedev(1, 3))
        os.chmod(outside / "null", 0o666)
        assert run(f"echo >{outside}/null")[0] > 0


@only_namespaces
def test_no_disk_is_to_be_seen(run):
    assert run("find /dev -type b") == (0, "")


def test_a_process_outside_cannot_be_signalled(run, kind, uid):
    with subprocess.Popen(["sleep", "60"], user=uid) as sleeper:
        try:
            assert run(f"kill -0 {sleeper.pid}", contain=False)[0] == 0
            assert (run(f"kill -0 {sleeper.pid}")[0] > 0) == (kind == "namespaces" or ABI >= 6)
        finally:
            sleeper.kill()


def test_listeners_outside_cannot_be_reached(project, kind):
    path = str(project.temp / "socket")
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.create_server(path, family=socket.AF_UNIX),
        socket.create_server("\0" + path, family=socket.AF_UNIX),
    ):
        addresses = [tcp.getsockname(), path, "\0" + path, "s"]
        own = "own = socket.create_server('s', family=socket.AF_UNIX)"
        project.write({"try": python(f"{CONNECT}\n{own}\nprint([reaches(address) for address in {addresses!r}])")})

        def reached(contain):
            return in_child(forcing(kind), lambda pool: pool.call(shell, f"{project.root}/try"), contain=contain)

        expected = [ABI < 4, ABI < 9, ABI < 6] if kind == "landlock" else [False] * 3
        assert (reached(False), reached(True)) == ((0, f"{[True] * 4}\n"), (0, f"{[*expected, True]}\n"))


@only_namespaces
def test_namespaces_have_their_own_loopback_and_refuse_later_sockets_where_landlock_can(project, kind):
    path = str(project.temp / "socket")
    own = "own = socket.create_server(('127.0.0.1', 0))"
    project.write({"try": python(f"{CONNECT}\n{own}\nprint(reaches(own.getsockname()), reaches({path!r}))")})
    with Pool(project.root, contain=True) as pool:
        pool.call(shell, "true")
        with socket.create_server(path, family=socket.AF_UNIX):
            assert pool.call(shell, f"{project.root}/try") == (0, f"True {ABI < 9}\n")


@only_landlock
@pytest.mark.parametrize("denied", ["unshare", "mount"])
def test_namespaces_that_fail_at_any_point_give_way_to_landlock(kind, denied):
    assert in_child(denying(denied), Pool.containment).kind == "landlock"


@only_landlock
@pytest.mark.parametrize(
    ("version", "also_open"), [(2, ", truncation, TCP, signals, Unix sockets"), (6, ", Unix sockets"), (9, "")]
)
def test_an_older_landlock_still_stops_writes_and_says_what_it_does_not(kind, project, monkeypatch, version, also_open):
    def work(pool):
        return pool.containment().summary, pool.call(shell, f"touch {project.root}/new || touch new && ls")

    monkeypatch.setattr(landlock, "abi_version", lambda: min(version, ABI))
    summary, seen = in_child(forcing(kind), work)
    assert (seen, os.listdir(project.root)) == ((0, "new\n"), [])
    assert version > ABI or summary.endswith(f"not stopped: chmod, writes in /dev/shm, UDP{also_open}")


@pytest.mark.parametrize("denied", ["unshare", "mount"])
def test_where_neither_can_be_had_nothing_runs(project, monkeypatch, denied):
    monkeypatch.setenv("TMPDIR", str(project.temp))
    with pytest.raises(LikewiseError) as raised:
        in_child(denying(denied, "landlock"), lambda pool: list(pool.map(shell, [f"touch {project.root}/ran"] * 4, 2)))
    for words in ("does not allow", "no Landlock", "apparmor_restrict_unprivileged_userns=0", "--security-opt"):
        assert words in str(raised.value)
    assert os.listdir(project.root) == os.listdir(project.temp) == []


def test_another_system_is_told_to_use_linux(project, monkeypatch):
    monkeypatch.setattr("likewise.workers.pool.KINDS", ())
    with pytest.raises(LikewiseError, match="needs Linux; run likewise in"), Pool(project.root, contain=True) as pool:
        pool.call(shell, "true")


def objection(kind="landlock", **step):
    return Containment(kind, "").objection(Case(id="case", place="here", steps=(Step(**step),)))


@pytest.mark.parametrize(
    "word",
    ["/", "//", "/tmp/*", "--to=/tmp", "-o/tmp", "-vo/tmp", "a,/tmp", "w /tmp/x", "-C../..", "a/../../.."],
)
def test_landlock_objects_to_a_path_outside(word):
    assert "is outside the sandbox" in objection(argv=("-x", word))
    assert objection(shell=f"subject '{word}'")
    assert objection("namespaces", argv=(word,)) is None


@pytest.mark.parametrize("word", ["a.txt", "dir/tmp", "./tmp", "s/a/b/", "/pattern/{print}", "../home", "1..5", ""])
def test_landlock_takes_other_words(word):
    assert objection(argv=(word,)) is None


def test_landlock_objects_to_links_but_not_to_redirections():
    assert objection(fixtures=(Fixture("cwd/link", "link", b"/tmp"),))
    assert objection(shell="subject 2>/dev/null < /dev/null") is None


NAMES_PATHS = """
case $1 in --help) echo 'usage: tool [OPTION]... NAME'; echo '  -m, --name=NAME  name it'; exit;; esac
for word; do case ${word#*=} in /|/tmp*) echo saw a path; exit;; esac; done
"""


def test_explore_says_what_contained_it_and_names_no_path_outside_under_landlock(contained, project, kind):
    contained(
        NAMES_PATHS + "echo ok", NAMES_PATHS.replace("saw", "was given") + "echo ok", [{"argv": [str(project.temp)]}]
    )
    done = project.likewise("explore", "--runs", 30)
    assert ("saw a path" in done.stdout, done.returncode) == ((False, 0) if kind == "landlock" else (True, 1))
    assert f"by {kind}" in done.stdout.lower()
    assert ("and were not run" in done.stdout) == (kind == "landlock")


@only_landlock
def test_what_landlock_will_not_vary_is_refused_with_the_cause(contained, project):
    contained("echo $1", "echo", [{"argv": [str(project.temp), "more"]}])
    cause = f"{project.temp} is outside the sandbox"
    assert cause in project.refusal("shrink", "c0")
    assert cause in project.refusal("explore", "--runs", 1, "--", project.temp)


def test_run_contains_cases_but_not_builds(contained, project, kind):
    contained(f"touch {project.root}/escaped 2>/dev/null; echo $?", "echo 1", config='build = ["touch", "built"]')
    done = project.likewise("run")
    assert done.returncode == 0
    assert f"by {kind}: no writes outside the sandbox" in done.stdout.lower()
    assert (project.root / "built").exists()
    assert not (project.root / "escaped").exists()
    assert os.listdir(project.temp) == []


def test_a_step_can_stop_what_an_earlier_one_started(contained, project):
    ref = "if [ $1 = start ]; then sleep 50 >/dev/null 2>&1 & echo $! >$TMPDIR/pid; else kill $(cat $TMPDIR/pid); fi"
    contained(ref, "true", [{"steps": [{"argv": ["start"]}, {"argv": ["stop"]}]}])
    assert project.outcomes() == ["same"]


def test_kept_sandboxes_and_blobs(contained, project):
    contained("seq 5000; echo old >f", "seq 5001; echo new >f")
    assert project.likewise("run", "--keep").returncode == 1
    assert sorted(path.read_text() for path in project.temp.glob("*/c0-*/*/cwd/f")) == ["new\n", "old\n"]
    assert len(os.listdir(project.root / ".likewise/blobs")) == 2
    assert "5001" in project.likewise("show", "c0").stdout


def test_record_and_replay(contained, project, kind):
    contained(f"seq 20000; touch {project.root}/recordings 2>/dev/null; echo $?", "seq 20000; echo 1")
    done = project.likewise("record")
    assert (done.returncode, f"by {kind}" in done.stdout.lower()) == (0, True)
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
