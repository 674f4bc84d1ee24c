"""Which lines and symbols are proven, and what `check` makes of that."""

import shutil
import subprocess
import sys

import pytest
from support import containment_here, need

from likewise.core.errors import LikewiseError
from likewise.coverage.proof import Share
from likewise.jobs.check import Gate, check, open_project
from likewise.jobs.ledger import survey
from likewise.jobs.suites import open_suite
from likewise.ledger.ledger import weakly_proven
from likewise.report.coverage_view import coverage_remarks
from likewise.run.plan import Options
from likewise.run.runner import run_cases
from likewise.workers import pool

SHOP = """import sys
def fee(amount):
    if amount > 1000:
        return 0
    return amount // 10
def total(amount):
    return amount + fee(amount)
def refund(amount):
    return -amount
def one_line(): return 1
def log():
    pass
def migrate():
    return "<script>"
def by_path():
    return 2
def refuse():
    raise ValueError("no")
if __name__ == "__main__":
    print(by_path())
"""
WRONG = SHOP.replace("-amount", "amount")
TOTAL = {"call": "total", "args": [10]}


@pytest.fixture(autouse=True)
def forked_workers(monkeypatch):
    """As the command has them. A check starts many, and each fresh one would import likewise again."""
    monkeypatch.setattr(pool, "_may_fork", True)


def config(more="", ref=""):
    sides = (f'python = {{ module = "shop", path = ["{at}"] }}\nsources = ["{at}"]\n' for at in ("old", "new"))
    return '[ref]\ncoverage = "python"\n{}{ref}[port]\n{}[ledger]\n{more}'.format(*sides, more=more, ref=ref)


def shop(project, cases, more="", ref=""):
    return project.write({"old/shop.py": SHOP, "new/shop.py": WRONG, "likewise.toml": config(more, ref)}).cases(cases)


def stages(project, *, replay=False, **gate):
    return {stage.name: stage for stage in check(open_project(project.root), Options(1, replay=replay), Gate(**gate))}


def contained():
    return "" if isinstance(containment_here(), LikewiseError) else "contain = true\n"


def ledger_of(project):
    return survey(open_suite(project.root)).ledger()


def test_only_what_a_passing_case_makes_the_port_do_is_proven(project):
    by_path = f"{sys.executable} -B {project.root}/old/shop.py; subject"
    cases = [
        {**TOTAL, "symbols": ["function:fee#measured", "function:one_line"]},
        {"call": "refund", "args": [1]},
        {"call": "log", "symbols": ["function:log"]},
        {"steps": [{"call": "migrate", "by": "ref"}, TOTAL]},
        {"shell": by_path},
        {"call": "refuse"},
    ]
    with_commands = config(ref='command = "echo a"\n').replace("[ledger]", 'command = "env echo a"\n[ledger]')
    shop(project, cases).write({"likewise.toml": with_commands})
    report = project.json("coverage", "--lcov", "out.info", "--html", "out.html")
    lines = report["files"]["old/shop.py"]
    assert (lines["failing"], lines["unreached"], report["vacuous_cases"]) == ([9, 12], [4, 14, 16, 20], ["c2"])
    assert lines["branches"]["unreached"] == [
        [3, "to line 4"],
        [10, "out of the code from line 10"],
        [19, "to line 20"],
    ]
    assert {"DA:7,2", "DA:9,0", "BRDA:3,0,0,0", "LH:14"} <= set((project.root / "out.info").read_text().split())
    page = (project.root / "out.html").read_text()
    assert ("&lt;script&gt;" in page, "<script" in page, "<li>c0</li><li>c3</li></ul>" in page) == (True, False, True)

    ledger = ledger_of(project)
    assert {line.symbol.local: (line.status, line.facets, line.share) for line in ledger.lines} == {
        "total": ("verified", ("measured",), (2, 2)),
        "fee": ("verified", (), (3, 4)),
        "refund": ("failing", (), (0, 2)),
        "refuse": ("verified", ("measured",), (2, 2)),
        "one_line": ("name-only", (), (0, 1)),
        **dict.fromkeys(["log", "migrate", "by_path"], ("name-only", (), (0, 2))),
    }
    assert [symbol.local for symbol in weakly_proven(ledger)] == ["refuse"]

    # Reports that say pass do not outlast a refusal.
    project.write({"likewise.toml": "[ref]"})
    project.refusal("coverage", "--lcov", "out.info", "--html", "out.html")
    assert not list(project.root.glob("out.*"))


def test_the_floor_the_ratchet_and_staleness(project):
    large = {"call": "total", "args": [2000]}
    shop(project, [TOTAL, large], "[check]\nmin_coverage = 70\n")
    first = stages(project, ratchet=True, publish=True)
    assert [stage.exit_status for stage in first.values()] == [0, 0, 0]
    assert first["ledger"].summary.endswith("; --ratchet lets 6 stay unproven")
    assert "70% of the reference" in (project.root / "PARITY.md").read_text()

    project.cases([TOTAL, large | {"compare": {"result": False}, "checks": [{"kind": "stdout_regex", "pattern": "^"}]}])
    suite = open_suite(project.root)
    run_cases(suite, suite.cases, Options(1), lambda result: None)
    assert ledger_of(project).evidence.stale == ("cases are new or have changed since coverage was measured: c1",)
    fallen = stages(project, ratchet=True)
    assert (fallen["coverage"].exit_status, fallen["ledger"].exit_status) == (1, 1)
    assert fallen["coverage"].summary.endswith("min_coverage asks for 70%; vacuous or blind, and so no proof: c1")
    assert "the proven lines of the reference: 70% -> 65%" in "\n".join(fallen["ledger"].details)

    project.write({"likewise.toml": config().replace('coverage = "python"\n', "")})
    assert "70% -> not measured" in "\n".join(stages(project, ratchet=True)["ledger"].details)


def test_the_ratchet_lets_no_passing_case_become_known(project):
    words = '[[ledger.extract]]\nkind = "word"\nargv = []\npattern = "([ab])"\n'
    project.pair("echo a b", "echo  a b", [{"symbols": ["word:a", "word:b#parse"]}], words)
    before = stages(project, ratchet=True, publish=True)["ledger"]
    assert (before.exit_status, list(map(str, weakly_proven(before.subject.ledger)))) == (0, ["word:b"])
    project.write({"port/tool": "#!/bin/sh\necho b\n"}).cases([{"expected_fail": "later"}])
    after = stages(project, ratchet=True)
    assert (after["run"].exit_status, after["ledger"].exit_status) == (0, 1)
    assert "the case c0 passed, and is now a known difference" in "\n".join(after["ledger"].details)


def test_a_replay_without_the_reference_needs_recorded_coverage(project):
    shop(project, [TOTAL])
    assert project.likewise("record").returncode == 0
    stages(project, ratchet=True, publish=True)
    for folder in ("old", ".likewise"):
        shutil.rmtree(project.root / folder)
    replayed = stages(project, replay=True, ratchet=True)
    assert ([stage.exit_status for stage in replayed.values()], replayed["coverage"].summary[:3]) == ([0, 0, 0], "65%")
    (project.root / "recordings/ledger/measurement.json").unlink()
    replayed = stages(project, replay=True, ratchet=True)
    assert (replayed["coverage"].exit_status, replayed["ledger"].exit_status) == (2, 1)
    assert "the reference is not here" in replayed["coverage"].details[0]


def test_a_contained_revision_is_measured_and_a_silent_file_is_unknown(project, monkeypatch, tmp_path):
    need("git")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shop(project, [TOTAL]).write({"old/tool.rb": "#!/usr/bin/ruby\nputs 1\n"})
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm a"):
        subprocess.run(["git", *words.split()], cwd=project.root, check=True)
    project.write(
        {"old/shop.py": "", "likewise.toml": contained() + config("[check]\nmin_coverage = 1\n", 'git = "HEAD"\n')}
    )
    found = stages(project)
    view = found["coverage"].subject
    assert (view.coverage.lines, view.source("old/shop.py")) == ((13, 20), SHOP.splitlines())
    assert (found["coverage"].exit_status, view.coverage.measurement.unmeasured) == (2, ["old/tool.rb"])
    assert [line.symbol.local for line in found["ledger"].subject.ledger.lines if line.status == "verified"] == [
        "total"
    ]


def test_a_blind_case_proves_nothing_and_one_that_only_checks_is_pointed_out(project):
    refund, why = {"call": "refund", "args": [1]}, {"why": "fine"}
    blind = {
        "step": {"steps": [refund | {"compare": {"result": False}}, TOTAL]},
        "kept": {"steps": [refund | {"keep": "x"}, TOTAL]},
        "mask": refund | {"normalize": [{"on": ["result"], "pattern": r"-?\d+", "replace": "0", **why}]},
        "tolerance": refund | {"compare": {"tolerance": {"abs": 9}}},
    }
    checked = {"call": "builtins:print", "args": ["a"], "compare": {"stdout": "presence"}}
    checks = [{"kind": "stdout_regex", "pattern": "a", "step": 1}]
    sighted = [{"steps": [TOTAL, checked], "checks": checks}, {"call": "refuse", "keep": "x"}]
    shop(project, [*sighted, *({"id": id, **case} for id, case in blind.items())])
    view = stages(project)["coverage"].subject
    assert (list(view.coverage.blind), view.coverage.files["old/shop.py"].failing.lines) == (list(blind), {9})
    assert "proven only by cases that leave a result or stdout uncompared: c0" in coverage_remarks(view)[-1]


def test_sides_that_share_their_sources_are_measured_in_scripts_too(project):
    side = f'command = "{sys.executable} -B app/main.py"\nsources = ["app"]\nenv.SIDE = '
    files = {"app/main.py": "print(1)\n", "app/main.pyi": "x: int\n", "app/setup.sh": "echo\n"}
    files["likewise.toml"] = f'[ref]\ncoverage = "python"\n{side}"a"\n[port]\n{side}"b"\n'
    coverage = stages(project.write(files).cases([{"shell": "subject"}]))["coverage"].subject.coverage
    assert (coverage.lines, coverage.measurement.unmeasured) == ((1, 1), ["app/setup.sh"])


def test_a_build_for_gcov_leaves_no_trace_in_a_verdict_and_each_overload_counts(project):
    need("g++", "gcov")
    source = "int one(int) { return 1; }\nint one(char) { return 1; }\nint main() {\n  return one(0) + 2;\n}\n"
    ref = 'command = "./old"\nbuild = "g++ --coverage -o old old.cc"\nsources = ["old.cc"]\ncoverage = "gcov"'
    toml = f'{contained()}[ref]\n{ref}\n[port]\ncommand = "./new"\nsources = ["new"]\n[ledger]\n'
    project.write({"old.cc": source, "new": "#!/bin/sh\nexit 3\n", "likewise.toml": toml})
    found = stages(project.cases([{"checks": [{"kind": "exit", "value": 3}]}]))
    assert (found["run"].exit_status, found["coverage"].subject.coverage.lines) == (0, (3, 4))
    lines = found["ledger"].subject.ledger.lines
    assert [(line.status, line.share) for line in lines] == [("verified", (2, 2)), ("missing", (1, 2))]


def test_a_reference_that_acts_otherwise_when_measured_proves_nothing(project):
    source = "import sys\ndef total(amount):\n    return sys.gettrace() is None\n"
    shop(project, [TOTAL]).write({"old/shop.py": source, "new/shop.py": source + "\n"})
    stage = stages(project)["coverage"]
    assert (stage.exit_status, "result is not the same when it is measured" in stage.details[0]) == (2, True)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('coverage = "python"\n', "only the reference is measured"),
        ("[check]\nmin_coverage = 50\n", "needs the key coverage"),
        ("[check]\nmin_coverage = 101\n", "100"),
        ('[ref.coverage]\nenv.A = "b"\nreport = "c"\n', "env should hold {coverage}"),
    ],
)
def test_mistakes_in_the_config_are_refused(suite_of, more, message):
    with pytest.raises(LikewiseError, match=r"likewise\.toml:\d+") as refusal:
        suite_of(config=more)
    assert message in str(refusal.value)


def test_a_share_is_rounded_down_and_no_data_is_no_share():
    assert [str(Share(*each)) for each in [(99_999, 100_000), (1, 1), (0, 1), (0, 0)]] == [
        "99.9%",
        "100%",
        "0%",
        "unknown",
    ]
