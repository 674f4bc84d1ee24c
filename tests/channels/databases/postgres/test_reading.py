import pytest

from likewise.channels.databases.differences import database_differences
from likewise.channels.databases.postgres.client import connected
from likewise.channels.databases.postgres.reading import answer_to, read_database
from likewise.channels.databases.rows import LargeRows
from likewise.channels.databases.scope import compared_part
from likewise.core.case import Case, Check, Compare
from likewise.core.errors import Place
from likewise.core.observation import Answer, Real
from likewise.core.suite import Limits
from likewise.judge.comparators.table import Comparison

pytestmark = pytest.mark.slow
FUNCTION = "CREATE OR REPLACE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE $x$%s$x$; END$$"
# Each is done after the last, and is the first thing to differ from it. None changes nothing that is compared.
CHANGES = [
    ("CREATE TABLE t (id serial PRIMARY KEY, n numeric); INSERT INTO t (n) VALUES (1.0), (2)", "table t"),
    ("UPDATE t SET n = n WHERE id = 1", None),
    ("BEGIN; INSERT INTO t (n) VALUES (3); ROLLBACK", None),
    ("ANALYZE t; CREATE TEMP TABLE scratch (a int)", None),
    ("ALTER TABLE t ADD gone int; ALTER TABLE t DROP gone", None),
    ("UPDATE t SET n = 1.00 WHERE id = 1", "table t"),
    ("SELECT setval('t_id_seq', 1)", "position behind t.id"),
    ("CREATE SEQUENCE s", "sequence s"),
    ("SELECT nextval('s')", "position of s"),
    ("ALTER TABLE t ALTER n SET NOT NULL", "table t"),
    ("ALTER TABLE t ALTER n SET DEFAULT 1", "table t"),
    ("ALTER TABLE t ADD CONSTRAINT c CHECK (n > 0) NOT VALID", "constraint c on t"),
    ("ALTER TABLE t VALIDATE CONSTRAINT c", "constraint c on t"),
    ("CREATE INDEX i ON t (n)", "index i"),
    ("DROP INDEX i; create   index i on public.t using btree (n asc)", None),
    ("CREATE VIEW v AS SELECT 1 AS a", "view v"),
    ("CREATE OR REPLACE VIEW v AS SELECT 2 AS a", "view v"),
    ("CREATE MATERIALIZED VIEW m AS SELECT random()", "table m"),
    ("REFRESH MATERIALIZED VIEW m", "table m"),
    (FUNCTION % "a -- b", "function f()"),
    (FUNCTION % "a -- c", "function f()"),
    ("CREATE TRIGGER g AFTER DELETE ON t EXECUTE FUNCTION f()", "trigger g on t"),
    ("ALTER TABLE t DISABLE TRIGGER g", "trigger g on t"),
    ("CREATE TYPE mood AS ENUM ('a')", "type mood"),
    ("ALTER TYPE mood ADD VALUE 'b' BEFORE 'a'", "type mood"),
    ("CREATE DOMAIN d AS int; CREATE TYPE r AS RANGE (subtype = int); CREATE TYPE pair AS (a int)", "type pair"),
    ("ALTER DOMAIN d ADD CHECK (VALUE > 0)", "type d"),
    ("CREATE AGGREGATE total (int) (sfunc = int4pl, stype = int)", "function total(integer)"),
    ('CREATE SCHEMA o; CREATE TABLE o.t (a int); CREATE TABLE "o.t" (); CREATE TABLE "a\'%s:x" ()', "table o.t"),
    ('INSERT INTO "o.t" DEFAULT VALUES', 'table "o.t"'),
    ("CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p DEFAULT", "table p1"),
    ("INSERT INTO p1 VALUES (1)", "table p"),
    ("CREATE POLICY own ON t USING (n = 1)", "policy own on t"),
    ("ALTER TABLE t ENABLE ROW LEVEL SECURITY", "table t"),
    ("GRANT SELECT ON t TO PUBLIC", "table t"),
    ("REVOKE ALL ON FUNCTION f FROM PUBLIC", "function f()"),
    ("COMMENT ON COLUMN t.n IS 'x'", "table t"),
    ("CREATE RULE quiet AS ON DELETE TO o.t DO INSTEAD NOTHING", "rule quiet on o.t"),
    ("SELECT lo_from_bytea(7, 'a')", "table pg_largeobject"),
    ("SELECT lo_put(7, 0, 'b')", "table pg_largeobject"),
    ("CREATE EXTENSION citext", "extension citext"),
    ("CREATE STATISTICS st ON id, n FROM t", "statistics object public.st"),
    ("ALTER DATABASE reading SET work_mem = '5MB'", "setting work_mem"),
    ("SET TimeZone = 'Asia/Tokyo'; SET search_path = o; SET quote_all_identifiers = on", None),
]


@pytest.fixture
def db(server):
    with connected(server.clerk, "test") as admin:
        admin.run("CREATE DATABASE reading")
        with connected(server.clerk._replace(database="reading"), "test") as connection:
            yield connection
        admin.run("DROP DATABASE reading WITH (FORCE)")


def differing(one, other, **compare):
    comparison = Comparison(Case("", Place(""), (), Compare(**compare)))
    views = ([compared_part(comparison, each, "")] for each in (one, other))
    return [each.summary.partition(": ")[0] for each in database_differences("postgres", *views, None)]


def test_each_change_to_the_schema_or_the_rows_is_seen_and_no_other(db, tmp_path):
    before = read_database(db, str(tmp_path), Limits())
    for sql, item in CHANGES:
        db.run(sql)
        after = read_database(db, str(tmp_path), Limits())
        found = differing(before, after)
        assert item in found if item else not found, (sql, found)
        before = after


def test_cells_keep_their_types_and_every_digit(db, tmp_path):
    db.run("""SET TimeZone = 'Asia/Tokyo'; SET extra_float_digits = -5; SET bytea_output = escape; CREATE TABLE t AS
        SELECT 1 a, '1' b, 0.1::float8 + 0.2 c, 12345678901234567890.10 d, 'a'::bytea e, NULL::int f, true g,
        timestamptz '2020-01-01 09:00' h, '{"b":1,  "a":2}'::jsonb i, ARRAY[1, NULL] j, 'infinity'::date k""")
    numbers = Real("0.30000000000000004"), Real("12345678901234567890.10")
    texts = "true", "2020-01-01 00:00:00+00", '{"a": 2, "b": 1}', "{1,NULL}", "infinity"
    assert read_database(db, str(tmp_path), Limits()).tables["t"].rows == ((1, "1", *numbers, b"a", None, *texts),)

    def answer(sql):
        return answer_to(db, Check("sql", Place(""), sql=sql))

    assert answer("SELECT sum(a::bigint) FROM t WHERE b::text LIKE '1%';") == Answer(1)
    assert answer("SELECT g FROM t") == Answer(1)
    assert answer("SELECT 1 WHERE false").fault == "it gave no row"
    assert answer("SELECT 1; COMMIT; DROP TABLE t").fault
    assert answer("SELECT count(*) FROM t") == Answer(1)


def test_large_tables_stay_on_disk_and_one_past_the_limit_is_a_fault(db, tmp_path):
    db.run("CREATE TABLE t AS SELECT n, n / 3.0 AS x, repeat('x', 1000) AS text FROM generate_series(1, 2500) n")
    before = read_database(db, str(tmp_path), Limits())
    db.run("UPDATE t SET n = n WHERE n < 9")
    moved = read_database(db, str(tmp_path), Limits())
    db.run("UPDATE t SET x = 0 WHERE n = 2500")
    assert isinstance(before.tables["t"].rows, LargeRows)
    assert differing(before, moved) == []
    assert differing(before, read_database(db, str(tmp_path), Limits()), databases="rows") == ["table t"]
    assert "max_file_mb" in read_database(db, str(tmp_path), Limits(max_file_mb=1)).tables["t"].fault
