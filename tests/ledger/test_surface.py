import json
import shutil

import pytest
from support import python

from likewise.core.errors import LikewiseError
from likewise.jobs.check import Gate, check, open_project
from likewise.jobs.generate import generate
from likewise.jobs.ledger import survey
from likewise.jobs.record import record
from likewise.jobs.suites import open_suite
from likewise.run.plan import Options

TOOL = python("""
    import argparse
    def build():
        parser = argparse.ArgumentParser(prog="tool")
        parser.add_argument("--modes", action="store_true")
        return parser
    if __name__ == "__main__":
        print("mode fast" if build().parse_args().modes else "")
""")
CONFIG = """
[ref]
command = "ref/tool.py"
sources = ["ref/*.py"]
[port]
command = "port/tool.py"
sources = ["port/*.py"]
[ledger]
help = true
[[ledger.extract]]
kind = "mode"
pattern = 'mode (\\w+)'
argv = ["--modes"]
[[ledger.extract]]
kind = "action"
pattern = '(store_\\w+)'
files = ["ref/*.py"]
"""
GENERATE = '[generate]\nparser = "ref/tool.py:build"\nskip = ["*help*", "*-h*"]\n'
SURFACE = "recordings/ledger/surface.json"


@pytest.fixture
def suite(suite_of):
    files = {"ref/tool.py": TOOL, "port/tool.py": TOOL, "likewise.toml": CONFIG}
    return suite_of(cases=[{"argv": ["--modes"], "symbols": ["flag:--modes"]}], files=files)


def recorded(suite, cases=None):
    return record(suite, cases or suite.cases, 1, lambda _: None)


def stages(suite, gate, **options):
    return [
        (each.name, each.exit_status, each.summary)
        for each in check(open_project(suite.config), Options(**options), gate)
    ]


@pytest.mark.slow
def test_the_gate_gives_the_same_on_a_machine_without_the_reference(suite):
    suite.config.write_text(CONFIG + GENERATE)
    generate(open_suite(suite.config), check=False)
    suite = open_suite(suite.config)
    assert recorded(suite).for_ledger == (f"wrote {SURFACE}",)
    stored = (suite.root / SURFACE).read_bytes()
    (suite.root / SURFACE).unlink()
    stages(suite, Gate(publish=True, ratchet=True))
    assert (suite.root / SURFACE).read_bytes() == stored
    live, inventory = stages(suite, Gate(ratchet=True)), survey(suite).inventory
    assert {symbol.kind for symbol in inventory.symbols} == {"flag", "mode", "action", "function"}
    shutil.rmtree(suite.root / "ref")
    replayed = stages(suite, Gate(ratchet=True), replay=True)
    assert [stage[:2] for stage in replayed] == [("generate", 0), ("run", 0), ("ledger", 0)]
    assert replayed[-1] == live[-1]
    assert survey(suite).inventory == inventory


def test_answers_of_another_reference_or_to_another_question_are_not_used(suite):
    recorded(suite)
    assert recorded(suite).for_ledger == ()
    (suite.root / "ref/tool.py").write_text(TOOL.replace("fast", "slow"))
    assert "mode:slow" in map(str, survey(suite, replay=True).inventory.symbols)
    shutil.rmtree(suite.root / "ref")
    edits = {"does not hold": ('["--modes"]', '["-m"]'), "another reference": ('"ref/tool.py"', '"ref/tool.py -x"')}
    for cause, edit in edits.items():
        suite.config.write_text(CONFIG.replace(*edit))
        with pytest.raises(LikewiseError, match=f"{cause}.*likewise record"):
            survey(open_suite(suite.config))


@pytest.mark.parametrize("content", [{"mine": 1}, {"kind": "surface", "format": 2}])
def test_a_file_that_this_release_did_not_write_stays(suite, content):
    (path := suite.root / SURFACE).parent.mkdir(parents=True)
    path.write_text(json.dumps(content))
    with pytest.raises(LikewiseError, match="move it away"):
        recorded(suite)
    assert json.loads(path.read_text()) == content
