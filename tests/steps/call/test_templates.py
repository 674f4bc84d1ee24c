import json
import os

import pytest
from support import Project, is_running, why_uncontained, write_files

from likewise.core.errors import LikewiseError
from likewise.jobs.suites import open_suite
from likewise.report.sides import side_lines
from likewise.run.plan import Options, plan_of
from likewise.run.runner import run_cases
from likewise.storage.verdicts import Store

pytestmark = pytest.mark.skipif(not os.path.exists("/proc/self/maps"), reason="preloading needs Linux")

HEAVY = "import os, random\nimporter, state, found, colour = os.getpid(), [], os.listdir(), os.getenv('COLOUR')\n"
HEAVY += "class Holder: pass\n"
MODULE = """
import os, random, subprocess, sys, time
import heavy
own = []

def look():
    streams = sorted(os.listdir("/proc/self/fd"))
    variables = sorted(os.environ)
    return [heavy.state, own, os.listdir(), os.listdir(os.getenv("HOME")), variables, heavy.colour, streams, sys.argv]

def litter():
    global left_open
    heavy.state.append(1), own.append(1), random.seed(1)
    os.environ["LEFT"] = "1"
    left_open = open("out", "w")
    left_open.write("flushed at the end")
    print("printed")
    os.chdir("/")

def hand_over(what):
    class Loud:
        def __del__(self, write=os.write):
            write(1, b"freed")
    heavy.Holder.held = open("held", "w") if what == "file" else Loud()
    if what == "file":
        heavy.Holder.held.write("flushed")

def is_forked():
    return heavy.importer != os.getpid()

def report(path):
    sleeper = subprocess.Popen(["sleep", "60"], start_new_session=True, stdout=-3, stderr=-3)
    with open(path, "a") as file:
        print(heavy.importer, sleeper.pid, random.random(), len(heavy.found), file=file)

def end_the_template():
    os.kill(heavy.importer, 9)

def hashed():
    return hash("a")

def wait():
    time.sleep(60 if "port" in __file__ else 0)

def leave():
    return os._exit(3) if "port" in __file__ else None
"""


@pytest.fixture
def suite_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(cases, heavy=HEAVY, module=MODULE, preload=("heavy",), top="", port=""):
        tables = (
            f'[{side}.python]\nmodule = "lib"\npath = ["{side}", "packages"]\npreload = {json.dumps(preload)}\n'
            for side in ("ref", "port")
        )
        project = Project(tmp_path, tmp_path).cases(cases).write({"likewise.toml": top + "".join(tables) + port})
        project.write({"ref/lib.py": module, "port/lib.py": module, "packages/heavy.py": heavy})
        return open_suite(tmp_path / "likewise.toml")

    return load


def run(suite):
    return run_cases(suite, suite.cases, Options(jobs=1))


def statuses(suite):
    return " ".join(result.verdict.status for result in run(suite).cases)


def observed(suite):
    assert run(suite).counts == {"same": len(suite.cases)}
    past = Store(suite.root).load({case.id for case in suite.cases})
    return [past[case.id].observations["ref"] for case in suite.cases]


@pytest.mark.parametrize("top", ["", "contain = true\n"])
def test_a_forked_probe_does_what_a_new_one_does_whatever_came_before(suite_with, top):
    if top and (why := why_uncontained()):
        pytest.skip(why)
    cases = [
        {"call": "litter", "files": {"in": "1"}},
        {"call": "look", "files": {"other": "2"}},
        {"call": "look", "env": {"COLOUR": "red"}},
        {"call": "hand_over", "args": ["file"]},
        {"call": "hand_over", "args": ["object"]},
        {"call": "look"},
        {"call": "is_forked"},
    ]
    *forked, yes = observed(suite_with(cases, top=top))
    *new, no = observed(suite_with(cases, top=top, preload=()))
    assert forked == new and forked[0].files["cwd/out"].content == b"flushed at the end"
    assert b"true" in yes.steps[0].result and b"false" in no.steps[0].result


def test_each_side_imports_once_in_an_empty_sandbox_and_nothing_is_left_running(suite_with, tmp_path):
    report = {"call": "report", "args": [str(tmp_path / "log")], "files": {"in": "1"}}
    assert statuses(suite_with([report] * 3)) == "same same same"
    importers, sleepers, draws, found = zip(*map(str.split, (tmp_path / "log").read_text().splitlines()), strict=True)
    assert importers == importers[:2] * 3 and importers[0] != importers[1]
    assert len(set(draws)) == 6 and set(found) == {"0"}
    assert not any(map(is_running, importers + sleepers))


def test_an_independent_port_is_forked_and_still_cannot_read_the_reference(suite_with, tmp_path):
    if why := why_uncontained():
        pytest.skip(why)
    module = MODULE + "def peek(path):\n    return open(path).read(4)\n"
    cases = [{"call": "peek", "args": [str(tmp_path / "ref/lib.py")]}, {"call": "is_forked"}, {"call": "look"}]
    suite = suite_with(cases, module=module, port="[port]\nindependent = true\n")
    assert statuses(suite) == "differs differs same"
    assert b"true" in Store(suite.root).load({"c1"})["c1"].observations["port"].steps[0].result


def test_numpy_draws_anew_in_each_probe(suite_with, tmp_path):
    pytest.importorskip("numpy")
    module = "import numpy.random\ndef draw(path):\n    print(numpy.random.rand(), file=open(path, 'a'))\n"
    cases = [{"call": "draw", "args": [str(tmp_path / "log")]}] * 2
    assert statuses(suite_with(cases, module=module, preload=["numpy.random"])) == "same same"
    assert len(set((tmp_path / "log").read_text().split())) == 4


def test_a_time_out_a_crash_and_a_lost_template_stay_in_their_case(suite_with):
    cases = [{"call": "wait", "timeout": 0.7}, {"call": "leave"}, {"call": "end_the_template"}, {"call": "is_forked"}]
    results = run(suite_with(cases)).cases
    assert [result.verdict.status for result in results] == ["differs", "differs", "same", "same"]
    assert [result.verdict.differences[0].kind for result in results[:2]] == ["timeout", "died"]


def test_a_reference_that_depends_on_its_hashes_is_still_unstable(suite_with):
    assert statuses(suite_with([{"call": "hashed"}])) == "unstable"


def test_a_case_whose_import_could_see_its_settings_or_stubs_starts_a_new_probe(suite_with):
    cases = [{"call": "is_forked", "home_files": {".heavyrc": ""}}, {"call": "is_forked", "stubs": {"git": [{}]}}]
    assert all(b"false" in seen.steps[0].result for seen in observed(suite_with(cases)))


@pytest.mark.parametrize(
    ("heavy", "objection"),
    [
        ("import lib", "imports lib, which must be imported afresh"),
        ("print('hello')", "prints 'hello'"),
        ("open('made', 'w').close()", "writes files"),
        ("held = open(__file__)", "leaves a file or a connection open"),
        ("import mmap; memory = mmap.mmap(-1, 8)", "makes shared memory"),
        ("import _thread, time; _thread.start_new_thread(time.sleep, (9,)); time.sleep(0.1)", "starts a thread"),
        ("import os; os.system('sleep 9 >&- 2>&- &')", "starts a process"),
    ],
)
def test_an_import_that_probes_would_share_or_miss_is_refused(suite_with, heavy, objection):
    for result in run(suite_with([{"call": "is_forked"}] * 2, heavy=heavy)).cases:
        assert result.verdict.status == "error" and f"importing heavy {objection}" in result.verdict.reason


@pytest.mark.parametrize(
    ("module", "preload", "cause"),
    [
        ("", ["lib"], "lib is under test"),
        ("", ["heavy"], "does not import heavy"),
        ("import os; os.environ['COLOUR'] = 'red'; import heavy", ["heavy"], "changes its variables first"),
        ("import sys; sys.path.insert(0, '/'); import heavy", ["heavy"], "changes sys.path first"),
        ("import heavy, os; os.environ['A'] = ''; import wave", ["heavy", "wave"], "changes its variables first"),
    ],
)
def test_a_preload_that_is_not_what_the_module_would_import_is_refused(suite_with, pool, module, preload, cause):
    with pytest.raises(LikewiseError, match=f"python.preload cannot be used: .*{cause}"):
        plan_of(suite_with([{"call": "f"}], module=module, preload=preload), Options(), pool)


def test_a_package_may_change_what_the_next_one_sees(suite_with, pool):
    heavy, module = "import os; os.environ['A'] = ''", "import heavy, wave"
    assert plan_of(suite_with([{"call": "f"}], heavy, module, ["heavy", "wave"]), Options(), pool).ref.side.preload


def test_it_changes_no_stamp_and_is_suggested_for_a_slow_import(tmp_path, suite_with, pool):
    parts = {f"site-packages/big/m{number}.py": "" for number in range(50)}
    start = "import time\nwhile time.process_time() < 0.4: pass\nfor n in range(50): __import__(f'big.m{n}')\n"
    write_files(tmp_path, parts | {"site-packages/big/__init__.py": start})
    plain, preloaded = (suite_with([{"call": "look"}] * 10, preload=names) for names in ((), ["heavy"]))
    assert plan_of(plain, Options(), pool).stamps == plan_of(preloaded, Options(), pool).stamps
    plan = plan_of(plain, Options(), pool)
    assert not side_lines(plan.ref, plan.port)
    (plain.root / "ref/lib.py").write_text("import big")
    ref = plain.ref._replace(env={"PYTHONPATH": str(plain.root / "site-packages")})
    found = plan_of(plain._replace(ref=ref), Options(), pool).ref
    (advice,) = side_lines(found, plan.port)
    assert advice.startswith("reference: ") and 'python.preload = ["big"]' in advice
