"""From rules to one Python function that decides an event.

An expression becomes flat statements that leave its value in a numbered slot, so a long one is not a deep one.
"""

import ast
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, LiteralString, NamedTuple

from likewise.rules.language import runtime
from likewise.rules.language.runtime import FUNCTIONS, MAX_ARGUMENTS, MAX_CALL_DEPTH, MAX_VISITS
from likewise.rules.language.syntax import COMPARISONS, Call, Chain, Expression, Literal, Rule, Unary, Variable, nodes
from likewise.rules.language.templates import expression, local, statements
from likewise.rules.protocol import Event, Outcome, Result

_DECIDE: LiteralString = """
def decide(record):
    admitted = False
    mutations = []
    BODY
    return new(Result, (admitted, tuple(mutations), (OUTCOMES,)))
"""
_RULE: LiteralString = """
try:
    while True:
        GUARDS
    if OUTCOME is ADMISSION:
        EFFECTS
except RuleError as error:
    OUTCOME = new(Outcome, (NAME, False, error.args[0], True))
"""
_FETCH: LiteralString = """
try:
    BODY
except AttributeError:
    SLOT = MISSING
"""
_ROOTS: dict[str, LiteralString] = {
    "event": "record.event",
    "state": "record.state",
    "epoch": "record.epoch",
    "rule_version": "record.rule_version",
}
_UNUSABLE: dict[type | None, LiteralString] = {
    int: "type(VALUE) is not int or not SMALLEST <= VALUE <= LARGEST",
    str: "type(VALUE) is not str",
    bool: "type(VALUE) is not bool",
    None: "type(VALUE) is not str and (not SMALLEST <= VALUE <= LARGEST if type(VALUE) is int else "
    "type(VALUE) is not bool)",
}
_OPERATIONS: dict[str, LiteralString] = {
    "+": "LEFT + RIGHT",
    "-": "LEFT - RIGHT",
    "*": "LEFT * RIGHT",
    "/": "quotient(LEFT, RIGHT)",
    "%": "remainder(LEFT, RIGHT)",
    "==": "LEFT == RIGHT",
    "!=": "LEFT != RIGHT",
    "<": "LEFT < RIGHT",
    "<=": "LEFT <= RIGHT",
    ">": "LEFT > RIGHT",
    ">=": "LEFT >= RIGHT",
}
_NAMESPACE = vars(runtime) | {"new": tuple.__new__, "Outcome": Outcome, "Result": Result}
_TOO_MANY_VISITS = f"budget: more than {MAX_VISITS:,} node visits"
_TOO_MANY_ARGUMENTS = f"budget: more than {MAX_ARGUMENTS} arguments"


class _Value(NamedTuple):
    """Where an expression's value is: a slot or a constant. `kind` is None where only the event can tell."""

    code: ast.expr
    kind: type | None
    variable: str = ""


def compile_rules(rules: Sequence[Rule]) -> Callable[[Event], Result]:
    compiler = _Compiler()
    compiler.fetch_common_variables(rules)
    outcomes = [local(f"outcome{number}") for number in range(len(rules))]
    for rule, outcome in zip(rules, outcomes, strict=True):
        compiler.rule(rule, outcome)
    module = ast.Module(statements(_DECIDE, BODY=compiler.block, OUTCOMES=outcomes), [])
    exec(compile(module, "<compiled rules>", "exec"), compiler.namespace)
    decide: Callable[[Event], Result] = compiler.namespace["decide"]
    return decide


def _visits(node: Expression) -> int:
    return len(node.operators) if isinstance(node, Chain) else 1


def _slot(number: int) -> ast.Name:
    return local(f"slot{number}")


def _kind_of(value: _Value) -> ast.expr:
    return local(value.kind.__name__) if value.kind else expression("type(VALUE)", VALUE=value.code)


class _Compiler:
    def __init__(self) -> None:
        self.namespace: dict[str, Any] = dict(_NAMESPACE)
        self.block: list[ast.stmt] = []
        self._common: dict[Variable, ast.Name] = {}
        self._counts_visits = False
        self._call_depth = 0

    def fetch_common_variables(self, rules: Sequence[Rule]) -> None:
        """Looks up, once, the variables that several rules begin with. Each use still checks what it gets."""
        openings = nodes(*(guard.condition for rule in rules for guard in rule.guards[:1]))
        for variable, uses in Counter(node for node in openings if isinstance(node, Variable)).items():
            if uses > 1:
                self._common[variable] = self._fetch(variable, local(f"common{len(self._common)}"))

    def rule(self, rule: Rule, outcome: ast.Name) -> None:
        """Emits one rule. Its loop runs once: `break` is the way out of a flat list of guards."""
        outer, self.block = self.block, []
        roots = [*(guard.condition for guard in rule.guards), *rule.effects]
        self._counts_visits = sum(map(_visits, nodes(*roots))) > MAX_VISITS
        if self._counts_visits:
            self._emit("visits = 0")
        admission = self._shared(Outcome(rule.name, True))
        for guard in rule.guards:
            verdict = admission if guard.reason is None else self._shared(Outcome(rule.name, False, guard.reason))
            test = True if guard.condition is None else self._value(guard.condition, 0, bool, "a guard").code
            self._emit("if TEST: OUTCOME = VERDICT; break", TEST=test, OUTCOME=outcome, VERDICT=verdict)
        unmatched = self._shared(Outcome(rule.name, False, "no guard matched"))
        self._emit("OUTCOME = VERDICT; break", OUTCOME=outcome, VERDICT=unmatched)
        guards, self.block = self.block, []
        self._effects(rule.effects)
        self._emit("admitted = True")
        outer += statements(
            _RULE, GUARDS=guards, EFFECTS=self.block, OUTCOME=outcome, ADMISSION=admission, NAME=rule.name
        )
        self.block = outer

    def _emit(self, template: LiteralString, **holes: object) -> None:
        self.block += statements(template, **holes)

    def _shared(self, value: object) -> ast.Name:
        name = f"shared{len(self.namespace)}"
        self.namespace[name] = value
        return local(name)

    def _fail(self, reason: str) -> _Value:
        self._emit("raise RuleError(REASON)", REASON=reason)
        return _Value(expression("0"), int)

    def _visit(self, node: Expression) -> None:
        if self._counts_visits:
            template: LiteralString = "if (visits := visits + COST) > LIMIT: raise RuleError(REASON)"
            self._emit(template, COST=_visits(node), LIMIT=MAX_VISITS, REASON=_TOO_MANY_VISITS)

    def _effects(self, effects: Sequence[Call]) -> None:
        if not effects:
            return
        self._emit("pending = []")
        for effect in effects:
            self._visit(effect)
            if len(effect.arguments) > MAX_ARGUMENTS:
                self._fail(_TOO_MANY_ARGUMENTS)
                break
            kind, (target, field, value) = effect
            self._emit(
                "pending.append(set_mutation(record.state, TARGET, FIELD, VALUE))"
                if kind == "set"
                else "pending.append({'kind': KIND, 'target': TARGET, 'field': FIELD, 'new_value': VALUE})",
                KIND=kind,
                TARGET=self._recorded(target, 0, str, f"the target of {kind}"),
                FIELD=self._recorded(field, 1, str, f"the field of {kind}"),
                VALUE=self._recorded(value, 2, None, kind),
            )
        self._emit("mutations += pending")

    def _recorded(self, node: Expression, slot: int, wanted: type | None, user: str) -> ast.expr:
        code, _, variable = self._value(node, slot, wanted, user)
        if variable:
            template: LiteralString = "if type(VALUE) is str and not VALUE.isascii(): check_unicode(VALUE, VARIABLE)"
            self._emit(template, VALUE=code, VARIABLE=variable)
        return code

    def _value(self, node: Expression, slot: int, wanted: type | None, user: str) -> _Value:
        """Evaluates `node` for `user`, leaving the slots below `slot` as they are."""
        self._visit(node)
        if isinstance(node, Literal):
            value = _Value(expression("VALUE", VALUE=node.value), node.kind)
        elif isinstance(node, Variable):
            value = _Value(self._common.get(node) or self._fetch(node, _slot(slot)), None, node.name)
        elif isinstance(node, Unary):
            value = self._unary(node, slot)
        elif isinstance(node, Call):
            value = self._call(node, slot)
        elif _visits(node) > MAX_VISITS:
            value = self._fail(_TOO_MANY_VISITS)
        elif node.operators[0] in ("and", "or"):
            value = self._logic(node, slot)
        elif node.operators[0] in COMPARISONS:
            value = self._comparison(node, slot)
        else:
            value = self._arithmetic(node, slot)
        if value.kind is not None and wanted in (None, value.kind):
            return value
        self._emit(
            "if TEST: raise unusable(VALUE, VARIABLE, WANTED, USER)",
            TEST=True if value.kind else expression(_UNUSABLE[wanted], VALUE=value.code),
            VALUE=value.code,
            VARIABLE=value.variable,
            WANTED=local(wanted.__name__) if wanted else None,
            USER=user,
        )
        return value._replace(kind=wanted)

    def _fetch(self, variable: Variable, slot: ast.Name) -> ast.Name:
        source, steps = expression(_ROOTS[variable.root]), []
        for key in variable.path:
            steps += statements("SLOT = SOURCE.get(KEY, MISSING)", SLOT=slot, SOURCE=source, KEY=key)
            source = slot
        self._emit(_FETCH, BODY=steps or statements("SLOT = SOURCE", SLOT=slot, SOURCE=source), SLOT=slot)
        return slot

    def _store(self, slot: int, code: ast.expr, kind: type) -> _Value:
        self._emit("SLOT = CODE", SLOT=_slot(slot), CODE=code)
        return _Value(_slot(slot), kind)

    def _store_integer(self, slot: int, code: ast.expr, operator: str) -> _Value:
        template: LiteralString = "if not SMALLEST <= (SLOT := CODE) <= LARGEST: raise RuleError(REASON)"
        self._emit(template, SLOT=_slot(slot), CODE=code, REASON=f"overflow in {operator}")
        return _Value(_slot(slot), int)

    def _unary(self, node: Unary, slot: int) -> _Value:
        if node.operator == "not":
            operand = self._value(node.operand, slot, bool, "not")
            return self._store(slot, expression("not VALUE", VALUE=operand.code), bool)
        operand = self._value(node.operand, slot, int, "-")
        return self._store_integer(slot, expression("-VALUE", VALUE=operand.code), "-")

    def _call(self, node: Call, slot: int) -> _Value:
        if self._call_depth == MAX_CALL_DEPTH:
            return self._fail(f"budget: calls more than {MAX_CALL_DEPTH} deep")
        if len(node.arguments) > MAX_ARGUMENTS:
            return self._fail(_TOO_MANY_ARGUMENTS)
        function = FUNCTIONS[node.function]
        self._call_depth += 1
        arguments = [
            self._value(argument, number, function.kind, node.function).code
            for number, argument in enumerate(node.arguments, slot)
        ]
        self._call_depth -= 1
        call = expression("FUNCTION(ARGUMENTS)", FUNCTION=self._shared(function.apply), ARGUMENTS=arguments)
        return self._store(slot, call, function.kind)

    def _logic(self, node: Chain, slot: int) -> _Value:
        operator, outer = node.operators[0], self.block
        result = self._store(slot, self._value(node.operands[0], slot, bool, operator).code, bool)
        for operand in node.operands[1:]:
            self.block = []
            self._store(slot, self._value(operand, slot, bool, operator).code, bool)
            template: LiteralString = "if SLOT: BODY" if operator == "and" else "if not SLOT: BODY"
            outer += statements(template, SLOT=result.code, BODY=self.block)
        self.block = outer
        return result

    def _comparison(self, node: Chain, slot: int) -> _Value:
        (operator,) = node.operators
        wanted = None if operator in ("==", "!=") else int
        left = self._value(node.operands[0], slot, wanted, operator)
        right = self._value(node.operands[1], slot + 1, wanted, operator)
        if left.kind is None or left.kind is not right.kind:
            self._emit(
                "if LEFT_KIND is not RIGHT_KIND: raise incomparable(LEFT, LEFT_NAME, OPERATOR, RIGHT, RIGHT_NAME)",
                LEFT=left.code,
                LEFT_KIND=_kind_of(left),
                LEFT_NAME=left.variable,
                OPERATOR=operator,
                RIGHT=right.code,
                RIGHT_KIND=_kind_of(right),
                RIGHT_NAME=right.variable,
            )
        return self._store(slot, expression(_OPERATIONS[operator], LEFT=left.code, RIGHT=right.code), bool)

    def _arithmetic(self, node: Chain, slot: int) -> _Value:
        total = self._value(node.operands[0], slot, int, node.operators[0])
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            right = self._value(operand, slot + 1, int, operator)
            code = expression(_OPERATIONS[operator], LEFT=total.code, RIGHT=right.code)
            total = self._store_integer(slot, code, operator)
        return total
