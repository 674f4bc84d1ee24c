import subprocess
import sys
from xml.etree import ElementTree

import pytest

CASES = [
    {"id": "same", "argv": ["a"]},
    {"id": "differs", "argv": ["b"]},
    {"id": "known", "argv": ["b"], "expected_fail": "not yet"},
    {"id": "xpass", "argv": ["a"], "expected_fail": "not yet"},
    {"id": "error", "shell": "true", "serial": True},
]


def run_pytest(project, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=project.root, env=project.env, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_each_case_is_an_item(project, options):
    project.pair("echo $1", "echo a", CASES, 'build = "echo >> builds"')
    project.write({"pytest.ini": "[pytest]\ntestpaths = t\n", "t/test_own.py": "def test_own(): pass"})
    done = run_pytest(project, "--likewise", "--junitxml", "out.xml", *options)
    assert "2 failed, 2 passed, 1 xfailed, 1 error" in done.stdout
    assert "+ a" in done.stdout
    assert (project.root / "builds").read_text() == "\n"
    statuses = [it.get("value") for it in ElementTree.parse(project.root / "out.xml").iter("property")]
    assert set(statuses) == {case["id"] for case in CASES}
    assert project.likewise("accept", "differs", "--why", "fine").returncode == 0
    assert not list(project.temp.glob("likewise-*"))


def test_selecting_items(project):
    project.pair("echo $1", "echo a", CASES)
    assert "1 failed, 1 passed" in run_pytest(project, "--likewise", "-x").stdout
    assert "\n1 failed" in run_pytest(project, "--likewise", "--lf").stdout
    assert "1 passed, 4 deselected" in run_pytest(project, "--likewise", "-k", "same").stdout
    assert "\n1 xfailed" in run_pytest(project, "--likewise", "cases/all.json::known").stdout


def test_a_suite_that_cannot_run_is_one_message(project):
    done = run_pytest(project.pair("true", cases=[{"stdn": ""}]), "--likewise")
    assert (done.returncode, "did you mean stdin" in done.stderr) == (4, True)


def test_without_the_option_nothing_is_imported(project):
    test = "import sys\ndef test(): assert 'pytest_likewise' in sys.modules and 'likewise' not in sys.modules"
    assert "\n1 passed" in run_pytest(project.pair("true").write({"test_own.py": test})).stdout


@pytest.mark.parametrize("arguments", [["--likewise"], ["--likewise", "."], ["--likewise-no-sampled", "cases"]])
def test_cases_in_a_folder_that_pytest_passes_over_are_run(project, arguments):
    hidden = {"cases/build/x/b.yaml": "cases: [{id: b, argv: [b]}]", "cases/build/x/test_no.py": "def test(): pass"}
    project.pair("echo $1", "echo a", CASES[:1]).write(hidden)
    assert "\n1 failed, 1 passed in" in run_pytest(project, *arguments).stdout


def test_comparing_nothing_is_no_pass(project):
    done = run_pytest(project.pair("true", cases=[]).write({"test_own.py": "def test(): pass"}), "--likewise")
    assert (done.returncode, "no cases" in done.stderr) == (4, True)
