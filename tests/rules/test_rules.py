import json
import shutil
import subprocess
import sys

import pytest
from support import CHECKOUT, write_files

from likewise.core.errors import LikewiseError
from likewise.core.settings import RulesSettings
from likewise.rules.job import judge_rules
from likewise.suite.sections.rules import scope_of

EXAMPLES = CHECKOUT / "examples"
RULE = 'rule A {{ guards {{ $event.{} -> admit  else -> reject "no" }} }}'
FILES = {
    "old.rules": RULE.format("n < 2"),
    "new.rules": RULE.format("n < 3"),
    "c.jsonl": '{"n": 1}\n{"n": 2}\n{"n": 3}\n',
}
BOTH = ["rules", "old.rules", "new.rules", "--corpus", "c.jsonl"]
PROBE = """
import json, os, sys
replies = open(os.environ["LIKEWISE_REPLY"], "w", buffering=1)
for line in sys.stdin:
    request = json.loads(line)
    assert request["call"] == "evaluate"
    print(json.dumps({"value": {"admitted": request["args"][0]["event"]["n"] < 3, "reasons": ["no"]}}), file=replies)
"""


@pytest.mark.parametrize(
    ("files", "options", "status"),
    [
        ({}, [], 1),
        ({}, ["--scope", "2"], 0),
        ({"s.txt": "# why\n2\n"}, ["--scope-file", "s.txt"], 0),
        ({"s.yaml": "- {where: $event.n == 2, direction: admit, why: raised}"}, ["--scope-file", "s.yaml"], 0),
        ({"s.yaml": "scope: [{id: 2, direction: reject, why: raised}]"}, ["--scope-file", "s.yaml"], 1),
    ],
)
def test_a_shift_must_be_declared(project, files, options, status):
    done = project.write(FILES | files).likewise(*BOTH, *options, "--json", "-")
    assert (done.returncode, json.loads(done.stdout)["old_reject_new_admit"]) == (status, ["2"])


def judged(folder, files, **settings):
    write_files(folder, FILES | files)
    return judge_rules(
        RulesSettings(folder, "old.rules", "new.rules", "c.jsonl")._replace(**settings), with_details=False
    )


def test_a_condition_that_fails_says_why(tmp_path):
    scope = scope_of([{"where": f"$event.{field} == 9", "why": "raised"} for field in "mn"], "scope")
    verdict = judged(tmp_path, {}, scope=scope)
    assert (verdict.exit_status, verdict.report.unused_scope) == (1, ("$event.m == 9", "$event.n == 9"))
    shown = [entry.subject for entry in verdict.unused_scope]
    assert shown == ["$event.m == 9 (it failed: missing variable $event.m)", "$event.n == 9"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("e.csv", "p, alice, read", "e.csv:1:2: .*\nit was taken for a .rules file; .* file.py:function"),
        ("e.py:nope", "", "e.py:nope cannot be loaded: AttributeError: e.py has no function nope"),
        ("e.py:f", "import no_such_engine", "cannot be loaded: ModuleNotFoundError: .*; install it for /"),
        ("e.py:f", "f = lambda _: {'admitted': True, 'mutations': [1.5]}", "mutations of the event 1 cannot be"),
    ],
)
def test_an_engine_that_cannot_be_used(tmp_path, name, text, message):
    with pytest.raises(LikewiseError, match=message):
        judged(tmp_path, {name.partition(":")[0]: text}, old=name)


def test_an_event_too_deep_for_a_probe_is_refused(tmp_path):
    with pytest.raises(LikewiseError, match="the event 1, or its answer, is nested too deeply"):
        judged(tmp_path, {"c.jsonl": '{"a":' * 600 + "1" + "}" * 600}, old="probe:cat")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"c.jsonl": '{"id": "a", "n": 1}\n{"id": "a"}'}, "c.jsonl:2: repeated id a"),
        ({"c.jsonl": '{"event": {"n": 1}, "epoc": 3}'}, "did you mean epoch?"),
        ({"c.jsonl": "\n"}, "empty"),
        ({"c.jsonl": '{"n": 9}'}, "neither ruleset admits"),
        ({"c.jsonl": '{"event": {"n": 1}, "state": 3}'}, "c.jsonl:1: state"),
        ({"new.rules": "# tidied\n" + RULE.format("n  <  2")}, "--allow-same"),
        ({"c.jsonl": '{"n": 1}\n{"m": 1}'}, "missing variable $event.n"),
        ({"new.rules": "rule A {\n guard"}, "new.rules:2:"),
    ],
)
def test_what_cannot_be_decided(project, files, cause):
    done = project.write(FILES | files).likewise(*BOTH, "--scope", "*")
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_an_error_can_be_allowed(project):
    project.write(FILES | {"c.jsonl": '{"n": 1}\n{"m": 1}'})
    assert project.likewise(*BOTH, "--allow-error", "missing variable*").returncode == 0


def test_two_versions_of_a_function_keep_their_own_helpers(project):
    engine = "def decide(event):\n import limit\n print('noise')\n return {'admitted': event.event['n'] < limit.N}"
    project.write(
        FILES | {"a/e.py": engine, "b/e.py": "import limit\n" + engine, "a/limit.py": "N=2", "b/limit.py": "N=3"}
    )
    assert project.json("rules", "a/e.py:decide", "b/e.py:decide", "--corpus", "c.jsonl")["out_of_scope"] == ["2"]
    assert not list(project.root.rglob("__pycache__"))


def test_any_program_as_an_engine(project):
    project.write(FILES | {"p.py": PROBE})
    assert project.json("rules", "old.rules", f"probe:{sys.executable} p.py", "--corpus", "c.jsonl")[
        "out_of_scope"
    ] == ["2"]
    assert "lost its probe" in project.refusal("rules", "old.rules", "probe:true", "--corpus", "c.jsonl")
    assert not list(project.temp.iterdir())


def test_the_examples(project):
    rules, cedar = (shutil.copytree(EXAMPLES / name, project.root / name) for name in ("rules", "cedar"))
    report = project.json("rules", cwd=rules)
    assert (report["both_admit_diverge"], report["out_of_scope"]) == (["interest/odd"], [])
    assert project.likewise("check", cwd=rules).returncode == 1
    assert project.likewise("check", cwd=cedar).returncode == 0
    assert json.dumps(project.json("rules", cwd=cedar)["divergences"]) != "[]"


def test_an_undecided_run_has_not_passed(project):
    done = project.write(FILES | {"c.jsonl": '{"n": 1}\n{"m": 1}'}).likewise(*BOTH, "--json", "-")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"]) == (2, False)
    assert "missing variable" in report["undecided"][0]


def test_no_json_says_passed_when_another_report_cannot_be_written(project):
    done = project.write(FILES).likewise(*BOTH, "--scope", "*", "--json", "-", "--junit", "c.jsonl/junit.xml")
    assert done.returncode == 2
    assert '"passed":true' not in done.stdout


def test_an_untested_edit_is_in_every_report(project):
    project.write(FILES | {"c.jsonl": '{"n": 1}'})
    done = project.likewise(*BOTH, "--json", "r.json", "--html", "r.html", "--junit", "r.xml", "--markdown", "r.md")
    assert (done.returncode, "A (edited)" in done.stdout) == (0, True)
    assert json.loads((project.root / "r.json").read_text())["untested_changes"] == {"A": "edited"}
    assert all("edited" in (project.root / name).read_text() for name in ("r.html", "r.xml", "r.md"))


PERMIT = "permit (principal, action, resource);"
FORBID = '@id("no-writes") forbid (principal, action in Action::"write", resource);'
SCHEMA = "entity U; action write; action edit {} appliesTo {{ principal: U, resource: U }};"
EDIT = {"principal": 'U::"a"', "action": 'Action::"edit"', "resource": 'U::"b"'}
CEDAR = {
    "old.cedar": PERMIT + FORBID,
    "new.cedar": PERMIT,
    "grouped.cedarschema": SCHEMA.format("in [write]"),
    "apart.cedarschema": SCHEMA.format(""),
    "c.jsonl": json.dumps({"id": "edit", "event": EDIT}),
}
POLICIES = ["rules", "old.cedar", "new.cedar", "--corpus", "c.jsonl"]


def test_a_change_to_an_action_group_needs_the_schema(project):
    done = project.write(CEDAR).likewise(*POLICIES)
    assert (done.returncode, "no-writes tests `action in" in done.stderr) == (2, True)
    assert project.json(*POLICIES, "--schema", "grouped.cedarschema")["old_reject_new_admit"] == ["edit"]


def test_a_group_that_did_not_change_may_still_hide_a_change(project):
    group, forbid = FORBID.replace("forbid", "permit"), "forbid (principal, action, resource);"
    project.write(CEDAR | {"old.cedar": group, "new.cedar": group + forbid})
    done = project.likewise(*POLICIES)
    assert (done.returncode, "--schema" in done.stderr) == (2, True)
    done = project.write({"new.cedar": group + PERMIT}).likewise(*POLICIES, "--scope", "edit")
    assert (done.returncode, "new: no-writes tests `action in" in done.stdout) == (0, True)


def test_a_schema_for_each_side(project):
    config = """[rules]\nold = "old.cedar"\nnew = "old.cedar"\ncorpus = "c.jsonl"
        schema = { old = "grouped.cedarschema", new = "apart.cedarschema" }"""
    project.write(CEDAR | {"likewise.toml": config, "below/same.cedarschema": CEDAR["grouped.cedarschema"]})
    below = project.root / "below"
    assert project.json("rules", cwd=below)["old_reject_new_admit"] == ["edit"]
    assert "same version hash" in project.likewise("rules", "--new-schema", "same.cedarschema", cwd=below).stderr
    assert project.likewise("rules", "--json", "apart.cedarschema").returncode == 2
    assert (project.root / "apart.cedarschema").read_text() == CEDAR["apart.cedarschema"]


def test_a_schema_goes_to_cedar_alone(project):
    project.write(FILES | CEDAR | {"all.rules": "rule All { guards { else -> admit } }"})
    assert "old.rules is no .cedar file" in project.refusal(*BOTH, "--schema", "grouped.cedarschema")
    mixed = ["rules", "old.cedar", "all.rules", "--corpus", "c.jsonl", "--schema", "grouped.cedarschema"]
    assert project.json(*mixed)["old_reject_new_admit"] == ["edit"]


WITHOUT_POSIX = """
import os, signal, sys
sys.modules.update(dict.fromkeys(["fcntl", "termios", "resource", "pty", "tty", "pwd", "grp", "_posixsubprocess"]))
for name in "fork posix_spawn setsid killpg getuid wait4 WNOHANG O_NONBLOCK O_NOFOLLOW O_CLOEXEC O_DIRECTORY".split():
    delattr(os, name)
for name in "SIGKILL SIGHUP SIGCHLD SIGALRM SIGPIPE SIGUSR1 setitimer pthread_sigmask".split():
    delattr(signal, name)
from likewise.rules import *
with open_ruleset("old.rules") as old:
    report = run_parity(
        old_ruleset=old,
        new_ruleset=lambda event: {"admitted": True},
        corpus=[Event("e", {"n": 2})],
        declared_divergence_scope=[{"where": "$event.n == 2", "why": "raised"}],
    )
print(report.passed, inspect_forbidden(canonicalize))
"""


def test_the_library_needs_nothing_that_windows_lacks(project):
    folder = project.write(FILES).root
    assert subprocess.check_output([sys.executable, "-c", WITHOUT_POSIX], cwd=folder, text=True) == "True []\n"
