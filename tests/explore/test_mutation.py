"""Mutants and the words that they are made of."""

import json
import random
import re
import shlex

import pytest

from likewise.core.case import Call, Case, Fixture, HttpReply, Step, StubReply
from likewise.core.errors import Place
from likewise.explore.comparing.reader import Reader
from likewise.explore.functions.hints import examples_for
from likewise.explore.guided.vocabulary import literals_of, phrases_of, words_for
from likewise.explore.mutation.cases import awkward_cases, mutated_case, situations_of, smaller_cases
from likewise.explore.mutation.patterns import text_matching
from likewise.explore.mutation.supply import Supply
from likewise.explore.mutation.words import Words
from likewise.observe.sandbox.containment import Containment
from likewise.run.plan import Options, plan_of

FORMS = [{"$tuple": [1, "a"]}, {"$bytes": "aGk="}, {"$datetime": "2020-01-01"}, {"$decimal": "1.5"}, {"k": [2.5]}, None]


def case_of(**fields):
    return Case("", Place(""), (Step(**fields),))


def mutants(case, count):
    supply = Supply(random.Random(0), Words(), others=case.steps)
    return [mutated_case(mutated_case(case, supply), supply) for _ in range(count)]


def test_mutated_calls_stay_json_and_shrinking_them_ends():
    for case in mutants(case_of(call=Call("f", json.dumps(FORMS))), 100):
        json.loads(case.steps[0].call.args, parse_constant=pytest.fail)
        for _ in range(200):
            if not (case := [None, *smaller_cases(case)][-1]):
                break
        assert case is None


def test_only_the_arguments_of_subject_change_in_a_script():
    scripts = {case.steps[0].shell for case in mutants(case_of(shell="cat in | subject -e 's/a/b/' | wc -l"), 300)}
    assert len(scripts) > 100
    for script in scripts:
        words = shlex.split(script)[4:-3]
        assert script == shlex.join(["cat", "in"]) + " | " + shlex.join(["subject", *words]) + " | wc -l"


@pytest.mark.parametrize(
    ("fields", "is_refused"),
    [
        ({"call": Call("chmod", '[{"$tuple":["\\u002ftmp/x"]}]')}, True),
        ({"call": Call("chmod", "[]", '{"path":"a\\n../../x"}')}, True),
        ({"call": Call("chmod", '[{"$bytes":"L3RtcA=="}]')}, True),
        ({"argv": ('BEGIN {system("chmod 0 /tmp")}',)}, True),
        ({"fixtures": (Fixture("cwd/script", content=b"e chmod 0 /tmp/x\n"),)}, True),
        ({"stdin": b"root /usr/bin\n"}, False),
        ({"call": Call("f", '["a/b"]')}, False),
    ],
)
def test_under_landlock_nothing_made_up_names_a_path_outside(fields, is_refused):
    reader = Reader(None, written=frozenset(["/usr/bin"]))
    assert bool(reader.objection(Containment("landlock"), case_of(**fields))) == is_refused
    assert not reader.objection(Containment("namespaces"), case_of(**fields))


def test_words_come_from_sources_patterns_and_manuals():
    assert list(literals_of(r"""x = f("a\tb", r'\d+', 1_024) or text.replace(/y+/, v2)""")) == [
        "a\tb",
        r"\d+",
        "1024",
        "y+",
    ]
    pattern = r"(quiz|ox)e?s[0-9]{2}\.\w"
    assert all(re.fullmatch(pattern, text_matching(pattern, random.Random(seed))) for seed in range(20))
    page = ".TH\n.TP\n\\fIfirst\\fR~\\fIstep\\fR\nProse.\n.BI cut( text )\n"
    assert set(phrases_of(page)) == {"\0~\0", "cut(\0)"}


def test_no_piece_of_a_secret_in_a_source_becomes_a_word(suite_of, pool, monkeypatch):
    monkeypatch.setenv("KEY", "live-hunter2 zebra")
    suite = suite_of('key="live-hunter2 zebra"; echo "plain"', "true", [{"secret_env": ["KEY"]}])
    words = words_for(plan_of(suite, Options(), pool), ["--key K  by default live-hunter2 zebra"])
    picked = " ".join(words.pick(random.Random(seed)) for seed in range(200))
    assert "plain" in picked and "hunter" not in picked and "zebra" not in picked


def test_each_sort_of_trap_is_put_into_each_text():
    calls = [each.steps[0].call.args for each in awkward_cases(case_of(call=Call("f", '["a",[{"k":"b"}],1]')))]
    assert all(any(part in args for args in calls) for part in ('"$&$1a$&$1"', '"$&$1b$&$1"', '"__proto__":"b"'))
    steps = [each.steps[0] for each in awkward_cases(case_of(argv=("--with=x", "-n"), stdin=b"in\n"))]
    assert {("--with=𐐨😀x𐐨😀", "-n"), ("--with=", "-n")} <= {step.argv for step in steps}
    assert b"__proto__\n" in {step.stdin for step in steps}


def test_code_in_an_argument_is_neither_mutated_nor_shrunk():
    code = {"$call": "builtins:eval", "args": ["lambda n: n + 1", {}]}
    seed, supply = case_of(call=Call("f", json.dumps([code, "text"]))), Supply(random.Random(0), Words())
    cases = [*(mutated_case(seed, supply) for _ in range(50)), *smaller_cases(seed)]
    assert all(json.loads(each.steps[0].call.args)[0] == code for each in cases)


def test_each_stub_fails_in_turn():
    case = case_of(shell="subject", stubs={"git": (StubReply(),)}, http_stubs={"api": (HttpReply(),)})
    steps = {name: each.steps[0] for name, each in situations_of(case)}
    outcomes = {name: (step.stubs["git"][0].exit, step.http_stubs["api"][0].status) for name, step in steps.items()}
    assert outcomes == {"with git failing": (1, 200), "with api failing": (0, 500)}


@pytest.mark.parametrize(
    ("hint", "example"),
    [
        ("list[bool] | None", [True, False]),
        ("Optional[Literal['up', 'down']]", "down"),
        ("tuple[int, bool]", {"$tuple": [12, True]}),
        ("Mapping[str, bool]", {"a": True, "b": False}),
        ("'dt.timedelta'", {"$duration": 4000}),
    ],
)
def test_hints_give_examples(hint, example):
    assert example in examples_for(hint)
    assert examples_for("list[Widget]") == []
