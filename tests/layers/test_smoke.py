import json

import pytest
from support import sh, write_files

from likewise.core.errors import LikewiseError, Place
from likewise.layers.smoke import smoke
from likewise.suite.sections.layer_settings import LayersSettings, SmokeSettings
from likewise.workers.pool import Pool

PLACE = Place("likewise.toml", 1)


def matrix(
    cell="base",
    home="a",
    levels=("low",),
    tokens=3,
    model="lab/Owl-2:high",
    model_id="owl-2-9B",
    without="",
    key="thinkingLevel",
    state="valid",
    complete=True,
):
    lines = [{"type": "thinking_level_change", key: level} for level in levels]
    lines.append({"type": "message", "message": {"usage": {"input": tokens, "output": tokens}}})
    own = dict.fromkeys(("diff.patch", "validation/x.json", "validation/x/context.json"), "")
    own["configuration.json"] = json.dumps({"model": model, "model_id": model_id})
    own["session/1.jsonl"] = "\n".join(map(json.dumps, lines))
    files = {f"runs/{home}/{name}": text for name, text in own.items()} | {"measures.json": "", "synthesis.md": ""}
    files["state.json"] = json.dumps(
        {"thinking": "low", "complete": complete, "runs": {"a": {"cell": cell, "state": state}}}
    )
    return {f"m/{name}": text for name, text in files.items() if name != without}


@pytest.fixture
def run(tmp_path):
    def run(files, **options):
        write_files(tmp_path, files)
        with Pool(tmp_path) as pool:
            return smoke(LayersSettings(tmp_path, PLACE, smoke=SmokeSettings(PLACE, "m", **options)), pool)

    return run


@pytest.mark.parametrize(
    "files",
    [
        matrix(),
        matrix(home="base/a"),
        matrix("off / high / x", "off_high_x/a", levels=("off", "high")),
        matrix("no rule / a/b", "no-rule_a-b/a"),
        matrix("a", "a/a"),
        matrix(key="level"),
        matrix(model="hub/lab/owl-2"),
        matrix(model="owl-2:9b:high", model_id="lab/owl-2:latest"),
    ],
)
def test_a_sound_matrix_passes_and_claims_little(run, files):
    layer = run(files)
    assert (layer.compared, layer.matched, layer.gaps, layer.unchecked) == (1, 1, (), ())
    assert "no statistical claim" in layer.notes[0]


@pytest.mark.parametrize(
    ("files", "gap"),
    [
        (matrix(tokens=0), ("a", "tokens", "consumed", "0 in, 0 out")),
        (matrix(levels=("low", "off")), ("a", "thinking", "low", "off")),
        (matrix(state="validator_failed"), ("a", "state", "valid", "validator_failed")),
        (matrix(state="empty", without="runs/a/diff.patch"), ("a", "state", "valid", "empty")),
        (matrix(state=None), ("a", "state", "valid", None)),
        (matrix(complete=False), ("matrix", "complete", True, False)),
        (matrix(complete="false"), ("matrix", "complete", True, "false")),
        (matrix(model="owl", model_id="owl-lab/wren"), ("a", "model", "owl", "owl-lab/wren")),
        (matrix(key="level", levels=("off",)), ("a", "thinking", "low", "off")),
        (matrix(levels=()), ("a", "thinking", "low", None)),
        (matrix(model_id="wren-1"), ("a", "model", "lab/Owl-2:high", "wren-1")),
        (matrix(without="runs/a/diff.patch"), ("a", "file:diff.patch", "present", "missing")),
        (matrix(without="measures.json"), ("matrix", "output:measures.json", "present", "missing")),
    ],
)
def test_each_fault_is_a_gap(run, files, gap):
    assert [found[:4] for found in run(files).gaps] == [gap]


@pytest.mark.parametrize(
    "files", [matrix(model_id=None), matrix(model="lab/"), matrix(without="runs/a/session/1.jsonl")]
)
def test_what_cannot_be_told_never_passes(run, files):
    layer = run(files)
    assert (layer.matched, layer.gaps, [left.run for left in layer.unchecked]) == (0, (), ["a"])


def test_an_unchecked_run_keeps_its_gaps(run):
    layer = run(matrix(model_id=None, tokens=0))
    assert ([gap.measure for gap in layer.gaps], len(layer.unchecked)) == (["tokens"], 1)


@pytest.mark.parametrize("state", ["{", "[]", "{}", '{"runs": {"a": {}}}', '{"runs": {"..": {"cell": "x"}}}'])
def test_a_bad_state_is_refused(run, state):
    with pytest.raises(LikewiseError, match=r"^m/state\.json: "):
        run({"m/state.json": state})


def test_launch_makes_the_matrix_once(run):
    files = {f"made/{name}": text for name, text in matrix().items()} | {"go": sh("test $# = 0 && cp -R made/m m")}
    assert run(files, launch=("./go",)).matched == 1
    with pytest.raises(LikewiseError, match="m is not empty"):
        run({}, launch=("./go",))


def test_a_failed_launch_is_named(run):
    with pytest.raises(LikewiseError, match="launch exited with 3: no key"):
        run({"go": sh("echo no key >&2; exit 3")}, launch=("./go",))


def test_a_command_names_the_criteria(run):
    answers = {
        "a": '{"x": true}',
        "b": '{"x": false}',
        "c": '{"x": true, "y": null}',
        "d": "{}",
        "e": '{"x": 1}',
        "f": "",
    }
    files = {f"m/{name}/said": text for name, text in answers.items()} | {"ask": sh('cat "$1/said"')}
    layer = run(files, command=("./ask",))
    assert (layer.compared, layer.matched, [gap[:4] for gap in layer.gaps]) == (3, 1, [("b", "x", True, False)])
    assert [left.run for left in layer.unchecked] == list("cdef")


def test_a_command_gets_the_runs_of_the_state(run):
    files = matrix(home="base/a") | {"ask": sh("""test -f "$1/diff.patch" && echo '{"x": true}'""")}
    layer = run(files, command=("./ask",))
    assert (layer.compared, layer.matched, layer.unchecked) == (1, 1, ())
