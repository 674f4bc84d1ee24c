"""The speed and memory of comparing large SQLite files. Usage: databases.py [NAME...]"""

import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from measure import Figure, Job, growth_of, main, need, peak_megabytes, ratio, suite_job

ROWS = 1_000_000
FILL = """
    CREATE TABLE orders(id INTEGER PRIMARY KEY, customer TEXT, amount REAL, note TEXT);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {rows})
    INSERT INTO orders SELECT i, 'customer ' || (i * 7919 % 100003), i % 10007 / 100.0, 'n' || nullif(i % 9, 0) FROM n;
"""
HASH_AND_CHECK = """import hashlib, os, sqlite3, subprocess
for name in ('ref.db', 'port.db'):
    subprocess.run(['cp', 'old.db', name], check=True)
    with open(name, 'rb') as file: hashlib.file_digest(file, 'sha256')
    print(*sqlite3.connect(name).execute('PRAGMA integrity_check').fetchone())
    os.remove(name)
"""


def make_files(folder: Path, rows: int) -> None:
    """Write old.db, and new.db with one row changed."""
    folder.mkdir(exist_ok=True)
    with closing(sqlite3.connect(folder / "old.db")) as db:
        db.executescript(FILL.format(rows=rows))
    shutil.copyfile(folder / "old.db", folder / "new.db")
    with closing(sqlite3.connect(folder / "new.db")) as db:
        db.executescript(f"UPDATE orders SET amount = -1 WHERE id = {rows // 2}")


def copying_job(folder: Path, ported: str, status: str) -> Job:
    """A run in which the reference leaves a copy of old.db, and the port one of `ported`."""
    ref, port = ["cp", str(folder / "old.db"), "app.db"], ["cp", "--", str(folder / ported), "app.db"]
    return suite_job(folder / status, ref, port, "cases: [{id: large, argv: []}]\n", {status: 1})


def changed(folder: Path) -> Iterator[Figure]:
    need("sqldiff")
    make_files(folder, ROWS)
    job = copying_job(folder, "new.db", "differs")
    sqldiff = Job(["sqldiff", "old.db", "new.db"], folder, lambda done: done.stdout.count("UPDATE") == 1)
    yield ratio("1,000,000 rows with one changed, against sqldiff", job, sqldiff, most=10, rounds=3)
    yield Figure("its memory", peak_megabytes(job), 200, " MB")


def identical(folder: Path) -> Iterator[Figure]:
    make_files(folder, ROWS)
    job = copying_job(folder, "old.db", "same")
    floor = Job([sys.executable, "-c", HASH_AND_CHECK], folder, lambda done: done.stdout == "ok\nok\n")
    yield ratio("two identical files, against copying, hashing and checking", job, floor, most=2, rounds=3)
    stored = sum(path.stat().st_size for path in (job.folder / ".likewise").rglob("*") if path.is_file())
    yield Figure("what is stored of them", stored / 1e6, 0.1, " MB")


def growth(folder: Path) -> Iterator[Figure]:
    make_files(folder / "large", ROWS)
    make_files(folder / "small", ROWS // 10)
    for what, ported, status in (("with one changed", "new.db", "differs"), ("in identical files", "old.db", "same")):
        large, small = (copying_job(folder / size, ported, status) for size in ("large", "small"))
        yield from growth_of(f"1,000,000 rows {what}, against 100,000", large, small)


if __name__ == "__main__":
    main(changed, identical, growth)
