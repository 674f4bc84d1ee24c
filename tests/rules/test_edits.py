import json

import pytest

from likewise.rules import Event, parse_ruleset, run_parity
from likewise.rules.engines.cedar import cedar_engine


def rule(name, condition, value=1, category="admission"):
    return (
        f'{category} rule {name} {{ guards {{ $event.n {condition} -> admit }} effects {{ emit("t", "f", {value}) }} }}'
    )


def policy(effect, condition, name=None):
    annotation = f'@id("{name}")' if name else ""
    return f"{annotation} {effect} (principal, action, resource) when {{ context.n {condition} }};"


def untested(old, new, event_of):
    report = run_parity(old_ruleset=old, new_ruleset=new, corpus=[Event(str(n), event_of(n)) for n in (1, 5, 9)])
    assert json.loads(report.to_json()).get("untested_changes", {}) == report.untested_changes
    return report.untested_changes


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (rule("A", "< 3"), rule("A", "< 4"), {"A": "edited"}),
        (rule("A", "< 3"), rule("A", "< 6"), {}),
        (rule("A", "< 3"), "# tidied\n" + rule("A", " <  (3)"), {}),
        (rule("A", "< 3"), rule("A", "< 3", value=2), {}),
        (rule("A", "< 3"), rule("A", "< 3", value="$event.n"), {"A": "edited"}),
        (rule("A", "< 3") + rule("B", "> 6"), rule("A", "< 6") + rule("B", "> 7"), {"B": "edited"}),
        (rule("A", "< 3") + rule("B", "< 3"), rule("A", "< 3", 2) + rule("B", "< 4"), {"B": "edited"}),
        (rule("A", "< 3") + rule("B", "> 9"), rule("A", "< 3") + rule("C", "< 0"), {"B": "removed", "C": "added"}),
        (rule("A", "< 3") + rule("B", "< 3", 2), rule("A", "< 3", 1, "promotion") + rule("B", "< 3", 2), {}),
    ],
)
def test_rules_whose_change_no_event_shows(old, new, expected):
    assert untested(parse_ruleset(old), parse_ruleset(new), lambda n: {"n": n}) == expected


ALL = policy("permit", "> 0", "all")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (policy("permit", "< 3", "p"), policy("permit", "< 4", "p"), {"p": "edited"}),
        (policy("permit", "< 3", "p"), policy("permit", "< 6", "p"), {}),
        (policy("permit", "< 3", "p"), policy("permit", "< 3", "renamed"), {}),
        (ALL + policy("forbid", "> 9", "f"), ALL, {"f": "removed"}),
        (ALL + policy("forbid", "> 8", "f"), ALL, {}),
        (ALL + policy("forbid", "> 8", "f"), ALL + policy("forbid", "> 7", "f"), {"f": "edited"}),
        # A permit that falls silent under another policy's forbid has not been tested.
        (policy("permit", "< 6", "p"), policy("permit", "< 7", "p") + policy("forbid", "== 1", "f"), {"p": "edited"}),
        # Policies without an id are numbered, and one that only moved has not changed.
        (policy("permit", "< 3"), policy("forbid", "> 9") + policy("permit", "< 3"), {"policy0": "added"}),
    ],
)
def test_policies_whose_change_no_event_shows(old, new, expected):
    request = {"principal": 'U::"u"', "action": 'Action::"a"', "resource": 'R::"r"'}
    engines = (cedar_engine(text, "p.cedar") for text in (old, new))
    assert untested(*engines, lambda n: request | {"context": {"n": n}}) == expected


def test_a_function_has_no_rules_to_match():
    assert untested(parse_ruleset(rule("A", "> 9")), lambda event: {"admitted": False}, lambda n: {"n": n}) == {}
