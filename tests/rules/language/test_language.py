import pytest

from likewise.core.errors import LikewiseError
from likewise.rules.language.ruleset import compile_condition, evaluate, execute_ruleset, parse_ruleset
from likewise.rules.language.version import compute_version_hash, verify_rule_version
from likewise.rules.protocol import Event, Outcome

PAY = """# a comment
transition rule Pay {
  guards {
    $event.type != "pay"             -> reject "other event"
    $event.amount <= $state.balance  -> admit
    else                             -> reject "no funds"
  }
  effects { set("account", "balance", $state.balance - $event.amount) }
}
"""
EVENT = Event("1", {"type": "pay", "amount": 4}, {"balance": 9, "account": {"balance": 9}})
OUT_OF_VISITS = "budget: more than 10,000 node visits"


def guarded(condition):
    return f"rule A {{ guards {{\n{condition} -> admit }} }}"


def value_of(expression):
    """Or the error."""
    (rule,) = parse_ruleset(f'rule A {{ guards {{ else -> admit }} effects {{ emit("t", "f", {expression}) }} }}')
    result = evaluate(rule, EVENT)
    return result.mutations[0]["new_value"] if result.admitted else result.errors[0]


def problems_of(text):
    with pytest.raises(LikewiseError) as caught:
        parse_ruleset(text, "a.rules")
    return caught.value.problems


def test_a_rule_admits_with_its_mutations():
    assert parse_ruleset(PAY).engine.decide(EVENT) == (
        True,
        ({"kind": "set", "target": "account", "field": "balance", "new_value": 5, "old_value": 9},),
        (Outcome("Pay", True),),
    )


def test_rules_run_by_category_then_name():
    ruleset = parse_ruleset(PAY + "promotion rule A {guards{}} rule admit {guards{}} rule Z {guards{} effects{}}")
    assert [rule.name for rule in ruleset] == ["Z", "admit", "Pay", "A"]
    assert ruleset["Pay"] is ruleset[2]
    results = execute_ruleset(ruleset, EVENT).per_category_results
    assert [(category, [result.admitted for result in each]) for category, each in results.items()] == [
        ("admission", [False, False]),
        ("transition", [True]),
        ("consequence", []),
        ("promotion", [False]),
    ]


def test_no_rules_admit_nothing():
    assert parse_ruleset("# none").engine.decide(EVENT) == (False, (), ())


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("-7 / 2", -3),
        ("-7 % 2", -1),
        ("7 % -2", 1),
        ("-9223372036854775808", -(2**63)),
        ("-9223372036854775808 % -1", 0),
        ("-9223372036854775808 / -1", "overflow in /"),
        ("--9223372036854775808", "overflow in -"),
        ("bps_mul(9223372036854775807, 2)", "overflow in bps_mul"),
        ("decay(1000, 150)", 985),
        ("1", 1),
        ("true", True),
        ("true == 1", "wrong type: == compares a boolean with an integer"),
        ('$event.type < "z"', "wrong type: < needs an integer, not a string ($event.type)"),
        ("true or 1 / 0 == 0", True),
        ("$event.amount.cents", "missing variable $event.amount.cents"),
        (r'"\u00e9\n#\"); import os"', 'é\n#"); import os'),
        pytest.param("abs(" * 16 + "1" + ")" * 16, 1, id="16 calls"),
        pytest.param("abs(" * 17 + "1" + ")" * 17, "budget: calls more than 16 deep", id="17 calls"),
        pytest.param("+".join("1" * 4999), 4999, id="10,000 visits"),
        pytest.param("-(" + "+".join("1" * 4999) + ")", OUT_OF_VISITS, id="10,001 visits"),
        pytest.param("+".join("1" * 20_000), OUT_OF_VISITS, id="long sum"),
        pytest.param("(" * 500 + "1" + ")" * 500, 1, id="parentheses"),
        pytest.param("(true and " * 100 + "true" + ")" * 100, True, id="deepest nesting"),
    ],
)
def test_values(expression, expected):
    assert repr(value_of(expression)) == repr(expected)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (guarded("1 < 2 < 3"), "2:7: comparisons do not chain"),
        (guarded("1 +"), "2:5: expected a value, found `->`"),
        (guarded("1 = 1"), "2:3: unexpected character `=`: write =="),
        (guarded('"open'), '2:1: unexpected character `"`: a string must end'),
        (guarded("\x1b"), "2:1: unexpected character `\\x1b`"),
        (guarded(r'"a\q"'), "2:3: invalid escape"),
        (guarded(r'"\ud800"'), "2:1: the string holds half of a surrogate pair"),
        (guarded("1.5"), "2:1: `1.5` is not a decimal integer"),
        (guarded("9223372036854775808"), "2:1: `9223372036854775808` does not fit"),
        pytest.param(guarded("9" * 5000), "2:1: `999", id="long number"),
        pytest.param(guarded("not " * 5000 + "true"), "2:401: operators and calls nest more than 100", id="deep"),
        (guarded("True"), "2:1: unknown name `True` (did you mean true?)"),
        (guarded("$event"), "2:1: `$event` lacks a field's name"),
        (guarded("$epoch.day"), "2:1: $epoch has no fields"),
        (guarded("min(1)"), "2:1: min takes 2 to 8 arguments, not 1"),
        ("rule A { guard {", "1:10: expected `guards`, found `guard` (did you mean guards?)"),
        ("rule A { guards { else -> reject }", "1:34: expected a reason in double quotes"),
        ("rule A { guards { }", "1:20: expected `effects` or `}`, but the text ends"),
        ("rul A {", "1:5: expected `rule`, found `A`: a rule starts with"),
    ],
)
def test_a_mistake_is_named_with_its_position(text, problem):
    (found,) = problems_of(text)
    assert found.startswith(f"a.rules:{problem}")


def test_all_mistakes_come_at_once():
    assert problems_of(PAY + "transtion rule Pay { guards {\nmni($evnt.a) -> admit } effects { emit(1) sett() } }") == (
        "a.rules:10:1: unknown category `transtion` (did you mean transition?)",
        "a.rules:10:16: rule Pay is already defined on line 2",
        "a.rules:11:1: unknown function `mni` (did you mean min?)",
        "a.rules:11:5: unknown variable `$evnt.a` (did you mean $event?)",
        "a.rules:11:35: emit takes 3 arguments (target, field, value), not 1",
        "a.rules:11:43: unknown effect `sett` (did you mean set?)",
    )


def test_a_condition_is_met_only_by_true():
    texts = ["$event.amount > 3", "true", "$event.amount > 4", "not $event.absent", "$event.amount"]
    met = [compile_condition(text, "scope")(EVENT).admitted for text in texts]
    assert met == [True, True, False, False, False]
    with pytest.raises(LikewiseError, match=r"^scope.toml:3: column 4: expected a value"):
        compile_condition("1 +", "scope.toml:3")


def version(text):
    return compute_version_hash(parse_ruleset(text))


def test_layout_changes_no_version():
    other = guarded("1 + 2 + 3 > 0")
    saved = "\ufeff" + PAY.replace("\n", "\r\n").replace("  ", "\t").replace('"pay"', r'("p\u0061y")')
    assert version(other + PAY) == version(saved + "admission " + guarded("((1+2)+03) > 0"))


def test_every_edit_changes_the_version():
    edits = [("transition", ""), ("Pay", "Pai"), ("<=", "<"), ("funds", "fund"), ("set", "emit"), ("$state", "$event")]
    conditions = ["1", "true", '"1"', "1 - 2 - 3", "1 - (2 - 3)", "min(min(1, 2), 3, 4)", "min(min(1, 2, 3), 4)"]
    texts = [PAY, *(PAY.replace(*edit) for edit in edits), *map(guarded, conditions)]
    assert len(set(map(version, texts))) == len(texts)


def test_a_stored_version_stays_valid():
    stored = "sha256:0046dac5dc721c03bc8da09b7aa6574cdfbc7fb62631aaa9faf857015537c48d"
    assert verify_rule_version(stored, parse_ruleset(PAY))
    assert not any(verify_rule_version(stored, other) for other in ["", stored[:-1], "é\ud800", parse_ruleset("")])
