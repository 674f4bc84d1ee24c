import json
import math
import random
import statistics
import sys

import pytest

from likewise.core.errors import LikewiseError, Place
from likewise.layers.aggregate import aggregate
from likewise.layers.bootstrap import Sample, gap_text, intervals
from likewise.layers.rows import read_rows
from likewise.suite.sections.layer_settings import AggregateSettings, LayersSettings, Measure
from likewise.workers.pool import Pool

ROWS = "id;cell;size;ok\n1;base;1,5;TRUE\n2;base;1,5;TRUE\n3;big;2 001,5;TRUE\n4;big;;FALSE\n5;lost;3;FALSE\n"


def check(folder, published, rows=ROWS, **options):
    name = "table.csv" if isinstance(published, str) else "table.json"
    (folder / name).write_text(published if isinstance(published, str) else json.dumps(published))
    (folder / "rows.csv").write_text(rows)
    place = Place("likewise.toml", 3)
    layer = AggregateSettings(place, name, "base", (("ok", True),), 1, 50, {"size": Measure("median", "size")})
    settings = LayersSettings(folder, place, "rows.csv", aggregate=layer._replace(**options))
    with Pool(folder) as pool:
        return aggregate(settings, read_rows(settings), pool)


def printing(value):
    return sys.executable, "-c", f"import sys; open(sys.argv[1]); print({json.dumps(value)!r})"


@pytest.mark.parametrize(
    ("kind", "measure"),
    [("median", statistics.median), ("rate", statistics.fmean), ("mean", statistics.fmean), ("sum", math.fsum)],
)
def test_shared_streams_equal_one_stream_for_each_interval(kind, measure):
    pick = random.Random(5)
    value = pick.random if kind != "rate" else lambda: pick.random() < 0.5
    samples = [Sample(kind, tuple(value() for _ in range(size))) for size in (6, 1, 6, 6, 7, 120)]
    pairs = [(baseline, cell) for baseline in samples[:2] for cell in samples[1:]]
    found = intervals(pairs, 9, 450)
    for pair in pairs:
        draw, gaps = random.Random(9).random, []
        for _ in range(450):
            base, cell = ([values[math.floor(draw() * len(values))] for _ in values] for _, values in pair)
            gaps.append(measure(cell) - measure(base))
        gaps.sort()
        assert found[pair][1:] == (measure(pair[1].values) - measure(pair[0].values), gaps[11], gaps[438])


def test_gap_texts():
    medians = {-0.0: "+0", 0.5: "+0.5", -0.04: "-0.0", 0.96: "+1.0", 2.5: "+2", -3.5: "-4", 1234567: "+1 234 567"}
    assert {gap: gap_text("median", gap) for gap in medians} == medians
    assert [gap_text("rate", gap) for gap in (-0.0, 0.125, -1)] == ["+0 pts", "+12 pts", "-100 pts"]


def test_a_bound_of_zero_is_inconclusive():
    (interval,) = intervals([(Sample("median", (0,)), Sample("median", (0, 8)))], 1, 200).values()
    assert interval == ("+4 o", 4, 0, 8)


@pytest.mark.parametrize("published", [{"big": {"size": "+2 000 *"}}, "Results;\n;size\nbig;+2 000 *\n"])
def test_invalid_rows_are_left_out_and_noted(tmp_path, published):
    layer = check(tmp_path, published)
    assert (layer.compared, layer.matched, layer.gaps) == (1, 1, ())
    assert layer.notes == ("2 rows left out as not valid: 4, 5", "the cell lost has no valid row")


def test_wrong_missing_and_extra_cells_are_gaps(tmp_path):
    layer = check(tmp_path, {"big": {"size": "+2 000 o"}, "lost": {"size": "+2 *"}}, ROWS + "6;new;1;TRUE\n")
    assert (layer.compared, layer.matched) == (3, 0)
    assert [gap[:4] for gap in layer.gaps] == [
        ("big", "size", "+2 000 o", "+2 000 *"),
        ("lost", "size", "+2 *", None),
        ("new", "size", None, "-0.5 *"),
    ]


def test_published_bounds_are_compared(tmp_path):
    (gap,) = check(tmp_path, {"big": {"size": {"text": "+2 000 *", "low": 1999}}}).gaps
    assert (gap.published["low"], gap.recomputed["low"]) == (1999, 2000)


def test_a_command_replaces_the_computation(tmp_path):
    command = printing({"a": {"n": 1.5, "m": 3, "t": {"text": "up", "gap": 2}}})
    layer = check(tmp_path, "cell;n;m;t\na;1,50;4;up\n", command=command)
    assert (layer.matched, [gap[:4] for gap in layer.gaps]) == (2, [("a", "m", 4, 3)])
    assert layer.table["a"]["t"] == ("up", 2, None, None)


@pytest.mark.parametrize(
    ("published", "options", "message"),
    [
        ({}, {"baseline": "bse"}, "likewise.toml:3: no row .*did you mean base"),
        ({}, {"baseline": "lost"}, "lost has no valid row"),
        ({}, {"valid": (("ok", True), ("okay", True))}, "rows.csv:2: the row has no field okay"),
        ({}, {"command": ("false",)}, "command exited with 1"),
        ({}, {"command": printing({"a": 1})}, "did not print a table"),
        ({"a": {"n": True}}, {}, "table.json: a, n: must be a text"),
        ("cell,n\na,1\na,2\n", {}, "table.csv:3: the cell a is already on line 2"),
    ],
)
def test_bad_input(tmp_path, published, options, message):
    with pytest.raises(LikewiseError, match=message):
        check(tmp_path, published, **options)
