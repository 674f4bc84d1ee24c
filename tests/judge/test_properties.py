from hypothesis import given
from hypothesis import strategies as st
from judging import database, ignore, mask, run, status, table, verdict

from likewise.core.case import Comparator
from likewise.core.observation import Entry, Real

TEXT = st.binary(max_size=6).map(lambda data: data.decode("utf-8", "surrogateescape"))
CELL = st.none() | st.integers(-3, 3) | st.floats(allow_nan=False).map(lambda it: Real(repr(it))) | TEXT | st.binary()
CONTENT = st.binary(min_size=1, max_size=20)
ENTRY = st.builds(Entry, st.sampled_from(["file", "link"]), st.integers(0, 0o7777), CONTENT)
PARTS = st.fixed_dictionaries(
    {
        "stdout": CONTENT,
        "stderr": CONTENT,
        "files": st.dictionaries(st.text("ab1 \n", min_size=1, max_size=3), ENTRY, min_size=1, max_size=3),
        "rows": st.lists(st.tuples(CELL, CELL), min_size=1, max_size=3),
    }
)
IDLE_RULES = st.sampled_from([(), (mask("never seen anywhere at all", "", "stdout", "files", "paths", "databases"),)])


def observed(parts, **changes):
    parts = parts | changes
    rows = parts.pop("rows")
    return run(**parts, databases={"x.db": database(t=table("a b", *rows))})


def channels(parts, masks, **changes):
    return {it.channel for it in verdict(observed(parts), observed(parts, **changes), *masks).differences}


def flipped(content, data):
    at = data.draw(st.integers(0, len(content) - 1))
    return content[:at] + bytes([content[at] ^ data.draw(st.integers(1, 255))]) + content[at + 1 :]


@given(PARTS, st.sampled_from(["bytes", "json", "jsonl", "unordered", "presence"]), st.booleans())
def test_an_observation_equals_itself(parts, name, numbered):
    rule = mask(r"\w", "<W>", "stdout", "stderr", "files", "paths", "databases", numbered=numbered)
    sides = observed(parts), observed(parts)
    assert status(*sides, rule, stdout=Comparator(name), ignore=ignore("json", "$..a")) == "same"
    assert status(observed(parts), observed(parts, rows=parts["rows"][::-1])) == "same"


@given(PARTS, IDLE_RULES, st.data())
def test_any_changed_byte_mode_or_name_is_reported(parts, masks, data):
    for stream in ("stdout", "stderr"):
        assert channels(parts, masks, **{stream: flipped(parts[stream], data)}) == {stream}
    others = dict(parts["files"])
    name, entry = others.popitem()
    for change in (
        {name: entry._replace(content=flipped(entry.content, data))},
        {name: entry._replace(mode=entry.mode ^ 1 << data.draw(st.integers(0, 11)))},
        {name + "c": entry},
    ):
        assert channels(parts, masks, files=others | change) == {"files"}


@given(PARTS, IDLE_RULES, CELL)
def test_any_changed_cell_is_reported(parts, masks, cell):
    (first, second), *rest = parts["rows"]
    assert channels(parts, masks, rows=[*rest, (first, cell)]) == (set() if cell == second else {"databases"})
