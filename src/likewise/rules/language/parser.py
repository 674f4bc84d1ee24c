"""From a parse tree to rules, with every mistake that the grammar lets through."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from lark import Token

from likewise.core.errors import LikewiseError, did_you_mean
from likewise.core.text import counted
from likewise.rules.language.grammar import Unparsable, parse_tree, quoted
from likewise.rules.language.runtime import EFFECTS, FUNCTIONS, LARGEST, MAX_ARGUMENTS, SMALLEST
from likewise.rules.language.syntax import CATEGORIES, Call, Chain, Expression, Guard, Literal, Rule, Unary, Variable

MAX_NESTING = 100

_OBJECTS = ("event", "state")
_ROOTS = (*_OBJECTS, "epoch", "rule_version")
_LEVELS = (("or",), ("and",), ("+", "-"), ("*", "/", "%"))
_PLACEHOLDER = Literal(bool, False)


class RuleSyntaxError(LikewiseError):
    """The text is not in the rule language."""


def parse_rules(text: str, file: str) -> list[Rule]:
    with _reading(lambda line, column: f"{file}:{line}:{column}") as reader:
        return [reader.rule(*rule.children) for rule in parse_tree(text, "ruleset").children]


def parse_condition(text: str, place: str) -> Expression:
    """One expression that stands at `place` in some other file, so positions within its text are spelt out."""
    with _reading(lambda line, column: f"{place}: {f'line {line}, ' if line > 1 else ''}column {column}") as reader:
        return reader.expression(parse_tree(text, "expression"), 0)


@contextmanager
def _reading(place_of: Callable[[int, int], str]) -> Iterator["_Reader"]:
    """A reader whose problems are all raised when the block ends."""
    reader = _Reader()
    try:
        yield reader
    except Unparsable as error:
        reader.problems.append(error.args)
    if reader.problems:
        raise RuleSyntaxError(*(f"{place_of(line, column)}: {what}" for line, column, what in sorted(reader.problems)))


class _Reader:
    def __init__(self) -> None:
        self.problems: list[tuple[int, int, str]] = []
        self._rule_lines: dict[str, int] = {}
        self._too_deep = False

    def rule(self, category: Token | None, named: Any, guards: Any, effects: Any) -> Rule:
        (name,) = named.children
        self._too_deep = False
        if category and category not in CATEGORIES:
            self._refuse_unknown(category, "category", CATEGORIES, f" (one of {', '.join(CATEGORIES)})")
        if name.value in self._rule_lines:
            self._refuse(name, f"rule {name} is already defined on line {self._rule_lines[name.value]}")
        self._rule_lines.setdefault(name.value, name.line)
        return Rule(
            name=name.value,
            category=category.value if category else CATEGORIES[0],
            guards=tuple(self._guard(*guard.children) for guard in guards.children),
            effects=tuple(self._effect(*call.children) for call in effects.children) if effects else (),
        )

    def expression(self, tree: Any, depth: int) -> Expression:
        if isinstance(tree, Token):
            return self._atom(tree)
        if depth == MAX_NESTING:
            if not self._too_deep:
                token = next(child for child in tree.children if isinstance(child, Token))
                self._refuse(token, f"operators and calls nest more than {MAX_NESTING} deep")
            self._too_deep = True
            return _PLACEHOLDER
        first, *rest = tree.children
        if tree.data == "call":
            self._check_function(first, len(rest))
            return Call(first.value, tuple([self.expression(argument, depth + 1) for argument in rest]))
        if tree.data == "unary":
            if first == "-" and isinstance(rest[0], Token) and rest[0].type == "NUMBER":
                return self._integer(rest[0], sign=-1)
            return Unary(first.value, self.expression(rest[0], depth + 1))
        operators = tuple(token.value for token in rest[::2])
        left, *others = [self.expression(operand, depth + 1) for operand in tree.children[::2]]
        if isinstance(left, Chain) and any(left.operators[0] in level and operators[0] in level for level in _LEVELS):
            return Chain(left.operators + operators, (*left.operands, *others))  # (a + b) + c is a + b + c
        return Chain(operators, (left, *others))

    def _refuse(self, token: Token, message: str) -> None:
        self.problems.append((token.line or 1, token.column or 1, message))

    def _refuse_unknown(self, token: Token, what: str, known: Iterable[str], advice: str = "") -> None:
        self._refuse(token, f"unknown {what} {quoted(token)}{did_you_mean(token.lower(), known) or advice}")

    def _guard(self, condition: Any, reason: Token | None = None) -> Guard:
        return Guard(
            None if condition == "else" else self.expression(condition, 0),
            None if reason is None else self._string(reason),
        )

    def _effect(self, name: Token, *arguments: Any) -> Call:
        if name not in EFFECTS:
            self._refuse_unknown(name, "effect", EFFECTS, f" (one of {', '.join(EFFECTS)})")
        elif len(arguments) != 3 and len(arguments) <= MAX_ARGUMENTS:
            self._refuse(name, f"{name} takes 3 arguments (target, field, value), not {len(arguments)}")
        return Call(name.value, tuple(self.expression(argument, 0) for argument in arguments))

    def _check_function(self, name: Token, given: int) -> None:
        function = FUNCTIONS.get(name)
        if name in EFFECTS:
            self._refuse(name, f"{name} is an effect and has no value")
        elif function is None:
            self._refuse_unknown(name, "function", FUNCTIONS)
        elif given < function.fewest or function.most < given <= MAX_ARGUMENTS:
            span = f"{function.fewest} to " if function.fewest < function.most else ""
            self._refuse(name, f"{name} takes {span}{counted(function.most, 'argument')}, not {given}")

    def _atom(self, token: Token) -> Expression:
        match token.type:
            case "NUMBER":
                return self._integer(token, sign=1)
            case "STRING":
                return Literal(str, self._string(token))
            case "VARIABLE":
                return self._variable(token)
            case "NAME":
                known = ("true", "false", "else", "$epoch", "$rule_version")
                self._refuse_unknown(token, "name", known, ": variables start with $, and strings take double quotes")
        return Literal(bool, token == "true")

    def _integer(self, token: Token, sign: int) -> Literal:
        if not (token.isascii() and token.isdigit()):
            self._refuse(token, f"{quoted(token)} is not a decimal integer, and there are no other numbers")
            return _PLACEHOLDER
        value = sign * int(token.lstrip("0")[:20] or "0")  # 20 digits are too many already
        if not SMALLEST <= value <= LARGEST:
            self._refuse(token, f"{quoted(token)} does not fit in a signed 64-bit integer")
        return Literal(int, value)

    def _string(self, token: Token) -> str:
        try:
            text: str = json.loads(token, strict=False)
            text.encode()
        except json.JSONDecodeError as error:
            column = (token.column or 1) + token.rfind("\\", 0, error.pos + 1)
            self.problems.append((token.line or 1, column, "invalid escape (write \\\\ for a backslash)"))
            return ""
        except UnicodeEncodeError:
            self._refuse(token, "the string holds half of a surrogate pair")
        return text

    def _variable(self, token: Token) -> Variable:
        root, *path = token.removeprefix("$").split(".")
        if root not in _ROOTS or not token.startswith("$"):
            hint = did_you_mean(f"${root.lower()}", [f"${known}" for known in _ROOTS])
            advice = hint or ": variables start with $event., $state., $epoch or $rule_version"
            self._refuse(token, f"unknown variable {quoted(token)}{advice}")
        elif root in _OBJECTS and not (path and all(path)):
            self._refuse(token, f"{quoted(token)} lacks a field's name, as in ${root}.amount")
        elif root not in _OBJECTS and path:
            self._refuse(token, f"${root} has no fields")
        return Variable(root, tuple(path))
