"""The classes, functions and methods that a source file defines."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from likewise.surface.source.finders import FINDERS
from likewise.surface.source.languages import Definition, field_of, language_of, line_of, parse, read_source
from likewise.surface.source.macros import without_conditionals, without_decorations
from likewise.surface.source.python import parse_python, python_definitions, python_extents

if TYPE_CHECKING:
    from tree_sitter import Node

_C_FAMILY = ("c", "cpp")


class Outline(NamedTuple):
    """What a file defines. `doubts` are the lines where the parser lost its way, and may have missed something.

    `extents` has the first and the last line of each function and method, overloads included.
    """

    definitions: list[Definition]
    doubts: list[int]
    extents: list[tuple[Definition, int, int]] = []


def outline_of(path: Path, shown: str) -> Outline | None:
    """What a file defines; None if it is in no known language. Overloads give one definition, the first."""
    language = language_of(path, shown)
    if language is None:
        return None
    if language == "python":
        module = parse_python(path, shown)
        found, lines = list(python_definitions(module)), python_extents(module)
        outline = Outline(found, [], [(each, *lines[each.line]) for each in found if each.kind != "class"])
    else:
        outline = _best_outline(read_source(path, shown), language, shown, may_be_c=path.suffix == ".h")
    first: dict[tuple[str, str], Definition] = {}
    for definition in outline.definitions:
        first.setdefault((definition.kind, definition.name), definition)
    return outline._replace(definitions=list(first.values()))


def module_name(path: Path, base: Path) -> str:
    """A Python file's import name; for any other, its dotted path from `base` without the suffix."""
    path, base = Path(os.path.abspath(path)), Path(os.path.abspath(base))
    is_python = path.suffix in (".py", ".pyi", ".pyw")
    if is_python:
        for folder in path.parents:
            if not (folder / "__init__.py").is_file():
                break
            base = folder.parent
    parts = [part for part in Path(os.path.relpath(path.with_suffix(""), base)).parts if part != ".."]
    return ".".join(parts[:-1] if is_python and path.stem == "__init__" else parts)


def _best_outline(source: str, language: str, shown: str, *, may_be_c: bool) -> Outline:
    """The first reading that parses, or else the least doubtful. Only C and C++ have more than one."""
    outlines = []
    for text in _spellings(source, language):
        for grammar in (language, "c") if may_be_c else (language,):
            root = parse(text, grammar, shown)
            outline = _outline(root, grammar)
            if not root.has_error and not outline.doubts:
                return outline
            outlines.append(outline)
            if "::" in text or "namespace " in text or "public:" in text:
                break
    return min(reversed(outlines), key=lambda outline: (len(outline.doubts), -len(outline.definitions)))


def _spellings(source: str, language: str) -> Iterator[str]:
    yield source
    if language in _C_FAMILY:
        plain = without_decorations(source)
        yield plain
        yield without_conditionals(plain)


def _outline(root: "Node", language: str) -> Outline:
    finders = FINDERS[language]
    definitions: list[Definition] = []
    extents: list[tuple[Definition, int, int]] = []
    doubts: set[int] = set()
    namespaces: set[str] = set()
    pending = [(root, "", False)]
    while pending:
        node, scope, in_class = pending.pop()
        finder = finders.get(node.type) if node.is_named else None
        found = finder(node) if finder else None
        if found is None:
            if _may_hide(node, language):
                doubts.add(line_of(node))
            pending.extend((child, scope, in_class) for child in reversed(node.children))
            continue
        name = scope + found.name
        is_callable = found.role in ("function", "method")
        if (is_callable or found.role == "class") and not found.name:
            doubts.add(line_of(node))
        elif is_callable:
            out_of_line = language == "cpp" and "." in found.name and name.rpartition(".")[0] not in namespaces
            is_method = in_class or out_of_line or found.role == "method"
            if language == "cpp" and not is_method and not field_of(node, "type"):
                doubts.add(line_of(node))  # a macro's call, or a method cut off from its class by `#if`
            else:
                definitions.append(Definition("method" if is_method else "function", name, line_of(node)))
                extents.append((definitions[-1], line_of(node), node.end_point[0] + 1))
        elif found.role == "class":
            definitions.append(Definition("class", name, line_of(node)))
        elif found.role == "namespace":
            namespaces.add(name)
        inside = None if is_callable else found.inside
        if _lost_braces(node, inside) or (is_callable and language in _C_FAMILY and _garbled_head(node)):
            doubts.add(line_of(node))
        if inside:
            holds_methods = in_class if found.role == "wrapper" else found.role != "namespace"
            pending.append((inside, f"{name}." if found.name else scope, holds_methods))
    return Outline(definitions, sorted(doubts), extents)


def _may_hide(node: "Node", language: str) -> bool:
    """Whether an error here may hide a definition. Macros leave errors all over C, so there it takes a body."""
    if language not in _C_FAMILY:
        return node.is_error or node.is_missing
    if node.is_error:
        return any(child.type in ("{", "}") for child in node.children)
    return node.type == "compound_statement" or (node.is_missing and node.type == "}")


def _garbled_head(function: "Node") -> bool:
    """Whether an error around the name may have given the wrong one, or joined a prototype to the next body."""
    pending = [child for child in function.children if child != field_of(function, "body")]
    while pending:
        part = pending.pop()
        if part.is_missing or (part.is_error and not (part.text or b"").isalnum()):
            return True
        if part.has_error and part.type not in ("parameter_list", "field_initializer_list"):
            pending.extend(part.children)
    return False


def _lost_braces(node: "Node", searched_later: "Node | None") -> bool:
    """Whether an error within a body moves the body's end. Any other is harmless."""
    pending = [node] if node.has_error else []
    while pending:
        part = pending.pop()
        types = [child.type for child in part.children]
        if (part.is_missing and part.type == "}") or (part.is_error and types.count("{") != types.count("}")):
            return True
        pending.extend(child for child in part.children if child.has_error and child != searched_later)
    return False
