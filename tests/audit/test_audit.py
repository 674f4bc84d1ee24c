import json
import sys

import pytest
from support import python

TOOL = """
import datetime, json, os, sqlite3, sys, threading, time, uuid

class Store:
    def add(self):
        print("added")

def add():
    print("plain")

def unused():
    pass

def double(number):
    return {"value": number * 2, "at": time.time()}

def main(what, *rest):
    now = datetime.datetime.now().isoformat()
    if what == "hello":
        print("HELLO there" if {"--loud", "-ql"} & set(rest) else "hello there")
    elif what == "now":
        print(now)
    elif what == "mixed":
        print(f"job {uuid.uuid4()} pid {os.getpid()} at {now}, key k-{os.urandom(8).hex()}, 3 items")
    elif what == "id":
        print(uuid.uuid4())
    elif what == "json":
        print(json.dumps({"name": "a", "size": 3, "elapsed": time.time() % 1000}))
    elif what == "db":
        with sqlite3.connect("a.db") as db:
            db.execute("create table notes (id, text, created)")
            db.execute("insert into notes values (1, 'milk', ?)", [now])
    elif what == "junk":
        sys.stdout.buffer.write(os.urandom(200))
    elif what == "where":
        print(os.getcwd()[::-1])
    elif what == "secret":
        print("the token is", os.environ["TOKEN"])
    elif what == "thread":
        thread = threading.Thread(target=Store().add)
        thread.start()
        thread.join()
        sys.stdout.flush()
        os._exit(0)

if __name__ == "__main__":
    main(*sys.argv[1:])
"""
TIME = {"on": ["stdout"], "pattern": r"\d{4}-\d\d-\d\dT[\d:.]+", "replace": "<T>", "why": "clock"}
ID = {"on": ["stdout"], "pattern": "[0-9a-f-]{36}", "replace": "<ID>", "numbered": True, "why": "random"}


def mask(pattern):
    return [{"on": ["stdout"], "pattern": pattern, "replace": "x", "why": "lazy"}]


def suite(project, cases):
    sides = (
        f'[{side}]\ncommand = "{sys.executable} {side}/tool.py"\nsources = ["{side}/*.py"]\n'
        f'python = {{module = "tool", path = ["{side}"]}}\n'
        for side in ("ref", "port")
    )
    project.write({"ref/tool.py": TOOL, "port/tool.py": TOOL, "likewise.toml": "".join(sides)})
    return project.cases([{"id": name, **case} for name, case in cases.items()])


def audit(project):
    done = project.likewise("audit", "--json", "-")
    assert done.stdout, done.stderr
    return done, json.loads(done.stdout)


def test_finds_what_is_planted(project):
    planted = {
        "vacuous": {"argv": ["hello"], "compare": {"stdout": False}},
        "vacuous.call": {"call": "unused"},
        "vacuous.sampled": {"argv": ["now"], "sampled": True, "checks": [{"kind": "exit", "value": 0}]},
        "broad-mask": {"argv": ["hello"], "normalize": mask(".+")},
        "broad-mask.words": {"argv": ["hello"], "normalize": mask("[a-z]+")},
        "broad-mask.secret": {"argv": ["secret"], "secret_env": ["TOKEN"], "normalize": mask(".+")},
        "broad-mask.json": {"argv": ["json"], "compare": {"stdout": "json", "ignore": [{"json": "$.*", "why": "x"}]}},
        "broad-mask.table": {"argv": ["db"], "compare": {"ignore": [{"table": "notes", "why": "x"}]}},
        "idle-flag": {"argv": ["hello", "--width", "3"], "symbols": ["flag:hello/--width"]},
        "idle-flag.cluster": {"shell": "subject hello -xz 2>&1 | cat", "symbols": ["flag:-z"]},
        "idle-flag.absent": {"argv": ["hello"], "symbols": ["flag:--loud"]},
        "idle-claim": {"argv": ["thread"], "symbols": ["function:add#x", "method:Store.add"]},
    }
    project.env["TOKEN"] = "hunter2-hunter2"
    done, report = audit(suite(project, planted))
    assert [(each["case"], each["kind"]) for each in report["findings"]] == [(id, id.split(".")[0]) for id in planted]
    assert (done.returncode, report["format"], report["kind"]) == (1, 1, "audit")
    assert "stdout: hello there" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr


@pytest.mark.slow
def test_a_clean_suite_has_no_findings(project):
    clean = {
        "time": {"argv": ["now"], "normalize": [TIME]},
        "id": {"argv": ["id"], "normalize": [ID]},
        "path": {"argv": ["where"]},
        "column": {"argv": ["db"], "compare": {"ignore": [{"column": "notes.created", "why": "clock"}]}},
        "flags": {"argv": ["hello", "--loud", "-v"], "symbols": ["flag:--loud", "flag:-v#parse"]},
        "shell": {"shell": "subject hello '-ql' | sort -r", "symbols": ["flag:-l", "function:tool.main"]},
        "thread": {"argv": ["thread"], "mode": "pty", "symbols": ["method:add"], "serial": True},
        "by": {"steps": [{"argv": ["hello"], "by": "port"}, {"argv": ["hello"]}]},
        "sampled": {"argv": ["now"], "sampled": True, "checks": [{"kind": "stdout_regex", "pattern": "T"}]},
        "call": {
            "call": "double",
            "args": [2],
            "symbols": ["function:double"],
            "compare": {"ignore": [{"json": "$.at", "why": "clock"}]},
        },
    }
    done, report = audit(suite(project, clean))
    assert (done.returncode, report["findings"], report["notes"]) == (0, [], [])


@pytest.mark.slow
def test_proposed_rules_load_and_quiet_the_noise(project):
    noisy = {name: {"argv": [name]} for name in ("now", "mixed", "db", "junk")}
    noisy |= {"call": {"call": "double", "args": [2]}}
    details = {found["case"]: found["detail"] for found in audit(suite(project, noisy))[1]["findings"]}
    assert "no narrow rule" in details.pop("junk")
    assert "column: 'notes.created'" in details["db"]
    assert "json: '$.at'" in details["call"]
    lines = ["cases:"]
    for name, detail in details.items():
        keys = [f"{key}: {json.dumps(value)}" for key, value in noisy[name].items()]
        lines += [f"- id: {name}", *(f"  {line}" for line in keys + detail.split("\n")[1:])]
    (project.root / "cases/all.json").unlink()
    project.write({"cases/all.yaml": "\n".join(lines)})
    assert project.outcomes() == ["same"] * 4


def test_what_cannot_be_traced_gets_a_note(project):
    project.pair(python("print(1)"), "echo 1", [{"symbols": ["function:main"]}])
    done, report = audit(project)
    assert (done.returncode, report["findings"]) == (0, [])
    assert "could not be traced" in report["notes"][0]["detail"]


def test_a_reference_that_errs_is_not_audited(project):
    done, report = audit(project.pair("sleep 9", "echo", [{"timeout": 0.1}]))
    assert done.returncode == 2
    assert "timed out" in report["errors"][0]["detail"]


def test_a_broad_tolerance_on_arrays_and_tables(project):
    import numpy
    import pyarrow.parquet

    numpy.save(project.root / "a.npy", [[1e-20, 2e-20], [3e-20, 4e-20]])
    pyarrow.parquet.write_table(pyarrow.table({"x": [1e-20, 2e-20]}), project.root / "a.parquet")
    cases = [
        {
            "id": f"{name}-{bound}",
            "argv": [str(project.root / f"a.{name}")],
            "compare": {"formats": [{"glob": "out", "as": name}], "tolerance": {bound: 1e-9}},
        }
        for name in ("npy", "parquet")
        for bound in ("abs", "rel")
    ]
    done = project.pair('cp "$1" out', 'cat "$1" >out', cases).likewise("audit")
    found = [line.split()[:2] for line in done.stdout.splitlines() if line.startswith("broad")]
    assert found == [["broad-tolerance", "npy-abs"], ["broad-tolerance", "parquet-abs"]], done.stdout
