"""`check --strict`, the closing line, and `--brief`."""

from likewise.jobs.check import Gate, check, open_project
from likewise.run.plan import Options
from likewise.suite import load

NAMES = '[[ledger.extract]]\nkind = "cmd"\nfiles = ["names"]\npattern = "(\\\\w+)"\n'


def test_a_plain_check_says_what_it_did_not_look_at_and_a_strict_one_looks(project):
    cases = [
        {"symbols": ["cmd:add"]},
        {"argv": ["x"], "symbols": ["cmd:bad"], "checks": [{"kind": "exit", "value": 3}]},
    ]
    script = '[ -z "$1" ] || { echo no; exit 3; }'
    project.pair(script, script + " ", cases, NAMES).write({"names": "add bad"})
    done = project.likewise("check")
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1].startswith("not looked at: whether the cases can fail (--strict)")
    project.pair(script, script + " ", cases, NAMES + "[check]\nstrict = true")
    stages = {stage["name"]: stage for stage in project.json("check")["stages"]}
    assert [stage["exit_status"] for stage in stages.values()] == [0, 1, 1]
    assert "cmd:bad is too weakly proven" in stages["ledger"]["details"][0]
    assert stages["audit"]["details"][0].startswith("vacuous c0")


def test_check_reads_each_file_once(suite_of, monkeypatch):
    suite_of("echo a", "echo  a")
    read, original = [], load.read_document
    monkeypatch.setattr(load, "read_document", lambda path, *more: read.append(path.name) or original(path, *more))
    assert [stage.exit_status for stage in check(open_project(None), Options(), Gate())] == [0]
    assert read == ["likewise.toml", "all.json"]


def test_brief_has_counts_news_and_three_causes_in_sixty_lines(project):
    words = ["alpha"] * 4 + ["beta"] * 3 + ["gamma"] * 2 + ["delta", "fine"]
    cases = [{"argv": [str(["alpha", "beta", "gamma", "delta", "fine"].index(word))]} for word in words]
    port = "case $1 in 0) yes out | head -500;; 1) yes err | head -500 >&2;; 2) exit 3;; 3) touch f;; esac"
    project.pair("true", port, cases, NAMES).write({"names": " ".join(f"name{at}" for at in range(200))})
    first = project.likewise("run", "--brief").stdout.splitlines()
    assert first[:2] == ["11 cases: 1 same, 10 differs", "since the last run: there was none"]
    assert [line.split(", ")[1].split(":")[0] for line in first if line.startswith("group")] == [
        "4 cases",
        "3 cases",
        "2 cases",
    ]
    assert sum("reproduce: likewise" in line for line in first) == 3
    project.write({"port/tool": f"#!/bin/sh\n{port.replace('3) touch', '4) touch')}"})
    done = project.likewise("check", "--brief", "--against", "nowhere")
    assert (done.returncode, done.stderr) == (2, "")
    assert len(done.stdout.splitlines()) <= 60
    for text in ("1 broken (c10)", "1 fixed (c9)", "missing cmd:name0", "--against nowhere"):
        assert text in done.stdout
