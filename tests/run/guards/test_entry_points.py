"""Each guard, from each way of running a suite."""

import contextlib
import json
import subprocess
import sys

import pytest

import likewise
from likewise.jobs.record import record
from likewise.jobs.suites import open_suite

pytestmark = pytest.mark.xdist_group("guards")
TWO = [{"argv": ["a"]}, {"argv": ["b"]}]


def one_program(project):
    project.pair("echo $1", cases=TWO)
    (project.root / "port/tool").unlink()
    (project.root / "port/tool").symlink_to("../ref/tool")
    return "same program"


def broken_alike(project):
    project.pair("echo no database >&2; exit 1", cases=TWO)
    return "failed alike in every case: no database"


def changed_input(project):
    project.pair("echo done", 'echo $$ >>"$1"; echo done', TWO).write({"data.txt": ""})
    config = (project.root / "likewise.toml").read_text()
    project.write({"likewise.toml": config.replace('/tool"', '/tool data.txt"')})
    return "data.txt, which a command names, changed"


def module_from_elsewhere(project):
    side = '[{0}]\npython = {{ module = "colorsys", path = ["{0}"] }}\n'
    files = {
        "ref/colorsys.py": "f = int",
        "port/other.py": "",
        "likewise.toml": side.format("ref") + side.format("port"),
    }
    project.write(files).cases([{"call": "f"}, {"call": "f", "args": [1]}])
    return "colorsys is not in port"


def honest(project):
    failing = {"checks": [{"kind": "exit", "value": 1}]}
    project.pair("echo refused >&2; exit 1", cases=[case | failing for case in TWO])


def command(project, *words):
    done = project.likewise(*words)
    return done.returncode, done.stdout + done.stderr


def run(project, request):
    return command(project, "run")


def check(project, request):
    return command(project, "check")


def replay(project, request):
    with contextlib.suppress(likewise.LikewiseError):
        suite = open_suite(project.root / "likewise.toml")
        for case in suite.cases:  # one by one, or `record` would be the one to refuse a broken reference
            record(suite, [case], 1, lambda _: None)
    return command(project, "run", "--replay")


def shards(project, request):
    parts = [command(project, "run", "--shard", f"{number}/2", "--json", f"{number}.json") for number in (1, 2)]
    return max(parts) if max(parts)[0] else command(project, "merge", "1.json", "2.json")


def cluster(project, request):
    return command(project, "run", "--cluster", request.getfixturevalue("client").scheduler.address)


def under_pytest(project, request, *options):
    words = [sys.executable, "-m", "pytest", "--likewise", "-p", "no:cacheprovider", *options]
    # Other plugins that are installed take longer to load than the cases do to run.
    words += ["--disable-plugin-autoload", "-p", "pytest_likewise", "--assert=plain"]
    done = subprocess.run(words, cwd=project.root, capture_output=True, text=True, timeout=120)
    return min(done.returncode, 2), done.stdout + done.stderr  # a refusal is pytest's usage error


def under_xdist(project, request):
    return under_pytest(project, request, "-p", "xdist", "-n", "1")


def api(project, request):
    try:
        results = likewise.run_suite(project.root)
        results.assert_passed()
    except likewise.LikewiseError as refusal:
        return 2, str(refusal)
    except AssertionError as report:
        return results.exit_status, str(report)
    return 0, ""


@pytest.mark.parametrize("story", [one_program, broken_alike, changed_input, module_from_elsewhere, honest])
@pytest.mark.parametrize("entry", [run, check, replay, shards, cluster, under_pytest, under_xdist, api])
def test_no_entry_point_goes_around_a_guard(project, request, story, entry):
    cause = story(project)
    status, printed = entry(project, request)
    assert status == (2 if cause else 0), printed
    assert (cause or "") in printed


def test_every_report_says_that_the_run_shows_nothing(project):
    broken_alike(project)
    files = {"--json": "r.json", "--html": "r.html", "--junit": "r.xml", "--markdown": "r.md"}
    assert project.likewise("run", *(word for pair in files.items() for word in pair)).returncode == 2
    texts = {name: (project.root / name).read_text() for name in files.values()}
    assert all("no database" in text for text in texts.values())
    assert json.loads(texts["r.json"])["exit_status"] == 2
    assert "<error" in texts["r.xml"]
    assert texts["r.html"].index('class="alert"') < texts["r.html"].index('class="stage"')


def test_compare_is_guarded_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.txt").write_text("a\n")
    with pytest.raises(likewise.LikewiseError, match="which a command names, changed"):
        likewise.compare("sed -i s/a/b/ data.txt", "sed -i s/a/Z/ data.txt")
    assert not likewise.compare("sed -i s/a/b/ data.txt", "sed -i s/a/Z/ data.txt", files={"data.txt": "a\n"})
    assert (tmp_path / "data.txt").read_text() == "b\n"
    (tmp_path / "other").symlink_to("/bin/cat")
    with pytest.warns(UserWarning, match="two names of"):
        likewise.compare("cat", "./other")
