"""Ways in which a harness passes while checking nothing."""

import json

import pytest
from support import need, python


@pytest.mark.parametrize(
    ("ref", "port", "expected"),
    [
        ("echo x", "printf x", "differs stdout"),
        (r"printf 'x\r\n'", "echo x", "differs stdout"),
        (r"printf '\200'", r"printf '\201'", "differs stdout"),
        ("echo x >&2", "true", "differs stderr"),
        ("echo x >&2", "echo x", "differs stderr stdout"),
        ("kill -KILL $$", "exit 137", "differs exit"),
        ("seq 900000; echo x", "seq 900000; echo y", "differs stdout"),
        ("seq 900000 > f; echo x >> f", "seq 900000 > f; echo y >> f", "differs files"),
        ("seq 900000; pwd", "seq 900000; echo '<sandbox>/cwd'", "differs stdout"),
        ("pwd", "echo '<sandbox>/cwd'", "differs stdout"),
        ('echo "${0%/*/*}"', "echo '<root>'", "differs stdout"),
        ("pwd -P | cksum; stat -c '%a %Y' . ~", None, "same"),
        ("echo $$", None, "unstable"),
    ],
)
def test_every_byte_counts(project, ref, port, expected):
    assert project.pair(ref, port).outcomes() == [expected]


def test_both_sides_timing_out_is_no_agreement(project):
    project.pair("sleep 50", cases=[{"timeout": 0.2, "expected_fail": "slow"}])
    assert project.outcomes() == ["error"]
    assert project.likewise("run").returncode == 2


@pytest.mark.parametrize(
    ("port", "limit"),
    [("yes", "max_output_mb"), ("touch a b c d", "max_files"), ("truncate -s 1T big", "max_file_mb")],
)
def test_a_limit_is_named_and_never_cuts_the_comparison_short(project, port, limit):
    config = "[limits]\nmax_output_mb = 1\nmax_files = 3\n"
    (case,) = project.pair("true", port, config=config).verdicts()
    (difference,) = case["differences"]
    assert (case["status"], difference["channel"]) == ("differs", "exit")
    assert limit in difference["diff"]
    (case,) = project.pair(port, config=config).verdicts()
    assert case["status"] == "error"
    assert limit in case["reason"]


@pytest.mark.parametrize(
    ("command", "files", "cause"),
    [
        ("no-such-program", {}, "not on PATH"),
        ("bin/new", {}, "does not exist"),
        ("bin/new", {"bin/new": "echo"}, "not executable"),
        ("bin/new", {"bin/new": "#!/no/such/shell\n"}, "/no/such/shell"),
        ("bin/new", {"bin/new": "#!/usr/bin/env no-such-shell\n"}, "no-such-shell"),
        ("bin/new", {"bin/new": "#!/bin/sh\r\n"}, "Windows line endings"),
        ("sh new.sh", {}, "new.sh does not exist"),
    ],
)
@pytest.mark.parametrize("side", ["ref", "port"])
def test_a_side_that_cannot_start_is_one_message(project, side, command, files, cause):
    project.pair("true", cases=[{}] * 20).write(files)
    config = project.root / "likewise.toml"
    config.write_text(config.read_text().replace(f"{side}/tool", command))
    (message,) = project.refusal("run").splitlines()
    assert message.startswith("likewise.toml:")
    assert cause in message


def test_the_same_program_twice_is_refused(project):
    project.pair("true").write({"likewise.toml": '[ref]\ncommand = "ref/tool"\n[port]\ncommand = "./ref/tool"\n'})
    assert "--allow-same" in project.refusal("run")
    assert project.outcomes("--allow-same") == ["same"]


def test_running_nothing_is_no_pass(project):
    assert "no cases" in project.pair("true").refusal("run", "-k", "other")
    assert "no cases" in project.cases([]).refusal("run")
    assert project.cases([{"shell": "true"}]).outcomes() == ["error"]


def test_argv0_stays_as_typed(project):
    need("busybox")
    project.write({"likewise.toml": '[ref]\ncommand = "ls"\n[port]\ncommand = "busybox ls"\n'})
    project.cases([{"argv": ["--nope"]}, {"shell": "echo --nope | xargs subject"}])
    for case in project.verdicts():
        diff = next(each["diff"] for each in case["differences"] if each["channel"] == "stderr")
        assert "ls: unrecognized option" in diff
        assert "/ls" not in diff
        assert "applet not found" not in diff


def test_the_environment_is_built_from_nothing(project):
    ref = python("import os; print(open('/proc/self/environ').read().replace('\\0', '\\n'))")
    case = {"env": {"CASE": "{home}/x", "TZ": None}, "pass_env": ["WANTED"]}
    project.env |= {"WANTED": "yes", "UNWANTED": "no"}
    (case,) = project.pair(ref, "true", [case], "[limits]\nmax_diff_lines = 99").verdicts()
    lines = [line[1:] for line in case["differences"][0]["diff"].splitlines() if line[0] == "-" and "=" in line]
    env = dict(line.split("=", 1) for line in lines if not line.startswith("PATH="))
    assert env == {
        "HOME": "<sandbox>/home",
        "TMPDIR": "<sandbox>/tmp",
        "XDG_CACHE_HOME": "<sandbox>/tmp/cache",
        "LC_ALL": "C.UTF-8",
        "TERM": "dumb",
        "COLUMNS": "80",
        "LINES": "24",
        "WANTED": "yes",
        "CASE": "<sandbox>/home/x",
    }


def test_the_sandbox_is_outside_the_project_at_a_real_path_of_fixed_length(project):
    (project.temp / "link").symlink_to(project.temp)
    (project.root / "t").mkdir()
    project.pair('[ "$(pwd -P)" = "${HOME%/*}/cwd" ] && echo "${#HOME} $HOME" | tr / :', "true")
    printed = set()
    for temp in (project.temp, project.temp / "link", project.root / "t", "/tmp"):
        (case,) = project.verdicts(env=project.env | {"TMPDIR": str(temp)})
        assert ":project:" not in case["differences"][0]["diff"]
        printed.add(case["differences"][0]["diff"].split()[0])
    assert len(printed) == 1


def test_no_secret_is_stored_or_shown(project):
    secret = 'hunter"2\nsecond-line-77'
    project.env["TOKEN"] = secret
    script = "import json, os; t = os.environ['TOKEN']; print(t, json.dumps(t), {!r}); open('f', 'w').write(t * 999)"
    mask = {"on": ["stdout"], "pattern": r"\d", "replace": "N", "why": "digits"}
    cases = [{"secret_env": ["TOKEN"]}, {"secret_env": ["TOKEN"], "normalize": [mask]}]
    project.pair(python(script.format("a")), python(script.format("b")), cases)
    shown = project.likewise("run").stdout + project.likewise("show", "c1").stdout
    stored = "".join(path.read_text() for path in (project.root / ".likewise").rglob("*") if path.is_file())
    assert "<secret:TOKEN>" in shown
    assert "hunter" not in shown + stored
    assert "second-line" not in shown + stored


def test_redaction_hides_no_difference(project):
    project.env["TOKEN"] = "hunter2"
    project.pair("echo $TOKEN", "echo '<secret:TOKEN>'", [{"secret_env": ["TOKEN"]}])
    results = project.json("run")
    assert results["counts"] == {"differs": 1}
    assert "hunter2" not in json.dumps(results)


def test_a_named_folder_is_compared_with_its_content(project):
    case = {"compare": {"files": [{"glob": "out"}]}}
    assert project.pair("mkdir out; echo a > out/f", "mkdir out; echo b > out/f", [case]).outcomes() == [
        "differs files"
    ]


def test_a_subject_that_cannot_start_is_no_agreement(project):
    project.write({"likewise.toml": '[ref]\ncommand = "{cwd}/a"\n[port]\ncommand = "{cwd}/b"\n'})
    assert project.cases([{"shell": "subject 2>/dev/null | wc -l"}]).outcomes() == ["error"]


def test_comparing_only_databases_needs_one(project):
    off = dict.fromkeys(["stdout", "stderr", "exit", "files"], False)
    assert project.pair("echo a", "echo b", [{"compare": off}]).outcomes() == ["error"]


def test_an_accepted_time_out_still_guards_the_steps_before_it(project):
    case = {"steps": [{}, {"argv": ["slow"], "timeout": 0.3}]}
    project.pair("echo a", '[ -z "$1" ] || sleep 50; echo a', [case]).likewise("run")
    project.likewise("accept", "c0", "--why", "slow")
    assert project.outcomes() == ["known"]
    assert project.pair("echo a", '[ -z "$1" ] || sleep 50; echo b', [case]).outcomes() == ["differs exit stdout"]


def test_a_case_with_large_input_differs_in_every_report(project):
    case = {"stdin": {"from": "fixtures/big"}, "files": {"big": {"from": "fixtures/big"}}}
    project.pair("echo a", "echo b", [case]).write({"cases/fixtures/big": "a line\n" * 400_000})
    assert project.outcomes("--html", "r.html", "--junit", "r.xml", "--markdown", "r.md") == ["differs stdout"]
