import contextlib
import os
import shutil
import signal
import socket
import tempfile

import psutil
import pytest
from dask_cluster import local_cluster
from support import is_running, sh, wait_for, why_uncontained

from likewise import __version__
from likewise.run.cluster import worker as cluster_worker

pytestmark = pytest.mark.slow


@pytest.fixture
def on_cluster(client):
    """The arguments of a run, which must leave no process or sandbox on the workers."""
    with tempfile.TemporaryDirectory(prefix="w", dir="/tmp") as temp:
        client.wait_for_workers(2, timeout=60)
        client.run(lambda: os.environ.update(TMPDIR=temp))
        yield "run", "--cluster", client.scheduler.address
        assert not any(client.run(lambda: len(psutil.Process().children())).values())
        wait_for(lambda: not os.listdir(temp))


@contextlib.contextmanager
def one_worker_with(client, change, undo):
    workers = sorted(client.nthreads())[:1]
    client.run(change, workers=workers)
    try:
        yield workers[0]
    finally:
        client.run(undo, workers=workers)


def pid_in(path):
    return int(wait_for(lambda: path.exists() and path.read_text().strip()))


@pytest.mark.parametrize("contain", [False, True])
def test_results_equal_a_local_run(project, on_cluster, contain):
    if contain and (why := why_uncontained()):
        pytest.skip(str(why))
    script = f"""case $1 in
        env) env | cut -d= -f1 | sort; echo "$TOKEN"; echo $0 | grep -c port;;
        big) cksum big; head -c 9000 big; echo $0 | grep -c port;;
        out) touch {project.root}/outside 2>/dev/null;;
        *) cat small;;
    esac"""
    cases = [{"argv": ["env"], "secret_env": ["TOKEN"]}, {"argv": ["out"]}]
    cases += [{"argv": ["big"], "files": {"big": {"from": "big.txt"}}}] * 3
    cases += [{"argv": ["-"], "files": {"small": str(number)}} for number in range(20)]
    project.pair(script, cases=cases).write({"cases/big.txt": "a line\n" * 400_000})
    config = project.root / "likewise.toml"
    config.write_text(f"contain = {str(contain).lower()}\n{config.read_text()}")
    project.env["TOKEN"] = "very-secret-value"
    remote = project.json(*on_cluster)
    assert (project.root / "outside").exists() != contain
    shown = [project.likewise("show", id).stdout for id in ("c0", "c2")]
    stored = (project.root / ".likewise/verdicts.jsonl").read_text()
    assert "secret:TOKEN" in stored and "very-secret" not in stored and "PYTHONHASHSEED" not in stored
    blobs = set(os.listdir(project.root / ".likewise/blobs"))
    shutil.rmtree(project.root / ".likewise")
    assert remote["counts"] == {"same": 21, "differs": 4}, [
        case["reason"] for case in remote["cases"] if case["reason"]
    ]
    assert remote == project.json("run")
    assert blobs and blobs == set(os.listdir(project.root / ".likewise/blobs"))
    assert shown == [project.likewise("show", id).stdout for id in ("c0", "c2")]


def test_fixtures_and_recordings_travel(project, on_cluster):
    """The port's first step removes the files that the fixture and the recording came from."""
    project.write({"cases/big.txt": "a line\n" * 400_000})
    removing = f"rm -rf {project.root}/recordings {project.root}/cases/big.txt"
    steps = [{"argv": []}, {"files": {"big": {"from": "big.txt"}}}]
    project.pair("cat big 2>/dev/null", f"{removing}; cat big 2>/dev/null", [{"steps": steps}])
    assert project.likewise("record").returncode == 0
    (project.root / "ref/tool").unlink()
    assert project.json(*on_cluster, "--replay")["counts"] == {"same": 1}


def test_python_sides_are_found_on_the_workers(project, on_cluster):
    project.write({"old/m.py": "def f(x): return x", "new/m.py": "def f(x): return abs(x)"})
    sides = {"ref": "old", "port": "new"}
    config = "".join(f'[{side}]\npython = {{module = "m", path = ["{path}"]}}\n' for side, path in sides.items())
    project.write({"likewise.toml": config}).cases([{"call": "f", "args": [number]} for number in (1, -1)])
    assert project.json(*on_cluster)["counts"] == {"same": 1, "differs": 1}


def test_serial_cases_run_alone(project, on_cluster):
    script = f"mkdir {project.root}/lock || echo $0; sleep 0.03; rmdir {project.root}/lock"
    project.pair(script, cases=[{"serial": True}] * 6)
    assert project.json(*on_cluster)["counts"] == {"same": 6}


def test_a_worker_with_something_else_is_refused(project, client, on_cluster):
    project.pair("echo").write({"likewise.toml": '[ref]\ncommand = "ref/tool"\n[port]\ncommand = "echo"\n'})
    project.write({"other/echo": sh("true")})
    path, other = os.environ["PATH"], str(project.root / "other")
    with one_worker_with(client, lambda: os.environ.update(PATH=other), lambda: os.environ.update(PATH=path)) as worker:
        expected = f"worker {worker}: its port has a different fingerprint from this machine's\n"
        assert project.refusal(*on_cluster) == expected

    def version(value):
        return lambda: setattr(cluster_worker, "VERSION", value)

    with one_worker_with(client, version("0.0"), version(__version__)):
        assert f"it has likewise 0.0, and this machine has {__version__}" in project.refusal(*on_cluster)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_ending_the_run_ends_its_programs(project, client, on_cluster, number, status):
    project.pair(f"echo $$ >{project.root}/pid; exec sleep 60")
    with project.start(*on_cluster) as process:
        pid = pid_in(project.root / "pid")
        process.send_signal(number)
        assert process.wait(20) == status
    wait_for(lambda: not is_running(pid))
    wait_for(lambda: not any(client.run(lambda: len(psutil.Process().children())).values()))


def test_a_killed_worker_changes_nothing(project, client, on_cluster):
    hang = f'[ "$1" = 9 ] && mkdir {project.root}/once 2>/dev/null && echo $$ >{project.root}/pid && exec sleep 60'
    cases = [{"argv": [str(number)], "stdin": {"from": "big.txt"}} for number in range(16)]
    project.pair(f'{hang}; echo "$1"; wc -c', 'echo "$1" | tr 5 x; wc -c', cases)
    project.write({"cases/big.txt": "a line\n" * 400_000})
    workers = set(client.run(os.getpid).values())
    with project.start(*on_cluster, "--json", "remote.json") as process:
        pid = pid_in(project.root / "pid")
        (victim,) = workers & {parent.pid for parent in psutil.Process(pid).parents()}
        os.kill(victim, signal.SIGKILL)
        assert process.wait(60) == 1, process.stderr.read()
    assert not is_running(pid)
    assert project.likewise("run", "--json", "-").stdout == (project.root / "remote.json").read_text()
    client.wait_for_workers(2, timeout=60)


def test_a_cluster_that_cannot_serve_is_refused(project, tmp_path):
    project.pair("echo")
    assert "is not a scheduler's address" in project.refusal("run", "--cluster", "")
    with socket.socket() as closed, local_cluster(0, tmp_path) as empty:
        closed.bind(("127.0.0.1", 0))
        assert "--keep does not go" in project.refusal("run", "--cluster", empty.scheduler_address, "--keep")
        addresses = {"cannot reach": f"127.0.0.1:{closed.getsockname()[1]}", "has no workers": empty.scheduler_address}
        for cause, process in [(cause, project.start("run", "--cluster", it)) for cause, it in addresses.items()]:
            (line,) = process.communicate(timeout=60)[1].splitlines()
            assert cause in line and process.returncode == 2
