import json

import pytest
from support import sh, write_files

from likewise.core.errors import LikewiseError, Place
from likewise.layers.findings import Gap
from likewise.layers.recount import recount
from likewise.layers.rows import read_rows
from likewise.suite.sections.layer_settings import AggregateSettings, LayersSettings, RecountSettings
from likewise.workers.pool import Pool

PLACE = Place("likewise.toml", 1)


def turns(*usages):
    return "".join(json.dumps({"type": "message", "message": {"usage": usage}}) + "\n" for usage in usages)


def row(name, tokens, cell="base", ok=True, **more):
    return {"id": name, "cell": cell, "in": tokens, "ok": ok, **more}


def holding(**tokens):
    return {f"archive/{name}/1.jsonl": turns({"input": amount}) for name, amount in tokens.items()}


@pytest.fixture
def run(tmp_path):
    def run(rows, files, figures=None, command=()):
        write_files(tmp_path, {"rows.json": json.dumps(rows), **files})
        own = RecountSettings(PLACE, "archive", figures or {"input": "in"}, "" if command else "trysquare", command)
        aggregate = AggregateSettings(PLACE, "", valid=(("ok", True),))
        settings = LayersSettings(tmp_path, PLACE, "rows.json", aggregate=aggregate, recount=own)
        with Pool(tmp_path) as pool:
            return recount(settings, read_rows(settings), pool)

    return run


def test_sums_span_files_and_what_no_transcript_has_is_out_of_scope(run):
    files = {
        "archive/a/1.jsonl": turns({"input": 5, "output": 1, "cacheRead": 4}, {}, None),
        "archive/a/2.jsonl": turns({"input": 7, "output": 2}) + '{"type": "x", "message": {"usage": {"input": 9}}}',
        **holding(stray=1),
    }
    figures = {"input": "in", "output": "out", "turns": "n", "cacheRead": "cache", "retries": "again"}
    layer = run([row("a", 12, out=4, n=2, cache=4, again=0)], files, figures)
    assert (layer.compared, layer.matched, layer.out_of_scope) == (1, 0, ("retries",))
    assert layer.gaps == (Gap("a", "output", 4, 3),)
    assert layer.notes == ("no row for 1 folder of the archive: stray",)


def test_nothing_is_compared_without_a_figure(run):
    layer = run([row("a", 0)], holding(a=0), {"retries": "in"})
    assert (layer.compared, layer.matched, layer.out_of_scope) == (0, 0, ("retries",))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (None, "no transcript"),
        ("", "empty"),
        (turns({"input": 2}) + "{", "b/1.jsonl:2"),
        (turns({"input": "2"}), "input"),
    ],
)
def test_a_missing_or_broken_transcript_is_unchecked(run, text, reason):
    layer = run([row("a", 1), row("b", 2)], holding(a=1) | ({} if text is None else {"archive/b/1.jsonl": text}))
    assert (layer.compared, layer.matched, [left.run for left in layer.unchecked]) == (1, 1, ["b"])
    assert reason in layer.unchecked[0].reason


@pytest.mark.parametrize(
    ("rows", "held", "blocked"),
    [
        ([row("a", 1), row("b", 2.0), row("c", 3)], {"a": 2, "b": 3, "c": 1}, ""),
        ([row("a", 1), row("b", 2), row("c", 2, "other")], {"a": 2, "b": 1, "c": 2}, ""),
        ([row("a", 1), row("b", 1), row("c", 2), row("d", 2)], {"a": 2, "b": 2, "c": 1, "d": 1}, ""),
        ([row("a", 1), row("b", 1), row("c", 2)], {"a": 2, "b": 2, "c": 1}, "b"),
        ([row("a", 1), row("b", 2, "other")], {"a": 2, "b": 1}, "ab"),
        ([row("a", 1), row("b", 2, ok=False)], {"a": 2, "b": 1}, "ab"),
        ([row("a", 1), row("b", 2)], {"a": 2, "b": 2}, "a"),
        ([row("a", 1), row("b", 2)], {"a": 2}, "a"),
    ],
)
def test_only_a_clean_permutation_does_not_block(run, rows, held, blocked):
    layer = run(rows, holding(**held))
    assert "".join(gap.subject for gap in layer.gaps) == blocked
    assert layer.matched == sum(held.get(each["id"]) == each["in"] for each in rows)
    assert all(gap.note.startswith("crossed labels: holds the figures published for ") for gap in layer.gaps)
    assert blocked or "crossed labels" in layer.notes[0]


@pytest.mark.parametrize("name", ["../a", "/a", ".", "a\0"])
def test_an_id_stays_in_the_archive(run, name):
    with pytest.raises(LikewiseError, match=r"rows.json:1: .* inside the archive"):
        run([row(name, 1)], holding(a=1))


def test_a_field_that_no_row_has_is_refused(run):
    with pytest.raises(LikewiseError, match="no field inn"):
        run([row("a", 1)], holding(a=1), {"input": "inn"})


def test_a_command_gives_the_figures(run):
    files = {"count": sh('cat "$1/n"'), "archive/a/n": '{"lines": 1}', "archive/b/n": "{}", "archive/c/other": ""}
    layer = run([row(name, 1) for name in "abcd"], files, {"lines": "in", "words": "in"}, ("./count",))
    assert (layer.compared, layer.matched, layer.out_of_scope) == (2, 1, ("words",))
    assert [gap[:4] for gap in layer.gaps] == [("b", "lines", 1, None)]
    assert [left.run for left in layer.unchecked] == ["c", "d"]
    assert "exited with 1" in layer.unchecked[0].reason
