"""The outline of a file in a language that tree-sitter parses."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from likewise.surface.source.finders import FINDERS
from likewise.surface.source.languages import line_of, parse
from likewise.surface.source.macros import without_conditionals, without_decorations
from likewise.surface.source.outline import Definition, Outline

if TYPE_CHECKING:
    from tree_sitter import Node

_C_FAMILY = ("c", "cpp")


def tree_outline(source: bytes, language: str, shown: str, *, may_be_c: bool) -> Outline:
    """C and C++ are read in several ways until one parses; failing that, the least doubtful is taken."""
    outlines = []
    for text in _spellings(source, language):
        for grammar in (language, "c") if may_be_c else (language,):
            root = parse(text, grammar, shown)
            outline = _outline(root, grammar)
            if not root.has_error and not outline.doubts:
                return outline
            outlines.append(outline)
            if b"::" in text or b"namespace " in text or b"public:" in text:
                break
    return min(reversed(outlines), key=lambda outline: (len(outline.doubts), -len(outline.definitions)))


def _spellings(source: bytes, language: str) -> Iterator[bytes]:
    yield source
    if language in _C_FAMILY:
        plain = without_decorations(source)
        yield plain
        yield without_conditionals(plain)


def _outline(root: "Node", language: str) -> Outline:
    finders = FINDERS[language]
    definitions: list[Definition] = []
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
            if language == "cpp" and not is_method and not node.child_by_field_name("type"):
                doubts.add(line_of(node))  # a macro's call, or a method cut off from its class by `#if`
            else:
                definitions.append(Definition("method" if is_method else "function", name, line_of(node)))
        elif found.role == "class":
            definitions.append(Definition("class", name, line_of(node)))
        elif found.role == "namespace":
            namespaces.add(name)
        if is_callable and language in _C_FAMILY and _garbled_head(node):
            doubts.add(line_of(node))
        inside = None if is_callable else found.inside
        doubts.update(_lost_braces(node, inside))
        if inside:
            holds_methods = in_class if found.role == "wrapper" else found.role != "namespace"
            pending.append((inside, f"{name}." if found.name else scope, holds_methods))
    return Outline(definitions, sorted(doubts))


def _may_hide(node: "Node", language: str) -> bool:
    """Macros leave small errors all over C, so there only one that involves a body counts."""
    if language not in _C_FAMILY:
        return node.is_error or node.is_missing
    if node.is_error:
        return any(child.type in ("{", "}") for child in node.children)
    return node.type == "compound_statement" or (node.is_missing and node.type == "}")


def _garbled_head(function: "Node") -> bool:
    """An error around the name may have given the wrong one, or joined a prototype to the next body."""
    pending = [child for child in function.children if child != function.child_by_field_name("body")]
    while pending:
        part = pending.pop()
        if part.is_missing or (part.is_error and not (part.text or b"").isalnum()):
            return True
        if part.has_error and part.type not in ("parameter_list", "field_initializer_list"):
            pending.extend(part.children)
    return False


def _lost_braces(node: "Node", searched_later: "Node | None") -> Iterator[int]:
    """An error within a body is harmless, unless it moves the body's end."""
    pending = [node] if node.has_error else []
    while pending:
        part = pending.pop()
        types = [child.type for child in part.children]
        if (part.is_missing and part.type == "}") or (part.is_error and types.count("{") != types.count("}")):
            yield line_of(node)
            return
        pending.extend(child for child in part.children if child.has_error and child != searched_later)
