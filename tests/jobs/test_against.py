"""A suite is loosened in every way that the config allows, and `check --against` names each."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from support import Project, need, sh, why_uncontained

from likewise.core.case import Case, Compare, Step
from likewise.core.errors import Place
from likewise.jobs.against.changes import changes_between
from likewise.jobs.check import Gate, check, open_project
from likewise.run.plan import Options
from likewise.workers import pool

pytestmark = pytest.mark.slow
SIDES = '[ref]\ncommand = "ref/tool"\n[port]\ncommand = "port/tool"\n'
WHY = {"why": "it is fine"}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    need("git")
    (root := tmp_path / "project").mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(pool, "_may_fork", True)
    return Project(root, tmp_path)


def commit():
    for words in ("init -q", "add -A", "-c user.name=t -c user.email=t@example.org commit -qm terms"):
        subprocess.run(["git", *words.split()], check=True)


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def stages(against="HEAD", **options):
    return {each.name: each for each in check(open_project(None), Options(jobs=1, **options), Gate(against=against))}


def loosened(**options):
    """What `--against` names in a project that passes every other stage, each with its reason and changes."""
    *others, against = stages(**options).values()
    assert [each[:4] for each in others if each.exit_status] == []
    assert against.subject, against.details
    assert against.exit_status == bool(against.subject.loosenings)
    return {each.name: " ".join([each.reason, *each.changes]) for each in against.subject.loosenings}


# Each side runs its first argument, and the port has its own value of $v.
EVAL = {"ref/tool": sh('v=1; eval "$1"'), "port/tool": sh('v=2; eval "$1"')}
ECHO = {"argv": ["echo $v"]}
FILE = {"argv": ["echo $v >out.json"]}
CALLS = {"argv": ["curl $v"], "stubs": {"curl": [{}]}}
WAYS = {
    "stdout-off": (ECHO, {"compare": {"stdout": False}}, "compare.stdout: bytes -> none"),
    "presence": (ECHO, {"compare": {"stdout": "presence"}}, "compare.stdout: bytes -> presence"),
    "stderr-off": ({"argv": ["echo $v >&2"]}, {"compare": {"stderr": False}}, "compare.stderr"),
    "exit": ({"argv": ["exit $v"]}, {"compare": {"exit": "success"}}, "compare.exit: true -> success"),
    "files-off": (FILE, {"compare": {"files": False}}, "compare.files: true -> false"),
    "files-glob": ({"argv": ["echo $v >out.json; touch a.txt"]}, {"compare": {"files": [{"glob": "*.txt"}]}}, "*.txt"),
    "formats": (FILE, {"compare": {"formats": [{"glob": "*.json", "as": "presence"}]}}, "compare.formats: added"),
    "option": (
        ECHO | {"compare": {"stdout": "json"}},
        {"compare": {"stdout": {"as": "json", "tolerance": {"abs": 2}}}},
        "json -> json {tolerance: {abs: 2.0}}",
    ),
    "through": (ECHO, {"compare": {"stdout": {"through": "tr 2 1", **WHY}}}, "through: tr 2 1"),
    "tolerance": (
        ECHO | {"compare": {"stdout": "json"}},
        {"compare": {"stdout": "json", "tolerance": {"abs": 2}}},
        "compare.tolerance: none -> {abs: 2.0}",
    ),
    "ignore": (FILE, {"compare": {"ignore": [{"file": "out.json", **WHY}]}}, "compare.ignore: added"),
    "mask": (ECHO, {"normalize": [{"pattern": r"\d", "replace": "N", "on": ["stdout"], **WHY}]}, r"normalize: added"),
    "effects": (
        {"argv": ["[ $v = 1 ] || touch $TMPDIR/litter"], "compare": {"effects": True}},
        {"compare": {}},
        "compare.effects",
    ),
    "outgoing": (CALLS, {"compare": {"outgoing": False}}, "compare.outgoing"),
    "step": ({"steps": [ECHO]}, {"steps": [ECHO | {"compare": {"stdout": False}}]}, "steps[0].compare.stdout"),
    "step-gone": ({"steps": [ECHO, {}]}, {"steps": [{}]}, "steps: removed {argv: [echo $v]"),
    "by": ({"steps": [ECHO, {}]}, {"steps": [ECHO | {"by": "ref"}, {}]}, "steps[0].by: none -> ref"),
    "expected-fail": (ECHO, {"expected_fail": "later"}, "expected_fail: none -> gap"),
    "sampled": (ECHO, {"sampled": True, "checks": [{"kind": "exit", "value": 0}]}, "sampled: false -> true"),
    "checks": (
        ECHO | {"compare": {"stdout": False}, "checks": [{"kind": "stdout_regex", "pattern": "1"}]},
        {"checks": []},
        "checks: removed",
    ),
    "timeout": ({"argv": ["[ $v = 1 ] || sleep 0.6"], "timeout": 0.4}, {"timeout": 30}, "timeout: 0.4 -> 30"),
    "argv": (ECHO, {"argv": ["echo"]}, "argv: [echo $v] -> [echo]"),
    "stdin": ({"argv": ["head -n $v"], "stdin": "a\nb\n"}, {"stdin": "a\n"}, r"stdin: 'a\nb\n' -> 'a\n'"),
    "fixture": ({"argv": ["head -n $v f"], "files": {"f": "a\nb\n"}}, {"files": {"f": "a\n"}}, "files[0].content"),
    "env": ({"argv": ["echo ${V:-$v}"]}, {"env": {"V": "3"}}, "env.V: not set -> 3"),
    "stub": (
        {"argv": ["curl || echo $v"], "stubs": {"curl": [{"exit": 1}]}},
        {"stubs": {"curl": [{"exit": 0}]}},
        "stubs.curl[0].exit: 1 -> 0",
    ),
}
WAYS |= {
    name: ({"argv": [script], "compare": {"stdout": kind}}, {"compare": {"stdout": {"as": kind, name: value}}}, name)
    for name, value, kind, script in [
        ("unordered", ["$"], "json", 'echo "[$v, $((3 - v))]"'),
        ("key", "k", "csv", r"printf 'k\n%s\n' $v $((3 - v)) | awk '!seen[$0]++'"),
        ("columns", {"n": {"abs": 2}}, "csv", "echo n; echo $v"),
        ("separator", ";", "csv", """[ $v = 1 ] && echo 'a;b' || echo 'a;"b"'"""),
        ("ignore_indentation", True, "xml", "echo '<a>'; printf %${v}s; echo '<b/></a>'"),
        ("ignore_container", True, "archive", "python3 -IS pack.py $v"),
    ]
}
WAYS["ignore_container"][0]["files"] = {
    "pack.py": """import io, sys, tarfile, zipfile
out = io.BytesIO()
if sys.argv[1] == "1":
    with zipfile.ZipFile(out, "w") as packed:
        member = zipfile.ZipInfo("a")
        member.external_attr = 0o100644 << 16
        packed.writestr(member, "")
else:
    with tarfile.open(fileobj=out, mode="w") as packed:
        packed.addfile(tarfile.TarInfo("a"))
sys.stdout.buffer.write(out.getvalue())
"""
}
# The same for calls and requests: `run` evaluates its argument, and the server sets the cookies that a target names.
LIBRARY = """import http.server, os, sqlite3
def run(code):
    return eval(code)
def store(sql):
    sqlite3.connect("a.db").executescript(sql.replace("$v", str(v))).connection.close()
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        for cookie in ("same=0", f"own={v}") if self.path == "/login" else ():
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(self.path.replace("v", str(v)).encode())
if __name__ == "__main__":
    http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
ALL_KINDS = "".join(
    f"""[{side}]
command = "{side}/tool"
python = {{ module = "lib", path = ["{side}"] }}
serve = {{ command = "{sys.executable} -IS {side}/lib.py" }}
"""
    for side in ("ref", "port")
)
TABLE = {"call": "store", "args": ["create table t (n); insert into t values ($v)"]}


def login_and_use(cookie):
    login = {"http": "GET /login", "capture": {"id": {"cookie": cookie}}, "compare": {"response": False}}
    return {"steps": [login, {"http": "GET /{id}"}]}


WAYS |= {
    "result": ({"call": "run", "args": ["[(), []][v - 1]"]}, {"compare": {"result": "loose"}}, "result: true -> loose"),
    "errors": ({"call": "run", "args": ["{}[v]"]}, {"compare": {"errors": "type"}}, "compare.errors: true -> type"),
    "args": ({"call": "run", "args": ["v"]}, {"args": ["0"]}, "call.args"),
    "schema": (
        {"call": "store", "args": ["create table t (n default $v); insert into t values (0)"]},
        {"compare": {"databases": "rows"}},
        "compare.databases: true -> rows",
    ),
    "column": (TABLE, {"compare": {"ignore": [{"column": "t.n", **WHY}]}}, "t.n"),
    "response": ({"http": "GET /v"}, {"compare": {"response": "presence"}}, "compare.response: true -> presence"),
    "header": ({"http": "GET /login"}, {"compare": {"ignore": [{"header": "Set-*", **WHY}]}}, "Set-*"),
    "capture": (login_and_use("own"), login_and_use("same"), "capture.id.source: own -> same"),
}
# Those by which a case can be looser than the others from the start.
UNFAIR = ["presence", "exit", "files-off", "formats", "option", "through", "ignore", "mask", "step", "sampled"]


def test_every_way_to_loosen_a_case_is_named(repo):
    assert {key for _, after, _ in WAYS.values() for key in after.get("compare", ())} | {"effects"} == {
        *Compare._fields
    }
    repo.write({"ref/lib.py": f"v = 1\n{LIBRARY}", "port/lib.py": f"v = 2\n{LIBRARY}"})
    repo.write(EVAL | {"likewise.toml": ALL_KINDS}).cases([{"id": id, **way[0]} for id, way in WAYS.items()])
    commit()
    repo.cases([{"id": id, **before, **after} for id, (before, after, _) in WAYS.items()])
    found = loosened()
    assert {id: found.get(id) for id, (*_, change) in WAYS.items() if change not in found.get(id, "")} == {}


def test_only_what_changed_runs_twice_and_what_is_stricter_added_or_renamed_is_fine(repo):
    def logged(name):
        return {"id": name, "argv": [f"echo {name} >>{repo.temp}/log"]}

    known = {"id": "known", **ECHO, "expected_fail": "later"}
    mended = {"id": "mended", "argv": ["echo"]}
    before = [logged("kept"), logged("strict") | {"compare": {"stdout": False}}, known, {"id": "old-name"}]
    repo.write(EVAL | {"likewise.toml": SIDES}).cases([*before, mended | {"expected_fail": "later"}])
    commit()
    repo.cases([logged("added"), logged("kept"), logged("strict"), known, {"id": "new-name"}, mended])
    repo.write({"port/tool": EVAL["port/tool"] + "# edited\n", "cases/fixtures/new": ""})
    assert loosened() == {}
    assert sorted((repo.temp / "log").read_text().split()) == ["added"] * 2 + ["kept"] * 2 + ["strict"] * 4


def test_a_case_that_still_fails_is_no_news(repo):
    repo.write(EVAL | {"likewise.toml": SIDES}).cases([ECHO])
    commit()
    repo.cases([ECHO | {"timeout": 9}])
    assert [stage.exit_status for stage in stages().values()] == [1, 0]


def pin_of(case):
    digest = stages()["run"].subject.cases[0].verdict.pin
    return json.dumps({"format": 1, "kind": "known", "known": [{"case": case, "as": "gap", "digest": digest, **WHY}]})


def test_a_new_pin_is_named_and_so_is_a_gap_that_is_now_called_intended(repo):
    repo.write(EVAL | {"likewise.toml": SIDES}).cases([ECHO])
    commit()
    repo.write({"likewise.known.yaml": pin_of("c0")})
    assert "pin: none ->" in loosened()["c0"]
    commit()
    edit("likewise.known.yaml", "gap", "intended")
    assert "no longer counts as a gap" in loosened()["c0"]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"likewise.toml": SIDES + "[defaults]\ncompare.stdout = false"}, "compare.stdout"),
        ({"likewise.toml": 'cases = ["cases/more.json"]\n' + SIDES}, "is gone"),
        ({"likewise.toml": SIDES.replace("[port]", 'env.V = "2"\n[port]')}, "ref.env.V: not set -> 2"),
        ({"ref/tool": sh("echo 2")}, "the reference's files: ref/tool"),
        ({"ref/value": "echo 2"}, "other files: ref/value"),
        ({"ref/override": "V=2"}, "other files: ref/override"),
        (
            {"ref/value": "echo 2", "likewise.toml": SIDES + 'sources = ["ref/value"]'},
            "other files: ref/value",
        ),
    ],
)
def test_what_all_cases_share(repo, files, named):
    ref = sh('cd "${0%/*}"; [ -f override ] && . ./override; . ./value')
    repo.write({"ref/tool": ref, "ref/value": "echo ${V:-1}", "port/tool": sh("echo 2"), "likewise.toml": SIDES})
    repo.cases([{}]).write({"cases/more.json": '{"cases": [{"id": "blind", "compare": {"stdout": false}}]}'})
    commit()
    repo.write(files)
    found = loosened()
    assert list(found) == ["c0"]
    assert named in found["c0"]


def test_a_limit(repo):
    repo.pair("true", "head -c 3000 /dev/zero", [{"compare": {"stdout": False}}], "[limits]\nmax_output_mb = 0.001")
    commit()
    edit("likewise.toml", "0.001", "1")
    assert "limits.max_output_mb: 0.001 -> 1" in loosened()["c0"]


def test_a_converter_is_the_revisions_own(repo):
    case = ECHO | {"compare": {"stdout": {"through": "sh cases/fixtures/convert.sh", **WHY}}}
    repo.write(EVAL | {"likewise.toml": SIDES, "cases/fixtures/convert.sh": "cat"}).cases([case])
    commit()
    repo.write({"cases/fixtures/convert.sh": "tr 2 1"})
    assert "convert.sh" in loosened()["c0"]


def test_the_checkout_has_ignored_files_and_its_paths_read_as_the_projects(repo):
    script = 'cat "${0%/*}/../data/big"; dirname "${0%/*}"'
    repo.pair(script, script + " # too").write({"data/big": "x", ".gitignore": "data/\n"})
    commit()
    repo.write({"notes.txt": "any other file may be the reference's"})
    assert loosened() == {}


def test_a_reference_with_a_build_is_built_from_the_revision(repo):
    config = SIDES.replace("[port]", 'build = "cp ref/source ref/tool"\n[port]')
    repo.write({"ref/source": sh("echo 1"), "port/tool": sh("echo 2"), "likewise.toml": config}).cases([{}])
    repo.write({".gitignore": "ref/tool"})
    commit()
    edit("ref/source", "1", " 2")
    assert "ref/source" in loosened()["c0"]


def test_a_port_that_is_pointed_at_the_reference(repo):
    repo.pair("echo 1", "echo 2")
    commit()
    edit("likewise.toml", '"port/tool"', '"env ref/tool"')
    assert "now starts the reference's ref/tool" in loosened()["[port]"]


def test_a_recording_and_a_case_that_is_now_skipped(repo):
    repo.pair("echo right", "echo wrong", [{}, {"argv": ["a"], "compare": {"stdout": False}}])
    assert repo.likewise("record").returncode == 0
    commit()
    edit("recordings/c0.json", "right", "wrong")
    repo.cases([{}, {"argv": ["a"], "sampled": True, "checks": [{"kind": "exit", "value": 0}]}])
    found = loosened(replay=True, no_sampled=True)
    assert "its recording" in found["c0"]
    assert "is skipped" in found["c1"]


@pytest.mark.parametrize("key", ["contain", "independent"])
def test_containment_and_independence(repo, key):
    if why := why_uncontained():
        pytest.skip(why)
    port = 'exec "${0%/*}/../ref/tool"' if key == "independent" else f"echo >{repo.temp}/outside && echo 1"
    line = f"{key} = true\n"
    repo.pair("echo 1", port).write({"likewise.toml": SIDES + line if key == "independent" else line + SIDES})
    commit()
    repo.write({"likewise.toml": SIDES, "notes.txt": ""})
    assert f"{key}: true -> false" in loosened()["c0"]


LEDGER = """[ref]
command = "ref/tool"
sources = ["ref/*.py"]
[port]
command = "port/tool"
sources = ["port/*.py"]
[ledger]
kinds = ["function", "class"]
"""


@pytest.mark.parametrize(
    ("old", "new", "name", "named"),
    [
        (', "class"]', "]", "class:b.B", "is gone ledger.kinds"),
        ("ref/*.py", "ref/a.py", "class:b.B", "is gone ref.sources"),
        ("kinds", 'waive = [{symbol = "class:*", why = "hard"}]\nkinds', "class:b.B", "now waived ledger.waive: added"),
        (LEDGER[LEDGER.index("[ledger]") :], "", "[ledger]", "is gone"),
    ],
)
def test_the_ledger(repo, old, new, name, named):
    repo.pair("echo 1", "echo  1", [{"symbols": ["function:f"]}])
    repo.write({"ref/a.py": "def f(): 1", "ref/b.py": "class B: 1", "port/a.py": "", "likewise.toml": LEDGER})
    commit()
    edit("likewise.toml", old, new)
    found = loosened()
    assert named in found.get(name, ""), found


def test_a_symbol_that_an_added_known_difference_waives_and_a_rename(repo):
    repo.write(EVAL | {"ref/a.py": "def f(): 1", "port/a.py": "", "likewise.toml": LEDGER}).cases([{}])
    commit()
    repo.write({"ref/a.py": "def f(): 1"}).cases([{}, ECHO | {"symbols": ["function:f"]}])
    digest = stages()["run"].subject.cases[1].verdict.pin
    pins = [{"case": "c1", "as": "intended", "digest": digest, **WHY}]
    repo.write({"likewise.known.yaml": json.dumps({"format": 1, "kind": "known", "known": pins})})
    edit("likewise.toml", "kinds", 'rename = {"function:f" = "g"}\nkinds')
    (loosening,) = stages()["against"].subject.loosenings
    assert str(loosening) == "symbol function:a.f passes only because it is now waived"
    assert "ledger.rename: added {symbol: function:f, name: g}" in loosening.changes


WORDS = SIDES + '[[ledger.extract]]\nkind = "word"\nfiles = ["words"]\npattern = "(\\\\S+)"\n'
NARROW = {"normalize": [{"pattern": r"\d", "replace": "N", "on": ["stdout"], **WHY}]}
JOB = {"normalize": [{"pattern": r"job \d+", "replace": "job", "on": ["stdout"], **WHY}]}
CLOCK = {"normalize": [{"pattern": r"\d{19}", "replace": "T", "on": ["stdout"], **WHY}]}


def test_an_added_case_proves_nothing_on_terms_that_the_revision_did_not_have(repo):
    unfair = {id: {**before, **after} for id, (before, after, _) in WAYS.items() if id in UNFAIR}
    unfair |= {"script": {"shell": "subject 'echo $v' >/dev/null; subject 'echo a'"}, "pinned": ECHO | NARROW}
    unfair |= {"inner-script": {"shell": "sh go", "files": {"go": "subject 'echo a $v' | cut -c1"}}}
    fair = {
        "plain": {"argv": ["echo a"]},
        "needless": {"argv": ["echo 1"], **NARROW},
        "usual": {"argv": ["echo $v >&2"]},
        "clock": {"argv": ["date +%s%N"], **CLOCK},
        "pipe": {"shell": "subject 'seq 30000' | head -n 1"},
        "signal": {
            "shell": "subject 'echo a; touch up; exec sleep 9' >log & until [ -e up ]; do :; done; kill $!; wait"
        },
        "merged": {"shell": "subject 'for n in $(seq 200); do echo a; echo b >&2; done' 2>&1"},
        "familiar": {"argv": ["echo job $$"], **JOB},
    }
    unfair["stderr-off"] = {"argv": ["[ $v = 1 ] || echo >&2"], "compare": {"stderr": False}}
    config = WORDS + '[defaults]\ncompare.stderr = "presence"\n'
    old = [{"id": "old", "argv": ["echo a job $$"], **JOB}, {"id": "pinned", **ECHO, "expected_fail": "later"}]
    repo.write(EVAL | {"likewise.toml": config, "words": " ".join(unfair | fair)}).cases(old)
    commit()
    added = [{"id": id, "symbols": [f"word:{id}"], **case} for id, case in (unfair | fair).items()]
    repo.cases([old[0], *added, {"id": "idle", **ECHO, **NARROW}])
    done = stages()
    review = done["against"].subject
    assert done["run"].exit_status == 0
    assert {each.name for each in review.loosenings} == set(unfair)
    assert review.harmless[-2:] == [
        "added cases that prove that with a script, which may discard files: merged, pipe, signal",
        "added cases that have rules which most of HEAD's lack: needless, clock, familiar and 1 more",
    ]


PYTHON_SIDES = f"""[ref]
command = "{sys.executable} -B ref/tool.py"
sources = ["ref/*.py"]
coverage = "python"
[port]
command = "port/tool"
"""


def test_lines_that_are_won_by_an_edit_of_the_reference_or_by_a_new_mask(repo):
    source = "import sys\nprint('a b c')\nif sys.argv[1:]:\n    print(1)\nif sys.argv[2:]:\n    print(3)\n"
    files = {"ref/tool.py": source, "port/tool": sh('echo a b c; [ -z "$1" ] || echo 2'), "likewise.toml": PYTHON_SIDES}
    repo.write(files).cases([{}])
    commit()
    repo.write({"ref/tool.py": source.partition("if sys.argv[2:]")[0]}).cases([{}, {"argv": ["x"], **NARROW}])
    found = loosened()
    assert list(found) == ["c1", "ref.coverage"]
    assert "is higher only because of what changed since HEAD the reference's files" in found["ref.coverage"]


def test_naming_tests_is_a_loosening_only_if_they_were_measured(repo):
    files = {"ref/tool.py": "print(1)", "port/tool": sh("echo 1"), "likewise.toml": PYTHON_SIDES}
    repo.write(files | dict.fromkeys(["ref/test_in.py", "test_out.py"], "def test_it(): pass")).cases([{}])
    commit()
    repo.write({"likewise.toml": PYTHON_SIDES + '[ledger]\ntests = ["**/test_*.py"]'})
    (loosening,) = stages()["against"].subject.loosenings
    assert loosening.changes == ("now among ledger.tests: ref/test_in.py",)


def test_committed_bytecode_is_a_change(repo):
    repo.pair('cat "${0%/*}"/__pycache__/* 2>/dev/null || echo 1', "echo 2")
    commit()
    repo.write({"ref/__pycache__/tool.pyc": "2\n"})
    subprocess.run(["git", "add", "-f", "ref"], check=True)
    assert "ref/__pycache__/tool.pyc" in loosened()["c0"]


def test_a_reference_at_head_is_the_revisions_own(repo):
    repo.write(
        {"tool": sh("echo 1"), "likewise.toml": '[ref]\ncommand = "./tool"\ngit = "HEAD"\n[port]\ncommand = "./tool"'}
    )
    repo.cases([{}])
    commit()
    repo.write({"tool": sh("echo 2")})
    commit()
    repo.write({"tool": sh("echo  2")})
    assert "ref.git" in loosened(against="HEAD~1")["c0"]


def test_the_working_trees_form_of_a_reference_with_git_is_hidden_too(repo):
    if why := why_uncontained():
        pytest.skip(why)
    repo.pair("echo 1", 'exec "${0%/*}/../ref/tool"', config="independent = true")
    commit()
    edit("likewise.toml", "[port]", 'git = "HEAD"\n[port]')
    assert stages()["run"].exit_status == 1


def test_the_demands_of_check(repo):
    config = SIDES.replace("[port]", 'coverage = "python"\n[port]') + "[check]\nstrict = true\nmin_coverage = 90\n"
    repo.pair("echo 1", "echo  1").write({"likewise.toml": config})
    commit()
    repo.write({"likewise.toml": SIDES})
    assert set(loosened()) == {"check.strict", "check.min_coverage", "ref.coverage"}


def test_the_scope_and_the_corpus_of_rules(repo):
    def rules(limit):
        return f"def decide(event):\n    return {{'admitted': event['event']['n'] < {limit}}}\n"

    corpus = [json.dumps({"id": f"e{n}", "event": {"n": n}, "state": {}}) + "\n" for n in (1, 7)]
    config = '[rules]\nold = "old.py:decide"\nnew = "new.py:decide"\ncorpus = "events.jsonl"\n'
    repo.write({"old.py": rules(5), "new.py": rules(6), "events.jsonl": "".join(corpus), "likewise.toml": config})
    commit()
    repo.write({"new.py": rules(9), "likewise.toml": config + 'scope = ["e*"]'})
    assert "rules.scope: added" in loosened()["[rules]"]
    repo.write({"events.jsonl": corpus[0], "likewise.toml": config})
    assert "files: events.jsonl" in loosened()["[rules]"]


def test_the_resolutions_and_the_published_table_of_layers(repo):
    config = '[layers]\nrows = "rows.csv"\n[layers.aggregate]\npublished = "table.json"\nmeasures.n = {sum = "n"}\n'
    repo.write({"rows.csv": "id,cell,n\nr1,a,2\n", "table.json": '{"a": {"n": "3"}}', "likewise.toml": config})
    commit()
    keys = (
        'layer = "aggregate"\ncell = "a"\nmeasure = "n"\npublished = "3"\nrecomputed = "2"\nas = "ref-bug"\nwhy = "x"'
    )
    repo.write({"likewise.toml": f"{config}[[layers.resolved]]\n{keys}"})
    assert "layers.resolved: added" in loosened()["[layers]"]
    repo.write({"table.json": '{"a": {"n": "2"}}', "likewise.toml": config})
    assert "files: table.json" in loosened()["[layers]"]


@pytest.mark.parametrize(
    ("how", "key"), [('measures.n = {sum = "n"}', 'missing = ["0.4"]'), ('command = "sh tool.sh"', "rounded = true")]
)
def test_what_an_aggregate_forgives(repo, how, key):
    config = f'[layers]\nrows = "rows.csv"\n[layers.aggregate]\npublished = "table.json"\n{how}\n'
    repo.write({"rows.csv": "id,cell,n\nr1,a,2\nr2,a,0.4\n", "tool.sh": "echo cell,n; echo a,2.04"})
    repo.write({"table.json": '{"a": {"n": "2.0"}}', "likewise.toml": config})
    commit()
    repo.write({"likewise.toml": config + key})
    assert f"layers.aggregate.{key.split()[0]}" in loosened()["[layers]"]


def test_a_revision_that_is_unknown_or_has_no_config_decides_nothing(repo):
    repo.write({"README": ""})
    commit()
    repo.pair("echo 1", "echo  1")
    assert stages()["against"][1:4] == (2, "could not be decided", ("--against HEAD: it has no likewise.toml",))
    done = repo.likewise("check", "--against", "nowhere")
    assert done.returncode == 2
    assert "no such revision" in done.stderr


def test_the_markdown_report_leads_with_it_and_the_others_show_it(repo):
    repo.pair("echo 1", "echo 2")
    commit()
    repo.cases([{"compare": {"stdout": "presence"}}])
    reports = {kind: repo.temp / kind for kind in ("markdown", "html", "junit", "json")}
    done = repo.likewise("check", "--against", "HEAD", *(f"--{kind}={path}" for kind, path in reports.items()))
    assert done.returncode == 1
    assert reports["markdown"].read_text().startswith("## likewise against: failed")
    for text in [done.stdout, *(path.read_text() for path in reports.values())]:
        assert "compare.stdout: bytes" in text


def test_a_field_that_is_added_later_is_named_without_being_listed():
    class Later(NamedTuple):
        http: bool | str = True

    assert changes_between(Later(), Later("status"), "compare") == ["compare.http: true -> status"]
    case = Case("a", Place("here"), (Step(),))
    assert changes_between(case, case._replace(place=Place("there"))) == []
    for field in Compare._fields:
        assert field in changes_between(case, case._replace(compare=Compare(**{field: "other"})))[0]
