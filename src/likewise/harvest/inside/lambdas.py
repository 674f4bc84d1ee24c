"""The text of a test's lambda, so that a case can pass it too."""

from __future__ import annotations

import ast
import builtins
import dis
import functools
import linecache
import types


def source_of(function: types.FunctionType) -> str | None:
    """Its text, if it is a lambda that needs nothing but its arguments and the built-ins."""
    code = function.__code__
    if code.co_name != "<lambda>" or code.co_freevars or function.__defaults__ or function.__kwdefaults__:
        return None
    if any(name in function.__globals__ or not hasattr(builtins, name) for name in _global_names(code)):
        return None
    for text in _lambdas_at(code.co_filename, code.co_firstlineno):
        compiled = compile(text, "", "eval")
        if any(isinstance(each, types.CodeType) and _essence(each) == _essence(code) for each in compiled.co_consts):
            return text
    return None


def _global_names(code: types.CodeType) -> list[str]:
    own = [each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"]
    return own + [name for each in code.co_consts if isinstance(each, types.CodeType) for name in _global_names(each)]


def _essence(code: types.CodeType) -> object:
    """What the code does, wherever it stands. It tells apart the lambdas of one line."""
    constants = [_essence(each) if isinstance(each, types.CodeType) else repr(each) for each in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, code.co_argcount, constants


@functools.lru_cache(maxsize=1000)
def _lambdas_at(file: str, line: int) -> list[str]:
    source, nodes = _parsed(file)
    texts = (ast.get_source_segment(source, node) or "" for node in nodes if node.lineno == line)
    return [f"({text})" if "\n" in text else text for text in texts]


@functools.lru_cache(maxsize=10)
def _parsed(file: str) -> tuple[str, list[ast.Lambda]]:
    source = "".join(linecache.getlines(file))
    return source, [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Lambda)]
