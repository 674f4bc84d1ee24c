"""From the expressions and effects of rules to Python statements.

An expression becomes flat statements that leave its value in a numbered slot, so a long one is not a deep one.
"""

import ast
from collections import Counter
from collections.abc import Sequence
from typing import Any, LiteralString, NamedTuple

from likewise.rules.language import runtime
from likewise.rules.language.runtime import FUNCTIONS, MAX_ARGUMENTS, MAX_CALL_DEPTH, MAX_VISITS
from likewise.rules.language.syntax import COMPARISONS, Call, Chain, Expression, Literal, Rule, Unary, Variable, nodes
from likewise.rules.language.templates import expression, local, statements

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
_TOO_MANY_VISITS = f"budget: more than {MAX_VISITS:,} node visits"
_TOO_MANY_ARGUMENTS = f"budget: more than {MAX_ARGUMENTS} arguments"


class _Value(NamedTuple):
    """Where an expression's value is: a slot or a constant. `kind` is None where only the event can tell."""

    code: ast.expr
    kind: type | None
    variable: str = ""


def _visits(node: Expression) -> int:
    return len(node.operators) if isinstance(node, Chain) else 1


def _slot(number: int) -> ast.Name:
    return local(f"slot{number}")


def _kind_of(value: _Value) -> ast.expr:
    return local(value.kind.__name__) if value.kind else expression("type(VALUE)", VALUE=value.code)


class ExpressionCompiler:
    """Appends the statements that evaluate expressions to `block`.

    `start` has those that run once for each event, before any rule, and `namespace` the globals that all of them use.
    """

    def __init__(self) -> None:
        self.namespace: dict[str, Any] = dict(vars(runtime))
        self.block: list[ast.stmt] = []
        self.start: list[ast.stmt] = []
        self._globals: dict[object, str] = {}
        self._common: dict[Variable, ast.Name] = {}
        self._common_slots: set[ast.expr] = set()
        self._flags: dict[tuple[ast.expr, type | None], ast.Name] = {}
        self._counts_visits = False
        self._call_depth = 0

    def fetch_common_variables(self, rules: Sequence[Rule]) -> None:
        """Looks up, once, the variables that several rules begin with. Each use still checks what it gets."""
        openings = nodes(*(guard.condition for rule in rules for guard in rule.guards[:1]))
        for variable, uses in Counter(node for node in openings if isinstance(node, Variable)).items():
            if uses > 1:
                self._common[variable] = self._fetch(variable, local(f"common{len(self._common)}"))
                self._common_slots.add(self._common[variable])
        self.start, self.block = self.block, []

    def start_budget(self, rule: Rule) -> None:
        """Gives a rule its budget of visits. They are counted only if it is large enough to run out."""
        roots = [*(guard.condition for guard in rule.guards), *rule.effects]
        self._counts_visits = sum(map(_visits, nodes(*roots))) > MAX_VISITS
        if self._counts_visits:
            self.emit("visits = 0")

    def test(self, condition: Expression) -> ast.expr:
        """A guard's condition. A comparison is left for the `if` to make, which Python does faster than storing it."""
        if isinstance(condition, Chain) and condition.operators[0] in COMPARISONS:
            self._visit(condition)
            return self._comparison(condition, 0)
        return self._value(condition, 0, bool, "a guard").code

    def emit(self, template: LiteralString, **holes: object) -> None:
        self.block += statements(template, **holes)

    def shared(self, value: object) -> ast.Name:
        """A global that holds the value. Equal values get one object, which is then quick to compare."""
        name = self._globals.setdefault(value, f"shared{len(self._globals)}")
        self.namespace.setdefault(name, value)
        return local(name)

    def _fail(self, reason: str) -> _Value:
        self.emit("raise RuleError(REASON)", REASON=reason)
        return _Value(expression("0"), int)

    def _visit(self, node: Expression) -> None:
        if self._counts_visits:
            template: LiteralString = "if (visits := visits + COST) > LIMIT: raise RuleError(REASON)"
            self.emit(template, COST=_visits(node), LIMIT=MAX_VISITS, REASON=_TOO_MANY_VISITS)

    def effects(self, effects: Sequence[Call]) -> None:
        """Gathers the mutations of a rule in the list `pending`."""
        self.emit("pending = []")
        for effect in effects:
            self._visit(effect)
            if len(effect.arguments) > MAX_ARGUMENTS:
                self._fail(_TOO_MANY_ARGUMENTS)
                break
            kind, (target, field, value) = effect
            self.emit(
                "pending.append(set_mutation(record.state, TARGET, FIELD, VALUE))"
                if kind == "set"
                else "pending.append({'kind': KIND, 'target': TARGET, 'field': FIELD, 'new_value': VALUE})",
                KIND=kind,
                TARGET=self._recorded(target, 0, str, f"the target of {kind}"),
                FIELD=self._recorded(field, 1, str, f"the field of {kind}"),
                VALUE=self._recorded(value, 2, None, kind),
            )

    def _recorded(self, node: Expression, slot: int, wanted: type | None, user: str) -> ast.expr:
        """Evaluates a value that goes into a mutation."""
        code, _, variable = self._value(node, slot, wanted, user)
        if variable:
            template: LiteralString = "if type(VALUE) is str and not VALUE.isascii(): check_unicode(VALUE, VARIABLE)"
            self.emit(template, VALUE=code, VARIABLE=variable)
        return code

    def _value(self, node: Expression, slot: int, wanted: type | None, user: str) -> _Value:
        """Evaluates `node`, leaving the slots below `slot` as they are. Errors name `user` as what needs it."""
        self._visit(node)
        if isinstance(node, Literal):
            value = _Value(expression("VALUE", VALUE=node.value), node.kind)
        elif isinstance(node, Variable):
            value = _Value(self._variable(node, slot), None, node.name)
        elif isinstance(node, Unary):
            value = self._unary(node, slot)
        elif isinstance(node, Call):
            value = self._call(node, slot)
        elif _visits(node) > MAX_VISITS:
            value = self._fail(_TOO_MANY_VISITS)
        elif node.operators[0] in ("and", "or"):
            value = self._logic(node, slot)
        elif node.operators[0] in COMPARISONS:
            value = self._store(slot, self._comparison(node, slot), bool)
        else:
            value = self._arithmetic(node, slot)
        if value.kind is not None and wanted in (None, value.kind):
            return value
        self.emit(
            "if TEST: raise unusable(VALUE, VARIABLE, WANTED, USER)",
            TEST=True if value.kind else self._is_unusable(value.code, wanted),
            VALUE=value.code,
            VARIABLE=value.variable,
            WANTED=local(wanted.__name__) if wanted else None,
            USER=user,
        )
        return value._replace(kind=wanted)

    def _is_unusable(self, value: ast.expr, wanted: type | None) -> ast.expr:
        """A test for a value of the wrong type or size. That of a common variable is made once, at the start."""
        test = expression(_UNUSABLE[wanted], VALUE=value)
        if value not in self._common_slots:
            return test
        if (value, wanted) not in self._flags:
            self._flags[value, wanted] = local(f"unusable{len(self._flags)}")
            self.start += statements("FLAG = TEST", FLAG=self._flags[value, wanted], TEST=test)
        return self._flags[value, wanted]

    def _variable(self, variable: Variable, slot: int) -> ast.Name:
        return self._common.get(variable) or self._fetch(variable, _slot(slot))

    def _fetch(self, variable: Variable, slot: ast.Name) -> ast.Name:
        source, steps = expression(_ROOTS[variable.root]), []
        for key in variable.path:
            steps += statements("SLOT = SOURCE.get(KEY, MISSING)", SLOT=slot, SOURCE=source, KEY=key)
            source = slot
        self.emit(_FETCH, BODY=steps or statements("SLOT = SOURCE", SLOT=slot, SOURCE=source), SLOT=slot)
        return slot

    def _store(self, slot: int, code: ast.expr, kind: type) -> _Value:
        self.emit("SLOT = CODE", SLOT=_slot(slot), CODE=code)
        return _Value(_slot(slot), kind)

    def _store_integer(self, slot: int, code: ast.expr, operator: str) -> _Value:
        template: LiteralString = "if not SMALLEST <= (SLOT := CODE) <= LARGEST: raise RuleError(REASON)"
        self.emit(template, SLOT=_slot(slot), CODE=code, REASON=f"overflow in {operator}")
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
        call = expression("FUNCTION(ARGUMENTS)", FUNCTION=self.shared(function.apply), ARGUMENTS=arguments)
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

    def _comparison(self, node: Chain, slot: int) -> ast.expr:
        (operator,), (first, second) = node.operators, node.operands
        wanted = None if operator in ("==", "!=") else int
        if not (wanted or self._counts_visits) and isinstance(first, Variable) and isinstance(second, Literal):
            value = self._variable(first, slot)  # the commonest test of all needs one check, and not two
            self.emit(
                "if TEST: raise unlike(VALUE, VARIABLE, OPERATOR, CONSTANT)",
                TEST=self._is_unusable(value, second.kind),
                VALUE=value,
                VARIABLE=first.name,
                OPERATOR=operator,
                CONSTANT=second.value,
            )
            return expression(_OPERATIONS[operator], LEFT=value, RIGHT=second.value)
        left = self._value(first, slot, wanted, operator)
        right = self._value(second, slot + 1, wanted, operator)
        if left.kind is None or left.kind is not right.kind:
            self.emit(
                "if LEFT_KIND is not RIGHT_KIND: raise incomparable(LEFT, LEFT_NAME, OPERATOR, RIGHT, RIGHT_NAME)",
                LEFT=left.code,
                LEFT_KIND=_kind_of(left),
                LEFT_NAME=left.variable,
                OPERATOR=operator,
                RIGHT=right.code,
                RIGHT_KIND=_kind_of(right),
                RIGHT_NAME=right.variable,
            )
        return expression(_OPERATIONS[operator], LEFT=left.code, RIGHT=right.code)

    def _arithmetic(self, node: Chain, slot: int) -> _Value:
        total = self._value(node.operands[0], slot, int, node.operators[0])
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            right = self._value(operand, slot + 1, int, operator)
            code = expression(_OPERATIONS[operator], LEFT=total.code, RIGHT=right.code)
            total = self._store_integer(slot, code, operator)
        return total
