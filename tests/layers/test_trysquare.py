"""A matrix as trysquare lays it out, with a run that was made again and one that stayed empty."""

import json
import subprocess

import pytest
from support import need, python

CONFIG = """
[layers]
rows = "m/measures.json"
[layers.aggregate]
published = "table.json"
valid = [{state = "valid"}, "metrics.delivered"]
measures = {n = {count = "id"}, in = {median = "usage.input"}}
[layers.recount]
format = "trysquare"
archive = "m/runs"
figures = {input = "usage.input", turns = "usage.turns"}
[layers.rescore]
archive = "m"
repo = "repo"
tag = "v1"
validators = ["./validate.py"]
metrics = "metrics"
context = {prepare = ["make"]}
"""
VALIDATOR = """
    import json, os, subprocess, sys
    context = json.load(open(sys.argv[1]))
    checkout, tag = context["etalon"]["checkout"], context["etalon"]["tag"]
    seen = {key: context[key] for key in ("files", "touched", "test_command", "prepare", "repetition")}
    seen["texts"] = [open(path).read() for path in (
        context["repo"] + "/app.txt", checkout + "/app.txt", context["prompt"], context["response"])]
    seen["tagged"] = subprocess.check_output(["git", "show", tag + ":app.txt"], cwd=checkout, text=True)
    seen["attempts"] = len(os.listdir(context["session"]))
    judged = {"style": 3} if context["id"] == "r1" else {}
    print(json.dumps({"metrics": {"delivered": True, "seen": seen, **judged}, "unjudged": {"style": "no linter"}}))
"""
PATCH = "--- a/app.txt\n+++ b/app.txt\n@@ -1 +1 @@\n-broken\n+fixed\n"
SEEN = {
    "files": ["app.txt"],
    "touched": ["app.txt"],
    "test_command": "make test",
    "prepare": ["make"],
    "repetition": 4,
    "texts": ["fixed\n", "broken\n", "Fix it.", "Done."],
    "tagged": "broken\n",
    "attempts": 2,
}
EMPTY = {"id": "r3", "cell": "a rule / off", "state": "empty", "usage": {}, "metrics": {}}
CELL = "m/runs/a-rule_off"


def session(tokens):
    answer = [{"type": "thinking", "text": "Hm."}, {"type": "text", "text": "Done."}]
    messages = [
        {"role": "user", "content": "Fix it."},
        {"role": "assistant", "content": answer, "usage": {"input": tokens, "output": tokens}},
    ]
    return "".join(json.dumps({"type": "message", "message": message}) + "\n" for message in messages)


def rows(last=EMPTY):
    metrics = {"delivered": True, "seen": SEEN}
    first = EMPTY | {
        "id": "r1",
        "state": "valid",
        "usage": {"input": 10, "turns": 1},
        "metrics": metrics | {"style": 3},
    }
    return json.dumps([first, first | {"id": "r2", "usage": {"input": 15, "turns": 1}, "metrics": metrics}, last])


@pytest.fixture
def matrix(project):
    for run, tokens in (("r1", 10), ("r2", 15)):
        context = {"test_command": "make test", "prepare": [], "repetition": 4, "repo": "/gone"}
        own = {"session/1.jsonl": session(0), "session/2.jsonl": session(tokens), "diff.patch": PATCH}
        own["validation/script/context.json"] = json.dumps(context)
        project.write({f"{CELL}/{run}/{name}": text for name, text in own.items()})
    table = '{"a rule / off": {"n": 2, "in": 12.5}}'
    project.write({"m/measures.json": rows(), "m/state.json": "{}", f"{CELL}/r3/session/1.jsonl": session(0)})
    return project.write({"likewise.toml": CONFIG, "table.json": table, "validate.py": python(VALIDATOR)})


def layers(project, *options):
    done = project.likewise("layers", *options, "--json", "-")
    return done.returncode, *json.loads(done.stdout)["layers"]


@pytest.mark.parametrize("by_cell", [True, False])
def test_a_matrix_is_reproduced_in_either_layout(matrix, by_cell):
    need("git")
    matrix.write({"repo/app.txt": "broken\n"})
    script = "git init -q && git add . && git -c user.name=t -c user.email=t@example.org commit -qm a && git tag v1"
    subprocess.run(script, shell=True, cwd=matrix.root / "repo", check=True)
    if not by_cell:
        (matrix.root / CELL).rename(matrix.root / "blind")
        (matrix.root / "blind").replace(matrix.root / "m/runs")
    status, *found = layers(matrix)
    assert status == 0, found
    assert [(layer["compared"], layer["matched"], layer["out_of_scope"]) for layer in found] == [(2, 2, [])] * 3
    assert [layer["notes"] for layer in found] == [["1 empty run left out: r3"]] * 3


def test_a_run_that_consumed_tokens_cannot_be_published_as_empty(matrix):
    status, layer = layers(matrix.write({f"{CELL}/r3/session/1.jsonl": session(7)}), "--only", "recount")
    assert (status, [(gap["run"], gap["recomputed"]) for gap in layer["gaps"]]) == (1, [("r3", "7 in, 7 out")])


def test_a_row_with_figures_is_checked_whatever_its_state(matrix):
    matrix.write({"m/measures.json": rows(EMPTY | {"usage": {"input": 5, "output": 5, "turns": 1}})})
    status, layer = layers(matrix, "--only", "recount")
    assert (status, layer["compared"], layer["matched"]) == (1, 3, 2)


def test_an_earlier_attempt_with_a_result_is_counted(matrix):
    status, layer = layers(matrix.write({f"{CELL}/r1/session/1.jsonl": session(7)}), "--only", "recount")
    assert (status, [gap["recomputed"] for gap in layer["gaps"]]) == (1, [17, 2])


def test_a_run_that_is_filed_under_another_cell_is_not_found(matrix):
    (matrix.root / "m/runs/other").mkdir()
    (matrix.root / CELL / "r2").rename(matrix.root / "m/runs/other/r2")
    status, layer = layers(matrix.write({f"{CELL}/r9/diff.patch": ""}), "--only", "recount")
    assert (status, [left["run"] for left in layer["unchecked"]]) == (2, ["r2"])
    assert "no row for 2 folders of the archive: a-rule_off/r9, other" in layer["notes"]


def test_a_run_with_two_folders_is_refused(matrix):
    status, layer = layers(matrix.write({"m/runs/r1/session/1.jsonl": session(10)}), "--only", "recount")
    assert (status, layer["notes"]) == (2, [f"run r1 has more than one folder: {CELL}/r1 and m/runs/r1"])
