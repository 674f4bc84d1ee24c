"""All four layers on one small experiment. Every expected value here was worked out on paper."""

import json
import subprocess

import pytest
from support import CHECKOUT, need, python

# id: cell, valid, input tokens, fixed. Each cell's valid runs agree or lie far apart, so the marks are certain.
RUNS = {
    "a1": ("base", True, 1000, False),
    "a2": ("base", True, 1002, False),
    "a3": ("base", False, 99999, True),
    "b1": ("new", True, 3500, True),
    "b2": ("new", True, 3503, True),
}
# The medians are 1001 and 3501.5; their gap of 2500.5 is a tie, and goes to the even number.
TABLE = {"new": {"in": "+2 500 *", "turns": "+0 o", "fixed": "+100 pts *"}}
CONFIG = """
[layers]
rows = "rows.json"
id = "run"
cell = "arm"
[layers.aggregate]
published = "table.json"
baseline = "base"
valid = ["ok"]
seed = 1
draws = 400
measures = {in = {median = "tokens"}, turns = {median = "turns"}, fixed = {rate = "score.fixed"}}
[layers.recount]
format = "trysquare"
archive = "archive"
figures = {input = "tokens", turns = "turns", retries = "retries"}
[layers.rescore]
archive = "archive"
repo = "repo"
tag = "v1"
validators = ["./validate.py"]
metrics = "score"
timeout = 20
[layers.smoke]
format = "trysquare"
matrix = "matrix"
run_files = ["configuration.json"]
"""
VALIDATOR = """
    import json, subprocess, sys
    context = json.load(open(sys.argv[1]))
    subprocess.run("git tag spoilt; git push origin --tags", shell=True, capture_output=True)
    fixed = open(context["repo"] + "/app.txt").read() == "fixed\\n"
    print(json.dumps({"metrics": {"fixed": fixed, "touched": context["touched"]}}))
"""


def transcript(tokens):
    usages = [{"input": tokens - 1, "output": 5}, {}, {"input": 1, "output": 5}]
    lines = [{"type": "thinking_level_change", "thinkingLevel": "off"}]
    lines += [{"type": "message", "message": {"usage": usage}} for usage in usages]
    return "".join(json.dumps(line) + "\n" for line in lines)


def git(project, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments]
    return subprocess.check_output(command, cwd=project.root / "repo")


@pytest.fixture
def study(project):
    need("git")
    project.write({"repo/app.txt": "broken\n", "likewise.toml": CONFIG, "validate.py": python(VALIDATOR)})
    for command in ("init -q", "add .", "commit -qm start", "tag v1"):
        git(project, *command.split())
    project.write({"repo/app.txt": "fixed\n", "repo/logo.bin": b"\0\xff"})
    git(project, "add", ".")
    patch = git(project, "diff", "--cached", "--binary")
    git(project, "commit", "-qm", "later")
    rows = []
    for id, (cell, valid, tokens, fixed) in RUNS.items():
        score = {"fixed": fixed, "touched": ["app.txt", "logo.bin"] * fixed, "judge": 7}
        rows.append({"run": id, "arm": cell, "ok": valid, "tokens": tokens, "turns": 2, "retries": 1, "score": score})
        project.write({f"archive/{id}/s.jsonl": transcript(tokens), f"archive/{id}/diff.patch": patch * fixed})
    return project.write(
        {
            "rows.json": json.dumps(rows),
            "table.json": json.dumps(TABLE),
            "matrix/state.json": json.dumps(
                {"thinking": "off", "complete": True, "runs": {"s1": {"cell": "base", "state": "valid"}}}
            ),
            "matrix/measures.json": "[]",
            "matrix/synthesis.md": "fine",
            "matrix/runs/s1/session/s.jsonl": transcript(10),
            "matrix/runs/s1/configuration.json": '{"model": "acme/Large:off", "model_id": "large-2"}',
        }
    )


def layers(study, *options):
    done = study.likewise("layers", *options, "--json", "-")
    return done.returncode, {layer["name"]: layer for layer in json.loads(done.stdout)["layers"]}


def test_all_four_layers_agree_and_the_repository_is_untouched(study):
    before = git(study, "for-each-ref") + git(study, "status", "--short")
    study.env["GIT_DIR"] = str(study.root / "repo/.git")
    status, found = layers(study)
    assert status == 0, found
    assert [(name, layer["compared"], layer["matched"], layer["out_of_scope"]) for name, layer in found.items()] == [
        ("aggregate", 3, 3, []),
        ("recount", 5, 5, ["retries"]),
        ("rescore", 5, 5, ["judge"]),
        ("smoke", 1, 1, []),
    ]
    assert found["aggregate"]["table"]["new"]["in"] == {"text": "+2 500 *", "gap": 2500.5, "low": 2498, "high": 2503}
    assert git(study, "for-each-ref") + git(study, "status", "--short") == before
    assert study.likewise("check").returncode == 0
    assert not (study.root / ".likewise").exists()


@pytest.mark.parametrize(("one", "other", "status"), [("a1", "a2", 0), ("a1", "b1", 1), ("a1", "a3", 1)])
def test_crossed_labels_block_unless_no_aggregate_can_tell(study, one, other, status):
    study.write({f"archive/{a}/s.jsonl": transcript(RUNS[b][2]) for a, b in ((one, other), (other, one))})
    done = study.likewise("layers", "--only", "recount")
    assert (done.returncode, "crossed labels" in done.stdout) == (status, True)
    assert "3 of 5 runs match" in done.stdout


def test_every_layer_runs_after_one_fails(study):
    study.write(
        {
            "table.json": "{",
            "archive/a1/s.jsonl": "broken\n",
            "archive/b1/diff.patch": "--- a/none\n+++ b/none\n@@ -1 +1 @@\n-a\n+b\n",
            "archive/b2/diff.patch": "",
            "matrix/runs/s1/configuration.json": '{"model": "large", "model_id": "small-1"}',
        }
    )
    status, found = layers(study)
    assert (status, [layer["ok"] for layer in found.values()]) == (2, [False] * 4)
    assert [[left["run"] for left in found[name]["unchecked"]] for name in ("recount", "rescore")] == [["a1"], ["b1"]]
    assert (found["rescore"]["compared"], found["rescore"]["matched"]) == (4, 3)
    assert [gap["measure"] for gap in found["smoke"]["gaps"]] == ["model"]


@pytest.mark.parametrize(
    ("validator", "status"),
    [
        ("print('{\"metrics\": {}}')", 2),
        ("raise SystemExit(3)", 2),
        (
            VALIDATOR.replace(
                '"touched": c', '"judge" if context["id"] == "a1" else "touched": 7 if context["id"] == "a1" else c'
            ),
            1,
        ),
    ],
)
def test_validators_that_fall_short(study, validator, status):
    assert layers(study.write({"validate.py": python(validator)}), "--only", "rescore")[0] == status


@pytest.mark.parametrize(
    ("entry", "table", "status"),
    [
        ('published = "+2 501 *"\nrecomputed = "+2 500 *"', "+2 501 *", 0),
        ('published = "+2 501 *"\nrecomputed = "+2 500 *"', "+2 502 *", 1),
        ('published = "+2 501 *"\nrecomputed = "+2 499 *"', "+2 501 *", 1),
        ('published = "+2 501 *"\nrecomputed = "+2 500 *"', "+2 500 *", 1),
    ],
)
def test_an_entry_excuses_its_two_values_only(study, entry, table, status):
    head = '[[layers.resolved]]\nlayer = "aggregate"\ncell = "new"\nmeasure = "in"\nas = "ref-bug"\nwhy = "rounding"\n'
    study.write(
        {"likewise.toml": CONFIG + head + entry, "table.json": json.dumps({"new": TABLE["new"] | {"in": table}})}
    )
    done = study.likewise("layers", "--only", "aggregate")
    assert (done.returncode, "erratum" in done.stdout) == (status, not status)


def test_an_entry_excuses_one_unchecked_run(study):
    (study.root / "archive/a3/s.jsonl").unlink()
    assert layers(study, "--only", "recount")[0] == 2
    entry = '[[layers.resolved]]\nlayer = "recount"\nrun = "a3"\nas = "artefact"\nwhy = "its disk was lost"\n'
    assert layers(study.write({"likewise.toml": CONFIG + entry}), "--only", "recount")[0] == 0


def test_rows_from_a_spreadsheet_give_the_same_table(study):
    lines = ["Results of the trial;;;;;", "run;arm;ok;tokens;turns;score.fixed"]
    lines += [
        f"{id};{cell};{str(ok).upper()};{tokens},0;2;{str(fixed).upper()}"
        for id, (cell, ok, tokens, fixed) in RUNS.items()
    ]
    study.write(
        {"rows.csv": "\r\n".join(lines).encode("utf-8-sig"), "likewise.toml": CONFIG.replace("rows.json", "rows.csv")}
    )
    assert layers(study, "--only", "aggregate")[0] == 0


def test_the_example_checks_a_tool_of_its_own(project):
    done = project.likewise("layers", "-c", CHECKOUT / "examples/seedlings/likewise.toml")
    assert (done.returncode, "erratum" in done.stdout) == (0, True)


def edit_rows(study, **changes):
    rows = json.loads((study.root / "rows.json").read_text())
    return study.write({"rows.json": json.dumps([row | changes.get(row["run"], {}) for row in rows])})


def printing(metrics):
    return python(f"print({json.dumps({'metrics': metrics})!r})")


@pytest.mark.parametrize(("passed", "status"), [(99, 0), (1, 1)])
def test_a_nested_metric_is_compared_with_its_flattened_column(study, passed, status):
    study.write(
        {
            "rows.csv": "run,arm,score.fixed,score.tests.passed\na1,base,false,99\n",
            "likewise.toml": CONFIG.replace("rows.json", "rows.csv"),
            "validate.py": printing({"fixed": False, "tests": {"passed": passed}}),
        }
    )
    found_status, found = layers(study, "--only", "rescore")
    assert (found_status, found["rescore"]["out_of_scope"]) == (status, [])


def test_metrics_that_are_null_on_both_sides_show_nothing(study):
    edit_rows(study, **{id: {"score": {"fixed": None}} for id in RUNS}).write(
        {"validate.py": printing({"fixed": None})}
    )
    status, found = layers(study, "--only", "rescore")
    assert (status, found["rescore"]["compared"]) == (2, 0)


def test_a_row_without_metrics_blocks_that_run_alone(study):
    status, found = layers(edit_rows(study, a3={"score": None}), "--only", "rescore")
    assert (status, found["rescore"]["matched"]) == (1, 4)


def test_a_metric_that_neither_side_has_for_a_run_can_be_resolved(study):
    edit_rows(study, a3={"score": {}})
    study.write(
        {"validate.py": python(VALIDATOR.replace('["touched"]}', '["touched"]} if context["id"] != "a3" else {}'))}
    )
    entry = (
        '[[layers.resolved]]\nlayer = "rescore"\nrun = "a3"\nmeasure = "{}"\nas = "artefact"\nwhy = "never scored"\n'
    )
    study.write({"likewise.toml": CONFIG + entry.format("fixed") + entry.format("touched")})
    assert layers(study, "--only", "rescore")[0] == 0


@pytest.mark.parametrize(("blank", "status"), [("a3", 0), ("a1", 2)])
def test_only_an_invalid_row_may_leave_a_valid_field_blank(study, blank, status):
    edit_rows(study, **{id: {"done": None if id == blank else True} for id in RUNS})
    study.write({"likewise.toml": CONFIG.replace('["ok"]', '["done", "ok"]')})
    assert layers(study, "--only", "aggregate")[0] == status


def test_a_date_in_an_entry_is_refused(study):
    entry = 'layer = "aggregate"\ncell = "new"\nmeasure = "in"\npublished = 2020-01-01\nas = "ref-bug"\nwhy = "a slip"'
    done = study.write({"likewise.toml": f"{CONFIG}[[layers.resolved]]\n{entry}"}).likewise("layers", "--json", "-")
    assert (done.returncode, "in quotes" in done.stderr) == (2, True)


def test_smoke_does_not_call_a_fresh_run_published(study):
    study.write({"matrix/runs/s1/configuration.json": '{"model": "large", "model_id": "small-1"}'})
    assert 's1, model: expected "large", found "small-1"' in study.likewise("layers", "--only", "smoke").stdout
