"""Exploring the functions of Python and Node sides."""

import pytest
from support import need

SIDES = (
    '[ref]\npython = {{ module = "lib", path = ["old"] }}\n{}[port]\npython = {{ module = "lib", path = ["new"] }}\n'
)


def library(project, old, new, cases=(), more=""):
    project.write({"old/lib.py": old, "new/lib.py": new, "likewise.toml": SIDES.format(more)})
    return project.cases(cases) if cases else project


def calls(report):
    return [(each["kind"], *each["subjects"], each["case"].get("args")) for each in report["findings"]]


@pytest.mark.slow
def test_hints_seeds_and_what_each_side_offers(project, assert_commands_reproduce):
    shared = "def unknown(x): return x\ndef spell(word): return word if word != {!r} else 0\n"
    old = "def half(n: int): return n // 2\ndef gone(n: int): ...\ndef pad(n: int, by=1): return n\n"
    new = "def half(n: int): return n // 2 + (n == -1)\ndef fresh(n: int): ...\ndef pad(n: int, by=2): return n\n"
    library(project, old + shared.format("quux"), new + shared.format(None), [{"call": "spell", "args": ["a"]}])
    report = project.json("explore", "--runs", 900)
    assert sorted(calls(report)) == [
        ("extra", "fresh", None),
        ("missing", "gone", None),
        ("result", "half", [-1]),
        ("result", "spell", ["quux"]),
        ("signature", "pad", None),
    ]
    assert any(line.startswith("unknown:") for line in report["untried"]) and report["functions"]["half"] > 50
    assert_commands_reproduce({"findings": report["findings"][:2]})


def test_a_function_borrows_what_the_suite_passes_for_a_parameter_of_that_name(project):
    code = "def first(code): return code[0]\ndef number(code: str): return int(code.split(chr(35))[1]) + {}\n"
    library(project, code.format(0), code.format(1), [{"call": "first", "args": ["#5"]}])
    assert [call[:2] for call in calls(project.json("explore", "--runs", 2, "--call", "number"))] == [
        ("result", "number")
    ]


def test_hints_that_only_the_port_has_are_used(project):
    library(project, "def half(n): return n // 2\n", "def half(n: int): return n // 2 + (n == -1)\n")
    assert calls(project.json("explore", "--runs", 200)) == [("result", "half", [-1])]


def test_noise_and_state_in_a_shared_probe_are_no_findings(project):
    noisy = "import os\ndef toss(n: int): return os.urandom(1)[0] % 2\n"
    counting = "calls = []\ndef count(n: int): calls.append(n); return {}\n"
    library(project, counting.format("1") + noisy, counting.format("len(calls)") + noisy)
    report = project.json("explore", "--runs", 24, "--call", "count", "--call", "toss")
    assert report["findings"] == [] and "could not be confirmed" in report["notes"][0]


def test_passing_cases_that_prove_new_lines_are_saved(project):
    code = (
        "def sign(n):\n    if n < 0:\n        return 'less'\n    if n == 0:\n        return 'none'\n    return 'more'\n"
    )
    library(project, code, code + "# ported\n", [{"call": "sign", "args": [5]}], 'coverage = "python"\n')
    assert project.json("explore", "--runs", 60, "--save-passing", "cases/more.json")["new_lines"] == 2
    saved = (project.root / "cases/more.json").read_text()
    assert "[-1]" in saved and "[0]" in saved and project.outcomes() == ["same"] * 3


def test_node_sides(project):
    need("node")
    code = "export const put = (text) => '<x>'.replace('x', {});\n"
    config = '[ref]\nnode = { module = "old.mjs" }\n[port]\nnode = { module = "new.mjs" }\n'
    files = {"old.mjs": code.format("() => text") + "export const gone = () => 1;\n", "new.mjs": code.format("text")}
    project.write(files | {"likewise.toml": config}).cases([{"call": "put", "args": ["$ 5"]}, {"call": "gone"}])
    report = project.json("explore", "--runs", 300)
    assert calls(report)[0] == ("missing", "gone", None)
    assert calls(report)[1:] and all("$" in args[0] for _, _, args in calls(report)[1:])


def test_shrink_makes_arguments_small_and_says_that_it_finished(project):
    code = "def clean(texts, limit=0, **more): return [text.{}() for text in texts]\n"
    case = {"call": "clean", "args": [["one", "Maß und Zahl"], 250], "kwargs": {"strict": True}}
    done = library(project, code.format("lower"), code.format("casefold"), [case]).likewise("shrink", "c0")
    assert 'args: [["ß"]]' in done.stdout and "kwargs" not in done.stdout and "finished" in done.stdout
