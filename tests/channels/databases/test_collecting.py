from support import python

WRITER = python("""
    import os, sqlite3, sys
    word, name = sys.argv[1], "a" * 255 if sys.argv[1] == "long" else "a.db"
    db = sqlite3.connect("made", isolation_level=None)
    db.executescript("create table t(a, b); create index i on t(a); insert into t values (1, 2)")
    if word == "damaged":
        db.executescript("pragma writable_schema = on; update sqlite_master set sql = replace(sql, 't(a)', 't(b)')")
    if word in ("wal", "links"):
        db.executescript("pragma journal_mode = wal; insert into t values (3, 4)")
        os.rename("made-wal", "a.db-wal" if word == "wal" else "elsewhere")
        os.remove("made-shm")
    if word == "links":
        os.symlink("elsewhere", "a.db-wal")
        os.mkfifo("a.db-journal")
    os.rename("made", name)
    os._exit(0)
    """)


def test_a_database_is_read_with_the_regular_files_beside_it_and_checked(project):
    def case(word, rows):
        check = {"kind": "sql", "sql": "select count(*) from t", "op": "==", "value": rows}
        return {"argv": [word], "checks": [check], "compare": {"files": False, "databases": "rows"}}

    project.pair(WRITER, cases=[case("wal", 2), case("links", 1), case("long", 1), case("damaged", 1)])
    *whole, damaged = project.verdicts("--allow-same")
    assert [case["status"] for case in whole] == ["same"] * 3
    assert damaged["status"] == "error"
    assert "it fails integrity_check: row 1 missing from index i" in damaged["reason"]
