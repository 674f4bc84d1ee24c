import os
import subprocess
import sys

import pytest
from support import sh

SIDES = ("--ref", "ref/tool", "--port", "port/tool")


def tool(flags, actions, end='cat "$@"'):
    rows = "".join(f"  {flag}  does something\\n" for flag in flags.split())
    usage = f"--help) printf 'Usage: tool [OPTION]... [FILE]...\\n\\nOptions:\\n{rows}'; exit;;"
    loop = f"while :; do case $1 in {usage} {actions} -?*) echo unknown >&2; exit 2;; *) break;; esac; shift; done"
    return sh(f"{loop}\n{end}")


def by_flags(report):
    return {tuple(finding["flags"]): finding for finding in report["findings"]}


def test_each_spelling_gets_its_state_and_each_finding_reproduces(project):
    end = 'for f; do [ -f "$f" ] || { echo "%s" >&2; exit 1; }; done; cat "$@" | ${filter:-cat}'
    shared = "-n) filter='wc -l';; -q) ;;"
    project.pair(
        tool("-u -n -q -x", f"-u) filter='tr a-z A-Z';; -x) ;; {shared}", end % "no such file"),
        tool("-u -n -q -x", f"-u) filter='tr a-o A-O';; {shared}", end % "not found"),
    )
    report = project.json("explore", *SIDES, "--seconds", 5, "--save", "cases/found.yaml")
    states = {name: report["flags"][name] for name in ("-u", "-n", "-q", "-x")}
    assert states == {"-u": "differs", "-n": "same", "-q": "untested", "-x": "rejected"}
    kinds = [(finding["flags"], finding["kind"]) for finding in report["findings"]]
    assert kinds == [(["-x"], "rejected"), (["-u"], "stdout"), ([], "stderr")]
    assert by_flags(report)["-u",]["case"]["symbols"] == ["flag:-u"]
    assert sorted(project.outcomes("cases/found.yaml")) == ["differs exit stderr", "differs stderr", "differs stdout"]
    assert_commands_reproduce(project, report)


def assert_commands_reproduce(project, report):
    env = project.env | {"PATH": os.path.dirname(sys.executable) + os.pathsep + project.env["PATH"]}
    for finding in report["findings"]:
        done = subprocess.run(finding["command"], shell=True, cwd=project.root, env=env, capture_output=True, text=True)
        assert (done.returncode, "DIFFERS" in done.stdout) == (1, True), done.stderr


def test_a_program_against_itself_yields_nothing_even_with_noise_a_hang_and_a_flood(project):
    project.pair(tool("-r -w -y", "-r) od -An -N1 -tu1 /dev/urandom | tr 0-9 0101010101;; -w) sleep 60;; -y) yes;;"))
    done = project.likewise("explore", *SIDES, "--allow-same", "--seconds", 3)
    assert (done.returncode, "0 findings" in done.stdout) == (0, True), done.stdout + done.stderr


def test_a_command_to_paste_makes_its_files(project):
    project.pair(tool("", "", '[ -f "$1" ] && cat "$1"; true'), tool("", "", '[ -f "$1" ] && rm "$1"; true'))
    report = project.json("explore", *SIDES, "--seconds", 2)
    assert report["findings"][0]["kind"] == "files"
    assert_commands_reproduce(project, report)


def test_a_config_gives_its_defaults_and_its_cases(project):
    config = """env = { UNUSED = "{root}" }
[defaults]
env = { WORD = "set" }
normalize = [{ on = ["stdout"], pattern = "pid [0-9]+", replace = "pid", why = "varies" }]
"""
    end = 'echo "pid $$ $WORD"; [ "$1" = secret ] && [ -n "$v" ] && echo %s; true'
    project.pair(*(tool("-v", "-v) v=1;;", end % word) for word in ("one", "two")), [{"argv": ["secret"]}], config)
    report = project.json("explore", "--seconds", 3)
    assert [(it["flags"], it["case"]["argv"]) for it in report["findings"]] == [(["-v"], ["-v", "secret"])]
    assert_commands_reproduce(project, report)


def test_a_flag_by_hand_cannot_write_outside_the_sandbox(project):
    outside = project.root / "outside"
    project.pair(tool("", f"-z) touch {outside} 2>/dev/null; echo one;;"), tool("", "-z) echo two;;"))
    assert project.json("explore", *SIDES, "--flag", "-z", "--seconds", 2)["flags"]["-z"] == "differs"
    assert not outside.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--ref", "ref/tool"), "give both --ref and --port"),
        ((*SIDES, "--sample", "none.txt"), "--sample none.txt: cannot be read"),
        ((*SIDES, "--save", "found.txt"), "should end in .yaml"),
        ((*SIDES, "--flag", "x"), "--flag x: should look like"),
        ((*SIDES, "--seconds", "0"), "--seconds: should be more than 0"),
        ((*SIDES, "--seconds", "1"), "nothing could be compared"),
    ],
)
def test_refusals(project, options, message):
    assert message in project.pair("exit 3", "exit 3 # too").refusal("explore", *options)
