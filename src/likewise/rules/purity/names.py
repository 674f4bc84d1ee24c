"""What an expression in a Python function may stand for, found without running the function."""

import ast
import builtins
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_UNKNOWN = object()
_SET_OPERATORS = (ast.BitOr, ast.BitAnd, ast.BitXor, ast.Sub)
_SET_METHODS = {"union", "intersection", "difference", "symmetric_difference", "copy"}
_SET_TYPES = {"builtins.set", "builtins.frozenset", "collections.abc.Set", "collections.abc.MutableSet"}
_SET_TYPES |= {f"typing.{name}" for name in ("Set", "FrozenSet", "AbstractSet", "MutableSet")}


class Meaning(NamedTuple):
    """A dotted name, and the object if it exists yet. An `instance` is one of the class in `value`."""

    name: str
    value: Any = _UNKNOWN
    instance: bool = False


_A_SET = Meaning("builtins.set", set, instance=True)


def meaning_of(value: Any) -> Meaning:
    if isinstance(value, ModuleType):
        return Meaning(value.__name__, value)
    if isinstance(value, BuiltinMethodType | MethodType) and not isinstance(value.__self__, ModuleType | None):
        return Meaning(f"{meaning_of(value.__self__).name}.{value.__name__}", value)
    named = value if isinstance(value, type | FunctionType | BuiltinMethodType) else type(value)
    return Meaning(f"{named.__module__}.{named.__qualname__}", value)


def closure_of(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            values[name] = cell.cell_contents
    return values


def package_of(function: FunctionType) -> str:
    return str(function.__globals__.get("__name__", "")).partition(".")[0]


class Scope:
    """The names of a function or comprehension. Order is ignored: a name may mean anything ever assigned to it."""

    def __init__(self, function: FunctionType, node: ast.AST | None = None, parent: "Scope | None" = None) -> None:
        self.function, self.parent = function, parent
        self.bindings: dict[str, list[ast.expr | Meaning]] = {}
        self._resolving: set[str] = set()
        if isinstance(node, FUNCTIONS) and parent:
            self._bind_parameters(node.args, parent)
        own_nodes = list(_own_nodes(node)) if node else []
        for child in own_nodes:
            self._bind(child)
        for child in own_nodes:
            for name in child.names if isinstance(child, ast.Global | ast.Nonlocal) else ():
                self._add(name, *(parent.meanings(ast.Name(name)) if parent else ()))

    def meanings(self, node: ast.AST | None) -> list[Meaning]:
        match node:
            case ast.Name(id=name):
                return self._look_up(name)
            case ast.Attribute(value=owner, attr=name):
                return [member for meaning in self.meanings(owner) for member in _member(meaning, name)]
            case ast.Set() | ast.SetComp():
                return [_A_SET]
            case ast.BinOp(left, op, right) if isinstance(op, _SET_OPERATORS):
                return [_A_SET] if any(self.is_set(side) or _is_view(side) for side in (left, right)) else []
            case ast.BinOp(left, ast.Div()):
                return [meaning for meaning in self.meanings(left) if meaning.name.startswith("pathlib.")]
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _SET_METHODS and self.is_set(owner):
                return [_A_SET]
            case ast.Call(func=callee):
                return [made for meaning in self.meanings(callee) for made in _result_of(meaning)]
            case ast.IfExp(body=first, orelse=second):
                return self.meanings(first) + self.meanings(second)
            case ast.BoolOp(values=values):
                return [meaning for value in values for meaning in self.meanings(value)]
            case ast.NamedExpr(value=value):
                return self.meanings(value)
        return []

    def is_set(self, node: ast.AST) -> bool:
        return any(
            meaning.name in _SET_TYPES if meaning.instance else isinstance(meaning.value, set | frozenset)
            for meaning in self.meanings(node)
        )

    def _look_up(self, name: str) -> list[Meaning]:
        if name in self._resolving:
            return []
        if name in self.bindings:
            self._resolving.add(name)
            found: list[Meaning] = []
            for bound in self.bindings[name]:
                found += [bound] if isinstance(bound, Meaning) else self.meanings(bound)
            self._resolving.remove(name)
            return list({(meaning.name, id(meaning.value), meaning.instance): meaning for meaning in found}.values())
        if self.parent:
            return self.parent._look_up(name)
        for space in (closure_of(self.function), self.function.__globals__, vars(builtins)):
            if name in space:
                return [meaning_of(space[name])]
        return []

    def _instances(self, annotation: ast.expr | None) -> list[Meaning]:
        match annotation:
            case ast.Subscript(value=generic):
                return self._instances(generic)
            case ast.BinOp(left, ast.BitOr(), right):
                return self._instances(left) + self._instances(right)
        return [meaning._replace(instance=True) for meaning in self.meanings(annotation)]

    def _bind_parameters(self, arguments: ast.arguments, outer: "Scope") -> None:
        positional = arguments.posonlyargs + arguments.args
        defaults = dict(zip(reversed(positional), reversed(arguments.defaults), strict=False))
        keyword_defaults = dict(zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))
        for parameter in positional + arguments.kwonlyargs:
            default = defaults.get(parameter) or keyword_defaults.get(parameter)
            self.bindings[parameter.arg] = [*outer._instances(parameter.annotation), *outer.meanings(default)]

    def _bind(self, node: ast.AST) -> None:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.FunctionDef(name=name):
                self._add(name)
            case ast.ClassDef(name=name) | ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self._add(name)
            case ast.Assign(targets=targets, value=value):
                for target in targets:
                    self._assign(target, value)
            case ast.NamedExpr(target=target, value=value):
                self._assign(target, value)
            case ast.AnnAssign(target=ast.Name(id=name), annotation=annotation, value=assigned):
                self._add(name, *(self.parent or self)._instances(annotation), *filter(None, [assigned]))
            case ast.Import(names=aliases):
                for alias in aliases:
                    self._module(alias.name)
                    top = alias.name.partition(".")[0]
                    self._add(alias.asname or top, self._module(alias.name if alias.asname else top))
            case ast.ImportFrom(module=module, names=aliases, level=level):
                package = self.function.__globals__.get("__package__")
                source = self._module(importlib.util.resolve_name("." * level + (module or ""), package))
                for alias in aliases:
                    if not hasattr(source.value, alias.name):
                        self._module(f"{source.name}.{alias.name}")
                    self._add(alias.asname or alias.name, *_member(source, alias.name))

    def _add(self, name: str, *values: ast.expr | Meaning) -> None:
        self.bindings.setdefault(name, []).extend(values)

    def _assign(self, target: ast.expr, value: ast.expr) -> None:
        if isinstance(target, ast.Name):
            self._add(target.id, value)
        elif isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for pair in zip(target.elts, value.elts, strict=False):
                self._assign(*pair)

    def _module(self, name: str) -> Meaning:
        """What a module's name means. Only the function's own package is imported, to follow calls into it."""
        if name.partition(".")[0] != package_of(self.function):
            return Meaning(name)
        with suppress(ImportError):
            importlib.import_module(name)
        return Meaning(name, sys.modules.get(name, _UNKNOWN))


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*FUNCTIONS, *COMPREHENSIONS, ast.ClassDef)):
            yield from _own_nodes(child)


def _member(owner: Meaning, name: str) -> list[Meaning]:
    value = _UNKNOWN if owner.value is _UNKNOWN else inspect.getattr_static(owner.value, name, _UNKNOWN)
    by_path = Meaning(f"{owner.name}.{name}", value)
    return [by_path] if value is _UNKNOWN else [by_path, meaning_of(value)]


def _result_of(callee: Meaning) -> list[Meaning]:
    if isinstance(callee.value, FunctionType):
        returned = _annotations_of(callee.value).get("return")
        kind = getattr(returned, "__origin__", returned)
        return [meaning_of(kind)._replace(instance=True)] if isinstance(kind, type) else []
    is_class = isinstance(callee.value, type) or callee.name == "pathlib.Path"
    return [callee._replace(instance=True)] if is_class and not callee.instance else []


def _annotations_of(function: FunctionType) -> dict[str, Any]:
    if sys.version_info >= (3, 14):  # they are evaluated now, and may name what only a type checker imports
        import annotationlib

        return annotationlib.get_annotations(function, format=annotationlib.Format.FORWARDREF)
    return function.__annotations__


def _is_view(node: ast.expr) -> bool:
    """Whether it is a view of a dict: `a.keys() - b` is a set, though neither side is one."""
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in ("keys", "items")
