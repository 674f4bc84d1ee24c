"""Whether a Python function gives the same result every time: by reading it, and by running it."""

import ast
import copy
import dataclasses
import functools
import inspect
import linecache
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CodeType, FunctionType, MethodType
from typing import Any, NamedTuple, TypeVar

from likewise.core.errors import LikewiseError
from likewise.rules.purity.forbidden import kinds_of
from likewise.rules.purity.names import COMPREHENSIONS, FUNCTIONS, Meaning, Scope, closure_of, meaning_of, package_of

T = TypeVar("T")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_Target = tuple[FunctionType, Meaning | None]  # a function, and what its `self` is if it is a method
_CONSTRUCTORS = ("__new__", "__init__", "__post_init__")


class Finding(NamedTuple):
    """A source of nondeterminism. `kind` is clock, randomness, io, threads, async, float or set-iteration."""

    kind: str
    line: int
    text: str
    file: str = ""


def inspect_forbidden(fn: Callable[..., Any]) -> list[Finding]:
    """Reads `fn`, and the functions of its own top-level package that it names. Without source, it raises."""
    pending = list(_functions_in(fn, whole_class=True))
    if not pending:
        raise LikewiseError(f"{meaning_of(fn).name}: has no Python source to inspect")
    packages = {package_of(function) for function, _ in pending}
    findings: set[Finding] = set()
    seen: set[tuple[FunctionType, str | None]] = set()
    while pending:
        function, owner = pending.pop()
        if (key := (function, owner and owner.name)) in seen:
            continue
        seen.add(key)
        # A decorator's wrapper holds the function it wraps in its closure, whichever package that is from.
        enclosed = [value for value in closure_of(function).values() if isinstance(value, FunctionType)]
        packages |= {package_of(value) for value in enclosed} - sys.stdlib_module_names
        for node, parent, scope in _nodes_of(function, owner):
            for kind in kinds_of(node, parent, scope):
                line, text = getattr(node, "lineno", 0), ast.unparse(node).partition("\n")[0]
                findings.add(Finding(kind=kind, line=line, text=text, file=function.__code__.co_filename))
            pending += (target for target in _named_by(node, parent, scope) if package_of(target[0]) in packages)
    return sorted(findings, key=lambda finding: (finding.file, finding.line, finding))


def assert_deterministic(fn: Callable[..., T], args: Sequence[Any] = (), runs: int = 10) -> T:
    """The value of `fn(*args)`, if `fn` has no finding and gives it on every run. Each run gets a copy of `args`."""
    if runs < 2:
        raise ValueError("runs must be at least 2")
    if findings := inspect_forbidden(fn):
        raise AssertionError("\n".join(f"{file}:{line}: {kind}: {text}" for kind, line, text, file in findings))
    value = fn(*copy.deepcopy(args))
    first = _exact(value)
    for run in range(2, runs + 1):
        if _exact(again := fn(*copy.deepcopy(args))) != first:
            raise AssertionError(f"run {run} gave {again!r}, which is not what run 1 gave")
    return value


def _exact(value: Any) -> Any:
    """A snapshot in which `True` is not 1, order counts, and later changes to `value` do not show."""
    if isinstance(value, Mapping):
        return type(value), [_exact(item) for item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), tuple(map(_exact, value))
    if isinstance(value, set | frozenset):
        return type(value), frozenset(map(_exact, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return type(value), tuple(_exact(getattr(value, field.name)) for field in dataclasses.fields(value))
    return type(value), repr(value) if isinstance(value, float) else value


def _functions_in(value: Any, owner: Meaning | None = None, whole_class: bool = False) -> Iterator[_Target]:
    """The plain functions that run when `value` is called."""
    if isinstance(value, MethodType):
        yield from _functions_in(value.__func__, meaning_of(value.__self__))
    elif isinstance(value, staticmethod | classmethod):
        yield from _functions_in(value.__func__, owner if isinstance(value, classmethod) else None)
    elif isinstance(value, functools.partial | functools.cached_property):
        yield from _functions_in(value.func, owner)
    elif isinstance(value, property):
        yield from _functions_in(value.fget, owner)
    elif isinstance(value, type):
        for name in dir(value) if whole_class else _CONSTRUCTORS:
            if not isinstance(member := inspect.getattr_static(value, name, None), type):
                members = _functions_in(member, meaning_of(value)._replace(instance=True))
                yield from (target for target in members if not _is_generated(target[0]))
    elif callable(value):
        if wrapped := inspect.getattr_static(value, "__wrapped__", None):
            yield from _functions_in(wrapped, owner)
        if isinstance(value, FunctionType):
            if not (wrapped and _is_standard(value)):
                yield value, owner
        elif isinstance(call := type(value).__call__, FunctionType):
            yield call, meaning_of(value)


def _is_standard(function: FunctionType) -> bool:
    places = ("<frozen ", functools.__file__.removesuffix("functools.py"))
    return function.__code__.co_filename.startswith(places) and package_of(function) in sys.stdlib_module_names


def _is_generated(method: FunctionType) -> bool:
    """Whether Python wrote the method, as it does for a dataclass, a named tuple or, since 3.14, annotations."""
    made_up = method.__code__.co_filename == "<string>" and method.__name__.startswith("__")
    return made_up or method.__code__.co_name == "__annotate__" or _is_standard(method)


def _named_by(node: ast.AST, parent: ast.AST | None, scope: Scope) -> Iterator[_Target]:
    """The functions that a node names. One that is only passed on or kept in a table counts: something will call it."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return
    owners = scope.meanings(node.value) if isinstance(node, ast.Attribute) else []
    owner = next((meaning for meaning in owners if not inspect.ismodule(meaning.value)), None)
    for meaning in scope.meanings(node):
        value = meaning.value
        if isinstance(value, dict | list | tuple):
            for entry in value.values() if isinstance(value, dict) else value:
                yield from _functions_in(entry)
        elif not meaning.instance and not isinstance(parent, ast.Attribute):
            yield from _functions_in(value, owner)


def _nodes_of(function: FunctionType, owner: Meaning | None) -> Iterator[tuple[ast.AST, ast.AST | None, Scope]]:
    root = _definition_of(function)
    pending: list[tuple[ast.AST, ast.AST | None, Scope]] = [(root, None, Scope(function))]
    while pending:
        node, parent, outer = pending.pop()
        scope = Scope(function, node, outer) if isinstance(node, (*FUNCTIONS, *COMPREHENSIONS)) else outer
        if node is root and owner and (parameters := root.args.posonlyargs + root.args.args):
            scope.bindings[parameters[0].arg].append(owner)
        yield node, parent, scope
        for field, value in ast.iter_fields(node):
            if field in ("annotation", "returns") or (node is root and field == "decorator_list"):
                continue
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and not _is_type_tested(child, node):
                    pending.append((child, node, outer if isinstance(child, ast.arguments) else scope))


def _is_type_tested(node: ast.AST, parent: ast.AST) -> bool:
    """Whether a node is only the type in a test, which does no arithmetic even if it is `float`."""
    match parent:
        case ast.Call(func=ast.Name(id="isinstance" | "issubclass"), args=[_, types]):
            return node is types
        case ast.Compare(left=ast.Call(func=ast.Name(id="type"))):
            return isinstance(node, ast.Name | ast.Tuple)
    return isinstance(parent, ast.MatchClass) and node is parent.cls


def _definition_of(function: FunctionType) -> _Definition:
    code = function.__code__
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    candidates = [node for node in _definitions(source) if _defines(node, code)]
    if not candidates:
        raise LikewiseError(f"{function.__qualname__}: its source cannot be found in {code.co_filename}")
    return max(candidates, key=lambda node: node.col_offset)  # of nested lambdas, the innermost


@functools.lru_cache(maxsize=32)
def _definitions(source: str) -> list[_Definition]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, FUNCTIONS)]
    except SyntaxError:
        return []


def _defines(node: _Definition, code: CodeType) -> bool:
    if not isinstance(node, ast.Lambda):
        first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        return (node.name, first_line) == (code.co_name, code.co_firstlineno)
    if (code.co_name, code.co_firstlineno) != ("<lambda>", node.lineno):
        return False
    # Lambdas can share a line; this one's body must hold every instruction.
    start, end = (node.body.lineno, node.body.col_offset), (node.body.end_lineno or 0, node.body.end_col_offset or 0)
    return all(start <= (line, left or 0) < end for line, _, left, right in code.co_positions() if line and right)
