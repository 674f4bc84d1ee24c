import json
import random
import sqlite3
from contextlib import closing

import pytest
from judging import ignore, mask, run, tolerance, verdict
from support import python

from likewise.channels.databases import rows, sqlite
from likewise.channels.databases.rows import LargeRows
from likewise.observe.substitution import naming, path_substitution
from likewise.table import TABLES

NUMBERS = [1, 10, -1, 1.0, 1.5, -0.0, 1e16, float("inf"), 424242, 424242.5]
TEXTS = [
    "",
    "a",
    "a'b",
    "1",
    'a","b',
    "a\nb",
    "a\\nb",
    "é😀",
    "\x7f",
    "id7",
    "/box/f",
    "/boxes",
    "<sandbox>",
    "x424242",
]
KINDS = [NUMBERS, TEXTS, ["a", "b"], [*TEXTS, None], [*NUMBERS, *TEXTS, None, "a\0b", b"", b"/box", b"424242"]]
RULES = [
    ((), {}),
    ((), {"databases": "rows"}),
    ((), {"ignore": ignore("column", "t.a")}),
    ((), {"ignore": ignore("column", "t.a", "t.b", "t.c")}),
    ((), {"tolerance": tolerance("1")}),
    ((mask(r"\d+", "<n>", "databases", numbered=True),), {}),
    ((mask(r"\d+", "<n>", "stdout", "paths", numbered=True),), {}),
    ((mask(r"\d+", "", "paths"),), {}),
]


def file_of(path, cells):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("pragma synchronous = off")
        db.execute("create table t(c, a, b)")
        db.executemany("insert into t values (?, ?, ?)", cells)
        db.execute("update t set a = cast(x'61ff' as text) where rowid = 90 and a = 'a'")
    return {"": path.read_bytes()}


@pytest.mark.parametrize("seed", range(40))
def test_rows_on_disk_give_the_verdict_and_the_pin_of_rows_in_memory(tmp_path, monkeypatch, seed):
    for name, value in {"_SORTED_AT_ONCE": 2000, "_BLOCK": 400}.items():
        monkeypatch.setattr(rows, name, value)
    monkeypatch.setattr(sqlite, "_LARGEST_BATCH", 7)
    chance = random.Random(seed)
    kinds = chance.choices(KINDS, k=3)
    ref = [tuple(map(chance.choice, kinds)) for _ in range(120)]
    port = chance.sample(ref, 120 - seed % 3) + [tuple(map(chance.choice, kinds)) for _ in range(seed % 5 // 2)]
    files = [file_of(tmp_path / f"{at}.db", cells) for at, cells in enumerate((ref, port))]

    def observed(at, keep_at):
        database = sqlite.read_database(files[at], str(tmp_path), keep_at)
        seen = run(databases={"a1.db": database, "a2.db": database} if seed % 16 > 13 else {"a1.db": database})
        for substitution in (path_substitution("/box", "/"), naming({"secret:PIN": b"424242"})):
            seen = substitution.in_observation(TABLES, seen, str(tmp_path))
        return seen

    small, large = [observed(at, None) for at in (0, 1)], [observed(at, f"{tmp_path}/kept{at}") for at in (0, 1)]
    kept, loaded = (sides[0].databases["cwd/a1.db"].tables["t"].rows for sides in (large, small))
    assert isinstance(kept, LargeRows) and tuple(kept) == loaded
    masks, compare = RULES[seed % len(RULES)]
    expected = verdict(*small, *masks, **compare)
    assert expected.status != "error"
    assert verdict(*large, *masks, **compare) == verdict(small[0], large[1], *masks, **compare) == expected


def test_equal_files_are_not_read(tmp_path):
    database = sqlite.read_database(file_of(tmp_path / "a.db", [(1, 2, 3)] * 200), str(tmp_path), f"{tmp_path}/kept")
    (tmp_path / "kept").unlink()
    seen, paths = run(databases={"a.db": database}), path_substitution("/box", "/")
    ref, port = (paths.in_observation(TABLES, seen, str(tmp_path)) for _ in range(2))
    assert verdict(ref, port, mask("1", "2", "stdout"), ignore=ignore("column", "t.a")).status == "same"
    assert verdict(ref, port, mask("1", "2", "databases")).status == "error"


def test_a_cell_that_cannot_be_computed_is_a_fault_before_any_is_read(tmp_path):
    file_of(tmp_path / "a.db", [("{", 2, 3)] * 200)
    with closing(sqlite3.connect(tmp_path / "a.db")) as db:
        db.execute("alter table t add column d as (json(c))")
    database = sqlite.read_database({"": (tmp_path / "a.db").read_bytes()}, str(tmp_path), f"{tmp_path}/kept")
    assert "malformed JSON" in database.tables["t"].fault


def leaving(script):
    """A program that runs SQL, in which PIN is that variable's value and HERE its folder."""
    return python(f"""
        import os, sqlite3
        script = {script!r}.replace("PIN", os.environ.get("PIN", "0")).replace("HERE", os.getcwd())
        sqlite3.connect("a.db").executescript("pragma synchronous = off;" + script)
        """)


SMALL = "create table t(id, pin, half, folder, pad); insert into t values (0, PIN, PIN.5, 'HERE', '');"
BIG = f"""{SMALL} with recursive n(i) as (select 1 union all select i + 1 from n limit 299)
    insert into t select i, 0, 0.5, '', hex(zeroblob(4000)) from n;"""


@pytest.mark.parametrize("script", [SMALL, BIG], ids=["small", "large"])
def test_a_secret_in_a_number_is_never_stored_and_a_replay_gives_the_live_verdict(project, script):
    check = {"kind": "sql", "sql": "select pin from t", "op": ">", "value": 5}
    cases = [{"argv": ["right"], "secret_env": ["PIN"], "checks": [check]}, {"argv": ["wrong"], "secret_env": ["PIN"]}]
    port = leaving(script) + 'import sys\nif sys.argv[1] == "wrong": sqlite3.connect("a.db").executescript('
    project.pair(leaving(script), port + '"update t set folder = 1 where id = 0")', cases)
    project.env["PIN"] = "73914652"
    live = project.verdicts()
    assert [case["status"] for case in live] == ["same", "differs"]
    assert "pin=integer('<secret:PIN>'), half=real('<secret:PIN>.5'), folder='<sandbox>/cwd'" in json.dumps(live)
    assert project.likewise("record").returncode == 0
    stored = [path for path in project.root.rglob("*") if path.is_file()]
    assert any("recordings" in path.parts for path in stored)
    assert [path for path in stored if b"73914652" in path.read_bytes()] == []
    for project.env["PIN"] in ("73914652", "88888123"):
        replayed = project.verdicts("--replay")
        assert [(case["status"], case["differences"]) for case in replayed] == [
            (case["status"], case["differences"]) for case in live
        ]


def test_a_large_tables_rows_are_counted_but_not_stored(project):
    project.pair(leaving(BIG))
    assert project.outcomes("--allow-same") == ["same"]
    assert "t: 300 rows" in project.likewise("show", "c0").stdout
    assert sum(path.stat().st_size for path in (project.root / ".likewise").rglob("*") if path.is_file()) < 50_000
