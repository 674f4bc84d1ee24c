import json
import shutil
import sys

import pytest
from support import CHECKOUT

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
    assert project.write(FILES | files).likewise(*BOTH, *options).returncode == status
    assert project.json(*BOTH, *options)["old_reject_new_admit"] == ["2"]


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
    assert "nope" in project.refusal("rules", "a/e.py:nope", "b/e.py:decide", "--corpus", "c.jsonl")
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
