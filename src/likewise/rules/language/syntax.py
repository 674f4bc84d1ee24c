"""Rules as trees. They hold no positions, so two spellings of a rule are equal."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

CATEGORIES = ("admission", "transition", "consequence", "promotion")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


class Literal(NamedTuple):
    """A constant. `kind` keeps `true` and `1` apart, which Python finds equal."""

    kind: type
    value: bool | int | str


class Variable(NamedTuple):
    root: str
    path: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "$" + ".".join((self.root, *self.path))


class Unary(NamedTuple):
    operator: str
    operand: "Expression"


class Chain(NamedTuple):
    """Operators of one precedence, applied from the left. It is flat so that a long sum is not a deep tree."""

    operators: tuple[str, ...]
    operands: tuple["Expression", ...]


class Call(NamedTuple):
    function: str
    arguments: tuple["Expression", ...]


Expression: TypeAlias = Literal | Variable | Unary | Chain | Call


class Guard(NamedTuple):
    """A condition and its verdict. `else` has no condition, and `admit` no reason."""

    condition: Expression | None
    reason: str | None


class Rule(NamedTuple):
    name: str
    category: str
    guards: tuple[Guard, ...]
    effects: tuple[Call, ...] = ()


def running_order(rule: Rule) -> tuple[int, str]:
    return CATEGORIES.index(rule.category), rule.name


def nodes(*roots: Expression | None) -> Iterator[Expression]:
    """Each node before its operands, from the left."""
    waiting = [root for root in reversed(roots) if root is not None]
    while waiting:
        node = waiting.pop()
        yield node
        if isinstance(node, Unary):
            waiting.append(node.operand)
        elif isinstance(node, Chain):
            waiting.extend(reversed(node.operands))
        elif isinstance(node, Call):
            waiting.extend(reversed(node.arguments))
