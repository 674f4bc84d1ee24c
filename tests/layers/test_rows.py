import json
from math import nan

import pytest

from likewise.core.errors import LikewiseError, Place
from likewise.layers.rows import read_rows, same_value
from likewise.suite.sections.layer_settings import LayersSettings


def rows_of(folder, name, text):
    (folder / name).write_text(text)
    return read_rows(LayersSettings(folder, Place("likewise.toml"), name))


def test_json_fields(tmp_path):
    record = {"id": 7, "cell": "a", "n": {"ok": True, "x": 1}, "n.x": 2}
    (row,) = rows_of(tmp_path, "r.jsonl", "\n" + json.dumps(record))
    assert (row.id, row.flag("n.ok"), row.number("n.x"), row.has("n.y")) == ("7", True, 2, False)
    with pytest.raises(LikewiseError, match=r"r.jsonl:2: the row has no field n.okk \(did you mean n.ok\?\)"):
        row.flag("n.okk")
    for read, field in [(row.number, "n.ok"), (row.flag, "n.x"), (row.under, "id")]:
        with pytest.raises(LikewiseError, match=f"r.jsonl:2: {field} must be"):
            read(field)


def test_csv_fields(tmp_path):
    (row,) = rows_of(tmp_path, "r.csv", "id;cell;n.ok;n.x;n.tag;n.blank;bit\n007;1.10;VRAI;2,5;12;;0\n")
    assert (row.id, row.cell, row.number("n.x"), row.flag("bit")) == ("007", "1.10", 2.5, False)
    assert same_value(row.under("n"), {"ok": True, "x": 2.5, "tag": "12"})
    assert not same_value(row.under("n"), {"ok": 1, "x": 2.5, "tag": "12"})
    with pytest.raises(LikewiseError, match="blank must be a number, but is empty"):
        row.number("n.blank")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,cell\n", "holds no rows"),
        ("id,cell\na,x\n,x\n", ":3: id must be a name"),
        ("ID,CELL\na,x\n", "no field id .did you mean ID"),
        ("id,cel\na,x\n", "no field cell .did you mean cel"),
        ("id,cell\na,x\na,y\n", ":3: the id a is already used on line 2"),
    ],
)
def test_bad_rows(tmp_path, text, message):
    with pytest.raises(LikewiseError, match=message):
        rows_of(tmp_path, "r.csv", text)


def test_same_value():
    assert same_value({"a": [1, nan, None]}, {"a": [1.0, nan, None]})
    for a, b in [(True, 1), ([0], [False]), ("1", 1), ({"a": None}, {}), ([1], [1, 1]), (None, "")]:
        assert not same_value(a, b)
