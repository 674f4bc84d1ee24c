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

ROWS = "id;cell;size;ok\n1;base;1,5;TRUE\n2;base;1,5;TRUE\n3;big;2 001,5;TRUE\n4;big;;FALSE\n5;lost;3;FALSE\n"


@pytest.fixture
def check(tmp_path, pool):
    def run(published, rows=ROWS, **options):
        name = "table.csv" if isinstance(published, str) else "table.json"
        (tmp_path / name).write_text(published if isinstance(published, str) else json.dumps(published))
        (tmp_path / "rows.csv").write_text(rows)
        place = Place("likewise.toml", 3)
        layer = AggregateSettings(place, name, "base", (("ok", True),), 1, 50, {"size": Measure("median", "size")})
        settings = LayersSettings(tmp_path, place, "rows.csv", aggregate=layer._replace(**options))
        return aggregate(settings, read_rows(settings), pool)

    return run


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
def test_invalid_rows_are_left_out_and_noted(check, published):
    layer = check(published)
    assert (layer.compared, layer.matched, layer.gaps) == (1, 1, ())
    assert layer.notes == ("2 rows left out as not valid: 4, 5", "the cell lost has no valid row")


def test_wrong_missing_and_extra_cells_are_gaps(check):
    layer = check({"big": {"size": "+2 000 o"}, "lost": {"size": "+2 *"}}, ROWS + "6;new;1;TRUE\n")
    assert (layer.compared, layer.matched) == (3, 0)
    assert [gap[:4] for gap in layer.gaps] == [
        ("big", "size", "+2 000 o", "+2 000 *"),
        ("lost", "size", "+2 *", None),
        ("new", "size", None, "-0.5 *"),
    ]


def test_published_bounds_are_compared(check):
    (gap,) = check({"big": {"size": {"text": "+2 000 *", "low": 1999}}}).gaps
    assert (gap.published["low"], gap.recomputed["low"]) == (1999, 2000)


def test_a_command_replaces_the_computation(check):
    command = printing({"a": {"n": 1.5, "m": 3, "t": {"text": "up", "gap": 2}}})
    layer = check("cell;n;m;t\na;1,50;4;up\n", command=command)
    assert (layer.matched, [gap[:4] for gap in layer.gaps]) == (2, [("a", "m", 4, 3)])
    assert layer.table["a"]["t"] == ("up", 2, None, None)


def test_a_command_may_print_csv_and_is_rounded_only_on_request(check):
    published = "cell,max,mean,sd,share,rate,name\na,5.0,4.2 cm,1.5,67%,1,x\n"
    command = ("sh", "-c", "echo cell,max,mean,sd,share,rate,name; echo a,5,4.2333,1.44,0.6667,0.6667,x")
    exact = check(published, command=command)
    hinted = {gap.measure: "rounded = true" in gap.note for gap in exact.gaps}
    assert hinted == {"mean": True, "sd": False, "share": True, "rate": False}
    rounded = check(published, command=command, rounded=True)
    assert [gap[1:4] for gap in rounded.gaps] == [("sd", "1.5", "1.4"), ("rate", "1", "0.6667")]


def test_a_missing_value_is_left_out_of_an_interval(check):
    layer = check({"big": {"size": "+2 000 *"}}, ROWS + "6;big;NA;TRUE\n7;new;NA;TRUE\n", missing=("NA",))
    assert (layer.compared, layer.gaps, layer.notes[-1]) == (1, (), "size is missing in 2 rows: 6, 7")


@pytest.mark.parametrize(
    ("published", "options", "message"),
    [
        ({}, {"baseline": "bse"}, "likewise.toml:3: no row .*did you mean base"),
        ({}, {"baseline": "lost"}, "lost has no valid row"),
        ({}, {"valid": (("ok", True), ("okay", True))}, "rows.csv:2: the row has no field okay"),
        ({}, {"command": ("false",)}, "command exited with 1"),
        ({}, {"command": ("echo", "done")}, "did not print JSON or CSV"),
        ({}, {"command": printing({"a": 1})}, "did not print a table"),
        ({"a": {"n": True}}, {}, "table.json: a, n: must be a text"),
        ("cell,n\na,1\na,2\n", {}, "table.csv:3: the cell a is already on line 2"),
    ],
)
def test_bad_input(check, published, options, message):
    with pytest.raises(LikewiseError, match=message):
        check(published, **options)
