"""Sampled cases, checks, and steps that one side does for both."""

import pytest
from support import python

ANSWERS = [{"kind": "stdout_regex", "pattern": r"^answer \d+$"}]


def by_turns(project, name, turns):
    """A script that does the next of `turns` each time that it runs."""
    count = project.root / name
    branches = " ".join(f"{number}) {turn};;" for number, turn in enumerate(turns, 1))
    return f'[ -z "$(ls -A)" ] || exit; touch used; echo >> {count}; case $(wc -l < {count}) in {branches} esac'


GOOD, BAD, SLOW = "echo answer $$", "echo sorry", "sleep 50"


@pytest.mark.parametrize(
    ("ref", "port", "status", "passes"),
    [
        ([GOOD, BAD, GOOD], [GOOD] * 3, "holds", ("2/3", "3/3")),
        ([GOOD] * 3, [SLOW, GOOD, GOOD], "holds", ("3/3", "2/3")),
        ([SLOW, GOOD, GOOD], [BAD, GOOD, BAD], "differs", ("2/3", "1/3")),
        ([BAD, BAD, GOOD], [BAD] * 3, "unstable", ("1/3", "0/3")),
    ],
)
def test_sampled_verdicts(project, ref, port, status, passes):
    case = {"sampled": True, "attempts": 3, "min_pass": 2, "checks": ANSWERS, "timeout": 1}
    (verdict,) = project.pair(by_turns(project, "r", ref), by_turns(project, "p", port), [case]).verdicts()
    assert (verdict["status"], verdict["passes"]) == (status, dict(zip(("ref", "port"), passes, strict=True)))


def test_only_the_ports_shortfall_can_be_declared(project):
    case = {"sampled": True, "checks": ANSWERS, "expected_fail": "no model yet"}
    assert project.pair(GOOD, BAD, [case]).outcomes() == ["known"]
    assert project.pair(BAD, BAD, [case]).outcomes() == ["unstable"]
    assert project.pair(GOOD, GOOD, [case]).outcomes() == ["xpass"]


def test_skipping_sampled_cases_is_complete_but_proves_nothing_alone(project):
    sampled = {"llm": True, "checks": ANSWERS}
    results = project.pair("true", cases=[{}, sampled]).json("run", "--no-sampled")
    assert (results["complete"], results["counts"]) == (True, {"same": 1, "skipped": 1})
    assert project.cases([sampled]).likewise("run", "--no-llm").returncode == 2


def test_checks_on_an_ordinary_case(project):
    off = {"compare": {"stdout": False}}
    cases = [
        {**off, "checks": [{"kind": "stdout_regex", "pattern": "[ab]"}, {"kind": "exit", "value": 3}]},
        {**off, "checks": [{"kind": "stdout_regex", "pattern": "a"}]},
        {**off, "checks": [{"kind": "stdout_regex", "pattern": "b"}]},
        {**off, "checks": [{"kind": "stdout_regex", "pattern": "b", "side": "port"}]},
        {**off, "checks": [{"kind": "stderr_regex", "pattern": "a"}]},
    ]
    outcomes = project.pair("echo a; exit 3", "echo b; exit 3", cases).outcomes()
    assert outcomes == ["same", "differs check", "error", "same", "error"]


def test_sql_checks(project):
    script = python(
        """
        import sqlite3
        for name in ("a.db", "b.db"):
            sqlite3.connect(name).executescript(f"create table t(n, s); insert into t values (2, '{name}')")
        """
    )
    made = project.root / "made.db"
    checks = [
        ("holds", {"sql": "select n from t", "op": ">=", "value": 2}),
        ("holds", {"sql": "select n / 4.0 from t", "value": 0.5}),
        ("holds", {"sql": "select s from t", "value": "b.db", "database": "b.*"}),
        ("holds", {"sql": "select max(n) from t where 0", "value": None}),
        ("unstable", {"sql": "select n from t", "op": "<", "value": 2}),
        ("unstable", {"sql": "select s from t", "op": "!=", "value": 2}),
        ("unstable", {"sql": "select n from t where 0", "op": "!=", "value": 1}),
        ("unstable", {"sql": "select n from t", "value": 2, "database": "*.db"}),
        ("unstable", {"sql": "delete from t returning n", "value": 2}),
        ("unstable", {"sql": f"vacuum into '{made}'", "value": None}),
        ("unstable", {"sql": f"attach '{made}' as other", "value": None}),
    ]
    cases = [{"sampled": True, "checks": [{"kind": "sql", "database": "a.db", **check}]} for _, check in checks]
    assert project.pair(script, cases=cases).outcomes() == [status for status, _ in checks]
    assert not made.exists()


OLD = 'case $1 in put) echo "v1 milk" > $TMPDIR/f; echo $$;; get) sed -n "s/^v1 //p" $TMPDIR/f;; *) exit 1;; esac'
NEW = 'case $1 in put) echo "v2 milk" > $TMPDIR/f; echo $$;; get) sed "s/^v. //" $TMPDIR/f;; *) exit 1;; esac'


def test_each_side_reads_what_one_wrote(project):
    firsts = [
        ({"argv": ["put"], "by": "ref"}, "same"),
        ({"shell": "subject put", "by": "ref"}, "same"),
        ({"argv": ["put"], "by": "port"}, "differs stdout"),
        ({"argv": ["fail"], "by": "ref"}, "error"),
        ({"argv": ["fail"], "by": "port"}, "differs exit"),
        ({"shell": "sleep 50", "timeout": 0.2, "by": "port"}, "differs exit"),
    ]
    cases = [{"steps": [first, {"argv": ["get"]}]} for first, _ in firsts]
    assert project.pair(OLD, NEW, cases).outcomes() == [expected for _, expected in firsts]


def test_a_shared_step_does_not_count_as_starting_a_side(project):
    steps = [{"shell": "subject put", "by": "ref"}, {"shell": "cat $TMPDIR/f"}]
    assert project.pair(OLD, NEW, [{"steps": steps}]).outcomes() == ["error"]


def test_a_call_by_one_side(project):
    module = (
        "print('loaded')\ndef put(): open('f', 'w').write('x')\ndef get(): return open('f').read()\ndef fail(): 1 / 0"
    )
    config = "".join(f'[{side}]\npython = {{module = "m", path = ["{side}"]}}\n' for side in ("ref", "port"))
    project.write({"ref/m.py": module, "port/m.py": module, "likewise.toml": config})
    firsts = [{"call": "put", "by": "ref"}, {"call": "fail", "by": "ref"}, {"call": "fail", "by": "port"}]
    project.cases([{"steps": [first, {"call": "get"}]} for first in firsts])
    assert project.outcomes() == ["same", "error", "differs exit"]


def test_a_check_on_the_reference_alone_shows_nothing_of_the_port(project):
    off = dict.fromkeys(["stdout", "stderr", "exit", "files"], False)
    case = {"compare": off, "checks": [{"kind": "exit", "side": "ref"}]}
    assert project.pair("echo a", "exit 1", [case]).outcomes() == ["error"]
    all_off = case | {"compare": off | {"databases": False}}
    assert "no check is for the port" in project.cases([all_off]).refusal("run")
    assert project.cases([all_off | {"checks": [{"kind": "exit", "side": "port"}]}]).outcomes() == ["differs check"]
