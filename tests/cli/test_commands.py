"""The commands, as a user meets them."""

import json
import os
import pty
import re
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest
from support import need, sh


def test_try_shows_the_difference_and_writes_nothing(project):
    need("busybox")
    done = project.likewise("try", "--ref", "seq", "--port", "busybox seq", "--", "0.1", "0.1", "0.3")
    assert done.returncode == 1
    assert "    - 0.3\n" in done.stdout
    assert not list(project.root.iterdir())


def test_try_takes_stdin_files_and_each(project):
    project.write({"in/a.txt": "a\n", "in/b.txt": "b\nb\n", "extra": "x\n"})
    sides = ["try", "--ref", "cat extra -", "--port", "sh -c 'cat extra - \"$0\" | uniq'"]
    with open(project.root / "extra") as stdin:
        results = project.json(*sides, "--stdin", "-", "--file", "extra", "--each", "in/*.txt", stdin=stdin)
    assert [case["id"] for case in results["cases"]] == ["in/a.txt", "in/b.txt"]
    assert [case["differences"][0]["diff"].count("\n-") for case in results["cases"]] == [1, 2]


def test_the_reproducing_command_reproduces(project):
    project.pair('cat; echo "$1"', "cat", [{"argv": ["it's $x"], "stdin": "a\tb\x1b\n"}])
    command = re.search(r"reproduce: (.*)", project.likewise("run").stdout)[1]
    env = project.env | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(command, shell=True, cwd=project.root, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "- it's $x" in done.stdout
    assert "\x1b" not in done.stdout


def test_init_gives_a_suite_that_runs_and_never_overwrites(project):
    assert project.likewise("init", "--ref", "cat", "--port", "cat -u").returncode == 0
    config = (project.root / "likewise.toml").read_text()
    assert project.outcomes() == ["same"]
    assert "likewise.toml" in project.refusal("init", "--ref", "a", "--port", "b")
    assert (project.root / "likewise.toml").read_text() == config


def test_results_are_the_same_bytes_for_any_jobs_and_any_checkout(project):
    cases = [{"argv": [str(number)]} for number in range(40)]
    project.pair('echo "$0 $PWD $1"', 'echo "$0 $PWD $1"', cases)
    copy = shutil.copytree(project.root, project.root.with_name("elsewhere"))
    project.likewise("run", "-j", 1)
    project.likewise("run", "-j", 5, "-c", copy / "likewise.toml")
    assert (project.root / ".likewise/results.json").read_bytes() == (copy / ".likewise/results.json").read_bytes()


def test_selecting_cases(project):
    project.pair("echo $1", "echo a", [{"id": "x.one", "argv": ["a"]}, {"id": "x.two", "argv": ["b"]}])
    project.write({"cases/more.yaml": "cases: [{id: y.one, argv: [c]}]"})

    def ids(*args, **options):
        return [case["id"] for case in project.verdicts(*args, **options)]

    assert "earlier run" in project.refusal("run", "--failed")
    assert ids("-k", "one") == ["x.one", "y.one"]
    assert ids("-k", "two", "-k", "y.") == ["x.two", "y.one"]
    assert ids("--filter", "x.*") == ["x.one", "x.two"]
    assert ids("more.yaml", cwd=project.root / "cases") == ["y.one"]
    assert ids("--failed") == ["x.two", "y.one"]
    assert not (project.root / ".likewise/results.json").exists()
    assert "no such file" in project.refusal("run", "cases/mor.yaml")


def test_accepting_pins_one_difference(project):
    project.pair("echo a", "echo b")
    assert "not run yet" in project.refusal("accept", "c0", "--why", "fine")
    project.likewise("run")
    assert project.likewise("accept", "c0", "--why", "fine", "--as", "intended").returncode == 0
    assert "KNOWN" in project.likewise("show", "c0").stdout
    (case,) = project.verdicts()
    assert (case["status"], case["declared"]) == ("known", {"as": "intended", "why": "fine"})

    project.write({"port/tool": sh("echo c")})
    assert "stale" in project.refusal("accept", "c0", "--why", "fine")
    assert project.outcomes() == ["differs stdout"]
    assert project.write({"port/tool": sh("echo a")}).outcomes() == ["xpass"]
    done = project.cases([{"id": "renamed"}]).likewise("run")
    assert done.returncode == 1
    assert "orphan" in done.stdout


@pytest.mark.parametrize(("script", "cause"), [("echo $$", "unstable"), ("true", "no difference")])
def test_only_a_real_difference_can_be_accepted(project, script, cause):
    project.pair(script).likewise("run")
    assert cause in project.refusal("accept", "c0", "--why", "fine")
    assert not (project.root / "likewise.known.yaml").exists()


def test_show_prints_the_whole_diff_and_old_content_is_dropped(project):
    project.pair("seq 3000", "true")
    assert "- 2999" not in project.likewise("run").stdout
    assert "- 2999" in project.likewise("show", "c0").stdout
    assert "did you mean c0" in project.refusal("show", "c")
    project.write({"port/tool": sh("seq 3000")})
    assert "stale" in project.likewise("show", "c0").stdout
    project.write({"ref/tool": sh("seq 3001 | head -1"), "port/tool": sh("seq 1")}).likewise("run")
    assert not list((project.root / ".likewise/blobs").iterdir())


def test_a_store_of_another_format_is_refused(project):
    project.pair("true").write({".likewise/verdicts.jsonl": '{"format": 99, "kind": "verdicts"}\n'})
    assert re.search("format 99.*format 1", project.refusal("run"))


def test_keep_leaves_both_sandboxes(project):
    done = project.pair("echo r > f", "echo p > f").likewise("run", "--keep")
    kept = Path(re.search(rf"{project.temp}/\S+", done.stdout)[0])
    assert [(kept / side / "cwd/f").read_text() for side in ("ref", "port")] == ["r\n", "p\n"]


def test_build_runs_first_and_its_failure_is_quoted(project):
    config = '[ref]\ncommand = "ref/tool"\n[port]\ncommand = "built"\nenv = {PATH = "{root}/out:{path}"}\n'
    project.pair("echo a").write({"likewise.toml": config + 'build = "mkdir -p out; cp $FROM out/built"\n'})
    assert project.outcomes(env=project.env | {"FROM": "ref/tool"}) == ["same"]
    message = project.refusal("run", env=project.env | {"FROM": "nothing"})
    assert "the build of the port exited with 1" in message
    assert "nothing" in message


def test_the_wrong_version_is_refused(project):
    project.pair("echo tool 2.0", config='version = {argv = ["--version"], matches = "tool 1"}')
    assert "tool 2.0" in project.refusal("run")
    assert project.pair("echo tool 1.0", config='version = {argv = ["-V"], matches = "tool 1"}').outcomes() == ["same"]


def test_fingerprints_follow_sources(project):
    project.pair("true", config='sources = ["src/**/*.c"]').write({"src/a.c": "1"})
    before = project.json("run")["sides"]
    after = project.write({"src/a.c": "2"}).json("run")["sides"]
    assert before["ref"] == after["ref"]
    assert before["port"]["runtime"] == after["port"]["runtime"]
    assert before["port"]["fingerprint"] != after["port"]["fingerprint"]


@pytest.mark.parametrize("file", ["cases/all.json", "likewise.toml", "port/tool"])
def test_json_never_replaces_part_of_the_suite(project, file):
    for command in (["run"], ["check"], ["try", "--ref", "cat", "--port", "tac", "--stdin", file]):
        assert "overwritten" in project.pair("true").refusal(*command, "--json", file)


def test_try_does_not_pass_on_a_file_that_neither_side_saw(project):
    done = project.write({"in": "a b\n"}).likewise("try", "--ref", "wc -l", "--port", "wc -w", "--", "in")
    assert (done.returncode, "--file in" in done.stderr) == (2, True)


def test_a_command_is_no_shell_line(project):
    assert "sh -c" in project.refusal("try", "--ref", "sort | uniq", "--port", "sort -u")
    assert project.likewise("try", "--ref", "echo '|' \\;", "--port", 'echo "| ;"').returncode == 0


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(project, env, coloured):
    ours, theirs = pty.openpty()
    project.env.pop("NO_COLOR", None)
    project.pair(r"printf '\033]0;title\007'", "true")
    project.likewise("run", stdout=theirs, env=project.env | {"TERM": "xterm"} | env)
    os.close(theirs)
    printed = os.read(ours, 65536)
    os.close(ours)
    assert (b"\x1b[" in printed) is coloured
    assert b"\x1b]" not in printed


def test_schema_version_and_unknown_commands(project):
    assert "cases" in json.loads(project.likewise("schema").stdout)["properties"]
    assert "ref" in json.loads(project.likewise("schema", "config").stdout)["properties"]
    assert re.fullmatch(r"likewise \d+\.\d+\.\d+\n", project.likewise("--version").stdout)
    assert "did you mean run" in project.refusal("rnu")


def test_completion_offers_commands_and_case_ids(project):
    def offered(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_LIKEWISE_COMPLETE": "bash_complete"}
        return [it.partition(",")[2] for it in project.likewise(env=project.env | words).stdout.split()]

    project.pair("true", cases=[{"id": "alpha"}, {"id": "beta"}])
    assert (offered("likewise sh"), offered("likewise show a")) == (["show", "shrink"], ["alpha"])


def test_watch_does_not_go_with_failed(project):
    assert "--failed does not go with --watch" in project.pair("true").refusal("run", "--watch", "--failed")


def test_watch_builds_and_runs_again_with_failed_cases_first(project):
    config = 'sources = ["said"]\nbuild = "cp said built"'
    project.pair("echo $1", f"cat {project.root}/built", [{"argv": ["a"]}, {"argv": ["b"]}], config)
    with project.write({"said": "a\n"}).start("run", "--watch", "--junit", "cases/out.xml") as process:

        def summaries():
            lines = iter(process.stdout.readline, "watching for changes; Ctrl-C stops\n")
            return [line.strip() for line in takewhile(bool, lines) if " cases: " in line]

        try:
            assert summaries() == ["2 cases: 1 same, 1 differs"]
            project.write({"said": "b\n"})
            failed_first, whole = summaries()
            assert failed_first == "partial run, 1 of 2 cases: 1 same, with 1 run of the reference from the cache"
            assert whole.partition(", with ")[0] == "2 cases: 1 same, 1 differs"
            project.write({"cases/new.yaml": "cases: ["})
            assert summaries() == []
            project.write({"cases/new.yaml": "cases: [{id: new, argv: [b]}]"})
            assert summaries()[-1].partition(", with ")[0] == "3 cases: 2 same, 1 differs"
        finally:
            process.kill()
