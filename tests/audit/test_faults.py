import pytest
from judging import case, ignore, mask, run, stored, table, tolerance

from likewise.audit.broad_masks import broad_masks
from likewise.audit.broad_tolerances import broad_tolerances
from likewise.audit.faults import texts_of
from likewise.core.case import Case, Comparator, Step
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


@pytest.mark.parametrize(
    ("name", "output", "what", "broad", "narrow"),
    [
        ("csv", b"id,text\n1,milk\n,tea\n,rice\n", "column", "text", "id"),
        ("yaml", b"id: 1\nitems:\n  first: milk\n  second: tea\n", "json", "$.items.*", "$.id"),
    ],
)
def test_faults_are_planted_in_a_formats_values(name, output, what, broad, narrow):
    def found(target):
        return list(broad_masks(case(stdout=Comparator(name), ignore=ignore(what, target)), run(output), run(output)))

    assert [remark.kind for remark in found(broad)] == ["broad-mask"]
    assert found(narrow) == []


def test_markup_does_not_dilute_the_faults_in_xml():
    seen = run(b'<catalogue><product name="milk">fresh</product></catalogue>')
    (remark,) = broad_masks(case(mask(r'(?<=[">])\w+', "x"), stdout=Comparator("xml")), seen, seen)
    assert "hides 2 of 2 faults" in remark.detail


@pytest.mark.parametrize(
    ("name", "output", "options", "said"),
    [
        ("numbers", b"1 2 3 1.5e-20\n", {"tolerance": tolerance("1e-9")}, "1.65E-20 for 1.5e-20"),
        ("numbers", b"1700000000 1.5\n", {"tolerance": tolerance(rel="1e-6")}, None),
        ("json", b"[1700000000, 1.5]", {"tolerance": tolerance(rel="1e-6")}, "1700000001 for 1700000000"),
        ("yaml", b"a: 1.5", {"tolerance": tolerance(rel="0.5")}, "1 of 1 number"),
        ("csv", b"t,x\n1700000000,1.5\n", {"columns": {"x": {"rel": 1e-6}}}, None),
        ("csv", b"t,x\n1700000000,1.5\n", {"columns": {"x": {"abs": 1.0}}}, "off by a tenth"),
    ],
)
def test_a_broad_tolerance(name, output, options, said):
    remarks = broad_tolerances(case(stdout=Comparator(name, options)), run(output))
    assert [said in remark.detail for remark in remarks] == ([True] if said else [])


def test_a_tolerance_is_audited_in_databases_and_not_blamed_for_an_ignore():
    seen, loose = stored(t=table("a", (15,))), tolerance("9")
    assert len(list(broad_tolerances(case(tolerance=loose), seen))) == 1
    assert not list(broad_tolerances(case(tolerance=loose, ignore=ignore("column", "t.a")), seen))


@pytest.mark.parametrize(("cell", "later", "is_broad"), [(None, None, True), (b"a", b"a", True), (b"a", b"b", False)])
def test_an_ignore_that_hides_steady_nulls_or_blobs_is_broad(cell, later, is_broad):
    seen, other = (stored(t=table("id", (1,)), bare=table("data", *[(each,)] * 3)) for each in (cell, later))
    found = list(broad_masks(case(ignore=ignore("table", "bare")), seen, other))
    assert ["bare.data: " in remark.detail for remark in found] == ([True] if is_broad else [])


def test_nulls_do_not_make_a_broad_mask_look_narrow():
    seen = stored(t=table("word", ("milk",)), bare=table("a b c", *[(None, None, None)] * 200))
    assert [remark.kind for remark in broad_masks(case(mask(".+", "", "databases")), seen, seen)] == ["broad-mask"]
