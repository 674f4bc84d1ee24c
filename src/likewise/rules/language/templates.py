"""Python syntax trees from fixed templates. What fills a hole is a node or a constant, and is never parsed."""

import ast
from functools import cache
from typing import Any, LiteralString, cast

_POSITION = {"lineno": 1, "col_offset": 0}
_parsed: Any = cache(ast.parse)


def local(name: str) -> ast.Name:
    return ast.Name(name, ast.Load(), **_POSITION)


def statements(template: LiteralString, **holes: object) -> list[ast.stmt]:
    """The template's statements, with its holes filled. A hole is a name; a list fills it with several nodes."""
    return cast(list[ast.stmt], _fill(_parsed(template).body, holes))


def expression(template: LiteralString, **holes: object) -> ast.expr:
    return cast(ast.expr, _fill(_parsed(template, mode="eval").body, holes))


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
