import itertools
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from likewise.channels.databases.sqlite import read_database
from likewise.core.observation import Real, SchemaItem, Table


def read_file(path, scratch):
    paths = {ending: Path(f"{path}{ending}") for ending in ("", "-wal", "-journal")}
    return read_database({ending: each.read_bytes() for ending, each in paths.items() if each.exists()}, scratch)


def need_sqlite(*version, module=None):
    with closing(sqlite3.connect(":memory:")) as db:
        if sqlite3.sqlite_version_info < version or (module and (module,) not in db.execute("pragma module_list")):
            pytest.skip("this SQLite cannot make such a table")


def redefined(name, sql):
    """A script that changes a definition, and none of the data under it."""
    return f"pragma writable_schema = on; update sqlite_master set sql = '{sql}' where name = '{name}';"


@pytest.fixture
def scratch(tmp_path):
    folder = tmp_path / "scratch #1?"
    folder.mkdir()
    yield str(folder)
    assert os.listdir(folder) == []


@pytest.fixture
def make(tmp_path):
    numbers = itertools.count()

    def make(script):
        path = tmp_path / f"app #{next(numbers)}?.db"
        with closing(sqlite3.connect(path)) as db:
            db.create_function("own", 1, lambda value: value, deterministic=True)
            db.create_collation("backwards", lambda left, right: (left < right) - (left > right))
            db.executescript(f"pragma synchronous = off; {script}")
        return str(path)

    return make


@pytest.fixture
def read(make, scratch):
    return lambda script: read_file(make(script), scratch)


def crash_after(path, script):
    program = "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); os._exit(0)"
    subprocess.run([sys.executable, "-c", program, path, script], check=True)


def test_rows_only_in_the_wal_are_read_and_the_originals_stay_untouched(tmp_path, scratch):
    crash_after(tmp_path / "a.db", "pragma journal_mode = wal; create table t(a); insert into t values (1);")
    before = {path.name: path.read_bytes() for path in tmp_path.glob("a.db*")}
    assert set(before) == {"a.db", "a.db-wal", "a.db-shm"}
    assert read_file(str(tmp_path / "a.db"), scratch).tables["t"].rows == ((1,),)
    assert {path.name: path.read_bytes() for path in tmp_path.glob("a.db*")} == before


def test_a_large_table_has_the_rows_in_the_wal(tmp_path, scratch):
    crash_after(tmp_path / "a.db", "pragma journal_mode = wal; create table t(a);" + "insert into t values (1);" * 150)
    parts = {ending: (tmp_path / f"a.db{ending}").read_bytes() for ending in ("", "-wal")}
    assert list(read_database(parts, scratch, f"{tmp_path}/kept").tables["t"].rows) == [(1,)] * 150


def test_an_unfinished_transaction_is_rolled_back(make, scratch):
    path = make("create table t(a); insert into t values (1);")
    size = os.path.getsize(path)
    crash_after(path, "pragma cache_size = 1; begin; update t set a = 2; insert into t values (zeroblob(500000));")
    assert os.path.getsize(path) > size
    assert read_file(path, scratch).tables["t"].rows == ((1,),)
    assert os.path.exists(path + "-journal")


def test_a_cell_keeps_its_type_and_exact_value(read):
    values = "(1), (1.0), ('1'), (x'31'), (null), (0.1 + 0.2), ('a' || char(0) || 'b'), (cast(x'ff' as text))"
    rows = read(f"create table t(a); insert into t values {values}").tables["t"].rows
    assert [cell for (cell,) in rows] == [1, Real("1.0"), "1", b"1", None, Real(repr(0.1 + 0.2)), "a\0b", "\udcff"]


def test_ill_formed_utf16_texts_stay_apart(make, scratch):
    path = Path(make("pragma encoding = 'UTF-16le'; create table t(a); insert into t values ('😀'), (x'00'), (1.5)"))
    assert read_file(str(path), scratch).tables["t"].rows == (("😀",), (b"\0",), (Real("1.5"),))
    path.write_bytes(path.read_bytes().replace(b"\x3d\xd8\x00\xde", b"\x3d\xd8\x00\x02"))
    assert read_file(str(path), scratch).tables["t"].rows[0] == ("\udced\udca0\udcbd\u0200",)


def test_a_stored_generated_column_needs_no_function(read):
    assert read("create table t(a, b as (own(a)) stored); insert into t values (1)").tables["t"].rows == ((1, 1),)


def test_rows_come_in_rowid_order_whatever_the_indexes(read):
    script = "create table t(rowid, pad); create index i on t(rowid, pad); insert into t values (2, 0), (1, 0), (2, 0)"
    assert read(script).tables["t"].rows == ((2, 0), (1, 0), (2, 0))


def test_the_schema_has_all_but_statistics_and_automatic_indexes(read):
    database = read("""
        pragma encoding = 'UTF-16le'; pragma user_version = 7; pragma application_id = 9;
        create table t(id integer primary key autoincrement, a unique); create index i on t(a, id);
        create view v as select a from t; create trigger g after delete on t begin select 1; end;
        create table sqlitexstat1(a); insert into t(a) values ('é'); analyze;""")
    assert [(item.kind, item.name) for item in database.schema if item.kind != "pragma"] == [
        ("index", "i"), ("table", "sqlite_sequence"), ("table", "sqlitexstat1"), ("table", "t"), ("trigger", "g"),
        ("view", "v"),
    ]  # fmt: skip
    pragmas = {item.name: item.sql for item in database.schema if item.kind == "pragma"}
    assert pragmas == {"application_id": "9", "encoding": "UTF-16le", "user_version": "7"}
    assert database.tables["sqlite_sequence"].rows == (("t", 1),)
    assert database.tables["t"] == Table(("id", "a"), ((1, "é"),), ("id",))


def test_generated_columns_and_compound_keys(read):
    script = "create table t(a, b, c as (a + b), primary key (b, a)) without rowid; insert into t values (1, 2)"
    assert read(script).tables["t"] == Table(("a", "b", "c"), ((1, 2, 3),), ("b", "a"))


@pytest.mark.parametrize("name", ['a"b', "it's", "select", "a.b; --", "5", "ü\n", "terms", "found", " using x("])
@pytest.mark.parametrize("module", [None, "fts4", "fts5"])
def test_any_name_works(read, name, module):
    table, column = ('"' + text.replace('"', '""') + '"' for text in (name, name + "!"))
    create = f"create virtual table {table} using {module}" if module else f"create table {table}"
    tables = read(f"{create}({column}); insert into {table} values ('x')").tables
    rowid = (("rowid",), (1,)) if module else ((), ())
    assert tables == {name: Table((*rowid[0], name + "!"), ((*rowid[1], "x"),), rowid[0])}


@pytest.mark.parametrize(
    "definition",
    [
        "(a collate backwards unique)",
        "(a collate backwards primary key) without rowid",
        "(a); create index i on t(a COLLATE /**/ [backwards])",
        "(a check (own(a) is not null))",
        "(a); create index i on t(own(a)) where own(a)",
    ],
)
def test_the_applications_own_collations_and_functions_are_not_needed(read, definition):
    assert sorted(read(f"create table t{definition}; insert into t values ('a'), ('b')").tables["t"].rows) == [
        ("a",),
        ("b",),
    ]


def test_a_table_that_cannot_be_read_has_a_fault_and_the_rest_is_read(read):
    tables = read("create virtual table f using fts5(x, content=gone); create table t(a)").tables
    assert "gone" in tables["f"].fault
    assert tables["t"] == Table(("a",))


def test_a_column_that_only_the_application_can_compute_is_left_out(read):
    database = read("create table t(a, b as (own(a)), c as (b + 1), d as (a + 1)); insert into t values (1)")
    assert (database.fault, database.tables) == (None, {"t": Table(("a", "d"), ((1, 2),), uncomputed=("b", "c"))})


@pytest.mark.parametrize("using", ["absent(a)", "fts5(a, tokenize = absent)", "fts4(a, tokenize=absent)"])
def test_a_table_of_a_module_that_is_not_loaded_is_compared_by_its_shadow_tables(read, using):
    database = read(f"""create table v_data(a); insert into v_data values (1); pragma writable_schema = on;
        insert into sqlite_master values ('table', 'v', 'v', 0, 'CREATE VIRTUAL TABLE v USING {using}');""")
    assert (database.fault, database.tables) == (None, {"v": Table(), "v_data": Table(("a",), ((1,),))})
    assert any(using in item.sql for item in database.schema)


def test_a_lost_shadow_table_is_a_fault(read):
    assert read("create virtual table f using fts5(x); drop table f_config").tables["f"].fault


APPLICATIONS = {
    "plain": "",
    "function": "create table u(a, b as (own(a)) not null); create index j on u(own(a)); insert into u values (1);",
    "collation": "create table u(a collate backwards primary key) without rowid; insert into u values ('a'), ('b');",
    "check": "create table u(a check (own(a)));",
}


@pytest.mark.parametrize("beside", APPLICATIONS.values(), ids=APPLICATIONS)
@pytest.mark.parametrize(
    ("name", "sql", "finding"),
    [
        ("i", "CREATE INDEX i ON t(b)", "missing from index i"),
        ("i", "CREATE UNIQUE INDEX i ON t(a)", "non-unique entry"),
        ("t", "CREATE TABLE t(a, b NOT NULL)", "NULL value in t.b"),
        ("t", "CREATE TABLE t(a CHECK (a > 1), b)", "CHECK constraint failed"),
    ],
)
def test_what_fails_integrity_check_is_a_fault(read, beside, name, sql, finding):
    script = f"{beside} create table t(a, b); create index i on t(a); insert into t values (1, 2), (1, null);"
    assert read(script).fault is None
    assert finding in read(script + redefined(name, sql)).fault


def test_an_index_is_checked_though_its_tables_check_cannot_run(read):
    script = "create table t(a check (own(a)), b); create index i on t(a); insert into t values (1, 2);"
    assert "missing from index i" in read(script + redefined("i", "CREATE INDEX i ON t(b)")).fault


@pytest.mark.parametrize("beside", APPLICATIONS.values(), ids=APPLICATIONS)
def test_a_page_that_nothing_owns_is_a_fault(read, beside):
    lose = "create table lost(a); pragma writable_schema = on; delete from sqlite_master where name = 'lost'"
    assert "never used" in read(beside + lose).fault


@pytest.mark.parametrize("key", ["unique", "collate backwards unique", "unique, b as (own(a)) not null"])
@pytest.mark.parametrize("page", [2, 3], ids=["table", "index"])
def test_a_damaged_page_is_a_fault(make, scratch, page, key):
    path = make(f"pragma page_size = 512; create table t(a {key}); create table u(a); insert into t values (1)")
    with open(path, "r+b") as file:
        file.seek(512 * (page - 1))
        file.write(b"\xff" * 512)
    database = read_file(path, scratch)
    assert "fails integrity_check" in database.fault
    assert database.tables["u"].fault is None


def test_a_file_that_cannot_be_read_is_a_fault(scratch):
    assert read_database({"": b"SQLite format 3\0" + b"\xff" * 200}, scratch).fault == "file is not a database"


@pytest.mark.parametrize("module", ["fts3", "fts4", "fts5"])
def test_how_an_index_was_built_is_no_difference(read, module):
    create = f"create virtual table f using {module}(x);"
    at_once = read(create + "insert into f values ('a b'), ('c')")
    assert at_once == read(create + "insert into f values ('a b'); insert into f values ('c')")
    assert at_once.tables == {"f": Table(("rowid", "x"), ((1, "a b"), (2, "c")), ("rowid",))}
    assert [item.name for item in at_once.schema if item.kind == "table"] == ["f"]


@pytest.mark.parametrize(("module", "place"), [("fts5", (1, "x", 0)), ("fts4", (None, "x", "1 time in 1 row"))])
def test_an_index_that_is_unfilled_or_stale_has_gaps(read, module, place):
    create = f"""create table f_content(x); insert into f_content values ('old');
        create virtual table f using {module}(x, content='f_content');"""
    filled = create + "insert into f(f) values ('rebuild');"
    assert read(filled).tables["f"].index_gaps == ()
    assert read(create).tables["f"].index_gaps == (("missing", "old", *place),)
    stale = read(filled + "update f_content set x = 'new'").tables
    assert stale["f"].index_gaps == (("missing", "new", *place), ("extra", "old", *place))
    assert stale["f_content"].rows == (("new",),)


@pytest.mark.parametrize(
    "using",
    [
        "fts5(x, content='')",
        "fts5(x, y unindexed, content='')",
        "fts5(x, content='', columnsize=0)",
        'fts4(x, content="")',
    ],
)
def test_a_contentless_table_is_compared_by_its_index(read, using):
    create = f"create virtual table f using {using}; insert into f(rowid, x) values "
    database = read(create + "(1, 'a'), (2, 'b')")
    assert [gap[:2] for gap in database.tables["f"].index_gaps] == [("extra", "a"), ("extra", "b")]
    assert database != read(create + "(1, 'b'), (2, 'a')")


@pytest.mark.parametrize("options", ["", ", columnsize=0", ", contentless_delete=1"])
def test_the_unindexed_columns_of_a_contentless_table_count(read, options):
    need_sqlite(3, 47)
    create = f"create virtual table f using fts5(x, y unindexed, content='', contentless_unindexed=1{options});"
    one, again, text, other = (
        read(f"{create} insert into f(rowid, x, y) values (1, {cells})")
        for cells in ("'a', 'k'", "'a', 'k'", "'b', 'k'", "'a', 'l'")
    )
    assert [table.fault for table in one.tables.values() if table.fault] == [] and one.fault is None
    assert one == again and one != text and one != other


def test_the_rowids_of_shapes_count(read):
    need_sqlite(module="geopoly")
    create = "create virtual table g using geopoly(a); insert into g(rowid, _shape, a) values"
    one, other = (read(f"{create} ({id}, '[[0,0],[1,0],[0,1],[0,0]]', 5)").tables["g"] for id in (1, 2))
    assert (one.columns, one.rows[0][::2], other.rows[0][::2]) == (("rowid", "_shape", "a"), (1, 5), (2, 5))


def test_stored_ranking_and_languages_count(read):
    database = read("""
        create virtual table f using fts5(x); insert into f(f, rank) values ('rank', 'bm25(2.0)');
        create virtual table g using fts4(x, languageid="lang"); insert into g(x, lang) values ('a', 3);""")
    assert SchemaItem("pragma", "f.rank", "f", "bm25(2.0)") in database.schema
    assert database.tables["g"] == Table(("rowid", "x", "lang"), ((1, "a", 3),), ("rowid",))


def test_an_rtree_is_compared_by_its_rows(read):
    tables = read("create virtual table r using RTREE(id, a, b); insert into r values (2, 0, 1), (1, 2, 3)").tables
    assert tables == {"r": Table(("id", "a", "b"), ((1, Real("2.0"), Real("3.0")), (2, Real("0.0"), Real("1.0"))))}


def test_an_endless_view_does_not_hang(read):
    database = read("""
        create view v as with recursive n(id) as (select 1 union all select id + 1 from n) select id, 'a' x from n;
        create virtual table f using fts5(x, content=v, content_rowid=id); create table t(a);""")
    assert "v" not in database.tables
    assert "endless view" in database.tables["f"].fault
    assert database.tables["t"] == Table(("a",))


def test_a_large_index_is_within_the_allowed_work(read):
    table = read("""
        create virtual table f using fts5(x);
        with recursive n(i) as (select 1 union all select i + 1 from n limit 200)
        insert into f select replace(hex(zeroblob(1000)), '00', 'a ') from n;""").tables["f"]
    assert (table.fault, len(table.rows), table.index_gaps) == (None, 200, ())
