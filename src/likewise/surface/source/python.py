"""Python files, read through `ast` and never run."""

import ast
import warnings
from collections.abc import Iterator
from pathlib import Path

from likewise.core.errors import LikewiseError, Place
from likewise.core.text import to_bytes
from likewise.surface.source.languages import Definition, read_source


def parse_python(path: Path, shown: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(to_bytes(read_source(path, shown, errors="surrogateescape")))  # it may name a coding
    except SyntaxError as error:
        raise LikewiseError(f"{Place(shown, error.lineno or 1)}: not valid Python: {error.msg}") from None
    except ValueError as error:
        raise LikewiseError(f"{shown}:1: not valid Python: {error}") from None
    except (RecursionError, MemoryError):
        raise LikewiseError(f"{shown}: nested too deeply for Python's parser") from None


def python_extents(module: ast.Module) -> dict[int, tuple[int, int]]:
    """The first and the last line of each function, by the line of its `def`."""
    functions = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return {node.lineno: ([*node.decorator_list, node][0].lineno, node.end_lineno or node.lineno) for node in functions}


def python_definitions(module: ast.Module) -> Iterator[Definition]:
    pending: list[tuple[ast.AST, str]] = [(module, "")]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield Definition("method" if owner else "function", owner + node.name, node.lineno)
        elif not isinstance(node, ast.expr):
            if isinstance(node, ast.ClassDef):
                yield Definition("class", owner + node.name, node.lineno)
                owner += f"{node.name}."
            pending.extend((child, owner) for child in reversed(list(ast.iter_child_nodes(node))))
