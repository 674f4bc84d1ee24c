"""Making many failures, or one large one, small enough to read."""

import json
import random
import re
import string
from collections import Counter

import pytest
from support import sh

from likewise.core.digest import digest_of
from likewise.jobs.suites import open_suite
from likewise.storage.case_files import write_cases

STORE = 'case $1 in add) cat >> $TMPDIR/all;; list) cat $TMPDIR/all 2>/dev/null | {};; *) [ -n "$1" ] || exit {};; esac'


def test_five_steps_and_a_thousand_lines_become_one_line(project):
    lines = [f"entry {number}\n" for number in range(1000)]
    lines[637] = "a naïve entry\n"
    steps = [{"argv": ["noop", "x"]}, {"argv": ["add"], "stdin": "fine\n"}, {"argv": ["noop"], "files": {"f": "x"}}]
    steps += [{"shell": "subject add < in; subject list", "files": {"in": "".join(lines)}}, {"argv": ["list", "-v"]}]
    project.pair(STORE.format("cat", 2), STORE.format("tr -d '\\200-\\377'", 3), [{"steps": steps}])
    (case,) = project.json("shrink", "c0", "--save", "cases/small.yaml")["cases"]
    assert case == {"id": "c0.shrunk", "shell": "subject add < in; subject list", "files": {"in": "a naïve entry\n"}}
    assert project.outcomes("-k", "shrunk") == ["differs stdout"]
    assert "is same" in project.pair("true").refusal("shrink", "c0")


def test_shrinking_does_not_slide_into_another_failure(project):
    ref = '[ "$1" = -k ] && [ -n "$2" ] || { echo usage; exit 2; }; echo a'
    project.pair(ref, ref.replace("usage", "Usage").replace("echo a", "echo b"), [{"argv": ["-k", "1", "-x", "y"]}])
    assert len(project.json("shrink", "c0")["cases"][0]["argv"]) == 2


@pytest.mark.slow
def test_500_failures_from_three_causes_make_three_groups(project):
    chance = random.Random(0)

    def word():
        return "".join(chance.choices(string.ascii_lowercase, k=chance.randrange(4, 9)))

    kinds = ["open"] * 250 + ["count"] * 150 + ["crash"] * 100
    cases = [{"argv": [kind, f"{word()}.{word()}"], "stdin": f"{word()}\n" * chance.randrange(1, 9)} for kind in kinds]
    chance.shuffle(cases)
    ref = 'case $1 in open) echo "cannot open $2" >&2;; count) echo "$(wc -c) $2";; crash) cat;; esac'
    port = 'case $1 in open) echo "$2: no such file" >&2;; count) echo "$(wc -l) $2";;'
    port += ' crash) echo "panic at $2" >&2; exit 9;; esac'
    printed = project.pair(ref, port, cases).likewise("run").stdout
    groups = Counter(
        case["group"] for case in json.loads((project.root / ".likewise/results.json").read_text())["cases"]
    )
    (opening, _), (counting, _), (crashing, _) = groups.most_common()
    assert sorted(groups.values()) == [100, 150, 250]
    assert re.findall(r"^group (\w+), (\d+) cases", printed, re.M) == [(opening, "250"), (crashing, "100")]
    assert {case["group"] for case in project.verdicts("-k", "c1?")} <= groups.keys()
    # Other numbers may each have a cause of their own.
    assert "no common cause" in printed
    assert "no common cause" in project.refusal("accept", "--group", counting, "--why", "bytes")
    assert "100 differences" in project.likewise("accept", "--group", crashing, "--why", "not ported").stdout
    assert project.json("run")["counts"] == {"known": 100, "differs": 400}
    assert "stale" in project.write({"port/tool": sh("true")}).refusal("accept", "--group", opening, "--why", "w")


def test_a_case_that_is_written_back_loads_as_itself(project):
    awkward = "no: #\x7f\x85\u2028😀\\\"'\n"
    case = {
        "steps": [
            {"argv": ["010", awkward], "stdin": {"base64": "/w=="}, "env": {"A": None}, "by": "ref", "timeout": 3},
            {"shell": "subject", "mode": "pty", "keys": [{"key": "up"}, {"signal": "INT"}]},
        ],
        "files": {"a": {"text": awkward, "mode": "600"}, "d": {"dir": True}, "l": {"link": "a"}},
        "home_files": {".rc": ""},
        "compare": {"stdout": {"as": "json", "tolerance": {"rel": 1e-9}}, "stderr": False, "files": [{"glob": "*"}]},
        "normalize": [{"on": ["stdout"], "pattern": r"\d", "numbered": True, "why": "ids"}],
        "checks": [{"kind": "sql", "sql": "select 1", "value": "1"}, {"kind": "exit", "step": 0}],
        "symbols": ["flag:-x"],
        "symbols_from_stdout": [{"prefix": "cmd:", "pattern": "(x)", "step": 0}],
    }
    (original,) = open_suite(project.pair("true", cases=[case]).root / "likewise.toml").cases
    for name in ("b.yaml", "b.yaml", "c.json"):
        write_cases(project.root / "cases" / name, [original._replace(id=name)], append=True)
    copies = open_suite(project.root / "likewise.toml").cases[1:]
    assert [digest_of(copy._replace(id="c0")) for copy in copies] == [digest_of(original)] * 2
