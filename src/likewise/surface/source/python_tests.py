"""The tests in a unittest or pytest file, and the imported names that they touch. The file is never imported."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from likewise.core.errors import LikewiseError
from likewise.surface.source.python import parse_python

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Imports = dict[str, set[str]]

_MODULE_SET_UP = {"setUpModule", "tearDownModule", "setup_module", "teardown_module", "pytestmark"}
_FUNCTION_SET_UP = {"setup_function", "teardown_function"}
_PLAIN_BASES = {"object", "ABC", "Generic", "Protocol"}
_IMPORTERS = {"import_module", "importorskip", "import_fresh_module"}
_TAKES_DOTTED_NAME = ("patch", "patch.dict", "patch.multiple", "setattr", "delattr")
_TAKES_ATTRIBUTE = ("patch.object", "setattr", "delattr", "getattr")


class ClassOrModule(NamedTuple):
    """A test class, or with an empty `name` the file's test functions.

    `guesses` are names that may have come from any of several star imports.
    """

    name: str
    tests: tuple[str, ...]
    touched: set[str]
    guesses: set[str]


def read_tests(path: Path, shown: str) -> list[ClassOrModule]:
    try:
        return _File(parse_python(path, shown), path).groups()
    except RecursionError:
        raise LikewiseError(f"{shown}: is nested too deeply to be read") from None


class _File:
    def __init__(self, tree: ast.Module, path: Path) -> None:
        self.path = path.absolute()
        self.imports = self._imports(tree.body, {})
        self.stars = self.imports.pop("*", set())
        self.members = _members(tree.body)
        self.classes = dict(_classes(self.members, ""))
        self.names = {node: name for name, node in self.classes.items()}
        self.fixtures: dict[str, ast.AST] = {}
        self.set_up = [node for name, node in self.members.items() if name in _MODULE_SET_UP]
        for name, node in self.members.items():
            if (options := _fixture_options(node)) is not None:
                self.fixtures[str(options.get("name") or name)] = node
                if options.get("autouse"):
                    self.set_up.append(node)
        self.with_tests = {node for node in self.names if _tests(_members(node.body))}
        self.scanned = cache(self._scan)

    def groups(self) -> list[ClassOrModule]:
        functions = _tests(self.members)
        used = [node for name, node in self.members.items() if name in functions or name in _FUNCTION_SET_UP]
        groups = [self._group("", functions, used)]
        lines = {node: self._ancestry(node) for node in self.names}
        cases = {node for node, line in lines.items() if any(map(self._has_outside_base, line))}
        mixins = {base for node in cases for base in lines[node]} - cases
        for node, line in lines.items():
            members = {name: member for base in reversed(line) for name, member in _members(base.body).items()}
            switch = getattr(members.get("__test__"), "value", None)
            collected = node in cases or (node.name.startswith("Test") and node not in mixins)
            if getattr(switch, "value", collected):
                groups.append(self._group(self.names[node], _tests(members), [*line, *self._outer_fixtures(node)]))
        return [group for group in groups if group.tests]

    def _outer_fixtures(self, node: ast.ClassDef) -> list[ast.stmt]:
        outer = [other for name, other in self.classes.items() if self.names[node].startswith(f"{name}.")]
        return [member for other in outer for member in other.body if _fixture_options(member) is not None]

    def _base(self, node: ast.ClassDef, base: ast.expr) -> ast.ClassDef | None:
        outer = self.names[node].rpartition(".")[0]
        found = self.classes.get(f"{outer}.{_dotted(base)}") or self.classes.get(_dotted(base))
        return None if found is node else found

    def _has_outside_base(self, node: ast.ClassDef) -> bool:
        outside = (_dotted(base) for base in node.bases if not self._base(node, base))
        return any(name.rpartition(".")[2] not in _PLAIN_BASES and not name.endswith("Mixin") for name in outside)

    def _ancestry(self, node: ast.ClassDef, below: tuple[ast.ClassDef, ...] = ()) -> list[ast.ClassDef]:
        """The class and its bases in this file, each before its own bases."""
        line = [node]
        for base in node.bases:
            if (found := self._base(node, base)) and found not in below:
                line += self._ancestry(found, (*below, node))
        return list(dict.fromkeys(reversed(line)))[::-1]

    def _group(self, name: str, tests: tuple[str, ...], used: Iterable[ast.AST]) -> ClassOrModule:
        touched, free = set[str](), set[str]()
        waiting = [*used, *self.set_up]
        seen = set(waiting)
        while waiting:
            imported, unbound, helpers = self.scanned(waiting.pop())
            touched |= imported
            free |= unbound
            waiting += helpers - seen
            seen |= helpers
        guesses = {f"{star}.{name}" for star in self.stars for name in free}
        if len(self.stars) == 1:
            touched, guesses = touched | guesses, set()
        return ClassOrModule(name=name, tests=tests, touched=touched, guesses=guesses)

    def _scan(self, top: ast.AST) -> tuple[set[str], set[str], set[ast.AST]]:
        """The imported names that it uses, those that nothing here defines, and this file's helpers."""
        imported, unbound, helpers = set[str](), set[str](), set[ast.AST]()
        waiting: list[tuple[ast.AST, _Imports]] = [(top, {})]
        while waiting:
            node, local = waiting.pop()
            if node is not top and node in self.with_tests:
                continue
            names = [_dotted(node)] if isinstance(node, ast.Name | ast.Attribute) else []
            if not any(names):
                inner = self._scope(node, local)
                for field, value in ast.iter_fields(node):
                    scope = inner if field == "body" else local
                    children = value if isinstance(value, list) else [value]
                    waiting += [(child, scope) for child in children if isinstance(child, ast.AST)]
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                continue
            helpers.update(self.fixtures[name] for name in _requested(node) if name in self.fixtures)
            if isinstance(node, ast.Call):
                written, names = self._patched(node, local)
                imported.update(written)
            for name in filter(None, names):
                head = name.partition(".")[0]
                imported.update(self._expanded(name, local))
                if head not in local and head in self.members:
                    helpers.add(self.members[head])
                elif head not in local and head not in self.imports and not hasattr(builtins, head):
                    unbound.add(name)
        return imported, unbound, helpers

    def _scope(self, node: ast.AST, outer: _Imports) -> _Imports:
        """The local names in its body. One that is not imported stands for nothing, and hides the file's."""
        if not isinstance(node, _Function | ast.Lambda):
            return outer
        own = [child.arg for child in ast.walk(node.args) if isinstance(child, ast.arg)]
        body = node.body if isinstance(node.body, list) else []
        for child in _in_scope(body):
            if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
                own.append(child.id)
            elif isinstance(child, _Function | ast.ClassDef | ast.ExceptHandler) and child.name:
                own.append(child.name)
        return outer | {name: set() for name in own} | self._imports(body, self.imports | outer)

    def _expanded(self, name: str, local: _Imports) -> set[str]:
        head, dot, rest = name.partition(".")
        return {origin + dot + rest for origin in local.get(head, self.imports.get(head, ()))}

    def _patched(self, call: ast.Call, local: _Imports) -> tuple[list[str], list[str]]:
        """What a call names in strings: as full names, and as attributes of a name in scope."""
        written = _dotted(call.func)
        callees = [f".{name}" for name in (written, *self._expanded(written, local))]
        named = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        arguments = [*call.args, *(named[key] for key in ("target", "attribute", "name") if key in named)]

        def calls(*names: str) -> bool:
            return any(callee.endswith(f".{name}") for callee in callees for name in names)

        if not arguments:
            return [], []
        attributes = list(named) if calls("patch.multiple") else []
        if (target := _string(arguments[0])) and calls(*_TAKES_DOTTED_NAME):
            return [f"{target}.{name}" for name in attributes] or [target], []
        if calls(*_TAKES_ATTRIBUTE):
            attributes = [_string(argument) for argument in arguments[1:2]]
        return [], [f"{owner}.{name}" for name in attributes if name and (owner := _dotted(arguments[0]))]

    def _imports(self, body: list[ast.stmt], outer: _Imports) -> _Imports:
        """What each name that a body imports may stand for. Star imports are under `*`."""
        found: _Imports = {}
        for node in _in_scope(body):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    head = alias.name.partition(".")[0]
                    found.setdefault(alias.asname or head, set()).add(alias.name if alias.asname else head)
            elif isinstance(node, ast.ImportFrom):
                module = ".".join(filter(None, [self._package(node.level), node.module]))
                for alias in node.names:
                    origin = module if alias.name == "*" else f"{module}.{alias.name}"
                    found.setdefault(alias.asname or alias.name, set()).add(origin)
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                head, dot, rest = _dotted(node.value).partition(".")
                known = () if isinstance(node.value, ast.Subscript) else found.get(head, outer.get(head, ()))
                origins = {origin + dot + rest for origin in known}
                if isinstance(node.value, ast.Call) and _last_name(node.value.func) in _IMPORTERS:
                    origins = set(filter(None, map(_string, node.value.args[:1])))
                if origins:
                    found.setdefault(node.targets[0].id, set()).update(origins)
        return found

    def _package(self, level: int) -> str:
        """The package that so many leading dots stand for."""
        names: list[str] = []
        for folder in self.path.parents[level - 1 :] if level else ():
            if names and not (folder / "__init__.py").is_file():
                break
            names.append(folder.name)
        return ".".join(reversed(names))


def _in_scope(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """Every node in the order written, without entering functions and classes."""
    waiting: list[ast.AST] = [*reversed(body)]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, _Function | ast.ClassDef | ast.Lambda):
            waiting += reversed(list(ast.iter_child_nodes(node)))


def _members(body: list[ast.stmt]) -> dict[str, ast.AST]:
    members: dict[str, ast.AST] = {}
    for node in _in_scope(body):
        if isinstance(node, _Function | ast.ClassDef):
            members[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                names = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
                members |= {name.id: node for name in names if isinstance(name, ast.Name)}
    return members


def _classes(members: dict[str, ast.AST], prefix: str) -> Iterator[tuple[str, ast.ClassDef]]:
    for name, node in members.items():
        if isinstance(node, ast.ClassDef):
            yield prefix + name, node
            yield from _classes(_members(node.body), f"{prefix}{name}.")


def _tests(members: dict[str, ast.AST]) -> tuple[str, ...]:
    functions = {name for name, node in members.items() if isinstance(node, _Function)}
    functions -= {name for name in functions if _fixture_options(members[name]) is not None}
    aliases = {name for name, node in members.items() if _dotted(getattr(node, "value", node)) in functions}
    return tuple(sorted(name for name in functions | aliases if name.startswith("test")))


def _fixture_options(node: ast.AST) -> dict[str | None, object] | None:
    """A pytest fixture's options; None for anything else."""
    for decorator in node.decorator_list if isinstance(node, _Function) else ():
        call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
        if _last_name(call.func) == "fixture":
            return {each.arg: each.value.value for each in call.keywords if isinstance(each.value, ast.Constant)}
    return None


def _requested(node: ast.AST) -> list[str]:
    """The names of the fixtures that it may ask for."""
    if isinstance(node, ast.Call) and _last_name(node.func) in ("usefixtures", "getfixturevalue"):
        return [_string(argument) for argument in node.args]
    return [node.arg] if isinstance(node, ast.arg) else []


def _dotted(node: ast.AST) -> str:
    """The chain of names that a node is, such as `a.b.c`, or nothing. `Base[T]` is `Base`."""
    names = []
    node = node.value if isinstance(node, ast.Subscript) else node
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(names)]) if isinstance(node, ast.Name) else ""


def _last_name(node: ast.AST) -> str:
    return _dotted(node).rpartition(".")[2]


def _string(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""
