import shlex
import sys

import pytest
from support import is_running, need, outcome, python, sh

CTRL_C = {"key": "ctrl-c"}


def waiting_in(call):
    """Echo goes off only after a pause in the same call, so typing too early shows."""
    return python(f"""
        import os, select
        def wait(descriptor, seconds):
            {call}
        wait(os.pipe()[0], 0.1)
        os.system("stty -echo")
        wait(0, None)
        print("got", input())
    """)


# name: (program, case, exactly what the terminal must receive)
TRANSCRIPTS = {
    "both streams": ("[ -t 0 ] && [ -t 1 ] && echo out; echo err >&2; echo tty >/dev/tty", {}, "out\nerr\ntty\n"),
    "size": ("stty size; stty -a | grep -o '.iutf8'", {"env": {"COLUMNS": "50", "LINES": "7"}}, "7 50\n iutf8\n"),
    "late echo off": ('printf "pin: "; sleep 0.2; stty -echo; read x; echo "got $x"', {"stdin": "1\n"}, "pin: got 1\n"),
    "line by line": ("cat | tr a-z A-Z | cat", {"stdin": "a\nb\n"}, "a\nb\nA\nB\n"),
    "shell pipeline": ("cat", {"shell": "subject | cat", "stdin": "a\nb\n"}, "a\na\nb\nb\n"),
    "partial line": ("wc -c", {"stdin": "abc"}, "abc3\n"),
    "long line": ("stty -echo; wc -c", {"stdin": "x" * 10_000 + "\n" + "y" * 4095 + "\n" + "z" * 4095}, "18192\n"),
    "input left over": ("read x", {"stdin": "a\nb\nc\n"}, "a\n"),
    "never reads": ("sleep 0.1; echo done", {"stdin": "a\n"}, "done\n"),
    "reopened": ("exec <&- >&- 2>&-; sleep 0.1; read x </dev/tty; echo $x >/dev/tty", {"stdin": "a\n"}, "a\na\n"),
    "input": (python("print(input('> '))"), {"stdin": "é\n"}, "> é\né\n"),
    "getpass": (python("import getpass; print(getpass.getpass('pin: '))"), {"stdin": "12\n"}, "pin: \n12\n"),
    "thread": (python("import threading; threading.Thread(target=input).start()"), {"stdin": "a\n"}, "a\n"),
    "select": (waiting_in("select.select([descriptor], [], [], seconds)"), {"stdin": "a\n"}, "got a\n"),
    "poll": (
        waiting_in("p = select.poll(); p.register(descriptor, 1); p.poll(seconds and 100)"),
        {"stdin": "a\n"},
        "got a\n",
    ),
    "epoll": (
        waiting_in("p = select.epoll(); p.register(descriptor, 1); p.poll(seconds)"),
        {"stdin": "a\n"},
        "got a\n",
    ),
    "never blocks": (
        "stty -icanon -echo min 0; until x=$(head -c 1); [ $x ]; do sleep 0.05; done; echo $x",
        {"keys": [{"send": "q"}]},
        "q\n",
    ),
    "editing": (
        "read x; echo $x",
        {"keys": [{"send": "aé"}, {"key": "backspace"}, {"line": "b"}]},
        "aé\b \bb\nab\n",
    ),
    "arrows": (
        r"stty -icanon -echo; head -c 3 | tail -c 2; printf '\033[?1h'; head -c 3 | tail -c 2",
        {"keys": [{"key": "up"}, {"key": "up"}]},
        "[A\x1b[?1hOA",
    ),
    "ctrl-c asleep": ("trap 'echo stop; exit' INT; echo go; sleep 30", {"keys": [CTRL_C]}, "go\n^Cstop\n"),
    "ctrl-c busy": ("trap 'echo stop; exit' INT; while :; do :; done", {"keys": [CTRL_C]}, "^Cstop\n"),
    "ctrl-c raw": ("stty -isig -icanon -echo; head -c 1 | od -An -tx1", {"keys": [CTRL_C]}, " 03\n"),
    "ctrl-z": ("trap 'echo stop; exit' TSTP; read x", {"keys": [{"key": "ctrl-z"}]}, "^Zstop\n"),
    "signal": (
        "trap 'echo bye; exit' TERM; echo up; while :; do sleep 0.02; done",
        {"keys": [{"wait": "up"}, {"signal": "SIGTERM"}]},
        "up\nbye\n",
    ),
    "wait after exit": ("echo a a", {"keys": [{"wait": "a"}, {"wait": "a"}]}, "a a\n"),
    "drained": ("exec head -c 60000 /dev/zero | tr '\\0' x", {}, "x" * 60_000),
}


def test_transcripts(project):
    files, cases = {}, []
    for number, (name, (program, case, expected)) in enumerate(TRANSCRIPTS.items()):
        files[f"programs/{number}"] = program if program.startswith("#!") else sh(program)
        files[f"expected/{number}"] = expected
        env = {"N": str(number), "ROOT": "{root}", **case.get("env", {})}
        cases.append(
            {"id": name.replace(" ", "-"), "mode": "pty", "timeout": 20, "compare": {"exit": False}, **case, "env": env}
        )
    project.write(files).pair('exec "$ROOT/programs/$N"', 'exec cat "$ROOT/expected/$N"', cases)
    assert [case for case in project.verdicts() if case["status"] != "same"] == []


READLINE = "import readline; print('got', input('> '))"
NODE = "const r = require('readline').createInterface(process.stdin, process.stdout);"
NODE += "r.question('> ', (line) => { console.log('got', line); r.close() })"


@pytest.mark.parametrize("command", [[sys.executable, "-c", READLINE], ["node", "-e", NODE]], ids=["python", "node"])
def test_line_editors(project, command):
    need(command[0])
    keys = [{"wait": "> "}, {"send": "ac"}, {"key": "left"}, {"line": "b"}]
    case = {"mode": "pty", "keys": keys, "compare": {"stdout": "screen"}, "timeout": 20}
    assert project.pair(f"exec {shlex.join(command)}", "echo '> abc'; echo got abc", [case]).outcomes() == ["same"]


def test_job_control_in_bash(project):
    need("bash")
    keys = [{"line": "sleep 30"}, {"key": "ctrl-z"}, {"wait": "Stopped"}, {"line": "fg"}, CTRL_C, {"line": "exit $?"}]
    case = {"mode": "pty", "keys": keys, "timeout": 20, "compare": {"stdout": False, "files": False}}
    assert project.pair("exec bash --norc -i", "echo Stopped; exit 130", [case]).outcomes() == ["same"]


def test_keys_on_pipes(project):
    keys = [{"wait": "^ready$"}, {"line": "b"}, {"wait": "got b"}, {"send": "c"}]
    ref, port = (
        "read x; echo ready; read y; echo got $y $x; cat; echo e >&2",
        "printf 'ready\\ngot b a\\nc'; echo e >&2",
    )
    cases = [{"stdin": "a\n", "keys": keys}, {"stdin": "a\nb\nc", "keys": []}]
    assert project.pair(ref, port, cases).outcomes() == ["same", "same"]
    assert project.pair("echo a", cases=[{"stdin": "x" * 200_000, "keys": [{"wait": "a"}]}]).outcomes() == ["same"]


def test_time_outs_name_their_cause(project):
    cases = [
        {"argv": ["echo a; sleep 30"], "keys": [{"wait": "a"}, {"wait": "a|b"}], "timeout": 0.5},
        {"argv": ["echo a"], "keys": [{"wait": "b"}], "timeout": 100},
        {"argv": ["cat"], "keys": [], "timeout": 0.3},
        {"argv": ["sleep 30"], "stdin": "a\n", "timeout": 0.3},
    ]
    project.pair('eval "$1"', cases=[{"mode": "pty", **case} for case in cases])
    assert [case["reason"] for case in project.verdicts()] == [
        "the reference timed out after 0.5 s waiting for `a|b`",
        "the reference timed out waiting for `b`: it ended without printing that",
        "the reference timed out after 0.3 s",
        "the reference timed out after 0.3 s with input left unread",
    ]


@pytest.mark.slow
def test_a_wait_finds_the_end_of_a_large_output(project):
    case = {"keys": [{"wait": r"^\d+ left$"}, {"line": "a"}], "timeout": 30}
    assert project.pair("seq 2000000; echo 0 left; read x", cases=[case]).outcomes() == ["same"]


def test_a_daemon_that_keeps_the_terminal_is_ended(project, tmp_path):
    daemon = f"trap '' HUP; sleep 60 & echo $! >{tmp_path}/pid; echo a"
    assert project.pair(daemon, "echo a", [{"mode": "pty"}]).outcomes() == ["same"]
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_screens_are_reported_side_by_side(project):
    project.pair(r"printf '\033[31mone\033[m\n'", "echo two", [{"mode": "pty", "compare": {"stdout": "screen"}}])
    assert outcome(project.verdicts()[0]) == "differs stdout"
    report = project.likewise("run").stdout
    assert "! 1 one       | two" in report
    assert "column 1: red in the reference, plain in the port" in report


def test_a_program_that_cannot_start_on_a_terminal_says_why(project):
    (case,) = project.pair("true", "true;", [{"mode": "pty", "argv": ["x" * 3_000_000]}]).verdicts()
    assert case["status"] == "error"
    assert "could not be launched: Argument list too long" in case["reason"]
