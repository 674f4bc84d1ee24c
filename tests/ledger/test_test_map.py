import json

import pytest

from likewise.core.case import Case
from likewise.core.errors import LikewiseError, Place
from likewise.ledger.test_map import build_test_map
from likewise.report.pages.test_map import write_test_map

SYMBOLS = ["class:pkg.mod.A", "method:pkg.mod.A.f", "function:pkg.mod.g"]
FIRST = """
import mod, pkg, os, subprocess
class TestA:
    def test_one(self): mod.A.f(mod.LIMIT.real, os.sep, subprocess.PIPE)
    def test_two(self): ...
def test_free(): pkg.g()
"""
SECOND = "from pkg.mod import *\nfrom os import *\nclass TestB:\n    def test_one(self): g(sep)\n"


@pytest.fixture
def build(tmp_path):
    (tmp_path / "t").mkdir()
    for name, source in {"test_a": FIRST, "test_b": SECOND, "empty": ""}.items():
        (tmp_path / f"t/{name}.py").write_text(source)

    def build(*claims, passing=("c|1",), globs=("t/*.py", "t/test_a.py")):
        case = Case("c|1", Place("cases.yaml", 3), (), tests=claims)
        modules = ["pkg.mod", "pkg.subprocess"]
        return build_test_map(tmp_path, globs, Place("likewise.toml", 7), SYMBOLS, modules, [case], passing)

    return build


def test_symbols(build):
    assert {group.name: group.symbols for group in build().groups} == {
        "test_a": ("function:pkg.mod.g",),
        "TestA": ("class:pkg.mod.A", "data:pkg.mod.LIMIT", "method:pkg.mod.A.f"),
        "TestB": ("function:pkg.mod.g",),
    }


@pytest.mark.parametrize(
    ("claim", "claimed"),
    [
        ("TestA", 2),
        ("TestA.test_one", 1),
        ("test_a", 3),
        ("t.test_a.TestA", 2),
        ("test_a.test_free", 1),
        ("test_free", 1),
        ("t/test_a.py::TestA::test_two", 1),
        ("t/test_a.py", 3),
    ],
)
def test_only_passing_cases_claim(build, claim, claimed):
    test_map = build(claim, claim)
    assert (test_map.tests, test_map.claimed) == (4, claimed)
    assert build(claim, passing=()).claimed == 0


def test_every_wrong_claim_is_listed(build):
    with pytest.raises(LikewiseError) as caught:
        build("TestA.test_twoo", "test_one", "test_free[1]", passing=())
    unknown, ambiguous, partial = caught.value.problems
    assert unknown == "cases.yaml:3: unknown test TestA.test_twoo (did you mean TestA.test_two?)"
    assert ambiguous.endswith("write t/test_a.py::TestA::test_one or t/test_b.py::TestB::test_one")
    assert "only a whole test" in partial


def test_globs_must_find_tests(build):
    with pytest.raises(LikewiseError) as caught:
        build(globs=["no/*.py", "t/empty.py"])
    assert caught.value.problems == (
        "likewise.toml:7: tests: no/*.py matches no Python file",
        "likewise.toml:7: tests: t/empty.py matches no test",
    )


def test_written_files(build, tmp_path):
    write_test_map(build("TestA.test_one"), tmp_path / "out")
    data = json.loads((tmp_path / "out/test-map.json").read_text())
    assert (data["format"], data["kind"], data["tests"], data["claimed"]) == (1, "test-map", 4, 1)
    assert data["groups"][1]["claimed"] == ["test_one"]
    page = (tmp_path / "out/test-map.md").read_text()
    assert "a claim for a reviewer to read" in page
    assert r"| `TestA` | 1 of 2 | <code>c\|1</code> |" in page
    assert "| `TestB` | 0 of 1 | uncovered |" in page
    assert str(tmp_path) not in page
