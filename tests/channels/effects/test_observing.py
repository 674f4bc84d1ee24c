"""Effects of real programs."""

import json
import os
import sys
from functools import partial

import pytest
from support import need, outcome

from likewise.core.observation import Effect
from likewise.observe.launch import Setup
from likewise.observe.side import observe
from likewise.programs.prepare import prepare_programs
from likewise.table import TABLES

TAG = f"{sys.executable} -IS -c \"import os, sys; os.setxattr('a', 'user.k', os.fsencode(sys.argv[1]))\""
BY_ARGUMENT = 'eval "$1"'


@pytest.fixture
def seen(suite_of, pool):
    """What a side does that runs its argument as a script."""

    def run(script=None, **case):
        suite = suite_of(BY_ARGUMENT, cases=[case | ({"argv": [script]} if script else {})])
        (program,) = prepare_programs([suite.ref], suite, pool)
        setup = Setup(TABLES, str(suite.root), os.environ["PATH"])
        return pool.call(partial(observe, program=program, case=suite.cases[0]), setup)

    return run


def texts(observation, name):
    return {effect.path: effect.text for effect in observation.effects.found if effect.name == name}


def test_a_time_is_exact_unless_it_is_from_this_run(seen):
    script = "cp -p a kept; cp a new; touch -d @1.5 set; touch -d @$(date +%s) rounded; cat a >same; ln -s a link"
    fixed = "2020-01-01 12:00:00 UTC"
    assert texts(seen(script, files={"a": "x", "same": "x"}), "times") == {
        "cwd/a": fixed,
        "cwd/kept": fixed,
        "cwd/set": "1970-01-01 00:00:01.500000000 UTC",
    }
    assert seen("touch a; rm a").effects.found == ()


def test_owners_are_listed_where_they_are_not_the_users(seen):
    others = [5] if os.geteuid() == 0 else [group for group in os.getgroups() if group != os.getegid()]
    script = "touch a b; " + "".join(f"chgrp {group} a" for group in others[:1])
    assert texts(seen(script), "owners") == ({"cwd/a": f"gid {others[0]}"} if others else {})


def test_attributes_are_read_from_a_locked_file_without_the_sandboxs_path(seen):
    assert texts(seen(f'touch a; {TAG} "$PWD"; chmod 0 a'), "xattrs") == {"cwd/a": "user.k=<sandbox>/cwd"}


def test_only_a_file_with_large_holes_is_sparse(seen):
    script = "truncate -s 1M all; truncate -s 9K small; head -c 1048576 /dev/zero | tee dense >end; truncate -s +1M end"
    assert texts(seen(script), "holes") == {"cwd/all": "sparse", "cwd/end": "sparse"}


def test_tmp_is_counted_outside_its_cache_and_what_is_beside_cwd_is_named(seen):
    script = "mkdir -p $XDG_CACHE_HOME/a $(mktemp -d)/cache; mktemp; echo $PWD >../log; : >../bin/x"
    assert texts(seen(shell=f"subject '{script}'"), "tmp") == {
        "": "3",
        "../log": "-rw-r--r--\n<sandbox>/cwd\n",
        "../bin/x": "-rw-r--r--\n",
    }
    assert texts(seen(shell="subject true"), "tmp") == {}


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("sleep 60 >/dev/null 2>&1 &", ["processes"]),
        ("while :; do :; done &", ["processes", "held"]),
        ("sleep 60 >/dev/null 2>&1 & kill $!", []),
        ("true >/dev/null 2>&1 &", []),
    ],
)
def test_a_process_that_stays_is_told_from_one_that_is_ending(seen, script, names):
    assert [effect.name for effect in seen(script).effects.found] == names


@pytest.mark.parametrize(
    ("script", "left"),
    [
        ("stty -echo; stty echo; printf '\\033[31mred\\033[m'", ""),
        ("stty -echo intr undef; printf '\\033[?25l\\033[1;31m'", "-echo intr=0 -cursor bold foreground=31"),
        ("stty -icanon min 0", "-icanon min=0 time=0"),
    ],
)
def test_the_terminal_is_seen_as_it_was_left(seen, script, left):
    assert seen(script, mode="pty").effects.found == (Effect("terminal", left, 0),)


@pytest.mark.parametrize(
    ("shell", "statuses"),
    [
        ("subject 'sleep 0.05; exit 3' | subject 'exit 4'; x=$(subject 'exit 5')", "3 4 5"),
        ("exec subject 'exit 3'", "3"),
        ("subject yes | head -1", "?"),
        ("subject 'exit 3' & wait; subject 'exit 4' | cat", "4 +?"),
        ("echo true | xargs subject | cat", "+?"),
        ("subject true | cat; kill -0 $$", "+?"),
        ("subject 'exit 3' 2>&- | cat", "+?"),
    ],
)
def test_the_subjects_statuses_are_listed_in_order(seen, shell, statuses):
    assert texts(seen(shell=shell), "status") == {"": statuses}


def test_a_watched_subject_ends_and_inherits_as_an_unwatched_one(seen):
    script = """
        subject "$DIE" 2>err; echo $?; subject 'exit 143'; echo $?
        subject 'echo seven >&7; grep SigIgn /proc/$$/status; ls /proc/$$/fd; cat' 7>&1 <in; :"""
    case = {"env": {"DIE": "kill $$"}, "files": {"in": "text"}}
    watched, unwatched = seen(shell=script, **case), seen(shell=f"{script} kill", **case)
    assert (texts(watched, "status"), texts(unwatched, "status")) == ({"": "143 143 0"}, {"": "+?"})
    assert (watched.steps, watched.files) == (unwatched.steps, unwatched.files)


def test_a_subject_in_the_background_is_the_program_itself(seen):
    assert seen(shell="subject 'echo $$ >pid' & wait; [ $! = $(cat pid) ]").steps[0].exit == 0


def test_notes_are_summed_up_and_recorded_noise_and_secrets_do_no_harm(project):
    need("mktemp")
    noisy = f'cp -p a b; {TAG} "$TOKEN"; touch -d "1 hour ago" noise'
    case = {"files": {"a": "x"}, "secret_env": ["TOKEN"]}
    project.pair(
        noisy, f'cp a b; {TAG} "x$TOKEN"; touch noise', [case, case, case | {"compare": {"effects": ["xattrs"]}}]
    )
    project.env["TOKEN"] = "hunter2-hunter2"
    assert project.likewise("record").returncode == 0
    recording = (project.root / "recordings/c0.json").read_text()
    assert "user.k=<secret:TOKEN>" in recording and "hunter2" not in recording
    done = project.likewise("run", "--replay", "--json", "out.json")
    cases = json.loads((project.root / "out.json").read_text())["cases"]
    assert list(map(outcome, cases)) == ["same", "same", "differs effects"]
    assert "user.k=x<secret:TOKEN>" in done.stdout and "hunter2" not in done.stdout
    assert 'compare.effects = ["times"] would judge it (c0, c1)' in " ".join(done.stdout.split())
    assert "the effect `times` differs on cwd/b, cwd/noise" in cases[0]["details"]
    shown = project.likewise("show", "c0").stdout
    ref, port = shown.partition("the effects of the reference:")[2].split("the effects of the port:")
    assert "differs on cwd/b" in shown and "times: the fixtures' date on cwd/a, cwd/b" in ref
    assert "xattrs: cwd/a: user.k=x<secret:TOKEN>" in port


def test_recording_again_adds_the_effects_that_a_recording_lacks(project):
    project.pair("mktemp >/dev/null", "true", [{"compare": {"effects": True}}]).likewise("record")
    path = project.root / "recordings/c0.json"
    recording = json.loads(path.read_text())
    del recording["observation"]["effects"]
    path.write_text(json.dumps(recording))
    (case,) = project.verdicts("--replay")
    assert case["status"] == "same" and "the recording has none" in case["notes"][0]
    project.likewise("record")
    assert project.outcomes("--replay") == ["differs effects"]


def test_a_large_file_beside_cwd_counts_by_its_content(seen):
    one, again, other = (texts(seen(f"yes {word} | head -c 70000 >../log"), "tmp") for word in "aab")
    assert one == again != other
