import json
from decimal import Decimal

import pytest
from judging import judge

from likewise.core.case import Call, Case, Compare, Step, Tolerance
from likewise.core.declaration import Declaration, Ignore, Mask
from likewise.core.errors import Place
from likewise.core.observation import Observation, StepOutput
from likewise.steps.call.replies import result_difference

RULE = Declaration("mask", "it varies", Place(""))
LOOSE = {"result": "loose"}
CLOSE = {"tolerance": Tolerance(abs=Decimal("0.01"))}


def verdict(ref, port, masks=(), **compare):
    """A text is a returned value, or the members of a reply if it starts with `!`."""
    runs = [
        Observation(
            tuple(
                StepOutput(result=("{" + (text[1:] if text[0] == "!" else f'"value": {text}') + "}").encode())
                for text in side.split(";")
            )
        )
        for side in (ref, port)
    ]
    case = Case("c", Place(""), (Step(call=Call("f")),) * len(runs[0].steps), Compare(**compare), masks)
    return judge(case, runs[:1], runs[1:])


def mask(pattern, replace="<id>", **options):
    return {"masks": (Mask(RULE, frozenset({"result"}), pattern, replace, **options),)}


def ignore(path):
    return {"ignore": (Ignore(RULE, "json", path),)}


def error(kind, message):
    return f'!"error": {{"type": "{kind}", "message": "{message}"}}'


@pytest.mark.parametrize(
    ("ref", "port", "rule"),
    [
        ('{"$tuple": [1.0, 1e21]}', "[1, 1000000000000000000000]", LOOSE),
        ('{"$object": {"$class": "Colour.RED", "$value": 1}}', "1", LOOSE),
        ('{"$set": [9.999, 20]}', '{"$set": [20, 10.0]}', CLOSE),
        ('{"id": 1, "b": 2}', '{"b": 2}', ignore("$.id")),
        ('{"$set": [{"a": 1, "b": 2}, {"a": 2, "b": 1}]}', '{"$set": [{"b": 1}, {"b": 2}]}', ignore("$..a")),
        ('{"at":1}', '{ "\\u0061t" : 2 }', mask(r'"at": \d', "<at>")),
        ('{"$set": ["a1", "b1"]};"a1"', '{"$set": ["c1", "d1"]};"d1"', mask(r"\w1", numbered=True)),
        ('["\\ud800", "a1"]', '["\\ud800", "b1"]', mask(r"[ab]1", numbered=True)),
        (error("A", "x"), error("A", "y"), {"errors": "type"}),
        (error("A", "x"), error("B", "y"), {"errors": "presence"}),
        ("1", "2", {"result": False}),
    ],
)
def test_a_rule_excuses_a_difference(ref, port, rule):
    assert (verdict(ref, port).status, verdict(ref, port, **rule).status) == ("differs", "same")


@pytest.mark.parametrize(
    ("ref", "port"),
    [
        ('{"$set": [1, "a", [2]]}', '{"$set": [[2], 1, "a"]}'),
        ('{"$dict": [[1, 2], [3, 4]]}', '{"$dict": [[3, 4], [1, 2]]}'),
        ('{"$dict": [["a", 1]]}', '{"a": 1}'),
        ('{"$float": "inf"}', '{"$float": "Infinity"}'),
        ('{"$object": {"$class": "A", "x": 1}}', '{"$object": {"x": 1}}'),
    ],
)
def test_spellings_of_one_value(ref, port):
    assert verdict(ref, port).status == "same"


@pytest.mark.parametrize(
    ("ref", "port", "rule"),
    [
        ("true", "1", LOOSE),
        ("0.0", "-0.0", {}),
        ("9007199254740993", "9007199254740992.0", LOOSE),
        ('{"$dict": [["$tuple", [1]]]}', "[1]", LOOSE),
        ('{"$object": {"$class": "A", "x": 1}}', '{"$object": {"$class": "B", "x": 1}}', LOOSE),
        ('"an error"', error("A", "x"), {"errors": "presence", **mask("(?s).+", "")}),
        (error("A", "x"), error("B", "x"), {"errors": "type"}),
        ('1, "args": [[1]]', "1", ignore("$")),
        ('"a1";"a1"', '"a1";"b1"', mask(r"\w1", numbered=True)),
        ('{"at": 1, "b": 1}', '{"at": 2, "b": 2}', mask('"at".*')),
    ],
)
def test_a_rule_excuses_no_more(ref, port, rule):
    assert verdict(ref, port, **rule).status == "differs"


def test_a_pin_covers_the_value_and_not_its_spelling():
    assert verdict("[1]", "[2]").pin == verdict("[ 1 ]", "[2]").pin != verdict("[1]", "[3]").pin


def test_the_difference_names_the_function_and_the_place():
    found = result_difference({"value": b'{"a": 1}'}, {"value": b'{"a": 2}', "args": b"[]"}, None, 0, Call("f"))
    assert found.summary == "f: the value differs at $.a; only the port changed its args"
    assert found.port == b'returned {\n  "a": 2\n}\nargs became []\n'


def frame(dtype="int64", index=None, **data):
    body = {"columns": {"data": list(data)}, "index": {"data": index} if index else {}, "data": data}
    return json.dumps({"$frame": {**body, "dtypes": dict.fromkeys(data, dtype)}})


def array(data, *shape, dtype="int64"):
    return json.dumps({"$array": {"dtype": dtype, "shape": shape, "data": data}})


@pytest.mark.parametrize(
    ("ref", "port", "rule"),
    [
        (frame(x=[1.0, 2.0]), frame(x=[1.0, 2.001]), CLOSE),
        (frame(x=[[1.0]]), frame(x=[[1.001]]), CLOSE),
        (frame(x=[1]), frame("float64", x=[1.0]), LOOSE),
        (frame(x=[1], at=[1]), frame(x=[1]), ignore("$..at")),
        (frame(x=["a1"]), frame(x=["a2"]), mask(r"a\d")),
        (array([[1, 2]], 1, 2), "[[1, 2]]", LOOSE),
        (array([1.0], 1), array([1.001], 1), CLOSE),
    ],
)
def test_rules_reach_into_tables(ref, port, rule):
    assert (verdict(ref, port).status, verdict(ref, port, **rule).status) == ("differs", "same")


@pytest.mark.parametrize(
    ("ref", "port", "rule"),
    [
        (frame(x=[1], y=[1]), frame(y=[1], x=[1]), LOOSE),
        (frame(x=[1]), frame(x=[1, 1]), CLOSE),
        (frame(x=[1]), frame(x=[True]), CLOSE),
        (frame(x=[0.0]), frame(x=[-0.0]), {}),
        (frame(x=[1.0, 2.0]), frame(x=[1.001, 3.0]), CLOSE),
        (frame(x=[1], at=[1]), frame(x=[2], at=[1]), ignore("$..at")),
        (frame(x=[1], index=["a"]), frame(x=[1], index=["b"]), LOOSE),
        (array([], 0, 2), array([], 0, 3), LOOSE),
        (array([{"$missing": "masked"}], 1), array([None], 1), LOOSE),
    ],
)
def test_rules_excuse_no_more_of_a_table(ref, port, rule):
    assert verdict(ref, port, **rule).status == "differs"


@pytest.mark.parametrize(
    ("ref", "port", "place"),
    [
        (frame(x=[1, 2], index=["a", "b"]), frame(x=[1, 3], index=["a", "b"]), 'row 1 (b), column "x"'),
        (f"[{frame(x=[1, 2])}]", f"[{frame(x=[2, 3])}]", 'row 0, column "x" of $[0], and in 1 more cell'),
        (array([[1, 2], [3, 4]], 2, 2), array([[1, 2], [0, 4]], 2, 2), "row 1, column 0"),
    ],
)
def test_the_difference_names_the_row_and_the_column(ref, port, place):
    assert verdict(ref, port).differences[0].summary == f"f: the value differs at {place}"


def test_kept_objects_count_only_where_both_sides_report_them_and_disagree():
    changed, unchanged = ', "kept": {"a": 1}', ', "kept": {}'
    assert verdict("1" + changed, "1" + unchanged).status == "differs"
    assert verdict("1" + changed, "2" + changed).pin == verdict("1", "2").pin
    unreported = verdict("1" + changed, "1")
    assert (unreported.status, len(unreported.notes)) == ("same", 1)


def test_steps_that_need_an_object_which_the_port_did_not_make_are_not_listed_again():
    calls = [Call("Cart", keep="cart"), Call("cart.add"), Call("pay", '[{"$ref":"cart"}]'), Call("other")]
    case = Case("c", Place(""), tuple(Step(call=call) for call in calls))
    replies = ['"value": null'] * 4, [error("E", "no")[1:], *['"fault": "unknown"'] * 3]
    runs = [Observation(tuple(StepOutput(result=f"{{{each}}}".encode()) for each in side)) for side in replies]
    made, other = judge(case, runs[:1], runs[1:]).differences
    assert (made.ref, other.step) == (b"returned the object to keep\n", 3)


def test_a_long_text_is_shown_a_line_at_a_time():
    old, new = ({"value": json.dumps(f"{'a' * 80}\nC:\\new\n{last}\n").encode()} for last in ("one", "two"))
    assert result_difference(old, new, None, 0, Call("f")).port.splitlines()[1:] == [rb"C:\\new\n", rb'two\n"']
