"""Python syntax trees from fixed templates. What fills a hole is a node or a constant, and is never parsed."""

import ast
from functools import cache
from typing import Any, LiteralString

_POSITION = {"lineno": 1, "col_offset": 0}


def local(name: str) -> ast.Name:
    return ast.Name(name, ast.Load(), **_POSITION)


def statements(template: LiteralString, **holes: object) -> list[ast.stmt]:
    """A hole is a name in the template. A list fills it with several statements or expressions."""
    filled: list[ast.stmt] = _fill(_parsed(template, "exec"), holes)
    return filled


def expression(template: LiteralString, **holes: object) -> ast.expr:
    filled: ast.expr = _fill(_parsed(template, "eval"), holes)
    return filled


@cache
def _parsed(template: str, mode: str) -> Any:
    tree: Any = ast.parse(template, mode=mode)
    return tree.body


def _fill(node: Any, holes: dict[str, Any]) -> Any:
    kind = type(node)
    if kind is list:
        items = []
        for item in node:
            filled = _fill(item, holes)
            items += filled if type(filled) is list else [filled]
        return items
    if kind is ast.Name:
        if node.id not in holes:
            return node
        content = holes[node.id]
        if type(node.ctx) is ast.Store:
            return ast.Name(content.id, node.ctx, **_POSITION)
        if isinstance(content, ast.AST | list):
            return content
        return ast.Constant(content, **_POSITION)  # type: ignore[arg-type]
    if kind is ast.Expr and type(node.value) is ast.Name:
        return holes[node.value.id]
    if not getattr(node, "_fields", ()):
        return node
    position = _POSITION if kind._attributes else {}
    return kind(*[_fill(getattr(node, field), holes) for field in node._fields], **position)
