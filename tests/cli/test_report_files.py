import json
import os
import signal
import subprocess
import sys

import pytest
from junitparser import JUnitXml
from support import CHECKOUT, sh, wait_for

FILES = ["r.json", "r.xml", "r.html", "r.md"]
REPORTS = ["--json", "r.json", "--junit=r.xml", "--html", "r.html", "--markdown", "r.md"]
RULES = "transition rule A {\n guards { else -> admit }\n effects { }\n}\n"


@pytest.fixture
def green(project):
    """A project whose last run passed, and wrote all four reports."""
    assert project.pair("echo a", "echo  a").likewise("run", *REPORTS).returncode == 0
    return project


def left(project):
    return [name for name in FILES if (project.root / name).exists()]


def assert_refused(project, cause):
    assert left(project) == FILES[1:]
    assert JUnitXml.fromfile(str(project.root / "r.xml")).errors == 1
    assert all(cause in (project.root / name).read_text() for name in FILES[1:])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_report_outlives_a_run_that_is_ended(green, number):
    with green.write({"port/tool": sh(f"touch {green.root}/begun; sleep 30")}).start("run", *REPORTS) as process:
        wait_for((green.root / "begun").exists)
        process.send_signal(number)
        assert process.wait(20) == -number
    assert left(green) == []


def test_no_report_outlives_a_run_that_is_ended_while_it_loads(green):
    os.mkfifo(green.root / "pipe")
    arguments = ["explore", "--ref", "cat", "--port", "tac", "--json", "r.json"]
    hold = "import likewise.cli.explore as e; e._what_to_explore = lambda *_: open('pipe').read()"
    program = f"{hold}; from likewise.cli.main import main; main()"
    command = [sys.executable, "-c", program, *arguments]
    with subprocess.Popen(command, cwd=green.root) as process, open(green.root / "pipe", "w"):
        process.terminate()
        assert process.wait(20) == -signal.SIGTERM
    assert left(green) == FILES[1:]


@pytest.mark.parametrize("args", [["run", "--no-such"], ["run", "-j", "0"], ["rnu"]])
def test_no_report_outlives_a_command_line_that_is_refused(green, args):
    green.refusal(*args, *REPORTS)
    assert left(green) == []


def test_help_leaves_the_reports(green):
    assert green.likewise("run", *REPORTS, "--help").returncode == 0
    assert left(green) == FILES


def test_a_closed_stdout_keeps_only_results_that_failed(green):
    reader, writer = os.pipe()
    os.close(reader)
    green.env.pop("PYTHONUNBUFFERED", None)  # so that the reports are written before stdout fails
    with open(writer) as closed:
        assert green.likewise("run", *REPORTS, stdout=closed).returncode == 2
        assert left(green) == []
        assert green.write({"port/tool": sh("echo b")}).likewise("run", *REPORTS, stdout=closed).returncode == 2
    assert json.loads((green.root / "r.json").read_text())["counts"] == {"differs": 1}


def test_a_crash_is_reported(green):
    crash = "import likewise.run.runner as r; r.run_cases = lambda *_: 1 / 0"
    program = f"{crash}; from likewise.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "run", *REPORTS], cwd=green.root, capture_output=True)
    assert done.returncode == 2
    assert_refused(green, "ZeroDivisionError")


def test_a_refusal_after_the_reports_were_written_withdraws_them(green):
    assert green.write({"in": ""}).likewise("try", "--ref", "wc -l", "--port", "wc -w", *REPORTS, "in").returncode == 2
    assert_refused(green, "not in the sandbox")


@pytest.mark.parametrize(
    "args",
    [
        ["check"],
        ["audit"],
        ["ledger"],
        ["merge", "shard.json"],
        ["explore", "--seconds", "0.5", "--ref", "true", "--port", "true", "--allow-same"],
        ["rules", "a.rules", "a.rules", "--corpus", "builtin", "--allow-same"],
        ["layers", "-c", CHECKOUT / "examples/seedlings/likewise.toml"],
    ],
    ids=lambda args: args[0],
)
def test_each_command_knows_its_own_json(project, args):
    ledger = '[[ledger.extract]]\nkind = "cmd"\npattern = "(echo)"\nfiles = ["ref/tool"]\n'
    project.pair("echo a", "echo  a", config=ledger).write({"a.rules": RULES})
    if args[0] == "merge":
        project.likewise("run", "--shard", "1/1", "--json", "shard.json")
    done = project.likewise(*args, "--json", "r.json")
    assert left(project) == ["r.json"], done.stderr
    project.refusal(*args, "--json", "r.json", "--no-such")
    assert left(project) == []


@pytest.mark.parametrize("text", ["", '{"passed": true}', "## likewise notes\n", "<!doctype html><title>likewise: x"])
def test_a_refusal_leaves_files_that_likewise_did_not_write(project, text):
    project.pair("echo").write(dict.fromkeys(FILES, text) | {"port/tool": "cannot start"}).refusal("run", *REPORTS)
    assert [(project.root / name).read_text() for name in FILES] == [text] * 4


def test_an_earlier_report_that_is_an_input_is_not_touched(green):
    before = [(green.root / name).read_bytes() for name in FILES]
    case = {"stdin": {"from": "../r.json"}, "files": {name: {"from": f"../{name}"} for name in FILES}}
    assert "r.json: is part of the input" in green.cases([case]).refusal("run", *REPORTS)
    assert "mistake" in green.cases([case, {"mistake": 1}]).refusal("run", *REPORTS)
    green.refusal("merge", "r.json", "--json", "./r.json", "--no-such")
    green.refusal("try", "--ref", "cat", "--port", "tac", "--stdin=r.xml", "--junit", "r.xml")
    assert [(green.root / name).read_bytes() for name in FILES] == before


INPUTS = ["data/deep/in", "each/1.txt", "src/a.c", "lib/b/c.h", "make.sh", "names", "recordings/c0.json", "PARITY.md"]


@pytest.mark.parametrize("name", [*INPUTS, "link"])
def test_no_report_replaces_an_input(project, name):
    cases = [{"files": {"d": {"from": "../data"}}}, {"each": "../each/*.txt", "stdin": {"from": "{each}"}}]
    config = 'sources = ["src/*.c", "lib"]\nbuild = "sh make.sh"\n'
    config += '[[ledger.extract]]\nkind = "cmd"\npattern = "(x)"\nfiles = ["nam*"]\n'
    project.pair("cat", "cat -", cases, config).write(dict.fromkeys(INPUTS, ""))
    (project.root / "link").symlink_to("src/a.c")
    assert f"{name}: is part of the input" in project.refusal("run", "--markdown", name)
    assert (project.root / name).read_text() == ""


def test_a_folder_that_takes_in_an_earlier_report_is_no_obstacle(project):
    project.pair("echo a", "echo  a", config='sources = ["."]\n').write({"notes": "mine"})
    for args in (["run"], ["run"], ["try", "--ref", "ls", "--port", "ls -1", "--file", "."]):
        assert project.likewise(*args, "--json", "r.json").returncode == 0
        assert "is part of the input" in project.refusal(*args, "--json", "notes")


def test_a_new_report_keeps_the_link_and_the_mode_of_the_old(green):
    (green.root / "r.json").chmod(0o600)
    (green.root / "link").symlink_to("r.json")
    assert green.likewise("run", "--json", "link").returncode == 0
    assert ((green.root / "link").is_symlink(), (green.root / "r.json").stat().st_mode & 0o777) == (True, 0o600)


def test_a_name_that_only_looks_like_an_input_can_be_used_again(project):
    sides = ["--ref", "echo a", "--port", "echo  a", "--allow-same"]
    project.pair("echo a", "echo  a").write({"my input": "mine"})
    for _ in range(2):
        assert project.likewise("run", "--markdown", "PARITY.md", "--junit", "run").returncode == 0
        assert project.likewise("try", *sides, "--json", "out.json", "--", "-o", "out.json").returncode == 0
    assert "is part of the input" in project.refusal("try", *sides, "--stdin=my input", "--json", "my input")
