"""Harvesting a command, through the real `likewise`. Each test puts many uses into one run."""

import json
import os
import pty
import signal
import subprocess

import pytest
import yaml
from support import is_running, sh, wait_for, why_uncontained

# The subject runs its first argument as a script, so that one program can play every part.
TOOL = 'script=$1; shift; eval "$script"'


@pytest.fixture
def tool(project):
    if why := why_uncontained():
        pytest.skip(why)
    config = '[ref]\ncommand = "ref/tool"\n[port]\ncommand = "port/tool"\n[defaults]\nsecret_env = ["TOKEN"]\n'
    project.env |= {"LC_ALL": "C.UTF-8", "TOKEN": "hunter2-hunter2", "PRIVATE": "nobody-named-me"}
    return project.write({"ref/tool": sh(TOOL), "port/tool": sh(f"{TOOL}\n"), "likewise.toml": config})


def harvest(project, script, *options):
    project.write({"suite.sh": script})
    return json.loads(project.likewise("harvest", *options, "--json", "-", "--", "sh", "suite.sh").stdout)


def saved(project):
    return yaml.safe_load((project.root / "cases/harvested.yaml").read_text())["cases"]


def by_script(project):
    return {case["argv"][0]: case for case in saved(project)}


def test_the_tests_cannot_tell(tool):
    script = r"""
        printf 'a\nb\nc\n' | while read -r line; do tool 'true'; echo "loop $line"; done
        printf 'a\nb\nc\n' | { tool 'read -r one; echo "took $one"'; cat; }
        printf 'd\ne\n' > lines; { tool 'read -r one; echo "file $one"'; cat; } < lines
        { tool 'exec yes'; echo "endless $?" > status; } | head -n 1; cat status
        tool 'echo out; echo err >&2; echo out again; exit 7' 2>&1; echo "status $?"
        tool 'kill -TERM $$'; echo "killed $?"
        mkfifo ready
        tool 'trap "exit 5" USR1; echo > ready; while :; do sleep 0.02; done' & read -r _ < ready
        kill -USR1 $!; wait $!; echo "signalled $?"
        tool '(read -r _ < ready; echo late) &' | { echo > ready; cat; }; rm ready
        tool 'echo closed' >&- 2>/dev/null; echo "closed $?"
        env -u LC_ALL -u LANG -u LC_CTYPE tool 'echo "locale ${LC_CTYPE-unset}"'
        seq 50000 | tool 'cksum'
    """
    tool.write({"suite.sh": script})
    env = tool.env | {"PATH": f"{tool.root}/ref:{os.environ['PATH']}"}
    plain = subprocess.run(["sh", "suite.sh"], cwd=tool.root, env=env, capture_output=True, text=True, timeout=60)
    assert "signalled 5\nlate\n" in plain.stdout
    tool.write({"likewise.toml": (tool.root / "likewise.toml").read_text() + "timeout = 1\n"})
    done = tool.likewise("harvest", "--", "sh", "suite.sh")
    assert done.stdout.startswith(plain.stdout)
    cases = by_script(tool)
    assert "stdin" not in cases["true"]
    assert cases['read -r one; echo "took $one"']["stdin"] == "a\n"
    assert cases['read -r one; echo "file $one"']["stdin"] == "d\n"
    assert cases['echo "locale ${LC_CTYPE-unset}"']["env"] == {"LC_ALL": "C"}
    assert "echo out; echo err >&2; echo out again; exit 7" in cases
    assert "2 uses ended by a signal or a closed pipe" in done.stdout


def test_a_terminal_stays_one(tool):
    ours, theirs = pty.openpty()
    script = "tool 'test -t 0 && test -t 1 && test -t 2' && echo terminal > said; tool 'echo fine'"
    with tool.start("harvest", "--", "sh", "-c", script, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        assert process.wait(60) == 0
    os.close(ours), os.close(theirs)
    assert (tool.root / "said").read_text() == "terminal\n"
    assert list(by_script(tool)) == ["echo fine"]


def test_files_are_copied_as_they_were_and_ids_stay(tool):
    script = r"""
        far=$(mktemp -d); mkdir "$far/tree" work; cd work
        echo one > "$far/in.txt"; echo leaf > "$far/tree/leaf"; mkfifo "$far/tree/pipe"; seq 2000 > big
        echo needed > .rc; echo unneeded > other
        tool 'cat "$1"; echo "$1"; echo two > "$1"' "$far/in.txt"
        tool 'cat "${1#--in=}/leaf" > "${2#-o}"' --in="$far/tree" -o"$far/out"
        tool 'wc -l "$1"' big
        tool 'cat ./.r?'
        "$LIKEWISE_SUBJECT" 'echo "$MODE $TZ"'
        cd ..; rm -r "$far" work
    """
    tool.env |= {"MODE": "fast", "TZ": "EST5"}
    report = harvest(tool, script, "--env", "MODE")
    assert (report["seen"], report["kept"], report["dropped"]) == (5, 5, [])
    cases = by_script(tool)
    edited = cases['cat "$1"; echo "$1"; echo two > "$1"']
    assert (edited["argv"][1], edited["files"]) == ("in.txt", {"in.txt": "one\n"})
    flags = cases['cat "${1#--in=}/leaf" > "${2#-o}"']
    assert (flags["argv"][1:], flags["files"]) == (["--in=tree", "-oout"], {"tree/leaf": "leaf\n"})
    assert cases['wc -l "$1"']["files"]["big"]["from"].startswith("fixtures/harvested/")
    assert cases["cat ./.r?"]["files"] == {".rc": "needed\n"}
    assert cases['echo "$MODE $TZ"']["env"] == {"MODE": "fast", "TZ": "EST5"}

    file = tool.root / "cases/harvested.yaml"
    head, _, *others = file.read_text().split("  - id:")
    file.write_text(text := "- id:".join([head, *others]).replace("\n    ", "\n  ") + "  doc: mine  # edited\n")
    again = harvest(tool, f"{script}\ntool 'echo new'", "--env", "MODE")
    assert len(again["added"]) == 1
    assert file.read_text().startswith(text)
    assert tool.outcomes() == ["same"] * 5


def test_what_is_dropped_and_that_no_secret_is_written(tool):
    script = r"""
        tool 'echo kept'
        tool 'echo "$1"' "$TOKEN"; echo "$TOKEN" | tool 'wc -c'
        TOKEN=another-token tool 'echo "$1"' another-token
        echo "$TOKEN" > .rc; tool 'cat ./.r?'; rm .rc
        tool 'echo "$PRIVATE"' > /dev/null
        tool 'od -An -N8 -tx1 /dev/urandom'
        head -c 9000000 /dev/zero > large; tool 'wc -c "$1"' large; rm large
        exit 3
    """
    report = harvest(tool, script)
    causes = {each["cause"]: each["uses"] for each in report["dropped"]}
    assert causes == {"secret": 4, "unfaithful": 1, "noisy": 1, "too_large": 1}
    assert (report["kept"], report["distinct"], report["tests_exit"]) == (1, 8, 3)
    written = json.dumps(report) + "".join(path.read_text() for path in (tool.root / "cases").iterdir())
    assert not any(value in written for value in ("hunter2", "another-token", "nobody-named-me"))
    assert "secret_env" in tool.refusal("harvest", "--env", "TOKEN", "--", "true")


def test_most_prefers_varied_uses_of_each_set_of_flags(tool):
    script = "for n in 1 2 3 4; do tool 'exit $1' 0 $n & done; wait; tool 'exit $1' 9 1; tool 'exit $1' 0 -x"
    report = harvest(tool, script, "--most", "2")
    assert (report["kept"], report["left_out"]) == (6, 3)
    assert {("9", "1"), ("0", "-x")} < {tuple(case["argv"][1:]) for case in saved(tool)}


def test_refusals_leave_the_users_files_alone(tool):
    tool.write({"mine.yaml": "cases: []\n", "suite.sh": "true"})
    assert "not written by harvest" in tool.refusal("harvest", "--save", "mine.yaml", "--", "touch", "ran")
    assert "part of the input" in tool.refusal("harvest", "--json", "suite.sh", "--", "sh", "suite.sh")
    assert not (tool.root / "ran").exists()
    tool.write({"out.json": '{\n "format": 1,\n "kind": "harvest",\n "kept": 1}'})
    assert "is not on PATH" in tool.refusal("harvest", "--json", "out.json", "--", "no-such-runner")
    assert not (tool.root / "out.json").exists()
    done = tool.likewise("harvest", "--", "ref/tool", "true")
    assert done.returncode == 2
    assert "LIKEWISE_SUBJECT" in done.stdout
    assert not (tool.root / "cases").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_however_it_ends(tool, number):
    script = "tool 'setsid sleep 100 & echo $! > draft; mv draft pid; wait'"
    with tool.start("harvest", "--", "sh", "-c", script, process_group=0) as process:
        wait_for((tool.root / "pid").exists)
        os.killpg(process.pid, number)
    wait_for(lambda: not is_running(int((tool.root / "pid").read_text())) and not os.listdir(tool.temp))
    assert process.returncode == (130 if number == signal.SIGINT else -number)


def test_the_stand_in_takes_only_the_subjects_place(tool):
    tool.write(
        {"sort.sh": sh("echo subject"), "likewise.toml": '[ref]\ncommand = "sh sort.sh"\n[port]\ncommand = "true"\n'}
    )
    done = tool.likewise("harvest", "--", "sh", "-c", "echo system | sort; sort.sh")
    assert done.stdout.startswith("system\nsubject\n1 use seen")
    tool.write({"likewise.toml": '[ref]\ncommand = "expr length"\n[port]\ncommand = "true"\n'})
    done = tool.likewise("harvest", "--", "sh", "-c", "expr 1 + 1; expr length abc")
    assert done.stdout.startswith("2\n3\n1 use seen")
    assert saved(tool)[-1]["argv"] == ["abc"]


def test_paths_in_input_are_blanked_and_are_not_new_each_time(tool):
    script = """
        made=$(mktemp -d); echo "error in $PWD/a.c and $made/b.o" > log
        tool 'cat "$1"' log; tool 'wc -c; echo done >&2' < log 2>&1; tool "echo 'see:$made.'"
        echo "$PWD/suite.sh" | tool 'read -r name; wc -l < "$name"'; rmdir "$made"
    """
    report = harvest(tool, script)
    assert (report["distinct"], report["kept"]) == (4, 3)  # the last would read a file of this machine
    assert str(tool.root.parent) not in (tool.root / "cases/harvested.yaml").read_text()
    assert by_script(tool)['cat "$1"']["files"]["log"].endswith("/xxxxxxxxxxxxxx/b.o\n")
    assert harvest(tool, script)["added"] == []


def test_a_listed_file_is_saved_without_its_content_and_json_takes_more(tool):
    tool.write({"work/.env": "KEY=nobody-declared-me", "work/rc": "needed"})
    report = harvest(tool, "cd work; tool 'ls -A; cat r?'", "--save", "cases/h.json")
    assert report["warnings"][0].endswith("not private: rc")
    harvest(tool, "tool 'echo more'", "--save", "cases/h.json")
    listing, more = json.loads((tool.root / "cases/h.json").read_text())["cases"]
    assert (listing["files"], more["argv"]) == ({".env": "", "rc": "needed"}, ["echo more"])
