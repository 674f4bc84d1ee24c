"""Hangs, leaks and inherited state."""

import importlib
import json
import os
import signal

import pytest
from support import is_running, python, wait_for

from likewise.workers.pool import Pool
from likewise.workers.worker import Lost

SURVIVORS = {
    "background": "sleep 50 & echo $! > {}",
    "own session": "setsid sh -c 'echo $$ > {}; exec sleep 50' >/dev/null 2>&1 &",
    "double fork": "(sh -c 'sleep 50 & echo $! > {}' >/dev/null 2>&1 &)",
    "own group": "timeout 50 sh -c 'echo $$ > {}; exec sleep 50' >/dev/null 2>&1 &",
    "ignores signals": "sh -c 'trap \"\" TERM HUP INT; echo $$ > {}; exec sleep 50' >/dev/null 2>&1 &",
    "stopped": "setsid sh -c 'echo $$ > {}; kill -STOP $$' >/dev/null 2>&1 &",
    "nested": "setsid sh -c 'setsid sh -c \"echo \\$\\$ > {}; exec env -i sleep 50\" & wait' >/dev/null 2>&1 &",
}


def pid_in(path):
    return int(wait_for(lambda: path.exists() and path.read_text().strip()))


@pytest.mark.parametrize("kind", SURVIVORS)
def test_no_child_survives_its_side(project, kind):
    file = project.root / "pid"
    ref = SURVIVORS[kind].format(file) + f"\nuntil [ -s {file} ]; do sleep 0.01; done"
    assert project.pair(ref, f"! kill -0 $(cat {file}) 2>/dev/null").outcomes() == ["same"]


def test_output_that_comes_after_the_exit_is_kept(project):
    project.pair("#!/bin/bash\nexec > >(sort)\necho b; echo a", "echo a; echo b", [{}] * 30)
    assert set(project.outcomes()) == {"same"}


def test_a_daemon_is_drained_during_later_steps(project):
    start = "mkfifo $TMPDIR/go $TMPDIR/done; (cat $TMPDIR/go; seq 100000; echo > $TMPDIR/done) &"
    ref = f"if [ $1 = start ]; then {start} else : > $TMPDIR/go; cat $TMPDIR/done; fi"
    port = "if [ $1 = start ]; then seq 100000; else echo; fi"
    assert project.pair(ref, port, [{"steps": [{"argv": ["start"]}, {"argv": ["ask"]}]}]).outcomes() == ["same"]


def test_a_daemon_that_was_stopped_is_gone_at_once(project):
    script = "pid=$(sleep 50 >/dev/null & echo $!); kill $pid; while kill -0 $pid 2>/dev/null; do sleep 0.01; done"
    assert project.pair(script, "true", [{"timeout": 10}]).outcomes() == ["same"]


def test_large_input_neither_deadlocks_nor_needs_to_be_read(project):
    ref = "if [ $1 = all ]; then tee /dev/stderr; else head -c 1; fi"
    port = "if [ $1 = all ]; then cat > f; cat f; cat f >&2; rm f; else printf x; fi"
    project.write({"cases/fixtures/big": "x" * 3_000_000})
    cases = [{"argv": [how], "stdin": {"from": "fixtures/big"}} for how in ("all", "one")]
    assert project.pair(ref, port, cases).outcomes() == ["same", "same"]


def test_the_callers_signals_umask_and_descriptors_do_not_reach_a_side(project):
    def spoil():
        for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGUSR2])
        os.umask(0o077)

    ref = "exec sed -n 's/^Sig\\(Blk\\|Ign\\):.*\\(.......\\)$/\\2/p; s/^Umask:.//p' /proc/self/status"
    project.pair(
        f"case $1 in state) {ref};; fds) exec ls -1 /proc/self/fd;; *) exit 7;; esac",
        "case $1 in state) printf '0022\\n0000000\\n0000000\\n';; fds) seq 0 3;; *) exit 0;; esac",
        [{"argv": [what], "mode": mode} for mode in ("pipe", "pty") for what in ("state", "fds", "exit")],
    )
    with open(os.devnull) as extra:
        assert project.outcomes(preexec_fn=spoil, pass_fds=[extra.fileno()]) == ["same", "same", "differs exit"] * 2


def test_a_script_that_was_just_written_can_run(project):
    cases = [{"files": {"x": {"text": "#!/bin/sh\necho hi\n", "mode": "755"}}}] * 100
    assert set(project.pair("./x", "echo hi", cases).outcomes("-j", 4)) == {"same"}


@pytest.mark.parametrize("name", ["KILL", "TERM", "STOP"])
def test_a_worker_that_dies_costs_one_case(project, name):
    file = project.root / "pid"
    port = f'[ "$1" != bad ] || {{ echo $$ > {file}; kill -{name} $PPID; exec sleep 50; }}'
    project.pair("true", port, [{}] * 9 + [{"argv": ["bad"]}] + [{}] * 9)
    assert project.outcomes("-j", 1) == ["same"] * 9 + ["error"] + ["same"] * 9
    assert not is_running(pid_in(file))
    assert not list(project.temp.iterdir())


HELD_BACK = """
import os
from likewise.workers.worker import Later

def task(workspace, item):
    if item == "kill":
        os.kill(os.getpid(), 9)
    return Later(lambda: item)
"""


def test_a_workers_death_is_laid_on_the_right_task_though_earlier_results_were_held(tmp_path, monkeypatch):
    (tmp_path / "held_back.py").write_text(HELD_BACK)
    monkeypatch.syspath_prepend(tmp_path)
    with Pool(tmp_path) as pool:
        results = dict(pool.map(importlib.import_module("held_back").task, [*range(100), "kill", *range(9)], jobs=1))
    assert [results[at] for at in range(110)] == [*range(100), Lost("its worker died"), *range(9)]


def hanging(project):
    file = project.root / "pid"
    port = f"[ -z \"$1\" ] || {{ setsid sh -c 'echo $$ > {file}; exec sleep 500' & wait; }}"
    project.pair("true", port, [{}, {}, {"argv": ["hang"], "timeout": 300}, {}])
    process = project.start("run", "-j", 1)
    return process, pid_in(file)


def test_ctrl_c_keeps_partial_results_and_leaves_nothing(project):
    process, pid = hanging(project)
    process.send_signal(signal.SIGINT)
    stdout, _ = process.communicate(timeout=20)
    assert process.returncode == 130
    assert "interrupted" in stdout
    assert not is_running(pid)
    assert not list(project.temp.iterdir())
    partial = json.loads((project.root / ".likewise/results-partial.json").read_text())
    assert (partial["complete"], partial["counts"]) == (False, {"same": 2})
    assert not (project.root / ".likewise/results.json").exists()


def test_killing_likewise_leaks_nothing(project):
    process, pid = hanging(project)
    process.kill()
    process.communicate(timeout=20)
    wait_for(lambda: not is_running(pid) and not list(project.temp.iterdir()))


def test_a_serial_case_runs_alone(project):
    busy = project.root / "busy"
    busy.mkdir()
    ref = f'touch {busy}/$$; sleep 0.05; [ -z "$1" ] || ls {busy} | wc -l; rm {busy}/$$'
    cases = [{}, {"argv": ["count"], "serial": True}] * 3
    assert set(project.pair(ref, '[ -z "$1" ] || echo 1', cases).outcomes("-j", 4)) == {"same"}


def test_two_runs_at_once_do_not_disturb_each_other(project):
    project.pair("seq 9999; echo $1", "seq 9999; echo $1 x", [{"argv": [str(number)]} for number in range(20)])
    runs = [project.start("run", "--json", "-") for _ in range(2)]
    first, second = (run.communicate(timeout=60)[0] for run in runs)
    assert first == second == (project.root / ".likewise/results.json").read_text()
    assert "+ 7 x" in project.likewise("show", "c7").stdout


def test_without_a_subreaper_the_process_group_is_killed(project):
    file = project.root / "pid"
    project.pair(f"sleep 50 >/dev/null 2>&1 & echo $! > {file}", "true")
    env = patched(project, "from likewise.observe import linux\nlinux.IS_LINUX = False")
    assert project.outcomes(env=env) == ["same"]
    wait_for(lambda: not is_running(pid_in(file)))


def patched(project, code):
    project.write({"site/sitecustomize.py": python(code)})
    return project.env | {"PYTHONPATH": str(project.root / "site")}


@pytest.mark.parametrize("broken", ["os.setsid", "os.umask"], ids=["keeper", "worker"])
def test_a_worker_that_cannot_start_says_why(project, broken):
    env = patched(project, f"import os\n{broken} = lambda *_: os.close(-1)")
    assert "cannot start a worker: OSError: [Errno 9]" in project.pair("true", "true;").refusal("run", env=env)


def test_a_keeper_that_cannot_clean_up_says_why(project):
    env = patched(project, "from likewise.workers import worker\nworker.remove_tree = lambda _: worker.os.close(-1)")
    done = project.pair("true", "true;").likewise("run", "-j", 1, env=env)
    (left,) = project.temp.iterdir()
    assert done.stderr == f"likewise: could not clean up {left}: Bad file descriptor\n"


def test_a_python_without_setsid_in_spawn_or_close_range_will_do(project):
    code = """
        import os, signal
        def spawn(*arguments, spawn=os.posix_spawn, **options):
            if "setsid" in options:
                raise NotImplementedError
            return spawn(*arguments, **options)
        os.posix_spawn = spawn
        del os.closerange
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    """
    ref = "case $1 in tty) echo hi >/dev/tty;; fds) exec ls -1 /proc/self/fd;; signal) kill -USR1 $$; echo alive;; esac"
    port = "case $1 in tty) echo hi;; fds) seq 0 3;; signal) kill -USR1 $$;; esac"
    project.pair(ref, port, [{"mode": "pty", "argv": [word]} for word in ("tty", "fds", "signal", "x" * 3_000_000)])
    *working, too_long = project.verdicts(env=patched(project, code))
    assert [case["status"] for case in working] == ["same"] * 3
    assert "could not be launched: Argument list too long" in too_long["reason"]
