import shutil

import pytest
from support import python, sh

PID = {"on": ["stdout"], "pattern": r"pid \d+", "replace": "pid", "why": "varies"}
RICH = """
    import os, sqlite3, sys
    print(os.getcwd(), sys.argv[0].rsplit("/", 2)[0], "<sandbox>", "pid", os.getpid(), sep=" ")
    sys.stderr.buffer.write(b"\\xff\\r\\n" * 20000)
    os.mkdir(b"odd\\xfe"); os.symlink(os.getcwd(), "link")
    db = sqlite3.connect("app.db")
    db.execute("create table t(a)")
    db.executemany("insert into t values (?)", [(1,), (1.0,), ("real\\nb",), (b"\\0",), (None,), (os.getcwd(),)])
    db.execute("insert into t values (?)", [sys.argv[1] + {!r}])
    db.commit()
"""


def files_in(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_a_replay_elsewhere_gives_the_live_verdicts_without_the_reference(project):
    check = {"kind": "sql", "sql": "select count(*) from t", "value": 7}
    cases = [
        {"id": "Plain/1", "argv": ["a"], "normalize": [PID], "checks": [check]},
        {"argv": ["a"], "normalize": [PID], "compare": {"databases": False}},
    ]
    live = project.pair(python(RICH.format("")), python(RICH.format("!")), cases).verdicts()
    assert [case["status"] for case in live] == ["differs", "same"]
    assert project.likewise("record").returncode == 0
    elsewhere = shutil.copytree(project.root, project.root.with_name("elsewhere"))
    shutil.rmtree(elsewhere / "ref")
    assert project.verdicts("--replay", cwd=elsewhere) == live
    assert project.likewise("accept", "Plain/1", "--why", "marked", cwd=elsewhere).returncode == 0
    shutil.copy(elsewhere / "likewise.known.yaml", project.root)
    assert project.outcomes() == ["known", "same"]


def test_recording_again_touches_nothing_and_a_new_mask_needs_none(project):
    project.pair("echo pid $$ a", "echo pid $$ b", [{"normalize": [PID]}]).likewise("record")
    before = files_in(project.root / "recordings")
    assert "1 unchanged" in project.likewise("record").stdout
    assert files_in(project.root / "recordings") == before
    project.cases([{"normalize": [PID, {"on": ["stdout"], "pattern": "[ab]$", "why": "letter"}], "timeout": 9}])
    assert project.outcomes("--replay") == ["same"]


@pytest.mark.parametrize(("script", "status"), [("echo $$", 1), ("pwd | cksum", 1), ("sleep 50", 2)])
def test_what_is_not_stable_is_not_stored(project, script, status):
    done = project.pair(script, cases=[{"timeout": 0.5}]).likewise("record")
    assert (done.returncode, "not recorded" in done.stdout) == (status, True)
    assert not list(project.root.glob("recordings/*"))
    assert not list(project.temp.iterdir())


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda project: project.cases([{"id": "new"}]), "no recording"),
        (lambda project: project.cases([{"argv": ["x"]}]), "steps have changed"),
        (lambda project: project.cases([{}]), "files that were not recorded"),
        (lambda project: project.write({"ref/tool": sh("seq 20000 # new")}), "another reference"),
        (lambda project: project.write({"recordings/c0.json": "<<<<<<< HEAD"}), "c0.json:1"),
        (lambda project: next(project.root.glob("recordings/blobs/[0-9a-f]*")).write_text("x"), "was changed"),
    ],
)
def test_a_recording_that_does_not_fit_is_an_error_that_recording_mends(project, change, cause):
    project.pair("seq 20000", cases=[{"compare": {"files": False, "databases": False}}]).likewise("record")
    change(project)
    (case,) = project.verdicts("--replay")
    assert case["status"] == "error"
    assert cause in case["reason"]
    assert "likewise record" in case["reason"]
    assert project.likewise("record").returncode == 0
    assert project.outcomes("--replay") == ["same"]


def test_a_later_format_is_neither_read_nor_replaced(project):
    later = '{"format": 2, "kind": "recording"}'
    project.pair("true").write({"recordings/c0.json": later})
    assert "format 2" in project.verdicts("--replay")[0]["reason"]
    assert "format 2" in project.refusal("record")
    assert (project.root / "recordings/c0.json").read_text() == later


def test_cases_that_need_the_live_reference(project):
    cases = [{}, {"sampled": True, "checks": [{"kind": "exit"}]}, {"steps": [{"by": "ref"}, {}]}]
    assert "1 recorded, 2 skipped" in project.pair("true", cases=cases).likewise("record").stdout
    assert project.outcomes("--replay") == ["same", "error", "error"]
    assert project.outcomes("--replay", "--allow-skipped") == ["same", "skipped", "skipped"]


def test_no_secret_reaches_a_recording(project):
    script = """
        import os, sqlite3
        print(os.environ["KEY"])
        db = sqlite3.connect("a.db"); db.execute("create table t(a)")
        db.execute("insert into t values (?)", [os.environ["KEY"] * 2000]); db.commit()
    """
    project.pair(python(script), cases=[{"secret_env": ["KEY"]}])
    project.likewise("record", env=project.env | {"KEY": "hunter2-hunter2"})
    assert not any(b"hunt" in data for data, _ in files_in(project.root / "recordings").values())
    assert project.outcomes("--replay", env=project.env | {"KEY": "another-value"}) == ["same"]


def test_checks_and_masks_see_a_secret_in_a_replay_as_they_do_live(project):
    mask = {"on": ["stdout"], "pattern": r"sk-\w+", "replace": "key", "why": "each has its own"}
    check = {"kind": "stdout_regex", "pattern": "^sk-"}
    project.env["KEY"] = "sk-hunter2"
    project.pair("echo $KEY", "echo sk-other", [{"secret_env": ["KEY"], "normalize": [mask], "checks": [check]}])
    assert project.likewise("record").returncode == 0
    assert project.outcomes("--replay") == project.outcomes() == ["same"]


def modules(project, ref, port):
    config = "".join(f'[{side}]\npython = {{module = "m", path = ["{side}"]}}\n' for side in ("ref", "port"))
    return project.write({"ref/m.py": ref, "port/m.py": port, "likewise.toml": config})


def test_no_secret_leaves_through_a_result(project):
    module = "import json, os\nK = os.environ['KEY']\ndef f(): return K.encode(), json.dumps(K), repr(K)"
    project.env["KEY"] = 'hunter2-"hunter2\\'
    modules(project, module, module).cases([{"call": "f", "secret_env": ["KEY"]}]).likewise("record")
    recorded = (project.root / "recordings/c0.json").read_text()
    assert "hunter" not in recorded
    assert "aHVudGVy" not in recorded
    assert project.outcomes("--replay") == ["same"]


@pytest.mark.parametrize("change", [{"ref/m.py": "import absent"}, {"ref/late.py": "N = 2"}])
def test_a_python_reference_that_changed_in_any_way_is_noticed(project, change):
    modules(project, "def f():\n import late\n return late.N", "def f(): return 1").write({"ref/late.py": "N = 1"})
    project.cases([{"call": "f"}]).likewise("record")
    assert project.outcomes("--replay") == ["same"]
    assert project.write(change).outcomes("--replay") == ["error"]


def test_a_sampled_call_that_raises_fails_its_exit_check(project):
    modules(project, "def f(): pass", "def f(): 1 / 0")
    assert project.cases([{"call": "f", "sampled": True, "checks": [{"kind": "exit"}]}]).outcomes() == ["differs check"]
