"""The compiled engine against a plain evaluator, which shares no code with it: not even the parser."""

import hashlib
import json
import math
import random
from collections import Counter
from fractions import Fraction

import pytest

from likewise.rules.language.compiler import compile_rulesets
from likewise.rules.language.ruleset import evaluate, execute_ruleset, parse_ruleset
from likewise.rules.protocol import Event, Outcome, Result

CATEGORIES = ["admission", "transition", "consequence", "promotion"]
PRECEDENCE = {"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]
ARITY = {"min": 2, "max": 8, "abs": 1, "clamp": 3, "isqrt": 1, "ilog2": 1, "bps_mul": 2, "bps_div": 2, "decay": 2}
KINDS = {bool: "a boolean", int: "an integer", str: "a string"}
UNREADABLE = {float: "a float", type(None): "null", list: "a list", dict: "an object"}
VALUES = {
    int: [0, 1, -1, 2, 3, -7, 7, 100, 9999, 10_000, -10_001, 2**32, 2**63 - 1, -(2**63)],
    str: ["a", "b", "", 'é"\\\n😀'],
    bool: [True, False],
}
ODD_VALUES = [1.0, None, [1], {"n": 1.5}, 2**63, -(2**63) - 1, True, 1, "1", "\ud800"]
VARIABLES = {
    int: ["$event.n", "$state.a.b", "$epoch"],
    str: ["$event.s", "$rule_version"],
    bool: ["$event.b", "$state.b.a"],
}


class Failure(Exception):
    pass


def fitting(number, operation):
    if not -(2**63) <= number < 2**63:
        raise Failure(f"overflow in {operation}")
    return number


def divided(a, b):
    if b == 0:
        raise Failure("division by zero")
    return math.trunc(Fraction(a, b))


def described(node, value):
    return KINDS[type(value)] + (f" ({node[1]})" if node[0] == "variable" else "")


def is_unicode(value):
    return not (isinstance(value, str) and any(0xD800 <= ord(char) <= 0xDFFF for char in value))


def called(name, *values):
    match name, *values:
        case "hash", text if not is_unicode(text):
            raise Failure("hash of a string that is not valid Unicode")
        case "hash", text:
            return hashlib.sha256(text.encode()).hexdigest()
        case "clamp", _, low, high if low > high:
            raise Failure("clamp with its lower bound above its upper bound")
        case "isqrt", v if v < 0:
            raise Failure("isqrt of a negative number")
        case "ilog2", v if v < 1:
            raise Failure("ilog2 of a number below 1")
    return {
        "min": min,
        "max": max,
        "abs": abs,
        "clamp": lambda *three: sorted(three)[1],
        "isqrt": math.isqrt,
        "ilog2": lambda v: max(power for power in range(64) if 2**power <= v),
        "bps_mul": lambda v, b: divided(fitting(v * b, name), 10_000),
        "bps_div": lambda v, b: divided(fitting(v * 10_000, name), b),
        "decay": lambda v, r: v - divided(fitting(v * r, name), 10_000),
    }[name](*values)


class Walker:
    """Runs one rule on one event."""

    def __init__(self, event, budget):
        self.event, self.budget = event, budget

    def visit(self):
        self.budget -= 1
        if self.budget < 0:
            raise Failure("budget: more than 10,000 node visits")

    def typed(self, node, kind, user, depth=0):
        value = self.walk(node, depth)
        if kind and type(value) is not kind:
            raise Failure(f"wrong type: {user} needs {KINDS[kind]}, not {described(node, value)}")
        return value

    def read(self, name):
        root, *path = name[1:].split(".")
        value = self.event[root]
        for key in path:
            if not isinstance(value, dict) or key not in value:
                raise Failure(f"missing variable {name}")
            value = value[key]
        if type(value) in UNREADABLE:
            raise Failure(f"wrong type: {name} is {UNREADABLE[type(value)]}")
        if type(value) is int and not -(2**63) <= value < 2**63:
            raise Failure(f"overflow: {name} does not fit in 64 bits")
        return value

    def walk(self, node, depth):
        self.visit()
        match node:
            case "literal", value:
                return value
            case "variable", name:
                return self.read(name)
            case "not", operand:
                return not self.typed(operand, bool, "not", depth)
            case "negate", operand:
                return fitting(-self.typed(operand, int, "-", depth), "-")
            case "call", name, arguments:
                if depth == 16:
                    raise Failure("budget: calls more than 16 deep")
                if len(arguments) > 8:
                    raise Failure("budget: more than 8 arguments")
                kind = str if name == "hash" else int
                value = called(name, *[self.typed(argument, kind, name, depth + 1) for argument in arguments])
                return value if kind is str else fitting(value, name)
            case "and", left, right:
                return self.typed(left, bool, "and", depth) and self.typed(right, bool, "and", depth)
            case "or", left, right:
                return self.typed(left, bool, "or", depth) or self.typed(right, bool, "or", depth)
            case "==" | "!=" as operator, left, right:
                a, b = self.walk(left, depth), self.walk(right, depth)
                if type(a) is not type(b):
                    raise Failure(f"wrong type: {operator} compares {described(left, a)} with {described(right, b)}")
                return (a == b) == (operator == "==")
        operator, left, right = node
        a, b = self.typed(left, int, operator, depth), self.typed(right, int, operator, depth)
        if operator in COMPARISONS:
            return {"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[operator]
        if operator in ("/", "%"):
            return fitting(divided(a, b) if operator == "/" else a - divided(a, b) * b, operator)
        return fitting({"+": a + b, "-": a - b, "*": a * b}[operator], operator)

    def mutation(self, kind, arguments):
        self.visit()
        if len(arguments) > 8:
            raise Failure("budget: more than 8 arguments")
        mutation = {"kind": kind}
        for key, node in zip(["target", "field", "new_value"], arguments, strict=True):
            mutation[key] = self.typed(node, None if key == "new_value" else str, f"the {key} of {kind}")
            if not is_unicode(mutation[key]):
                raise Failure(f"wrong type: {node[1]} is not valid Unicode")
        fields = self.event.state.get(mutation["target"])
        if kind == "set" and isinstance(fields, dict) and mutation["field"] in fields:
            old = mutation["old_value"] = fields[mutation["field"]]
            if isinstance(old, float) or old == {"n": 1.5} or not is_unicode(old):
                raise Failure("wrong type: the old value of a set has no canonical JSON form")
        return mutation

    def run(self, rule):
        _, name, guards, effects = rule
        try:
            for condition, reason in guards:
                if condition is None or self.typed(condition, bool, "a guard"):
                    if reason is not None:
                        return Result(False, (), (Outcome(name, False, reason),))
                    return Result(True, tuple(self.mutation(*effect) for effect in effects), (Outcome(name, True),))
        except Failure as failure:
            return Result(False, (), (Outcome(name, False, str(failure), True),))
        return Result(False, (), (Outcome(name, False, "no guard matched"),))


def written(node, context=0):
    """With only the parentheses that precedence calls for."""
    match node:
        case "literal", value:
            return json.dumps(value)
        case "variable", name:
            return name
        case "call", name, arguments:
            return f"{name}({', '.join(map(written, arguments))})"
        case "negate", ("literal", _) as operand:
            level, text = 7, f"-({written(operand)})"
        case "negate", operand:
            level, text = 7, f"-{written(operand, 7)}"
        case "not", operand:
            level, text = 3, f"not {written(operand, 3)}"
        case operator, left, right:
            level = PRECEDENCE.get(operator, 4)
            text = f"{written(left, level + (level == 4))} {operator} {written(right, level + 1)}"
    return f"({text})" if level < context else text


def written_rule(rule):
    category, name, guards, effects = rule
    lines = [f"{category} rule {name} {{ guards {{"]
    for condition, reason in guards:
        verdict = "admit" if reason is None else f"reject {json.dumps(reason)}"
        lines.append(f"{written(condition) if condition else 'else'} -> {verdict}")
    return "\n".join([*lines, "} effects {", *(written(("call", *effect)) for effect in effects), "} }"])


def random_expression(rng, kind, depth):
    if kind is None or rng.random() < 0.02:
        kind = rng.choice(list(KINDS))

    def below(kind):
        return random_expression(rng, kind, depth - 1)

    roll = rng.random()
    if depth == 0 or roll < (0.8 if kind is str else 0.2):
        return rng.choice([("literal", rng.choice(VALUES[kind])), ("variable", rng.choice(VARIABLES[kind]))])
    if kind is str:
        return ("call", "hash", [below(str)])
    if kind is bool:
        operator = rng.choice(["and", "or", "and", "or", "not", *COMPARISONS])
        operands = rng.choice(list(KINDS)) if operator in ("==", "!=") else int if operator in COMPARISONS else bool
        return ("not", below(bool)) if operator == "not" else (operator, below(operands), below(operands))
    if roll < 0.55:
        return (rng.choice("+-*/%"), below(int), below(int))
    if roll < 0.62:
        return ("negate", below(int))
    if roll < 0.65:
        node = below(int)
        for _ in range(rng.randint(14, 17)):
            node = ("call", "abs", [node])
        return node
    name = rng.choice(list(ARITY))
    return ("call", name, [below(int) for _ in range(9 if roll > 0.99 else ARITY[name])])


def random_rule(rng, name):
    guards = [
        (None if rng.random() < 0.15 else random_expression(rng, bool, 3), rng.choice([None, None, "no", ""]))
        for _ in range(rng.randint(0, 3))
    ]
    effects = [
        (rng.choice(["set", "set", "emit", "apply"]), [random_expression(rng, kind, 1) for kind in kinds])
        for kinds in rng.choices([(str, str, None), [int] * 9], [30, 1], k=rng.randint(0, 2))
    ]
    return (rng.choice(CATEGORIES), name, guards, effects)


def random_event(rng):
    def value(kind):
        return rng.choice(ODD_VALUES if rng.random() < 0.12 else VALUES[kind])

    def fields(**values):
        return {key: item for key, item in values.items() if rng.random() > 0.04}

    event = fields(n=value(int), s=value(str), b=value(bool))
    state = fields(a=fields(a=value(int), b=value(int)), b=rng.choice([fields(a=value(bool))] * 9 + ["a"]))
    return Event("1", event, state, value(str), value(int))


def compare(rng, rulesets, budget):
    """Counts the reasons seen. Results are compared as text, in which `True` is not 1."""
    seen = Counter()
    for _ in range(rulesets):
        rules = [random_rule(rng, name) for name in rng.sample(["a", "B", "_c", "a1", "Z"], rng.randint(1, 4))]
        text = "\n".join(map(written_rule, rules))
        ruleset = parse_ruleset(text)
        rules.sort(key=lambda rule: (CATEGORIES.index(rule[0]), rule[1]))
        for _ in range(15):
            event = random_event(rng)
            each = [Walker(event, budget).run(rule) for rule in rules]
            mutations = tuple(mutation for result in each for mutation in result.mutations)
            whole = Result(any(result.admitted for result in each), mutations, tuple(r.outcomes[0] for r in each))
            assert repr(ruleset.engine.decide(event)) == repr(whole), (text, event)
            seen.update(outcome.reason if outcome.error else outcome.admitted for outcome in whole.outcomes)
        if budget == 10_000:
            assert [evaluate(rule, event) for rule in ruleset] == each
            assert execute_ruleset(ruleset, event)[:2] == whole[:2]
    return seen


def test_the_engine_agrees_with_a_tree_walker():
    seen = compare(random.Random(1), 250, 10_000)
    assert min(seen[True], seen[False]) > 1000
    for cause in ["missing", "overflow in", "overflow:", "division", "wrong type", "budget: calls", "budget: more"]:
        assert any(str(reason).startswith(cause) for reason in seen), cause


@pytest.mark.parametrize("budget", [3, 8, 20])
def test_both_run_out_of_visits_at_the_same_node(monkeypatch, budget):
    monkeypatch.setattr("likewise.rules.language.expressions.MAX_VISITS", budget)
    seen = compare(random.Random(budget), 50, budget)
    assert seen["budget: more than 10,000 node visits"] > 20
    assert seen[True] > 20


def test_two_rulesets_decide_together_as_they_do_apart():
    rng, differing = random.Random(2), 0
    for _ in range(60):
        versions = [[random_rule(rng, name), random_rule(rng, name), None] for name in "abcd"]
        sides = [[rng.choices(each, [6, 1, 1])[0] for each in versions] for _ in range(2)]
        together = compile_rulesets(
            *(parse_ruleset("\n".join(map(written_rule, filter(None, side)))) for side in sides)
        )
        for _ in range(10):
            event = random_event(rng)
            for side, result in zip(sides, results := together(event), strict=True):
                rules = sorted(filter(None, side), key=lambda rule: (CATEGORIES.index(rule[0]), rule[1]))
                each = [Walker(event, 10_000).run(rule) for rule in rules]
                mutations = tuple(mutation for one in each for mutation in one.mutations)
                whole = Result(any(one.admitted for one in each), mutations, tuple(one.outcomes[0] for one in each))
                assert repr(result) == repr(whole), (side, event)
            differing += results[0][:2] != results[1][:2]
    assert differing > 30
