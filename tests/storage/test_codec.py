import json

import pytest

from likewise.core.content import Blob
from likewise.core.observation import Cutoff, Database, Entry, Observation, Real, SchemaItem, StepOutput, Table
from likewise.storage.codec import decode, encode

ROW = (None, 1, Real("1.0"), "é", "\udcff", b"\0")
SEEN = Observation(
    (StepOutput("é\n".encode(), b"\xff", -9), StepOutput(Blob("ab" * 32, 7, ""), exit=None)),
    {"cwd/a": Entry("file", 0o644, b"x", 1)},
    {"cwd/db": Database((SchemaItem("table", "t", "t", "create table t(a)"),), {"t": Table(("a",), (ROW,))})},
    Cutoff(1, "timed out"),
)
# PastVerdict files hold this shape, so it may only grow.
STORED = {
    "steps": [
        {"stdout": "é\n", "stderr": {"base64": "/w=="}, "exit": -9},
        {"stdout": {"sha256": "ab" * 32, "size": 7}, "exit": None},
    ],
    "files": {"cwd/a": {"kind": "file", "mode": 0o644, "content": "x", "link_group": 1}},
    "databases": {
        "cwd/db": {
            "schema": [{"kind": "table", "name": "t", "table": "t", "sql": "create table t(a)"}],
            "tables": {
                "t": {"columns": ["a"], "rows": [[None, 1, {"real": "1.0"}, "é", {"base64": "/w=="}, {"blob": "00"}]]}
            },
        }
    },
    "cutoff": {"step": 1, "reason": "timed out"},
}


def test_the_stored_shape_is_fixed():
    assert json.loads(json.dumps(encode(SEEN, lambda content: content))) == STORED
    assert decode(Observation, STORED, lambda name: "") == SEEN


@pytest.mark.parametrize(
    "data", [[], {"stepz": []}, {"steps": [{"exit": "0"}]}, {"steps": [{"stdout": {"sha256": "../x", "size": 1}}]}]
)
def test_another_shape_is_refused(data):
    with pytest.raises(ValueError):
        decode(Observation, data, lambda name: "")
