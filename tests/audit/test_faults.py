from likewise.audit.faults import texts_of
from likewise.core.case import Case, Step
from likewise.core.errors import Place
from likewise.core.observation import Database, Entry, Observation, Table

CASE = Case("", Place(""), (Step(),))


def test_a_long_table_gives_only_some_of_its_rows():
    tables = {"long": Table(("n",), tuple((n,) for n in range(5000))), "short": Table(("word",), (("milk",),))}
    *long, short = texts_of(CASE, Observation(databases={"cwd/a.db": Database(tables=tables)}), "databases")
    assert (len(long), short.where) == (200, "short.word")
    assert short.put("silk").databases["cwd/a.db"].tables == tables | {"short": Table(("word",), (("silk",),))}


def test_files_come_in_order_so_that_two_runs_line_up():
    seen = Observation(files={path: Entry("file", 0o644, b"x") for path in ("cwd/b", "cwd/a")})
    assert [text.where for text in texts_of(CASE, seen, "files")] == ["cwd/a", "cwd/b"]
