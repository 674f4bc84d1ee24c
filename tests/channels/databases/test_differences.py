from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from judging import database, ignore, run, status, stored, summaries, table, tolerance, verdict

from likewise.core.case import FileGlob
from likewise.core.observation import Database, Entry, Real, SchemaItem, Table


def test_rows_are_a_multiset_of_typed_cells():
    ref = table("v id", ("a", 10), ("same", 1), (1, 9), (1, 9), key=("id",))
    port = table("v id", (Real("1.0"), 9), (1, 9), (b"a", 10), ("same", 1), key=("id",))
    (it,) = verdict(stored(t=ref), stored(t=port)).differences
    assert (it.path, it.summary) == ("cwd/a.db", "table t: 2 of 4 rows only in the reference, 2 of 4 only in the port")
    assert (it.ref, it.port) == (b"v=1, id=9\nv='a', id=10\n", b"v=1.0, id=9\nv=x'61', id=10\n")


@pytest.mark.parametrize(
    ("ref", "port", "expected"),
    [
        ("create index i on t(a,b)", "create  index i /* c */ on t (\n a , b ) -- d", "same"),
        ("select a+1>=2", "select a + 1 >= 2", "same"),
        ("select 'a b'", "select 'a  b'", "differs"),
        ("select '--a'", "select '--b'", "differs"),
        ("select 'a''b'", "select 'a' 'b'", "differs"),
        ('select "a b", 1', 'select "a  b", 1', "differs"),
        ("select [a b]", "select [a  b]", "differs"),
        ("select x'61'", "select x '61'", "differs"),
        ("select a b", "select ab", "differs"),
        ("select a\u00a0b", "select a b", "differs"),
    ],
)
def test_definitions_are_compared_by_tokens(ref, port, expected):
    assert status(*(stored(SchemaItem("view", "v", "v", sql)) for sql in (ref, port))) == expected


def test_an_ignored_table_takes_its_belongings():
    log = table("a", (1,), index_gaps=(("missing", "x", 1, "a", 0),), fault="corrupt")
    ref = stored(SchemaItem("index", "i", "Log", "…"), Log=log, sqlite_sequence=table("name seq", ("Log", 4)))
    result = verdict(ref, stored(), ignore=ignore("table", "LOG"))
    assert (result.status, len(result.used)) == ("same", 1)
    assert verdict(ref, ref).reason == "table Log of the reference's cwd/a.db could not be read: corrupt"


def test_an_ignored_column_keeps_the_row_count():
    ref = stored(t=table("At", (1,), index_gaps=(("missing", "x", 1, "At", 0),)))
    rules = ignore("column", "T.at")
    assert status(ref, stored(t=table("At", (2,))), ignore=rules) == "same"
    assert status(ref, stored(t=table("At", (2,), (3,))), ignore=rules) == "differs"
    assert status(ref, stored(t=table("At", (1,)))) == "differs"


def test_an_ignored_pragma_leaves_the_others_and_a_table_of_its_name():
    def side(version, application, cell):
        settings = {"user_version": version, "application_id": application}
        pragmas = (SchemaItem("pragma", name, "", value) for name, value in settings.items())
        return stored(*pragmas, user_version=table("a", (cell,)))

    ref, others = side("3", "0", 1), [side("5", "0", 1), side("5", "7", 1), side("5", "0", 2)]
    rules = ignore("pragma", "user_version")
    assert [status(ref, other, ignore=rules) for other in others] == ["same", "differs", "differs"]


def test_an_unreadable_database_is_an_error_unless_ignored():
    broken = run(databases={"a.db": Database(fault="malformed")}, files={"a.db-wal": b"x"})
    assert status(broken, broken) == status(run(), broken) == "error"
    assert status(run(), broken, ignore=ignore("file", "*.db")) == status(run(), broken, databases=False) == "same"


def test_a_database_as_a_file():
    def side(files):
        return run(databases={"a.db": database(t=Table())}, files=files)

    ref, other_bytes, plain = side({}), side({"a.db": b"other", "a.db-wal": b"x"}), run(files={"a.db": b""})
    everything = (FileGlob("cwd", "*"),)
    assert status(ref, other_bytes) == status(ref, other_bytes, files=everything) == "same"
    assert status(ref, other_bytes, databases=False) == "same"
    assert len(summaries(ref, other_bytes, databases=False, files=everything)) == 2
    assert [it[0] for it in summaries(ref, side({"a.db": Entry("file", 0o600)}))] == ["files"]
    missing = [("databases", "cwd/a.db", "missing in the port: a database")]
    assert summaries(ref, run()) == summaries(ref, plain, files=False) == missing
    assert status(ref, plain) == status(ref, plain, databases=False) == "differs"


PAIRS = st.tuples(st.integers(0, 4), st.integers(0, 4))


@given(st.lists(st.tuples(PAIRS, PAIRS), max_size=5))
def test_tolerance_finds_the_best_matching(pairs):
    ref, port = [a for a, _ in pairs], [b for _, b in pairs]
    fewest = min(
        sum(abs(a[0] - b[0]) > 1 or abs(a[1] - b[1]) > 1 for a, b in zip(ref, order, strict=True))
        for order in permutations(port)
    )
    result = verdict(stored(t=table("x y", *ref)), stored(t=table("x y", *port)), tolerance=tolerance("1"))
    assert result.status == ("differs" if fewest else "same")
    assert sum(it.ref.count(b"\n") for it in result.differences) == fewest


def test_tolerance_is_for_numbers_alone():
    one, real, text = (stored(t=table("a", (cell,))) for cell in (1, Real("1.0"), "1"))
    assert [status(one, other, tolerance=tolerance()) for other in (real, text)] == ["same", "differs"]


def test_rows_alone_leave_definitions_and_the_order_of_columns_out():
    ref = stored(SchemaItem("index", "i", "t", "create index i on t(a)"), t=table("a b", (1, 2)))
    assert status(ref, stored(t=table("b a", (2, 1))), databases="rows") == "same"
    assert status(ref, stored(t=table("a b", (1, 2)))) == "differs"
    others = [
        stored(t=table("b a", (1, 2))),
        stored(t=table("a c", (1, 2))),
        stored(t=table("a b", (1, 2)), u=table("a")),
        stored(SchemaItem("pragma", "user_version", "", "2"), t=table("a b", (1, 2))),
    ]
    assert {status(ref, other, databases="rows") for other in others} == {"differs"}


def test_a_damaged_database_is_an_error_even_if_its_tables_are_ignored():
    damaged = run(databases={"a.db": database(t=Table())._replace(fault="it fails integrity_check")})
    assert status(damaged, damaged, ignore=ignore("table", "t"), databases="rows") == "error"


def test_with_rows_alone_a_definition_still_stands_for_cells_that_cannot_be_computed():
    ref, port = (
        run(databases={"a.db": Database((SchemaItem("table", "t", "t", sql),), {"t": table("a", uncomputed=("b",))})})
        for sql in ("create table t(a, b as (own(a)))", "create table t(a, b as (other(a)))")
    )
    assert status(ref, port, databases="rows") == "differs"
    assert status(ref, port, databases="rows", ignore=ignore("column", "t.b")) == "same"
