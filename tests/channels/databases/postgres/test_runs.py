import os
import re

import pytest
from support import is_running, outcome, statuses_under_pytest, wait_for, why_uncontained

from likewise.channels.databases.postgres.address import address_of
from likewise.channels.databases.postgres.client import connected
from likewise.core.digest import digest_of
from likewise.core.errors import LikewiseError, Place
from likewise.core.settings import PostgresSettings

SCHEMA = "CREATE TABLE pay (id serial PRIMARY KEY, amount numeric, note text);\nCOPY pay (amount) FROM stdin;\n1\n\\.\n"
ENV = '[defaults]\nenv = {DB = "{postgres}"}\n'
PRIVATE = ENV + '[postgres]\nsetup = "schema.sql"\n'
SHARED = PRIVATE + 'url = "{env.SERVER}"\n'


def pair(project, psql, cases, config):
    """Sides that run the SQL in $REF and in $PORT, and do not connect if there is none."""
    ref, port = (f'echo "$DB"; [ -z "${name}" ] || {psql} -XqAt "$DB" -c "${name}"' for name in ("REF", "PORT"))
    return project.pair(ref, port, cases, config).write({"schema.sql": SCHEMA})


def case(ref, port=None, **keys):
    return {"env": {"REF": ref, "PORT": ref if port is None else port}, **keys}


def paying(amount, note="NULL"):
    return f"INSERT INTO pay (amount, note) VALUES ({amount}, {note})"


def databases_on(server):
    with connected(server.clerk, "test") as db:
        return sorted(db.run("SELECT datname FROM pg_database"))


@pytest.fixture
def shared(project, server):
    """The project, on the shared server. Afterwards that has the databases that it had before."""
    project.env["SERVER"] = server.clerk.url
    before = databases_on(server)
    yield project
    assert databases_on(server) == before


def test_verdicts(shared, psql, server):
    count = {"kind": "sql", "sql": "SELECT count(*) FROM pay", "value": 2}
    mask = {"on": ["databases"], "pattern": "[0-9a-f]{32}", "replace": "ID", "numbered": True, "why": "random"}
    seeding = {"shell": f'{psql} -Xq "$DB" -c "{paying(7)}"'}
    expected = [
        (case(paying(500), checks=[count]), "same"),
        (case(paying(500), paying(50)), "differs databases"),
        (case(paying(1.5), paying(1.51), compare={"tolerance": {"abs": 0.1}}), "same"),
        (case(paying(1), paying(2), compare={"ignore": [{"column": "pay.amount", "why": "varies"}]}), "same"),
        (case(paying(1, "md5(random()::text)"), normalize=[mask]), "same"),
        (case("SELECT", "CREATE INDEX ON pay (note); SELECT", compare={"databases": "rows"}), "same"),
        (case(paying(1), "BEGIN; " + paying(1), checks=[count]), "differs check databases"),
        (case("", "", steps=[seeding, {}]), "error"),
        (case("", "", steps=[{}, seeding]), "error"),
        (case("SELECT", steps=[seeding, {}, seeding]), "same"),
        (case("SELECT", steps=[{"shell": seeding["shell"] + "; subject"}]), "same"),
        (case("", ""), "error"),
        (case("DO 'BEGIN END'", "", compare={"databases": False}), "error"),
        (case("", "", postgres="optional"), "same"),
    ]
    cases = pair(shared, psql, [each for each, _ in expected], SHARED).verdicts()
    assert list(map(outcome, cases)) == [status for _, status in expected]
    assert "the port never connected" in cases[-2]["reason"]


def test_a_recording_holds_on_another_server_until_the_setup_changes(shared, psql, server):
    password = server.clerk.password
    cases = [case(paying(5, "current_database()")), case(paying(5), paying(6))]
    pair(shared, psql, cases, SHARED)
    assert shared.likewise("record").returncode == 0
    pair(shared, psql, cases, PRIVATE)
    assert shared.outcomes("--replay") == ["same", "differs databases"]
    assert shared.likewise("accept", "c1", "--why", "a fee").returncode == 0
    pair(shared, psql, cases, SHARED)
    assert shared.outcomes() == ["same", "known"]
    shared.write({"schema.sql": SCHEMA + "-- changed\n"})
    assert all("postgres.setup have changed" in each["reason"] for each in shared.verdicts("--replay"))
    assert not [path for path in shared.root.rglob("*") if path.is_file() and password.encode() in path.read_bytes()]


def test_the_password_of_a_url_is_a_secret_even_inside_an_archive(shared, server):
    ref, port = (f'echo "{start}$P" | tee a; tar czf out.tgz a; rm a' for start in ("x", "y"))
    shared.pair(ref, port, [{"env": {"P": "{postgres_password}"}}], SHARED).write({"schema.sql": ""})
    shown = shared.likewise("run").stdout
    assert "y<secret:postgres>" in shown
    assert "out.tgz" in shown
    assert server.clerk.password not in shown


@pytest.mark.parametrize(
    ("setup", "said"),
    [('"bad.sql"', r"bad.sql:2: ERROR: +syntax error"), ('"true"', "postgres.setup never connected")],
)
def test_a_setup_that_fails_is_refused(shared, setup, said):
    shared.pair("true", config=SHARED.replace('"schema.sql"', setup)).write({"bad.sql": "SELECT 1;\nSELEC 2;"})
    assert re.search(said, shared.refusal("run"))


def test_contained_sides_reach_a_private_server_with_no_rights_beyond_their_database(project, psql):
    if why := why_uncontained():
        pytest.skip(why)
    setting = "DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET app.x = 7', current_database()); END$$"
    rights = "SELECT rolsuper, rolcreatedb, current_setting('app.x') FROM pg_roles WHERE rolname = user"
    cases = [case(paying(5), paying(6)), case(rights, checks=[{"kind": "stdout_regex", "pattern": r"^f\|f\|7$"}])]
    project.temp.chmod(0o755)
    config = "contain = true\n" + (pair(project, psql, cases, PRIVATE).root / "likewise.toml").read_text()
    config = config.replace('"schema.sql"', f'"{psql} -f schema.sql -f more.sql"')
    project.write({"likewise.toml": config, "more.sql": setting})
    assert project.outcomes("-j", "1") == ["differs databases", "same"]
    assert os.listdir(project.temp) == []
    project.write({"likewise.toml": config + 'url = "postgresql://a@127.0.0.1:1/b"'})
    assert "a contained side may not use" in project.refusal("run")


@pytest.mark.parametrize("config", [PRIVATE, SHARED], ids=["private", "url"])
def test_nothing_is_left_after_a_kill(shared, psql, server, config, tmp_path):
    before, started = databases_on(server), tmp_path / "started"
    shared.temp.chmod(0o755)
    shared.pair(f'{psql} "$DB" -c "\\! touch {started}" -c "SELECT pg_sleep(100)"', config=config)
    with shared.write({"schema.sql": SCHEMA}).start("run") as process:
        wait_for(started.exists)
        pids = [int(path.read_text().split()[0]) for path in shared.temp.glob("*/server/data/postmaster.pid")]
        assert len(pids) == 1 if config == PRIVATE else databases_on(server) != before
        process.kill()
    wait_for(lambda: not os.listdir(shared.temp) and databases_on(server) == before and not any(map(is_running, pids)))


def test_each_worker_of_a_cluster_makes_its_own_databases(shared, psql, server, client):
    pair(shared, psql, [case(paying(5)), case(paying(5), paying(6))], PRIVATE + f'url = "{server.clerk.url}"')
    assert shared.outcomes("--cluster", client.scheduler.address) == ["same", "differs databases"]


def test_under_pytest(shared, psql, server, monkeypatch):
    monkeypatch.setenv("SERVER", server.clerk.url)
    pair(shared, psql, [case(paying(5)), case(paying(5), paying(6))], SHARED)
    assert list(statuses_under_pytest(shared.root).values()) == ["same", "differs"]


def test_a_case_changes_with_all_that_the_setup_reads(suite_of):
    def digest(setup, **files):
        files = {"a.sql": "\\ir b.sql\n", "b.sql": "", "steps/1.py": ""} | dict.fromkeys(files.values(), "changed")
        return digest_of(suite_of(config=f"[postgres]\n{setup}", files=files).cases[0])

    assert digest('setup = "a.sql"') == digest('setup = "a.sql"\nurl = "x"', other="steps/1.py")
    assert digest('setup = "a.sql"') != digest('setup = "a.sql"', included="b.sql")
    for setup in ('setup = "migrate --from=steps"', 'setup = ["migrate"]\nsources = ["steps/*.py"]'):
        assert digest(setup) != digest(setup, read="steps/1.py")
    assert "names no file" in suite_of(config='[postgres]\nsetup = "migrate"').warnings[0]
    for config, said in [(ENV, r"needs a \[postgres\] table"), (PRIVATE, "schema.sql cannot be read")]:
        with pytest.raises(LikewiseError, match=said):
            suite_of(config=config)


def test_urls(monkeypatch):
    def address(url):
        return address_of(PostgresSettings(Place("likewise.toml"), "", url=url))

    monkeypatch.setenv("WORD", "p@ss/#")
    assert address("postgres://u:{env.WORD}@[::1]").url == "postgresql://u:p%40ss%2F%23@[::1]:5432/postgres"
    assert address("postgresql://u@/d?host=/a").url == "postgresql://u@/d?host=/a&port=5432"
    for url in ("mysql://u:hush@h", "postgres://u:hush/x@h", "postgres://u:hush@h?dbname=real", "{env.NO_SUCH_URL}"):
        with pytest.raises(LikewiseError, match=r"postgres\.url") as refusal:
            address(url)
        assert "hush" not in str(refusal.value)
