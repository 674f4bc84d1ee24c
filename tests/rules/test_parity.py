import dataclasses
import hashlib
import json
import os
import re
import subprocess
import sys

import pytest

from likewise.core.errors import LikewiseError
from likewise.rules import (
    DEFAULT_CORPUS,
    CanonicalizationError,
    Event,
    inspect_forbidden,
    parse_ruleset,
    run_parity,
)
from likewise.rules.findings import BUCKETS
from likewise.rules.parity import compare_engines

OLD = 'rule A { guards { $event.n < 3 -> admit  else -> reject "big" } effects { emit("t", "f", $event.n) } }'
NEW = """rule A { guards { $event.n == 2 -> reject "two"  $event.n < 4 -> admit  else -> reject "large" }
         effects { emit("t", "f", $event.n * $event.n * $event.n + $event.n * 2) } }
         rule Never { guards { else -> reject "never" } }"""
CORPUS = [Event(f"e{n}", {"n": n}) for n in range(5)]


def parity(scope=(), old=OLD, new=NEW, corpus=CORPUS):
    old, new = (parse_ruleset(it) if isinstance(it, str) else it for it in (old, new))
    return run_parity(old_ruleset=old, new_ruleset=new, corpus=corpus, declared_divergence_scope=scope)


def test_the_five_buckets():
    report = parity(["*"])
    assert [getattr(report, bucket) for bucket in BUCKETS] == [("e0",), ("e1",), ("e2",), ("e3",), ("e4",)]
    assert not report.passed
    assert report.changed_rules == {"A": ("e4",)}
    assert report.never_admitted == {"old": (), "new": ("Never",)}
    assert {group.events: group.cause for group in report.divergences} == {
        ("e1",): ("A: other effects",),
        ("e2",): ('A: admits -> rejects "two"',),
        ("e3",): ('A: rejects "big" -> admits',),
    }
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.passed = True


def test_hashes_are_of_the_canonical_mutations():
    details = parity().details_by_event["e2"]
    texts = (b'[{"field":"f","kind":"emit","new_value":2,"target":"t"}]', b"[]")
    assert details[2:] == tuple("sha256:" + hashlib.sha256(text).hexdigest() for text in texts)
    assert details.new_result.reasons == ("two", "never")


@pytest.mark.parametrize(
    ("scope", "out_of_scope", "unused"),
    [
        ([], ("e2", "e3"), ()),
        (["e2", "e3", "e"], (), ("e",)),
        (["e[23]", "e0"], (), ("e0",)),
        ([re.compile("2$")], ("e3",), ()),
        ([{"id": "*", "direction": "admit", "why": "more"}], ("e2",), ()),
        ([{"id": re.compile("^e"), "direction": "reject", "why": "fewer"}], ("e3",), ()),
        ([{"where": "$event.n == 3", "why": "three"}], ("e2",), ()),
        ([{"where": "$event.m != 3", "why": "mistyped"}], ("e2", "e3"), ("$event.m != 3",)),
    ],
)
def test_scopes(scope, out_of_scope, unused):
    report = parity(scope, corpus=CORPUS[2:])
    assert (report.passed, report.out_of_scope, report.unused_scope) == (not out_of_scope, out_of_scope, unused)


@pytest.mark.parametrize("entry", [{"id": "*"}, {"why": "w"}, {"id": "*", "why": "w", "direction": "up"}, 3])
def test_a_faulty_scope_entry_is_refused(entry):
    with pytest.raises(LikewiseError, match=r"scope\[0\]"):
        parity([entry])


def test_one_string_is_no_scope_and_an_id_comes_once():
    with pytest.raises(TypeError):
        parity("e*")
    with pytest.raises(LikewiseError, match="e0 twice"):
        parity(corpus=CORPUS * 2)


def admitting(value):
    return lambda event: {"admitted": True, "mutations": [{"v": value}]}


def test_functions_as_engines():
    assert parity(old=admitting(1), new=admitting(True)).both_admit_same == ()
    assert parity(old=admitting({"a": 1, "b": [2]}), new=admitting({"b": (2,), "a": 1})).passed
    report = parity(old=lambda event: event.event.pop("n") / 0, new=lambda event: {"admitted": event["event"]["n"]})
    assert list(report.errors["old"]) == ["ZeroDivisionError: division by zero"]
    assert list(report.errors["new"].values()) == [5]
    assert report.old_version_hash != report.new_version_hash
    with pytest.raises(CanonicalizationError):
        parity(old=admitting(1.5), new=admitting(1.5))


def test_the_report_is_the_same_bytes_under_any_hash_seed_and_locale():
    script = f"""
from likewise.rules import *
old = parse_ruleset({OLD.replace("$event.n", "$event.amount")!r})
new = lambda e: {{"admitted": e.event["type"] in {{"pay", "vote", "fork"}}, "reasons": ["é"]}}
print(ascii(run_parity(old_ruleset=old, new_ruleset=new, corpus=DEFAULT_CORPUS).to_json()))"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed, "LC_ALL": locale}
        )
        for seed, locale in (("1", "C"), ("2", "C.UTF-8"), ("3", "tr_TR.UTF-8"))
    }
    assert len(outputs) == 1
    assert len(json.loads(parity(corpus=DEFAULT_CORPUS).to_json())["details_by_event"]) >= 100


@pytest.mark.parametrize("function", [run_parity, compare_engines])
def test_parity_is_clean_of_nondeterminism(function):
    assert inspect_forbidden(function) == []


def test_two_kinds_of_engine_are_compared_by_their_decisions():
    rules = """
        rule Idle { guards { false -> admit } }
        rule Odd { guards { $event.n % 2 == 1 -> admit  $event.n == 0 -> reject "zero" } }
    """
    report = run_parity(
        old_ruleset=lambda event: {"admitted": event.event["n"] < 3},
        new_ruleset=parse_ruleset(rules),
        corpus=[Event(str(n), {"n": n}) for n in range(5)],
    )
    assert {group.events: group.cause for group in report.divergences} == {
        ("0",): ('admits -> rejects "Odd: zero"',),
        ("2",): ('admits -> rejects "no guard matched"',),
        ("3",): ("rejects -> admits by Odd",),
    }
    assert not report.changed_rules
