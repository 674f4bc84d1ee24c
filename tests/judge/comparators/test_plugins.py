import json

import pytest
from support import write_files

PLUGINS = """
import json, sys
from likewise.judge.comparators.compared import ComparatorPlugin, Compared

def tell(ref, port, options):
    return Compared(ref.lower(), port.lower(), "not alike", json.dumps(options, sort_keys=True))

folded = ComparatorPlugin(tell, ("level", "more", "tolerance"))
raising = ComparatorPlugin(lambda *_: 1 / 0)
exiting = ComparatorPlugin(lambda *_: sys.exit(0))
empty = ComparatorPlugin(lambda *_: Compared(None, None))
"""
ENTRY_POINTS = """[likewise.comparators]
folded = extra:folded
bytes = extra:folded
twice = extra:folded
twice = extra:empty
raising = extra:raising
exiting = extra:exiting
empty = extra:empty
bare = extra:tell
absent = nowhere:comparator
quitter = quitter:comparator
"""


@pytest.fixture
def extended(project, tmp_path):
    files = {
        "extra.py": PLUGINS,
        "quitter.py": "raise SystemExit(0)",
        "extra-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: extra\nVersion: 1\n",
        "extra-1.dist-info/entry_points.txt": ENTRY_POINTS,
    }
    write_files(tmp_path / "site", files)
    project.env["PYTHONPATH"] = str(tmp_path / "site")
    return project.pair("echo a", "echo A")


def using(*comparators):
    return [{"compare": {"stdout": comparator}} for comparator in comparators]


def test_a_plugin_gets_typed_options(extended):
    case = "{id: y, compare: {tolerance: {rel: 0.5}, stdout: {as: folded, level: 2, more: [true, '3', {a: ~}]}}}"
    extended.cases([]).write({"cases/y.yaml": f"cases: [{case}]"})
    done = extended.likewise("run")
    assert done.returncode == 0, done.stderr
    assert '{"level": 2, "more": [true, "3", {"a": null}], "tolerance": {"abs": 0.0, "rel": 0.5}}' in done.stdout


def test_a_plugin_replaces_nothing_and_its_faults_are_errors(extended):
    cases = extended.cases(using("folded", "bytes", "raising", "exiting", "empty")).verdicts()
    assert [case["status"] for case in cases] == ["same", "differs", "error", "error", "error"]
    assert "the comparator raising failed: ZeroDivisionError" in cases[2]["reason"]


def test_mistakes_are_named(extended):
    message = extended.cases(using("absent", "quitter", "bare", "twice", "foldd", {"as": "folded", "levl": 1})).refusal(
        "run"
    )
    for part in (
        "cases/all.json:",
        "absent (nowhere:comparator) cannot be loaded: ModuleNotFoundError",
        "quitter (quitter:comparator) cannot be loaded: SystemExit",
        "is not a likewise.ComparatorPlugin",
        "twice is offered by several packages",
        "(did you mean folded?)",
        "folded takes no levl (did you mean level?)",
    ):
        assert part in message


def test_options_reach_a_comparator_and_the_schema(project):
    formats = [{"glob": "*.csv", "as": "csv", "key": "id", "tolerance": {"abs": 0.1}}]
    cases = [{"compare": {"formats": formats}}, {"compare": {"formats": [{"glob": "*.csv", "as": "csv"}]}}]
    project.pair(r"printf 'id,v\na,1\nb,2\n' >t.csv", r"printf 'id,v\r\nb,2.01\r\na,1' >t.csv", cases)
    assert project.outcomes() == ["same", "differs files"]
    schema = json.dumps(json.loads(project.likewise("schema", "cases").stdout))
    assert '"screen", "csv"' in schema
    assert '"key": {"description": "An option of csv."}' in schema


@pytest.mark.parametrize("args", [["run"], ["try", "--ref", "ref/tool", "--port", "port/tool"]])
def test_built_in_comparators_look_for_no_plugin(project, args):
    project.pair("echo 1", "echo  1", using("json", {"as": "json", "tolerance": {"abs": 1}}))
    done = project.likewise(*args, env=project.env | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert "likewise.judge.comparators.table" in done.stderr
    assert "importlib.metadata" not in done.stderr
